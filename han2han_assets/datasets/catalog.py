"""The datasets, in the order in which they are built."""

from han2han_assets.datasets.keural.assets import KEURAL
from han2han_assets.datasets.pool.assets import POOL
from han2han_assets.datasets.replay.assets import REPLAY
from han2han_assets.datasets.replay.komagpie import KOMAGPIE
from han2han_assets.datasets.rlhf.assets import RLHF

DATASETS = {dataset.name: dataset for dataset in (POOL, REPLAY, KOMAGPIE, RLHF, KEURAL)}
