"""What a build read: its settings, its pinned inputs, and the fingerprints of its stages."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from han2han_assets.inputs.pins import Inputs, Pin
from han2han_assets.storage.records import Record


class Provenance(Record):
    sample: bool
    section: dict[str, Any]
    inputs: Inputs
    out: Path
    fingerprints: dict[str, str] = Field(default_factory=dict)
    modules: dict[str, str] = Field(default_factory=dict)  # a digest of the source of each of the user's own

    def moved_to(self, out: Path) -> Self:
        """Return it with the inputs found again, if they moved along with the output folder."""

        def found(pin: Pin) -> Pin:
            moved = Path(os.path.normpath(out / os.path.relpath(pin.path, self.out)))
            return pin.model_copy(update={"path": moved}) if out != self.out and pin.checksum.holds(moved) else pin

        return self._with_pins(found)

    def found_among(self, others: Iterable[Pin]) -> Self:
        """Return it with each input at the place of the other file that has its content."""
        places = {pin.checksum.digest: {"path": pin.path, "checksum": pin.checksum} for pin in others}
        return self._with_pins(lambda pin: pin.model_copy(update=places.get(pin.checksum.digest)))

    def _with_pins(self, found: Callable[[Pin], Pin]) -> Self:
        inputs = {
            role: found(pins) if isinstance(pins, Pin) else tuple(map(found, pins))
            for role, pins in self.inputs.items()
        }
        return self.model_copy(update={"inputs": inputs})


def latest_path(work: Path, stage: str) -> Path:
    """Return where the provenance of a stage's latest materialization is kept."""
    return work / f"{stage}.latest.json"
