"""The built-in samples, cut up into the real upstreams' files."""

import io

import polars as pl

from han2han_assets.catalog import DATASETS
from han2han_assets.recipe import Recipe


def hub_files(folder):
    """For `StandIn.serve`: what `han2han build --hub` reads, by address."""
    real = Recipe()
    keys = {name: DATASETS[name].write_sample(folder) for name in ("pool", "replay", "komagpie")}
    files = {real.pool.tokenizer: (folder / keys["pool"]["tokenizer"]).read_bytes()}
    for name in ("pool", "replay"):
        lines = b"".join((folder / file).read_bytes() for file in keys[name]["files"]).splitlines(keepends=True)
        addresses = real.section(name).files
        files |= {address: b"".join(lines[index :: len(addresses)]) for index, address in enumerate(addresses)}
    rows = pl.read_parquet([folder / file for file in keys["komagpie"]["files"]])
    for index in range(2):
        rows[index::2].write_parquet(shard := io.BytesIO())
        files[real.komagpie.files[0].replace("*", f"{index:05}-of-00002.parquet")] = shard.getvalue()
    return files
