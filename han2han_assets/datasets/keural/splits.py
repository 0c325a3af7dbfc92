"""Deals each language's dialogues to train, validation and test."""

from collections.abc import Mapping

import polars as pl

from han2han_assets.pipeline.repeats import repeats
from han2han_assets.pipeline.steps import Map
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.draws import draw_keys
from han2han_assets.text.same_text import opening_key

TRAIN = "train"


def assign(table: Table, shares: Mapping[str, float], seed: int) -> pl.DataFrame:
    """Each row's `split`. Rows that share a first user turn move as one family, named after its first row."""
    rows = table.read("id", "lang").with_row_index(ROW)
    rows = rows.join(repeats(table, Map(opening_key, "messages")), on=ROW, how="left", maintain_order="left")
    rows = rows.with_columns(family=pl.coalesce("first", ROW))
    families = rows.group_by("family", maintain_order=True).agg(pl.col("id", "lang").first(), size=pl.len())
    families = families.sort(draw_keys("split:" + families["id"], seed), "family")
    held_out: dict[int, str] = {}
    for _, of_language in families.group_by("lang"):
        held_out |= _hold_out(dict(of_language.select("family", "size").rows()), shares)
    return rows.select(ROW, split=pl.col("family").replace_strict(held_out, default=TRAIN, return_dtype=pl.String))


def _hold_out(sizes: dict[int, int], shares: Mapping[str, float]) -> dict[int, str]:
    """Fills each split with the first families that fit, or else the smallest one. Train keeps at least one."""
    total, held_out = sum(sizes.values()), {}
    for split, share in shares.items():
        room, chosen = max(round(share * total), 1) if share else 0, []
        for family, size in sizes.items():
            if size <= room:
                chosen.append(family)
                room -= size
        if share and not chosen:
            chosen = [min(sizes, key=sizes.__getitem__)]
        for family in chosen[: len(sizes) - 1]:
            held_out[family] = split
            del sizes[family]
    return held_out


def remainder(table: Table, *held_out: Table) -> pl.Series:
    rows = pl.int_range(len(table), dtype=pl.UInt32, eager=True)
    return rows.filter(~rows.is_in(pl.concat(split.read(ROW)[ROW] for split in held_out).implode()))
