"""Says how a release has been overtaken: by the recipe, by its input files, or by a build that was not released."""

from han2han_assets.inputs.pins import all_pins
from han2han_assets.pipeline.build import HEAD, Build
from han2han_assets.pipeline.provenance import Provenance, latest_path
from han2han_assets.pipeline.section import Section


def overtaken(build: Build, current: Section | None) -> list[str]:
    notices, ours = [], build.provenance
    if current:
        was, now = build.section.portable(build.sample), current.portable(build.sample)
        if keys := [f"{build.dataset.name}.{key}" for key in now if was.get(key) != now[key]]:
            notices.append(f"The recipe has moved on since this build: {', '.join(keys)}.")
    if changed := [pin.name for pin in all_pins(ours.inputs) if not pin.checksum.holds(pin.path)]:
        notices.append(
            f"Input files have changed or gone since this build: {', '.join(changed[:5])}{', …' * (len(changed) > 5)}."
        )
    head = Provenance.load(build.work / HEAD)
    latest = {name: Provenance.load(latest_path(build.work, name)) for name in ours.fingerprints}
    redone = any(each and each.fingerprints.get(name) != ours.fingerprints[name] for name, each in latest.items())
    if redone or (head and _identity(head) != _identity(ours)):
        notices.append("A later build failed or stopped before its release. This is the release before it.")
    return notices


def _identity(provenance: Provenance) -> list[str]:
    return [pin.checksum.digest for pin in all_pins(provenance.inputs)]
