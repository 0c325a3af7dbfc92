"""Dagster's entry point. `HAN2HAN_CONFIG` names the recipe; without it, the synthetic sample is built.

`defs` is for merging with your own definitions. When Dagster loads this module by itself, it takes `standalone`.
"""

from typing import Any

import dagster as dg

from han2han_assets.cli.tuning import tune_process


@dg.definitions
def standalone() -> dg.Definitions:
    """Return the definitions for a process that serves only them."""
    tune_process()
    from han2han_assets.orchestration.factory import standalone_definitions

    return standalone_definitions()


def __getattr__(name: str) -> Any:
    if name != "defs":
        raise AttributeError(name)
    from han2han_assets.orchestration.factory import build_definitions
    from han2han_assets.recipe import recipe_from_environment

    return build_definitions(recipe_from_environment())
