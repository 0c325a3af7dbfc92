"""The datasets, in the order in which they are built."""

from han2han_assets.pool.assets import POOL

DATASETS = {dataset.name: dataset for dataset in (POOL,)}
