"""The built-in datasets, in the order in which they are built, each with its import path."""

from han2han_assets.pipeline.dataset import Dataset
from han2han_assets.pipeline.user_code import import_object

IMPORT_PATHS = {
    "pool": "han2han_assets.datasets.pool.assets:POOL",
    "replay": "han2han_assets.datasets.replay.assets:REPLAY",
    "komagpie": "han2han_assets.datasets.replay.komagpie:KOMAGPIE",
    "rlhf": "han2han_assets.datasets.rlhf.assets:RLHF",
    "keural": "han2han_assets.datasets.keural.assets:KEURAL",
}
DATASETS: dict[str, Dataset] = {name: import_object("datasets", path) for name, path in IMPORT_PATHS.items()}
