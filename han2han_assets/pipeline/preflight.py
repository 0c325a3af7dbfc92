"""Finds what would stop a build, before its first large download or stage."""

from collections import deque
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

from han2han_assets.inputs.addresses import is_remote
from han2han_assets.inputs.pins import Inputs, Pin, pins_of
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.dataset import Declared
from han2han_assets.text.tokenizer import load_tokenizer

if TYPE_CHECKING:
    from han2han_assets.pipeline.build import Build

_TRIED_BYTES = 32 << 20  # a larger file's faults are left to the first stage
_TRIED_BATCHES = 2


class Rehearsal(Resolver):
    """Pins local files and tokenizers, but only asks whether remote files could be fetched."""

    def files(self, key: str, patterns: Sequence[str]) -> tuple[Pin, ...]:
        self.probe(key, [pattern for pattern in patterns if is_remote(pattern)])
        return super().files(key, [pattern for pattern in patterns if not is_remote(pattern)])


def try_inputs(build: "Build", inputs: Inputs) -> None:
    """Load the tokenizer and what else the dataset needs, and start on one local file of each kind."""
    for tokenizer in pins_of(inputs.get("tokenizer", ())):
        load_tokenizer(tokenizer)

    def arguments(declared: Declared, **given: object) -> dict[str, object]:
        values = dict(build.section) | inputs | given
        return {name: values[name] for name in declared.parameters}

    build.dataset.preflight(**arguments(Declared(build.dataset.preflight)))
    source = next(iter(build.dataset.stages.values()))
    small = [file for file in reversed(pins_of(inputs["files"])) if file.checksum.size < _TRIED_BYTES]
    for file in {file.options[:1]: file for file in small}.values():
        deque(islice(source.function(**arguments(source, file=file)), _TRIED_BATCHES), 0)
