"""Pins a build's inputs, after finding what would stop it without a large download."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from han2han_assets.inputs.addresses import is_remote
from han2han_assets.inputs.pins import Inputs, Pin, Pins, all_pins
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.build import HEAD, Build, pin_input
from han2han_assets.pipeline.own_rules import try_own_rules
from han2han_assets.pipeline.provenance import Provenance
from han2han_assets.pipeline.sample import with_sample
from han2han_assets.pipeline.section import Section
from han2han_assets.progress import report
from han2han_assets.storage.files import clear_leftovers
from han2han_assets.text.tokenizer import load_tokenizer

_TRIED_BYTES = 32 << 20  # a larger file's faults are left to the first stage
_TRIED_BATCHES = 2


class Pinning:
    def __init__(self, build: Build, *, update: bool = False) -> None:
        """Make the preflight, which raises what would stop the build. `update` resolves branches afresh."""
        self._build, self._update = build, update
        clear_leftovers(build.work, "*.json")
        earlier = Provenance.load(build.work / HEAD)
        self._known = all_pins(earlier.inputs) if earlier else []
        rehearsed = self._pin(_Rehearsal, "files")
        self._others = self._pin(Resolver, *(name for name in build.dataset.inputs if name != "files"))
        tried = self._provenance(rehearsed)
        pins = all_pins(tried.inputs)
        same_files = {pin.checksum.digest for pin in pins} <= {pin.checksum.digest for pin in self._known}
        if not (same_files and earlier and earlier.section == tried.section):
            _try_inputs(replace(build, pinned=tried, fingerprints={}))
        self._known += pins

    def pin(self) -> Provenance:
        """Fetch the files, and record all inputs by their content."""
        self._build.pinned = self._provenance(self._pin(Resolver, "files"))
        self._build.pinned.save(self._build.work / HEAD)
        return self._build.pinned

    @cached_property
    def _section(self) -> Section:
        build = self._build
        return with_sample(build.dataset, build.section, build.work / "sample") if build.sample else build.section

    def _pin(self, kind: type[Resolver], *names: str) -> Inputs:
        resolver = kind(self._known, update=self._update, progress=report)
        return {name: pin_input(self._build.dataset.inputs[name], self._section, resolver) for name in names}

    def _provenance(self, files: Inputs) -> Provenance:
        build = self._build
        section = build.section.model_dump(mode="json")
        return Provenance(sample=build.sample, section=section, inputs=files | self._others, out=build.out)


class _Rehearsal(Resolver):
    """Pins local files, but only asks whether remote ones could be fetched."""

    def files(self, key: str, patterns: Sequence[str], *, may_be_empty: bool = False) -> Pins:
        self.probe(key, [pattern for pattern in patterns if is_remote(pattern)])
        return super().files(
            key, [pattern for pattern in patterns if not is_remote(pattern)], may_be_empty=may_be_empty
        )


def _try_inputs(build: Build) -> None:
    """Load the tokenizer and what else the dataset needs, and start on one local file of each source."""
    try_own_rules(build.dataset, build.section.filters, build.pins("exclude"))
    if build.sample:
        return
    for tokenizer in build.pins("tokenizer"):
        load_tokenizer(tokenizer)
    build.call(build.dataset.preflight)
    source = next(iter(build.dataset.stages.values()))
    firsts: dict[str, Pin] = {}
    for file in (file for file in build.pins("files") if file.checksum.size < _TRIED_BYTES):
        firsts.setdefault(str(list(file.options.values())[:1]), file)
    for file in firsts.values():
        deque(islice(build.call(source.function, file=file), _TRIED_BATCHES), 0)
