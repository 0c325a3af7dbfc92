"""What the card promises of the pool. Each function returns the offending rows, or says what is wrong."""

import numpy as np
import polars as pl

from han2han_assets.datasets.pool import curation, leakage, rules
from han2han_assets.datasets.pool.draw import cap_of
from han2han_assets.datasets.pool.frozen_eval import read_frozen
from han2han_assets.datasets.pool.okhc import PUBLIC_DOMAIN
from han2han_assets.datasets.pool.recipe import Source
from han2han_assets.datasets.pool.sources import is_own
from han2han_assets.datasets.pool.twins import Twins
from han2han_assets.datasets.pool.wrapping import looks_wrapped
from han2han_assets.datasets.token_counts import SPOT_CHECKS
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.korean.scripts import without_whitespace
from han2han_assets.pipeline.batch import Batch
from han2han_assets.pipeline.findings import Finding, Measured, NotApplicable, at_least, at_most, counted
from han2han_assets.pipeline.repeats import repeats
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.tokenizer import load_tokenizer

target, transcription, document = pl.col("target"), pl.col("transcription"), pl.col("okhc_id")
_SENTENCE = ("okhc_id", "target")
_PAIR = (*_SENTENCE, "transcription")
_MOST_WRAPPED = 0.05  # verse and lists look wrapped too


def unique_ids(rows: Table) -> Finding:
    """No two documents share an id, since the splits are kept apart by it."""
    problem = None
    if (found := repeats(rows, document)).height:
        (name, *first), (_, *second) = rows.take(found.select("first", ROW).row(0), ["okhc_id", "file", "line"]).rows()
        places = " and ".join(f"{file}, line {line}" for file, line in (first, second))
        problem = f"The id {name!r} is repeated: {places} ({found.height:,} repeats in all)."
    return counted(len(rows) - found.height, len(rows), "ids are distinct", problem)


def lines_unbroken(rows: Table, sources: list[Source]) -> Finding:
    """No source looks hard-wrapped without saying so, since a sentence ends at each line break."""
    if not (unstated := [source for source in sources if source.wrapped is None]):
        return NotApplicable("no source of your own leaves `wrapped` open")
    text, size = pl.col("text"), pl.col("size")
    facts = pl.struct("corpus", "okhc_id", size=text.str.len_bytes().cast(pl.Int64), wrapped=looks_wrapped(text))
    documents = rows.map(
        lambda batch: batch.filter(is_own(unstated)).select(facts).to_series(), "corpus", "source", "okhc_id", "text"
    ).struct.unnest()
    shares = documents.group_by("corpus").agg(
        share=(size.filter("wrapped").sum() / size.sum()).fill_nan(0), example=document.filter("wrapped").first()
    )
    name, share, example = max(shares.sort("corpus").rows(), key=lambda row: row[1], default=("", 0.0, ""))
    problem = (
        f"{share:.0%} of the text of {name} looks hard-wrapped, such as {example}, and would be cut into fragments. "
        "Give that source `wrapped: words`, `wrapped: letters` if lines also break inside words, or `wrapped: false`."
    )
    summary = f"{share:.1%} of a source looks wrapped, at most {_MOST_WRAPPED:.0%}"
    return Measured(summary, share, _MOST_WRAPPED, problem if share > _MOST_WRAPPED else None)


def leakage_checked(ledger: Pins, eval_sentences: Pins, articles: Pins, demo_article: Pins) -> Finding:
    """The recipe names leakage inputs to compare the pool with."""
    files = len(ledger + eval_sentences + articles + demo_article)
    problem = None if files else "Leakage was not checked: the recipe names nothing under pool.leakage."
    return Measured(f"{files:,} files, at least 1", files, 1, problem)


def eval_size(rows: Table, eval_size: int) -> Finding:
    """Eval has exactly the recipe's number of sentences."""
    return counted(rows.count(), eval_size, "rows")


def frozen_as_given(rows: Table, eval_from: Pins) -> Finding:
    """A frozen eval has exactly the rows of the recipe's `eval_from`."""
    if not eval_from:
        return NotApplicable("the recipe names nothing under pool.eval_from")
    given = read_frozen(eval_from).select(rows.columns)
    return counted(
        len(rows), given.height, "rows", None if rows.read().equals(given) else "Its rows differ from that file's."
    )


def document_cap(rows: Table, max_per_document: int | None) -> Finding:
    """No document gives more than the recipe's number of sentences."""
    if not max_per_document:
        return NotApplicable("the recipe sets no pool.max_per_document")
    sizes = rows.read("okhc_id").group_by("okhc_id", maintain_order=True).len("sentences")
    return at_most(
        "most of one document",
        sizes["sentences"],
        max_per_document,
        sizes.filter(pl.col("sentences") > max_per_document),
    )


def train_size(rows: Table, train_size: int | str) -> Finding:
    """Train has exactly the recipe's number of sentences."""
    if isinstance(train_size, str):
        return NotApplicable("pool.train_size is `all`")
    return counted(rows.count(), train_size, "rows")


def corpus_cap(rows: Table, max_corpus_share: float) -> Finding:
    """No corpus has more than its share of train."""
    sizes = rows.read("corpus").group_by("corpus").len("sentences")
    share = sizes.select(pl.col("sentences").max() / len(rows)).item() or 0
    over = sizes.filter(pl.col("sentences") > cap_of(len(rows), max_corpus_share))
    return Measured(f"largest corpus {share:.1%}, cap {max_corpus_share * 100:g}%", share, max_corpus_share, over)


