"""The seeded draw of whole documents, and the corpus quotas."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np
import polars as pl

from han2han_assets.datasets.pool.coverage import most_instructive
from han2han_assets.datasets.pool.twins import Twins
from han2han_assets.errors import TooFewRowsError
from han2han_assets.once import once
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.draws import draw_keys

_MARGIN = 256  # rows compared beyond a quota, in case some are twins


@once
def shuffled_documents(sentences: Table, seed: int) -> pl.DataFrame:
    """Each document's `okhc_id`, `corpus`, `first` row and `size`, in the seed's order."""
    runs = pl.Series(sentences.origins()).rle().struct["len"].cast(pl.Int64)
    first = runs.cum_sum() - runs
    documents = sentences.take(first, ["okhc_id", "corpus"]).with_columns(first=first, size=runs)
    return documents.sort(draw_keys(documents["okhc_id"], seed), "first")


def draw_eval(sentences: Table, size: int, per_document: int | None, seed: int) -> pl.Series:
    documents = shuffled_documents(sentences, seed)
    if not (usable := int(documents["size"].clip(upper_bound=per_document or len(sentences)).sum())):
        raise TooFewRowsError("The data is too small: no sentence is usable.")
    if usable < size:
        raise TooFewRowsError(
            f"The data is too small: {usable:,} sentences are usable, so pool.eval_size ({size:,}) can be at "
            f"most {usable:,}, and less to leave documents for pool.train_size. Lower both, or add files."
        )
    return _rows_of(documents.head(size), per_document)[ROW].head(size)


@dataclass(frozen=True)
class Plan:
    """The recipe's keys for the draw of train."""

    size: int | Literal["all"]
    max_share: float
    per_document: int | None
    by_coverage: bool
    seed: int


def draw_train(sentences: Table, held_out: Table, twins: Twins, plan: Plan) -> pl.DataFrame:
    """Return the drawn rows (`ROW`), and between them those that were passed over, with why each is a `twin`.

    Only rows that are about to be drawn are compared with eval. A twin's place goes to its corpus's next sentence.
    """
    documents = shuffled_documents(sentences, plan.seed).filter(
        ~pl.col("okhc_id").is_in(held_out.read("okhc_id").to_series().implode())
    )
    queue = _rows_of(documents, plan.per_document)
    usable, free, margin = dict(queue["corpus"].value_counts().rows()), pl.col("twin").is_null(), _MARGIN
    if plan.by_coverage and (size := _size(plan, usable)):
        queue = _best_first(sentences, documents, quotas(usable, size, plan.max_share, usable), plan.per_document)
    queue = queue.with_columns(twin=pl.lit(None, pl.String), compared=False)
    while True:
        left = dict(queue.group_by("corpus").agg(free.sum()).rows())
        if size := _size(plan, left):
            quota = pl.col("corpus").replace_strict(quotas(usable, size, plan.max_share, left), return_dtype=pl.Int64)
            before = (free.cum_sum() - free).over("corpus")
            if (drawn := queue.filter(before < quota))["compared"].all():
                return drawn.sort("document", ROW).select(pl.col(ROW).cast(pl.UInt32), "twin")
            wanted, margin = before < quota + margin, margin * 4
        elif queue["compared"].all():
            asked = sum(left.values()) if plan.size == "all" else plan.size
            raise TooFewRowsError(shortfall(list(left.values()), asked, plan.max_share, queue["twin"].count()))
        else:
            wanted = pl.lit(True)  # so that the message can give exact limits
        places = queue.select((wanted & ~pl.col("compared")).arg_true()).to_series()
        found = twins.among(sentences, queue[ROW].gather(places).to_numpy())
        queue = queue.with_columns(queue["twin"].scatter(places, found), queue["compared"].scatter(places, True))


def _rows_of(documents: pl.DataFrame, per_document: int | None) -> pl.DataFrame:
    """Return the documents' rows in order, each with its `document`'s place. A longer one gives rows evenly spread."""
    taken = pl.min_horizontal("size", per_document) if per_document else pl.col("size")
    rows = documents.with_row_index("document").with_columns(taken=taken, number=pl.int_ranges(taken)).explode("number")
    return rows.select(
        "document", "corpus", (pl.col("first") + pl.col("number") * pl.col("size") // pl.col("taken")).alias(ROW)
    )


def _best_first(
    sentences: Table, documents: pl.DataFrame, given: Mapping[str, int], per_document: int | None
) -> pl.DataFrame:
    """Return the documents' rows with the most instructive first: enough for the quotas, and for twins among them."""
    rows = _rows_of(documents, None)
    spare = {corpus: quota + quota // 50 + 8 for corpus, quota in given.items()}
    best = most_instructive(sentences.take(rows[ROW], ["okhc_id", "corpus", "target"]), spare, per_document)
    rows = pl.concat([rows[best], rows]).filter(pl.col(ROW).is_first_distinct())
    return rows.filter(pl.int_range(pl.len()).over("document") < per_document) if per_document else rows


def _size(plan: Plan, left: Mapping[str, int]) -> int:
    """Return the size of train, or 0 if these sentences cannot fill it."""
    if plan.size == "all":
        return _largest(list(left.values()), sum(left.values()), plan.max_share)
    fits = sum(min(count, cap_of(plan.size, plan.max_share)) for count in left.values()) >= plan.size
    return plan.size if fits else 0


def _largest(usable: list[int], size: int, max_share: float) -> int:
    """Return the largest size, up to this one, that the corpora can fill under the cap."""
    share = Fraction(str(max_share)).limit_denominator(10**9)
    sizes = np.arange(min(size, sum(usable)) + 1)
    room = sum((np.minimum(sizes * share.numerator // share.denominator, count) for count in usable), 0 * sizes)
    return int(sizes[room >= sizes].max())


def cap_of(size: int, max_share: float) -> int:
    return math.floor(Fraction(str(max_share)) * size)


def quotas(usable: Mapping[str, int], size: int, max_share: float, left: Mapping[str, int]) -> dict[str, int]:
    """Cap, share the rest in proportion, round down, and give what is left to the largest corpus with room.

    No corpus gives more than it has `left`, and together they must have enough.
    """
    limits = {corpus: min(count, cap_of(size, max_share)) for corpus, count in left.items()}
    given: dict[str, int] = {}
    while free := {corpus: count for corpus, count in usable.items() if corpus not in given}:
        rest, total = size - sum(given.values()), sum(free.values())
        full = {corpus: limits[corpus] for corpus, count in free.items() if count * rest > limits[corpus] * total}
        given |= full or {corpus: count * rest // total for corpus, count in free.items()}
    for corpus in sorted(usable, key=lambda corpus: (-usable[corpus], corpus)):
        given[corpus] += min(size - sum(given.values()), limits[corpus] - given[corpus])
    return given


def shortfall(usable: list[int], size: int, max_share: float, twins: int) -> str:
    largest = _largest(usable, size, max_share)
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
    besides = f", besides {twins:,} twins of eval sentences" if twins else ""
    return (
        f"The data is too small for pool.train_size ({size:,}) under pool.max_corpus_share ({max_share}): outside the "
        f"eval documents it has {sum(usable):,} usable sentences in {corpora}{besides}. "
        f"Add files, or {', or '.join(remedies)}."
    )
