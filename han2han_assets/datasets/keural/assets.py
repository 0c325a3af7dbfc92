"""The Keural corpus's stages. The turn structure and the masking come first, since the card's other steps need them."""

from collections.abc import Iterator
from functools import partial

import polars as pl

from han2han_assets.datasets.keural import card, content, inputs, invariants, redaction, sample, splits, turns
from han2han_assets.datasets.keural.columns import COLUMNS, DIALOGUE, LANGUAGES, RAW, RELEASED, SPLITS
from han2han_assets.datasets.keural.contamination import benchmark_in
from han2han_assets.datasets.keural.layouts import Flaw
from han2han_assets.datasets.keural.recipe import KeuralRecipe
from han2han_assets.datasets.masking import Masks, mask_steps
from han2han_assets.datasets.token_counts import count_tokens
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.korean.scripts import BROKEN, comparison_key
from han2han_assets.pipeline.dataset import Dataset, Export
from han2han_assets.pipeline.repeats import earlier_copy, similar_copy
from han2han_assets.pipeline.steps import Add, Amend, Draw, Filter, Map, Steps, Survey, Tally
from han2han_assets.storage.table import Table
from han2han_assets.text import chat
from han2han_assets.text.chat import SYSTEM, USER, plain_text, role

messages, finding = pl.col("messages"), pl.col("finding")

KEURAL = Dataset(
    name="keural",
    title="Keural fluency corpus",
    section=KeuralRecipe,
    columns=COLUMNS,
    reuse=True,
    preflight=inputs.preflight,
    origins=inputs.origins,
    write_sample=sample.write,
    published=card.PUBLISHED,
    group="source",
    names=("id",),
    measures=lambda: {"turns": messages.list.len(), "length in tokens": pl.col("token_count")},
    redact=redaction.redact,
)
KEURAL.input(inputs.pin_sources, "files")
KEURAL.input(inputs.pin_benchmarks, "benchmarks", held_out=True)


@KEURAL.source(columns=RAW, counted_as="rows")
def raw(file: Pin, max_oasst_turns: int) -> Iterator[pl.DataFrame]:
    """One row is a dialogue in one of the sources."""
    return inputs.read(file, max_oasst_turns)


@KEURAL.stage(raw, counted_as="collected")
def collected(raw: Table, files: Pins, seed: int) -> Steps:
    """One row is a dialogue within its source's limit, drawn in the seed's order from the distinct ones."""
    limit, first = pl.col("limit"), pl.col("first_copy")
    return [
        Survey(lambda: inputs.uncollected(raw, files, seed)),
        Filter("repeated", "repeated in a source with a limit", first.is_not_null(), why=pl.format("of {}", first)),
        Filter("not_collected", "past its source's limit", limit.is_not_null(), why=pl.format("{} are taken", limit)),
    ]


@KEURAL.stage(collected, columns=DIALOGUE)
def dialogues(rules: content.Rules) -> Steps:
    """One row is a dialogue whose turns alternate from user to assistant, with its measured language."""
    roles, repairs = pl.col("turns").list.eval(role), content.repairs(rules)

    def repaired(field: str) -> Map:
        return Map(lambda rows: rows.struct.field(field), "repaired")

    def flawed(flaw: Flaw, name: str, description: str) -> Filter:
        detail = pl.col("turns").list.filter(role == flaw.value).list.first().struct.field("content")
        return Filter(name, description, roles.list.contains(flaw.value), why=pl.when(detail != "").then(detail))

    return [
        flawed(Flaw.MALFORMED, "malformed", "does not fit its source's layout"),
        flawed(Flaw.UNKNOWN_ROLE, "unknown_role", "has a turn of an unknown role"),
        flawed(Flaw.TOOL, "tool_turns", "has tool turns"),
        flawed(Flaw.NOT_TEXT, "not_text", "has an image or another part that is not text"),
        flawed(Flaw.BAD_LABEL, "labelled_bad", "labelled as a bad example"),
        flawed(Flaw.ZERO_WEIGHT, "zero_weight", "has an answer that is marked not to be trained on"),
        Add("repaired", Map(partial(turns.structured, repairs=repairs), "turns")),
        Amend("messages", repaired("messages"), of="turns"),
        Filter("no_exchange", "no user turn with an answer", messages.list.len() == 0),
        Filter(
            "late_system",
            "system turn inside the dialogue",
            messages.list.slice(1).list.eval(role).list.contains(SYSTEM),
        ),
        Add("finding", plain_text(messages).str.extract(BROKEN, 0)),
        Filter("broken", "broken text (NUL or a replacement character)", finding.is_not_null(), why=finding),
        Add("stated", pl.col("lang")),
        Add("lang", Map(content.measured_language, "messages", "lang")),
        Tally("language_relabelled", pl.col("lang") != pl.col("stated")),
        *(Tally(name, repaired(name)) for name in repairs),
        Tally(
            "placeholders_removed", pl.col("turns").list.eval(chat.content.str.contains(turns.PLACEHOLDER)).list.sum()
        ),
        Tally("trailing_user_turn_trimmed", roles.list.last() == USER),
    ]


