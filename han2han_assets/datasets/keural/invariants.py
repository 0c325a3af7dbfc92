"""What the card promises of the Keural corpus."""

from functools import partial

import numpy as np
import numpy.typing as npt
import polars as pl

from han2han_assets.datasets.keural import turns
from han2han_assets.datasets.keural.contamination import benchmark_in
from han2han_assets.datasets.masking import Masks, unmasked_rows
from han2han_assets.datasets.token_counts import miscounted
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.korean.scripts import comparison_key
from han2han_assets.pipeline.build import Build
from han2han_assets.pipeline.findings import Finding, Measured, NotApplicable, at_most, counted
from han2han_assets.pipeline.shortage import where_rows_went
from han2han_assets.storage.table import ROW, Table
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER, content, is_blank, plain_text, role
from han2han_assets.text.near_duplicates import near_duplicates
from han2han_assets.text.same_text import opening_key

messages = pl.col("messages")


def each_source_gives_rows(rows: Table, collected: Table) -> Finding:
    """Each source has a dialogue with a question and an answer."""
    read, problems = collected.record.total("groups"), []
    for source in sorted(read.keys() - rows.record.total("groups").keys()):
        dropped = pl.concat(rows.dropped())
        own = dropped.filter(collected.take(dropped[ROW], ["source"])["source"] == source)
        reasons = own["reason"].value_counts().sort("count", "reason", descending=True).rows()
        counts = ", ".join(f"{count:,} as `{name}` ({rows.record.reasons[name]})" for name, count in reasons)
        problems.append(f"Every dialogue of {source} was dropped: {counts}. Check its `layout`, columns and `roles`.")
    return counted(len(read) - len(problems), len(read), "sources give rows", " ".join(problems) or None)


def some_rows_left(rows: Table, build: Build) -> Finding:
    """The filters left something to release."""
    problem = None if len(rows) else f"Every dialogue was dropped. {where_rows_went(build, rows.name)}"
    return Measured(f"{len(rows):,} rows, at least 1", len(rows), 1, problem)


def measured_korean_share(rows: Table) -> float:
    return float((rows.read("lang").to_series() == "ko").sum()) / max(len(rows), 1)


def language_ratio(rows: Table, korean_share: float, korean_share_tolerance: float) -> Finding:
    """The measured share of Korean rows is near the recipe's aim."""
    share = measured_korean_share(rows)
    summary = f"{share:.1%} of the rows are Korean, and the aim is {korean_share:.0%}"
    near = abs(share - korean_share) <= korean_share_tolerance + 1e-9
    return Measured(summary, share, korean_share, None if near else f"{summary}.")


def split_shares(rows: Table, validation_share: float, test_share: float) -> Finding:
    """Each language's held-out splits have about their share. Dialogues that open alike cannot be parted."""
    aim = pl.col("split").replace_strict({"validation": validation_share, "test": test_share}, return_dtype=pl.Float64)
    found = rows.read("lang", "split")
    sizes = found.group_by("lang").len("total").join(pl.DataFrame({"split": ["validation", "test"]}), how="cross")
    sizes = sizes.join(found.group_by("lang", "split").len("rows"), on=["lang", "split"], how="left").fill_null(0)
    wanted, got = (aim * pl.col("total")).ceil(), pl.col("rows")
    off = sizes.filter((got < wanted / 2) | (got > wanted * 2)).sort("lang", "split")
    gaps = [f"{lang}/{split} has {count:,} of {total:,} rows" for lang, total, split, count in off.rows()]
    problem = f"Far from the recipe's shares: {', '.join(gaps)}." if gaps else None
    return counted(sizes.height - len(gaps), sizes.height, "held-out files are near their share", problem)


def contamination_checked(benchmarks: Pins) -> Finding:
    """The recipe names benchmarks to compare the corpus with."""
    problem = None if benchmarks else "Contamination was not checked: the recipe names nothing under keural.benchmarks."
    return Measured(f"{len(benchmarks):,} files, at least 1", len(benchmarks), 1, problem)


def turns_alternate(rows: Table) -> Finding:
    """After any system turn, user and assistant alternate, the assistant is last, and no turn is blank or deleted."""
    roles = messages.list.eval(role.fill_null("") + " ").list.join("")
    in_order = roles.str.contains(f"^({SYSTEM} )?({USER} {ASSISTANT} )+$")
    return rows.where(
        ~in_order | messages.list.eval(is_blank(content) | content.str.contains(turns.PLACEHOLDER)).list.any()
    )


def no_unmasked_pii(rows: Table, mask: Masks) -> Finding:
    """No turn holds personal data of a kind that the recipe masks."""
    return unmasked_rows(rows, "messages", mask).select("id", "messages")


def encoding_matches(rows: Table, encoding: str) -> Finding:
    """The text is exactly the turns in the recipe's layout, and no turn holds one of its control tokens."""
    layout = turns.ENCODINGS[encoding]
    forged = plain_text(messages).str.contains_any(layout.control_tokens)
    return rows.where(forged | pl.col("text").ne_missing(layout.encode(messages))).select("id", "messages")


def token_limit(rows: Table, tokenizer: Pin, max_tokens: int, thorough: bool) -> Finding:
    """Every token count is the tokenizer's for the encoded text, and within the recipe's limit."""
    offenders = miscounted(rows, "text", tokenizer, range(max_tokens + 1), thorough).select("id", "token_count")
    return at_most("most tokens", rows.read("token_count").to_series(), max_tokens, offenders)


def no_contamination(rows: Table, benchmarks: Pins, mask: Masks) -> Finding:
    """No dialogue overlaps with a benchmark that the recipe names."""
    if not benchmarks:
        return NotApplicable("the recipe names nothing under keural.benchmarks")
    return rows.where(
        lambda batch: batch.filter(benchmark_in(batch["messages"], benchmarks, mask.kinds).is_not_null()), "messages"
    )


def splits_disjoint(rows: Table, validation: Table, test: Table, min_jaccard: float, shingle_size: int) -> Finding:
    """No two dialogues are duplicates or near-duplicates, and no first user turn is in two splits."""
    tables = (rows, validation, test)
    index = pl.concat(
        table.read(ROW, "id").with_row_index().with_columns(split=number) for number, table in enumerate(tables)
    )
    openings = (
        opening_key(batch["messages"]).hash() for table in tables for batch in table.batches("messages", size=1 << 14)
    )
    index = index.with_columns(opening=pl.concat(openings)).sort(ROW)
    if (shared := index.filter(pl.col("split").n_unique().over("opening") > 1)).height:
        return shared.select("id")

    def said_by(speaker: str, numbers: npt.NDArray[np.integer]) -> pl.Series:
        wanted = index.select("index", "split")[numbers].with_row_index("place")
        parts = [wanted.filter(split=number) for number in range(len(tables))]
        found = pl.concat(table.take(part["index"], ["messages"]) for table, part in zip(tables, parts, strict=True))
        return turns.said_by(speaker, found["messages"]).gather(pl.concat(parts)["place"].arg_sort())

    sides = [partial(said_by, speaker) for speaker in turns.COMPARED]
    pairs = near_duplicates(index.height, sides, min_jaccard, shingle_size, comparison_key)
    return pairs.select(
        id=index["id"].gather(pairs["row"]), partner=index["id"].gather(pairs["partner"]), score="score"
    )


OF_EACH_SPLIT = (turns_alternate, no_unmasked_pii, encoding_matches, token_limit, no_contamination)
