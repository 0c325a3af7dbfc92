"""Says how a release has been overtaken: by its recipe, inputs or own code, or by an unreleased build."""

from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import all_pins
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.build import UNRELEASED, Build, modules_of, pin_input
from han2han_assets.pipeline.provenance import Provenance, latest_path
from han2han_assets.pipeline.section import Section


def overtaken(build: Build, current: Section | None) -> list[str]:
    notices, ours = [], build.provenance
    was, now = build.section.by_file_names(), (current or build.section).by_file_names()
    if keys := [f"{build.dataset.name}.{key}" for key in now if was[key] != now[key]]:
        notices.append(f"The recipe has moved on since this build: {', '.join(keys)}.")
    if changed := [pin.name for pin in all_pins(ours.inputs) if not pin.checksum.holds(pin.path)]:
        names = ", ".join(changed[:5]) + ", …" * (len(changed) > 5)
        notices.append(f"Input files have changed or gone since this build: {names}.")
    modules = modules_of(current or build.section, build.import_path)
    if edited := [name for name, digest in ours.modules.items() if modules.get(name, digest) != digest]:
        notices.append(f"Your code has changed since this build: {', '.join(edited)}.")
    if current and not (notices or build.sample) and not _finds_the_same_files(build, current):
        notices.append("The recipe has moved on since this build: its paths find other files now.")
    latest = {name: Provenance.load(latest_path(build.work, name)) for name in ours.fingerprints}
    redone = any(each and each.fingerprints.get(name) != ours.fingerprints[name] for name, each in latest.items())
    if redone or (build.work / UNRELEASED).exists():
        notices.append("A later build failed or stopped before its release. This is the release before it.")
    return notices


def _finds_the_same_files(build: Build, current: Section) -> bool:
    pins = all_pins(build.provenance.inputs)
    resolver = Resolver(pins)
    try:
        found = all_pins({name: pin_input(each, current, resolver) for name, each in build.dataset.inputs.items()})
    except UserError:
        return False
    return sorted(pin.checksum.digest for pin in found) == sorted(pin.checksum.digest for pin in pins)