@KEURAL.stage(dialogues)
def masked(mask: Masks) -> Steps:
    """One row is a dialogue whose personal data is masked."""
    return mask_steps("messages", mask)


@KEURAL.stage(masked)
def deduped(masked: Table) -> Steps:
    """One row is the first of the dialogues with the very same turns, within and across sources."""
    first = pl.col("first_copy")
    return [
        earlier_copy(masked, turns.exact_key(messages), named_by=pl.col("id")),
        Filter("duplicate", "duplicate", first.is_not_null(), why=pl.format("of {}", first)),
    ]


@KEURAL.stage(deduped, counted_as="distinct")
def near_deduped(deduped: Table, min_jaccard: float, shingle_size: int) -> Steps:
    """One row is a dialogue that no earlier kept one closely resembles in both what it asks and what it answers."""
    partner = pl.col("partner")
    sides = [Map(partial(turns.said_by, speaker), "messages") for speaker in turns.COMPARED]
    return [
        similar_copy(deduped, sides, min_jaccard, shingle_size, named_by=pl.col("id"), normalised=comparison_key),
        Filter(
            "near_duplicate",
            f"near-duplicate (Jaccard {min_jaccard} or more)",
            partner.is_not_null(),
            why=pl.format("Jaccard {} with {}", pl.col("score").round(3), partner),
        ),
    ]


@KEURAL.stage(near_deduped)
def fluent(rules: content.Rules, min_repeats: int, min_repeated_share: float) -> Steps:
    """One row is a dialogue in its own language, without template residue, mojibake, slips or loops."""
    return content.filters(rules, min_repeats, min_repeated_share)


@KEURAL.stage(fluent, columns=RELEASED)
def encoded(encoding: str, tokenizer: Pin, max_tokens: int) -> Steps:
    """One row is a dialogue in the target model's layout, within its token limit."""
    layout, tokens = turns.ENCODINGS[encoding], pl.col("token_count")
    return [
        Add("finding", plain_text(messages).str.extract("|".join(map(pl.escape_regex, layout.control_tokens)), 0)),
        Filter("control_token", "holds a control token of the layout", finding.is_not_null(), why=finding),
        Add("text", layout.encode(messages)),
        count_tokens("text", tokenizer),
        Filter("too_long", f"over {max_tokens:,} tokens", tokens > max_tokens, why=pl.format("{} tokens", tokens)),
    ]


@KEURAL.stage(encoded, counted_as="kept")
def uncontaminated(own_rules: Steps, benchmarks: Pins, mask: Masks) -> Steps:
    """One row is a usable dialogue: the recipe's own rules keep it, and it holds no item of its benchmarks."""
    return [
        *own_rules,
        Add("finding", Map(partial(benchmark_in, benchmarks=benchmarks, masks=mask.kinds), "messages")),
        Filter("contaminated", "overlaps with a benchmark", finding.is_not_null(), why=finding),
    ]


@KEURAL.stage(uncontaminated, columns=(*RELEASED, "split"))
def assigned(uncontaminated: Table, validation_share: float, test_share: float, seed: int) -> Steps:
    """One row is a usable dialogue with its split. Those that share a first user turn share their split."""
    return [Survey(lambda: splits.assign(uncontaminated, {"test": test_share, "validation": validation_share}, seed))]


def _rows_of(split: str, assigned: Table) -> Steps:
    return [Draw(lambda: (assigned.read("split").to_series() == split).arg_true())]


@KEURAL.stage(assigned, columns=RELEASED, counted_as="test")
def test(assigned: Table) -> Steps:
    """One row is a test dialogue."""
    return _rows_of("test", assigned)


@KEURAL.stage(assigned, columns=RELEASED, counted_as="validation")
def validation(assigned: Table) -> Steps:
    """One row is a validation dialogue."""
    return _rows_of("validation", assigned)


@KEURAL.stage(assigned, columns=RELEASED, counted_as="train")
def train(assigned: Table, validation: Table, test: Table) -> Steps:
    """One row is a training dialogue: one that neither held-out split took."""
    return [Draw(lambda: splits.remainder(assigned, validation, test))]


KEURAL.release(
    {
        f"{lang}/{split}.parquet": Export(rows, f"{split} dialogues ({lang})", lang, split, pl.col("lang") == lang)
        for lang in LANGUAGES
        for split, rows in zip(SPLITS, (train, validation, test), strict=True)
    },
    card.describe,
)

KEURAL.check(dialogues)(invariants.each_source_gives_rows)
KEURAL.check(uncontaminated)(invariants.some_rows_left)
KEURAL.check(uncontaminated, blocking=False)(invariants.language_ratio)
KEURAL.check(uncontaminated, blocking=False)(invariants.contamination_checked)
KEURAL.check(assigned, blocking=False)(invariants.split_shares)
KEURAL.check(train)(invariants.splits_disjoint)
for invariant in invariants.OF_EACH_SPLIT:
    KEURAL.check(test, validation, train)(invariant)
