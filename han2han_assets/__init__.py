"""Korean training data as Dagster assets.

This is the public API. Each name is imported when it is first used, so that `han2han --help` answers at once.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "errors": "UserError",
    "inputs.lines": "read_text",
    "inputs.pins": "Pin",
    "inputs.frames": "read_rows",
    "inspection.builds": "open_build",
    "orchestration.factory": "build_definitions",
    "pipeline.dataset": "Column Dataset Document Export",
    "pipeline.findings": "Measured NotApplicable",
    "pipeline.repeats": "earlier_copy similar_copy",
    "pipeline.file_keys": "Files SomeFiles TokenizerName",
    "pipeline.section": "Section",
    "pipeline.steps": "Add Call Copy Draw Explode Filter Map Steps Survey Tally",
    "release.card": "CardSection",
    "storage.table": "ROW Table",
    "text.draws": "draw_order",
}
__all__ = [name for names in _MODULES.values() for name in names.split()]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
