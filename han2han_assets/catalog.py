"""The datasets, in the order in which they are built."""

from han2han_assets.keural.assets import KEURAL
from han2han_assets.pool.assets import POOL
from han2han_assets.replay.assets import REPLAY
from han2han_assets.replay.komagpie import KOMAGPIE
from han2han_assets.rlhf.assets import RLHF

DATASETS = {dataset.name: dataset for dataset in (POOL, REPLAY, KOMAGPIE, RLHF, KEURAL)}
