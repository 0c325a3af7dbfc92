"""Dagster's entry point. `HAN2HAN_CONFIG` names the recipe; without it, the synthetic sample is built."""

from han2han_assets.cli.tuning import tune_process

tune_process()

from han2han_assets.orchestration.factory import definitions_from_environment  # noqa: E402

defs = definitions_from_environment()
