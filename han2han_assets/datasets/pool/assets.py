"""The pool's stages: the card's filter table, in its order."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

import polars as pl

from han2han_assets.datasets.pool import card, curation, inputs, invariants, leakage, okhc, rules, sample
from han2han_assets.datasets.pool.columns import COLUMNS, DOCUMENT, PAIR, SENTENCE
from han2han_assets.datasets.pool.draw import Plan, draw_eval, draw_train
from han2han_assets.datasets.pool.frozen_eval import frozen_rows
from han2han_assets.datasets.pool.reader import BUILT_IN, column_reader, unread
from han2han_assets.datasets.pool.recipe import LEAKAGE_ROLES, PoolRecipe, Source
from han2han_assets.datasets.pool.sources import is_own, origins, pin_documents, read_documents, read_together
from han2han_assets.datasets.pool.twins import Twins
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.korean.scripts import without_whitespace
from han2han_assets.korean.sentences import split_sentences, split_whole_sentences
from han2han_assets.once import once
from han2han_assets.pipeline.dataset import Dataset, Export
from han2han_assets.pipeline.repeats import earlier_copy
from han2han_assets.pipeline.steps import Add, Copy, Draw, Explode, Filter, Given, Map, Steps, Survey, Tally
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.tokenizer import load_tokenizer

REMEDIES = {
    "not_public_domain": "Text under another licence goes under pool.sources, with its `license`.",
    "no_year": "Give each source a `year`: a number, or the column that holds a date.",
    "year_too_early": "Lower pool.min_year.",
    "no_text": "Check pool.text_field, or the source's `text`.",
    "length": "See pool.min_length, pool.max_length and pool.terminators.",
    "script": "The pool needs text in both Hanja and Hangul. See pool.min_hanja_ratio.",
    "target_round_trip": "Name a pool.tokenizer that has these characters.",
}

POOL = Dataset(
    name="pool",
    title="Han2Han RL data",
    section=PoolRecipe,
    columns=COLUMNS,
    folder="han2han-rl-data",
    reuse=True,
    preflight=inputs.preflight,
    write_sample=sample.write,
    published=card.PUBLISHED,
    group="corpus",
    group_cap="max_corpus_share",
    names=("okhc_id", "url"),
    origins=origins,
    remedies=REMEDIES,
    measures=card.measures,
    redact=leakage.redact,
)
POOL.input(pin_documents, "files")
for role in LEAKAGE_ROLES:
    POOL.input(partial(inputs.pin_private, role), role, held_out=True)

target, year = pl.col("target"), pl.col("year")


def _together(files: Pins, text_field: str) -> pl.DataFrame | None:
    return read_together(files) if files[0].options or files[-1].options else okhc.read_together(files, text_field)


@POOL.source(columns=DOCUMENT, nullable=("text", "year"), counted_as="documents", together=_together)
def raw_okhc(file: Pin, text_field: str) -> Iterator[pl.DataFrame]:
    """One row is a document in the input files."""
    return read_documents(file) if file.options else okhc.read_documents(file, text_field)


@POOL.stage(raw_okhc, nullable=("text",))
def pd_documents(raw_okhc: Table, min_year: int, sources: list[Source]) -> Steps:
    """One row is a Public Domain or own document whose year is known and late enough, and the first with its id."""
    copyright_, first = pl.col("copyright"), pl.col("first_copy")
    admitted = (copyright_ == okhc.PUBLIC_DOMAIN) | is_own(sources)
    usable_id = pl.when(admitted, year >= min_year).then("okhc_id")
    return [
        Filter(
            "not_public_domain",
            "not admitted by its licence" if sources else "not Public Domain",
            ~admitted,
            why=copyright_,
        ),
        Filter("no_year", "no year", year.is_null()),
        Filter("year_too_early", f"year before {min_year}", year < min_year, why=pl.format(f"{{}} < {min_year}", year)),
        earlier_copy(raw_okhc, usable_id, named_by=pl.format("{}, line {}", "file", "line")),
        Filter("repeated_id", "id of an earlier document", first.is_not_null(), why=pl.format("first in {}", first)),
    ]


@POOL.stage(pd_documents, columns=SENTENCE, counted_as="sentences")
def sentences(terminators: str, curate: bool) -> Steps:
    """One row is a sentence. It ends at terminal punctuation followed by whitespace, or at a newline."""
    split = split_whole_sentences if curate else split_sentences
    return [
        Add("target", split(pl.col("text"), terminators)),
        Filter("no_text", "document without text", target.list.len() == 0),
        Explode("target"),
    ]


@POOL.stage(sentences, counted_as="clean")
def clean(min_length: int, max_length: int, min_hanja_ratio: float, curate: bool) -> Steps:
    """One row is a sentence of usable length, in mixed script, free of archive marks."""
    length = rules.length(target)
    has_hangul, ratio, mark = map(pl.col, ("has_hangul", "ratio", "mark"))
    low_ratio = pl.format(f"ratio {{}} < {min_hanja_ratio}", ((ratio * 1000).floor() / 1000).round(3))
    return [
        *(curation.REPAIRS if curate else []),
        Filter(
            "length",
            f"outside {min_length} to {max_length} characters",
            ~length.is_between(min_length, max_length),
            why=pl.format("length {}", length),
        ),
        Add("has_hangul", rules.has_hangul(target)),
        Add("ratio", Map(rules.hanja_ratio, "target")),
        Filter(
            "script",
            f"no Hangul, or Hanja ratio under {min_hanja_ratio}",
            ~has_hangul | (ratio < min_hanja_ratio),
            why=pl.when(has_hangul).then(low_ratio).otherwise(pl.lit("no Hangul")),
        ),
        Add("mark", rules.first_mark(target)),
        Filter("archive_marks", "archive marks", mark.is_not_null(), why=mark, kind=rules.mark_kind(mark)),
        *(curation.FILTERS if curate else []),
        Copy(["target"]),
    ]


@POOL.stage(clean, counted_as="deduped")
def deduped(clean: Table, curate: bool) -> Steps:
    """One row is the first of the clean sentences that are equal once whitespace is stripped."""
    first, key = pl.col("first_copy"), curation.released_key if curate else without_whitespace
    return [
        earlier_copy(clean, Map(key, "target"), named_by=pl.col("okhc_id")),
        Filter("duplicate", "duplicate", first.is_not_null(), why=pl.format("of a sentence in {}", first)),
    ]


@POOL.stage(deduped, columns=PAIR, counted_as="tokenizer_checked")
def tokenizer_checked(tokenizer: Pin, reader: str, readings: dict[str, str], curate: bool) -> Steps:
    """One row is a sentence with its Hangul reading. Both survive the tokenizer's round trip."""
    reading, mark = pl.col("transcription"), pl.col("mark")

    def round_trip(column: str, description: str) -> Steps:
        loss = pl.col("loss")
        return [
            Add("loss", Map(lambda texts: load_tokenizer(tokenizer).round_trip_loss(texts), column)),
            Filter(
                f"{column}_round_trip", f"{description} fails the tokenizer round trip", loss.is_not_null(), why=loss
            ),
        ]

    return [
        Add("transcription", Map(column_reader(reader, readings), "target", reusable=reader == BUILT_IN)),
        Filter(
            "transcription_length",
            "transcription of another length",
            rules.length(reading) != rules.length(target),
            why=pl.format("{} characters for {}", rules.length(reading), rules.length(target)),
        ),
        *(curation.UNIFICATION if curate else []),
        *round_trip("target", "sentence"),
        *round_trip("transcription", "transcription"),
        Add("mark", target.str.extract(rules.OTHER_PAGE_MARKS, 0)),
        Filter("other_page_marks", "page marks that the tokenizer lets through", mark.is_not_null(), why=mark),
        Tally("unread_hanja", unread(reading)),
    ]


