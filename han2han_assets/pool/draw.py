"""The seeded draw of whole documents, and the corpus quotas."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np
import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.once import once
from han2han_assets.stages.table import Table
from han2han_assets.text.draws import draw_keys


@once
def shuffled_documents(sentences: Table, seed: int) -> pl.DataFrame:
    """Each document's `okhc_id`, `corpus`, `first` row and `size`, in the seed's order."""
    runs = pl.Series(sentences.origins()).rle().struct["len"].cast(pl.Int64)
    first = runs.cum_sum() - runs
    documents = sentences.take(first, ["okhc_id", "corpus"]).with_columns(first=first, size=runs)
    return documents.sort(draw_keys(documents["okhc_id"], seed), "first")


def draw_eval(sentences: Table, size: int, seed: int) -> pl.Series:
    if len(sentences) < size:
        raise UserError(
            f"The data is too small: {len(sentences):,} sentences are usable, so pool.eval_size ({size:,}) can be at "
            f"most {len(sentences):,}, and less to leave documents for pool.train_size. Lower both, or add files."
        )
    before = pl.col("size").cum_sum() - pl.col("size")
    return _rows_of(shuffled_documents(sentences, seed), room=size - before)


def draw_train(sentences: Table, held_out: Table, size: int, max_share: float, seed: int) -> pl.Series:
    documents = shuffled_documents(sentences, seed).filter(
        ~pl.col("okhc_id").is_in(held_out.read("okhc_id").to_series().implode())
    )
    usable = dict(documents.group_by("corpus").agg(pl.col("size").sum()).rows())
    quota = pl.col("corpus").replace_strict(quotas(usable, size, max_share), return_dtype=pl.Int64)
    before = pl.col("size").cum_sum().over("corpus") - pl.col("size")
    return _rows_of(documents, room=quota - before)


def _rows_of(documents: pl.DataFrame, room: pl.Expr) -> pl.Series:
    """The rows of the documents for which there is room. The last is cut to fit."""
    drawn = documents.with_columns(size=pl.min_horizontal("size", room)).filter(pl.col("size") > 0)
    return drawn.select(pl.int_ranges("first", pl.col("first") + pl.col("size")).explode()).to_series()


def cap_of(size: int, max_share: float) -> int:
    return math.floor(Fraction(str(max_share)) * size)


def quotas(usable: Mapping[str, int], size: int, max_share: float) -> dict[str, int]:
    """Cap, share the rest in proportion, round down, and give what is left to the largest corpus with room."""
    limits = {corpus: min(count, cap_of(size, max_share)) for corpus, count in usable.items()}
    if sum(limits.values()) < size:
        raise UserError(_shortfall(list(usable.values()), size, max_share))
    given: dict[str, int] = {}
    while free := {corpus: count for corpus, count in usable.items() if corpus not in given}:
        rest, total = size - sum(given.values()), sum(free.values())
        full = {corpus: limits[corpus] for corpus, count in free.items() if count * rest > limits[corpus] * total}
        given |= full or {corpus: count * rest // total for corpus, count in free.items()}
    for corpus in sorted(usable, key=lambda corpus: (-usable[corpus], corpus)):
        given[corpus] += min(size - sum(given.values()), limits[corpus] - given[corpus])
    return given


def _shortfall(usable: list[int], size: int, max_share: float) -> str:
    share = Fraction(str(max_share)).limit_denominator(10**9)
    sizes = np.arange(min(size, sum(usable)) + 1)
    room = sum((np.minimum(sizes * share.numerator // share.denominator, count) for count in usable), 0 * sizes)
    largest = int(sizes[room >= sizes].max())
    remedies = [f"lower pool.train_size to {largest:,}"] if largest else []
    if target := min(size, sum(usable)):
        caps = np.arange(target + 1)
        cap = int(np.argmax(sum((np.minimum(caps, count) for count in usable), 0 * caps) >= target))
        if target > largest:
            smaller = f" and lower pool.train_size to {target:,}" if target < size else ""
            remedies.append(
                f"raise pool.max_corpus_share to {math.ceil(Fraction(cap * 10**4, target)) / 10**4}{smaller}"
            )
    else:
        remedies.append("lower pool.eval_size")
    corpora = f"{len(usable)} corpora" if len(usable) != 1 else "one corpus"
    return (
        f"The data is too small for pool.train_size ({size:,}) under pool.max_corpus_share ({max_share}): outside the "
        f"eval documents it has {sum(usable):,} usable sentences in {corpora}. Add files, or {', or '.join(remedies)}."
    )
