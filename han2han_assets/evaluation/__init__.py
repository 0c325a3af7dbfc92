"""From a pool to a result: prompts, a reward, a baseline and scores."""

from han2han_assets.evaluation.rewards import reward

__all__ = ["reward"]