@POOL.stage(tokenizer_checked, counted_as="leak_free")
def leak_free(
    own_rules: Steps,
    ledger: Pins,
    eval_sentences: Pins,
    articles: Pins,
    demo_article: Pins,
    terminators: str,
    curate: bool,
    shingle_size: int,
    min_shingle_share: float,
    min_shared_shingles: int,
) -> Steps:
    """One row is a usable sentence: the recipe's own rules keep it, and it is in none of its leakage inputs."""
    held = leakage.in_ledger(ledger, shingle_size, min_shingle_share, min_shared_shingles)
    lists = {"eval_sentences": eval_sentences, "articles": articles, "demo_article": demo_article}
    listed, firsts = pl.col("listed"), Map(pl.Series.is_first_distinct, "okhc_id")
    return [
        *own_rules,
        Add("held", held),
        Tally("ledger_documents", Map(lambda ids, held: ids.is_first_distinct() & held, "okhc_id", "held")),
        Filter("ledger", "in a document that the ledger holds", pl.col("held")),
        Add("listed", leakage.listed_in(terminators, curate, **lists)),
        Filter("eval_sentence", "an evaluation sentence", listed == "eval_sentences"),
        Filter("article_sentence", "a sentence of an evaluation article", listed == "articles"),
        Filter("demo_article", "inside the demo article", listed == "demo_article"),
        Tally("leak_free_documents", firsts),
    ]


