"""One dataset under one recipe: its pinned inputs, its stages' fingerprints, and their stored rows."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import Inputs, Pins, all_pins, pins_of
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.once import once
from han2han_assets.pipeline.code import code_of
from han2han_assets.pipeline.dataset import OWN_RULES, Dataset, Declared, Input, Stage
from han2han_assets.pipeline.file_keys import module_files
from han2han_assets.pipeline.own_rules import own_rules
from han2han_assets.pipeline.provenance import Provenance, latest_path
from han2han_assets.pipeline.section import Section
from han2han_assets.pipeline.steps import Steps, Survey
from han2han_assets.pipeline.tasks import ReadFiles, RunSteps
from han2han_assets.storage.files import fingerprint, sha256_of
from han2han_assets.storage.store import WORK, Store
from han2han_assets.storage.table import Table, Tables

HEAD = "head.json"
UNRELEASED = "unreleased"  # an empty file, from the start of a build until its release


@dataclass(eq=False)
class Build:
    dataset: Dataset
    section: Section
    out: Path
    sample: bool
    thorough: bool = False  # checks take no shortcut
    current: Section | None = None  # the recipe's section, where `section` is that of an earlier build
    pinned: Provenance | None = None
    fingerprints: dict[str, str] = field(default_factory=dict)
    import_path: str | None = None  # of a dataset from outside the package

    @classmethod
    def restore(cls, dataset: Dataset, out: Path, provenance: Provenance, current: Section | None = None) -> Self:
        """Return an earlier build, whatever has happened to the recipe and the code since."""
        section, provenance = dataset.section.model_validate(provenance.section), provenance.moved_to(out)
        build = cls(dataset, section, out, provenance.sample, False, current, provenance, dict(provenance.fingerprints))
        held_out = (pin for each in dataset.inputs.values() if each.held_out for pin in build.pins(each.name))
        if not all(pin.checksum.holds(pin.path) for pin in held_out):
            with suppress(UserError):  # the checks that need the files say so
                build.pinned = provenance.found_among(all_pins(build.held_out_now))
        return build

    @property
    def work(self) -> Path:
        return self.out / WORK / self.dataset.name

    def key(self, name: str) -> str:
        return f"{self.dataset.name}/{name}"

    def store(self, name: str) -> Store:
        return Store(self.work / name)

    @property
    def provenance(self) -> Provenance:
        """The inputs as the head asset pinned them. Refuses those of another recipe, and files that have changed."""
        if self.pinned is None:
            head = Provenance.load(self.work / HEAD)
            if not head or head.sample != self.sample or self._differing(head, self.input_keys):
                raise self._refusal(self.dataset.name, head, self.input_keys)
            for pin in all_pins(head.inputs):
                pin.verify()
            self.pinned = head
        return self.pinned

    def snapshot(self) -> Provenance:
        """Return all that `restore` needs."""
        now = {"section": self.section.model_dump(mode="json"), "fingerprints": dict(self.fingerprints)}
        return self.provenance.model_copy(update=now | {"modules": modules_of(self.section, self.import_path)})

    def pins(self, role: str) -> Pins:
        return pins_of(self.provenance.inputs.get(role, ()))

    @property
    def input_keys(self) -> list[str]:
        """The recipe keys that decide what is pinned."""
        return sorted({key for each in self.dataset.inputs.values() for key in each.parameters} - {"resolver"})

    @cached_property
    def held_out_now(self) -> Inputs:
        """The leakage, benchmark and exclusion files that the recipe names now, which the build may not have seen."""
        resolver, section = Resolver(all_pins(self.provenance.inputs)), self.current or self.section
        return {name: pin_input(each, section, resolver) for name, each in self.dataset.inputs.items() if each.held_out}

    def arguments(self, declared: Declared, **given: object) -> dict[str, Any]:
        """Return what a declared function's parameters name."""

        def value(name: str) -> object:
            if name in self.dataset.stages:
                return self.table(name)
            if name == OWN_RULES:
                return own_rules(self.dataset, self.section.filters, self.pins("exclude"))
            return self.provenance.inputs.get(name, ()) if name in self.dataset.inputs else getattr(self.section, name)

        return {name: given[name] if name in given else value(name) for name in declared.parameters}

    def call(self, function: Callable[..., Any], **given: object) -> Any:
        return function(**self.arguments(Declared.of(function), **given))

    def steps(self, stage: Stage, **given: object) -> Steps:
        if not stage.after:
            return []
        arguments = self.arguments(stage, **given)
        last = arguments.pop(OWN_RULES, ()) if OWN_RULES not in Declared.of(stage.function).parameters else ()
        self.dataset.verify_steps(stage, steps := [*stage.function(**arguments), *last])
        return [replace(step, facts=once(step.facts)) if isinstance(step, Survey) else step for step in steps]

    def reads(self, declared: Declared) -> list[str]:
        """Return the recipe keys and inputs that a function reads."""
        names = [*declared.parameters, *(("filters", "exclude") if OWN_RULES in declared.parameters else ())]
        return [name for name in names if name in (*self.dataset.inputs, *self.dataset.section.model_fields)]

    def code(self, declared: Declared) -> str:
        """Return the fingerprint of a function's code and, for a stage, of what runs and stores it."""
        if not isinstance(declared, Stage):
            return code_of(declared.function)
        engine: list[Callable[..., Any]] = [
            RunSteps if declared.after else ReadFiles,
            *filter(None, [declared.together]),
        ]
        engine += [own_rules] if OWN_RULES in declared.parameters else []
        return fingerprint(list(map(code_of, [declared.function, *engine])), declared.columns, self.dataset.group)

    def signature(self, declared: Declared) -> str:
        """Return the fingerprint of a function's code, and of the recipe keys and inputs that it reads."""
        keys = self.section.by_file_names()
        values = {
            name: [pin.identity for pin in self.pins(name)] if name in self.dataset.inputs else keys[name]
            for name in self.reads(declared)
        }
        return fingerprint(self.code(declared), values, list(values.get("filters", ())))  # their order counts

    def fingerprint(self, name: str) -> str:
        """Return what stands for everything that decides a stage's rows."""
        if name not in self.fingerprints:
            stage = self.dataset.stages[name]
            upstream = list(map(self.fingerprint, self.dataset.upstream_of(stage)))
            files = [] if upstream else [pin.identity for pin in self.pins("files")]
            self.fingerprints[name] = fingerprint(self.signature(stage), upstream, files)
        return self.fingerprints[name]

    def table(self, name: str) -> Table:
        """Return a stage's stored rows. Refuses those of another recipe, other inputs or other code."""
        return self.tables.open(name)

    @cached_property
    def tables(self) -> Tables:
        def refusal(name: str) -> UserError:
            keys = [key for key in self.reads(self.dataset.stages[name]) if key in self.dataset.section.model_fields]
            return self._refusal(self.key(name), Provenance.load(latest_path(self.work, name)), keys)

        layouts = {name: self.dataset.layout_of(stage) for name, stage in self.dataset.stages.items()}
        return Tables(self.work, self.fingerprint, layouts, refusal)

    def _differing(self, other: Provenance, keys: Collection[str]) -> list[str]:
        ours = self.section.model_dump(mode="json")
        return [key for key in keys if ours[key] != other.section.get(key)]

    def _refusal(self, asset: str, latest: Provenance | None, keys: Collection[str]) -> UserError:
        name, problem = self.dataset.name, "has not been built from this recipe, these inputs and this code"
        if latest and (differing := self._differing(latest, keys)):
            key, ours = differing[0], self.section.model_dump(mode="json")
            was, now = (json.dumps(section.get(key), ensure_ascii=False) for section in (latest.section, ours))
            values = "another value" if key in self.input_keys else f"{was:.80}, but this run has {now:.80}"
            problem = f"was last built with {name}.{key} set to {values}"
        return UserError(f"{asset} {problem}. Build it first: materialize `{name}*`, or run `han2han build {name}`.")


def modules_of(section: Section, dataset: str | None = None) -> dict[str, str]:
    """Return a digest of each module beside the recipe that a section, or a dataset's import path, names."""
    named = {Path(name).name.partition(":")[0]: module_files(name) for name in (*section.local_paths(), dataset or "")}
    return {name: fingerprint(list(map(sha256_of, files))) for name, files in named.items() if files}


def pin_input(declared: Input, section: Section, resolver: Resolver) -> Any:
    values = dict(section) | {"resolver": resolver}
    return declared.function(**{name: values[name] for name in declared.parameters})
