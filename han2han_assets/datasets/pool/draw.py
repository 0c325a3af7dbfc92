"""The seeded draw of whole documents, and the corpus quotas."""

import math
from collections.abc import Mapping
from fractions import Fraction

import numpy as np
import polars as pl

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


def draw_eval(sentences: Table, size: int, seed: int) -> pl.Series:
    if not len(sentences):
        raise TooFewRowsError("The data is too small: no sentence is usable.")
    if len(sentences) < size:
        raise TooFewRowsError(
            f"The data is too small: {len(sentences):,} sentences are usable, so pool.eval_size ({size:,}) can be at "
            f"most {len(sentences):,}, and less to leave documents for pool.train_size. Lower both, or add files."
        )
    before = pl.col("size").cum_sum() - pl.col("size")
    return _rows_of(shuffled_documents(sentences, seed), room=size - before)


def draw_train(sentences: Table, held_out: Table, twins: Twins, size: int, max_share: float, seed: int) -> pl.DataFrame:
    """Return the drawn rows (`ROW`), and between them those that were passed over, with why each is a `twin`.

    Only rows that are about to be drawn are compared with eval. A twin's place goes to its corpus's next sentence.
    """
    documents = shuffled_documents(sentences, seed).filter(
        ~pl.col("okhc_id").is_in(held_out.read("okhc_id").to_series().implode())
    )
    queue = documents.select("corpus", pl.int_ranges("first", pl.col("first") + pl.col("size")).alias(ROW)).explode(ROW)
    queue = queue.with_columns(twin=pl.lit(None, pl.String), compared=False)
    usable, free, margin = dict(queue["corpus"].value_counts().rows()), pl.col("twin").is_null(), _MARGIN
    while True:
        left = dict(queue.group_by("corpus").agg(free.sum()).rows())
        if sum(min(count, cap_of(size, max_share)) for count in left.values()) < size:
            if queue["compared"].all():
                raise TooFewRowsError(
                    shortfall(list(left.values()), size, max_share, sum(usable.values()) - sum(left.values()))
                )
            wanted = pl.lit(True)  # so that the message can give exact limits
        else:
            quota = pl.col("corpus").replace_strict(quotas(usable, size, max_share, left), return_dtype=pl.Int64)
            before = (free.cum_sum() - free).over("corpus")
            if (drawn := queue.filter(before < quota))["compared"].all():
                return drawn.select(pl.col(ROW).cast(pl.UInt32), "twin")
            wanted, margin = before < quota + margin, margin * 4
        places = queue.select((wanted & ~pl.col("compared")).arg_true()).to_series()
        found = twins.among(sentences, queue[ROW].gather(places).to_numpy())
        queue = queue.with_columns(queue["twin"].scatter(places, found), queue["compared"].scatter(places, True))


def _rows_of(documents: pl.DataFrame, room: pl.Expr) -> pl.Series:
    """The rows of the documents for which there is room. The last is cut to fit."""
    drawn = documents.with_columns(size=pl.min_horizontal("size", room)).filter(pl.col("size") > 0)
    return drawn.select(pl.int_ranges("first", pl.col("first") + pl.col("size")).explode()).to_series()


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
    besides = f", besides {twins:,} twins of eval sentences" if twins else ""
    return (
        f"The data is too small for pool.train_size ({size:,}) under pool.max_corpus_share ({max_share}): outside the "
        f"eval documents it has {sum(usable):,} usable sentences in {corpora}{besides}. "
        f"Add files, or {', or '.join(remedies)}."
    )