@POOL.stage(leak_free, counted_as="eval")
def eval(leak_free: Table, eval_from: Pins, eval_size: int, max_per_document: int | None, seed: int) -> Steps:
    """One row is an evaluation sentence. Documents are drawn in the seed's order, unless the recipe freezes them."""
    if eval_from:
        frozen = once(partial(frozen_rows, eval_from, leak_free))
        return [Given(lambda: frozen()[ROW], frozen)]
    return [Draw(lambda: draw_eval(leak_free, eval_size, max_per_document, seed)), Copy(PAIR)]


@POOL.stage(leak_free, counted_as="train")
def train(
    leak_free: Table,
    eval: Table,
    train_size: int | Literal["all"],
    max_corpus_share: float,
    max_per_document: int | None,
    draw: str,
    seed: int,
    min_twin_jaccard: float,
    shingle_size: int,
    min_shingle_share: float,
    min_shared_shingles: int,
) -> Steps:
    """One row is a training sentence. The documents that eval left fill each corpus's quota."""

    @once
    def drawn() -> pl.DataFrame:
        twins = Twins(eval, min_twin_jaccard, shingle_size, min_shingle_share, min_shared_shingles)
        return draw_train(
            leak_free, eval, twins, Plan(train_size, max_corpus_share, max_per_document, draw == "coverage", seed)
        )

    twin = pl.col("twin")
    return [
        Draw(lambda: drawn()[ROW]),
        Survey(drawn),
        Filter("eval_twin", "passed over as a twin of an eval sentence", twin.is_not_null(), why=twin),
        Copy(PAIR),
    ]


POOL.release(
    {
        "pool/train.parquet": Export(train, "training sentences", "pool", "train"),
        "pool/eval.parquet": Export(eval, "evaluation sentences, from other documents", "pool", "eval"),
    },
    card.describe,
)

POOL.check(pd_documents)(invariants.unique_ids)
POOL.check(pd_documents)(invariants.lines_unbroken)
POOL.check(leak_free, blocking=False)(invariants.leakage_checked)
POOL.check(eval, unless="eval_from")(invariants.eval_size)
POOL.check(eval)(invariants.frozen_as_given)
POOL.check(train)(invariants.train_size)
POOL.check(train)(invariants.corpus_cap)
POOL.check(train)(invariants.splits_disjoint)
POOL.check(train)(invariants.no_eval_twins)
for invariant in invariants.OF_EACH_SPLIT:
    POOL.check(eval, unless=None if invariant in invariants.OF_A_FROZEN_EVAL else "eval_from")(invariant)
    POOL.check(train)(invariant)