def splits_disjoint(rows: Table, eval: Table) -> Finding:
    """No document, and no whitespace-stripped sentence, is in both splits."""
    train, held_out = rows.read(*_SENTENCE), eval.read(*_SENTENCE)
    same_text = without_whitespace(train["target"]).is_in(without_whitespace(held_out["target"]).implode())
    return train.filter(same_text | document.is_in(held_out["okhc_id"].implode()))


def no_eval_twins(
    rows: Table,
    eval: Table,
    min_twin_jaccard: float,
    shingle_size: int,
    min_shingle_share: float,
    min_shared_shingles: int,
) -> Finding:
    """No training sentence reads as, quotes or closely resembles an eval sentence, or reprints an eval document."""
    twins = Twins(eval, min_twin_jaccard, shingle_size, min_shingle_share, min_shared_shingles)
    return rows.read(*_SENTENCE).with_columns(why=twins.among(rows, np.arange(len(rows)))).drop_nulls("why")


def documents_together(rows: Table) -> Finding:
    """A document's sentences stand together."""
    return rows.read(*_SENTENCE).filter((document != document.shift()) & ~document.is_first_distinct())


def public_domain(rows: Table, sources: list[Source]) -> Finding:
    """Every sentence is from a Public Domain document, or from one of the recipe's own sources."""
    return rows.read("okhc_id", "corpus", "source", "copyright").filter(
        pl.col("copyright") != PUBLIC_DOMAIN, ~is_own(sources)
    )


def year_in_range(rows: Table, min_year: int) -> Finding:
    """No sentence is from before the recipe's first year."""
    split = rows.read("okhc_id", "year")
    return at_least("earliest year", split["year"], min_year, split.filter(pl.col("year") < min_year))


def length_in_range(rows: Table, min_length: int, max_length: int) -> Finding:
    """Every sentence's length is within the recipe's bounds."""
    lengths = (split := rows.read(*_SENTENCE)).select(rules.length(target)).to_series()
    return at_most("longest sentence", lengths, max_length, split.filter(~lengths.is_between(min_length, max_length)))


def mixed_script(rows: Table, min_hanja_ratio: float) -> Finding:
    """Every sentence has Hangul, and at least the recipe's share of Hanja."""
    ratios = rules.hanja_ratio((split := rows.read(*_SENTENCE))["target"])
    offenders = split.filter(~rules.has_hangul(target) | (ratios < min_hanja_ratio))
    return at_least("lowest Hanja ratio", ratios, min_hanja_ratio, offenders)


def no_archive_marks(rows: Table) -> Finding:
    """No sentence has an archive mark."""
    return rows.read(*_SENTENCE).filter(
        rules.first_mark(target).is_not_null() | target.str.contains(rules.OTHER_PAGE_MARKS)
    )


def whole_sentences(rows: Table, curate: bool) -> Finding:
    """No curation rule holds for any sentence."""
    if not curate:
        return NotApplicable("pool.curate is off")
    split = rows.read(*_SENTENCE)
    return split.with_columns(why=curation.broken_rule(split["target"])).drop_nulls("why")


def no_duplicates(rows: Table) -> Finding:
    """No two sentences are equal once whitespace is stripped."""
    split = rows.read(*_SENTENCE)
    return split.filter(without_whitespace(split["target"]).is_duplicated())


def equal_length(rows: Table) -> Finding:
    """Every transcription has as many characters as its sentence."""
    return rows.read(*_PAIR).filter(rules.length(transcription) != rules.length(target))


def round_trip(rows: Table, tokenizer: Pin, thorough: bool) -> Finding:
    """Every sentence and transcription survives the tokenizer's round trip."""
    split, real = rows.read(*_PAIR), load_tokenizer(tokenizer)

    def lost(some: pl.DataFrame, shortcut: bool) -> pl.DataFrame:
        survive = (
            real.round_trip_loss(some[name], shortcut=shortcut).is_null() for name in ("target", "transcription")
        )
        return some.filter(~pl.all_horizontal(survive))

    # A build judges all rows with the shortcut and an even spread without it. `han2han check` takes no shortcut.
    found = lost(split, shortcut=not thorough)
    return found if found.height or thorough else lost(split.gather_every(len(rows) // SPOT_CHECKS + 1), shortcut=False)


def no_leakage(
    rows: Table,
    ledger: Pins,
    eval_sentences: Pins,
    articles: Pins,
    demo_article: Pins,
    terminators: str,
    curate: bool,
    shingle_size: int,
    min_shingle_share: float,
    min_shared_shingles: int,
) -> Finding:
    """Nothing is from a leakage input that the recipe names."""
    if not (ledger or eval_sentences or articles or demo_article):
        return NotApplicable("the recipe names nothing under pool.leakage")
    split = Batch(rows.read("okhc_id").with_row_index(ROW), rows.take)
    held = split.evaluate(leakage.in_ledger(ledger, shingle_size, min_shingle_share, min_shared_shingles))
    lists = {"eval_sentences": eval_sentences, "articles": articles, "demo_article": demo_article}
    listed = split.evaluate(leakage.listed_in(terminators, curate, **lists))
    return split.kept.filter(held | listed.is_not_null()).select("okhc_id")


OF_EACH_SPLIT = (
    documents_together,
    document_cap,
    public_domain,
    year_in_range,
    length_in_range,
    mixed_script,
    no_archive_marks,
    whole_sentences,
    no_duplicates,
    equal_length,
    round_trip,
    no_leakage,
)
# It followed another recipe, but must be what any recipe releases, and hold none of this one's private text.
OF_A_FROZEN_EVAL = (documents_together, no_duplicates, equal_length, no_leakage)
