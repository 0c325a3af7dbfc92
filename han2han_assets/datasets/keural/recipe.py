"""The `keural` section of the recipe. Each default is the card's value, where the card has one."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from han2han_assets.datasets.keural.content import Rules
from han2han_assets.datasets.keural.repetition import MIN_REPEATS, MIN_SHARE
from han2han_assets.datasets.masking import Masks
from han2han_assets.inputs import upstreams
from han2han_assets.inputs.upstreams import Upstream
from han2han_assets.pipeline.file_keys import Files, Format, SomeFiles, TokenizerName
from han2han_assets.pipeline.section import Section, Share, Size, SourceName, Terms, Whole, require_distinct

LayoutName = Literal[
    "messages", "sharegpt", "alpaca", "columns", "dolly", "korean_qa", "oasst", "taskmaster", "multiwoz"
]


class Reading(Terms):
    """All that decides how a source's files are read."""

    name: SourceName
    """What the `source` column calls it."""
    layout: LayoutName
    """The form of its rows."""
    lang: Literal["ko", "en"]
    """Its language. Each row's own is measured, and this stands where the text does not tell."""
    turns: str | None = None
    """The column with the list of turns, if not the layout's usual one."""
    user: str | None = None
    """The column with the user's text. Layout `columns` needs it."""
    assistant: str | None = None
    """The column with the assistant's text. Layout `columns` needs it."""
    roles: dict[str, Literal["user", "assistant", "system", "tool"]] = Field(default_factory=dict)
    """Other names for the speakers, such as {사용자: user, 상담사: assistant}."""

    @model_validator(mode="after")
    def _columns_fit_the_layout(self) -> Self:
        if self.layout == "columns" and not (self.user and self.assistant):
            raise ValueError("layout `columns` needs the column names `user` and `assistant`")
        usable = (
            {"turns"} if self.layout in ("messages", "sharegpt", "taskmaster", "multiwoz") else {"user", "assistant"}
        )
        for key in ("turns", "user", "assistant"):
            if getattr(self, key) and (key not in usable or self.layout == "oasst"):
                raise ValueError(f"layout `{self.layout}` has no use for `{key}`")
        return self


class Source(Format, Reading):
    files: SomeFiles
    """Paths, globs, Hub files or GitHub files: JSON Lines, JSON, CSV, Excel or Parquet."""
    max_rows: Size | None = None
    """Collect at most this many of its distinct dialogues."""
    group: str | None = None
    """Sources of one group also share that group's limit in `group_rows`."""


def _source(upstream: Upstream, *files: str, name: str = "", **keys: object) -> Source:
    name = name or upstream.repository.split("/")[1]
    return Source.model_validate({"name": name, "files": upstream.files(*files), **keys})


def _task_dialogues(upstream: Upstream, name: str, layout: str, *files: str) -> Source:
    return _source(upstream, *files, name=name, layout=layout, lang="en", max_rows=4000, group="task_dialogues")


_SHARDS = "data/train-*.parquet"
_TM2 = "flights food-ordering hotels movies music restaurant-search sports".split()
CARD_SOURCES = [
    _source(
        upstreams.KEURAL_CONVERSATION, _SHARDS, layout="messages", turns="conversation", lang="ko", max_rows=141_671
    ),
    _source(upstreams.KOREAN_QA, "QA_dataset.jsonl", layout="korean_qa", lang="ko", max_rows=47_115),
    _source(upstreams.WRITING_STYLE, _SHARDS, layout="sharegpt", lang="ko", max_rows=27_313),
    _source(upstreams.KO_INSTRUCTION, "instruction_korean.json", layout="alpaca", lang="ko", max_rows=6_435),
    _source(
        upstreams.REAL_QA, _SHARDS, layout="columns", user="question", assistant="answer", lang="ko", max_rows=17_466
    ),
    _source(upstreams.DOLLY, "databricks-dolly-15k.jsonl", layout="dolly", lang="en", max_rows=15_011),
    _source(upstreams.OASST, _SHARDS, layout="oasst", lang="en", max_rows=36_594),
    _task_dialogues(
        upstreams.TASKMASTER,
        "Taskmaster-1",
        "taskmaster",
        *(f"TM-1-2019/{kind}-dialogs.json" for kind in ("self", "woz")),
    ),
    _task_dialogues(
        upstreams.TASKMASTER, "Taskmaster-2", "taskmaster", *(f"TM-2-2020/data/{topic}.json" for topic in _TM2)
    ),
    _task_dialogues(
        upstreams.TASKMASTER, "Taskmaster-3", "taskmaster", *(f"TM-3-2020/data/data_{n:02}.json" for n in range(20))
    ),
    _task_dialogues(
        upstreams.MULTIWOZ,
        "MultiWOZ-2.2",
        "multiwoz",
        *(f"data/MultiWOZ_2.2/train/dialogues_{n:03}.json" for n in range(1, 18)),
    ),
]


class KeuralRecipe(Section):
    """The Keural fluency corpus."""

    source_keys = ("sources", "group_rows", "tokenizer", "benchmarks", "benchmark_fields")

    sources: Annotated[list[Source], Field(min_length=1)] = CARD_SOURCES
    """Where the dialogues come from. Of two duplicates, the one from the earlier source stays."""
    group_rows: dict[str, Size] = Field(default={"task_dialogues": 8395})
    """Collect at most this many dialogues from all the sources of a group."""
    tokenizer: TokenizerName = "deepseek-ai/DeepSeek-V4-Flash-0731"
    """A Hub id, a folder or a tokenizer.json."""
    benchmarks: Files = Field(default_factory=list)
    """Evaluation sets that must not be trained on: tables, or plain text with an item on each line."""
    benchmark_fields: list[str] = Field(default_factory=list)
    """Compare only these fields of a benchmark's rows, at any depth. Without it, every text is compared."""
    seed: Whole = 42
    """Seed of the collection and of the splits."""
    max_oasst_turns: Annotated[Size, Field(ge=2)] = 8
    """An OpenAssistant message deeper in its tree than this gives no example."""
    mask: Masks = Masks()
    """The kinds of personal data that are masked."""
    min_jaccard: Annotated[Share, Field(ge=0.5)] = 0.8
    """The similarity from which two dialogues are near-duplicates: of their questions, and of their answers."""
    shingle_size: Annotated[Size, Field(le=64)] = 5
    """Characters in a shingle, for near-duplicates."""
    rules: Rules = Rules()
    """The rules on what a dialogue says."""
    min_repeats: Annotated[Size, Field(ge=2)] = MIN_REPEATS
    """How often a passage must repeat to be degenerate."""
    min_repeated_share: Annotated[Share, Field(gt=0)] = MIN_SHARE
    """How much of its turn the repeats must fill."""
    encoding: Literal["deepseek", "eot"] = "deepseek"
    """The layout of `text`: DeepSeek's published one, or the original card's with <|EOT|>."""
    max_tokens: Size = 32_768
    """The most tokens in an encoded dialogue."""
    korean_share: Share = 0.8
    """The share of Korean rows aimed at. It is measured, not enforced."""
    korean_share_tolerance: Share = 0.05
    """How far the measured share may drift before a warning."""
    validation_share: Share = 0.01
    """Each language's share of rows in validation."""
    test_share: Share = 0.01
    """Each language's share of rows in test."""

    def reads_the_cards_files(self) -> bool:
        return self.sources == CARD_SOURCES

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_distinct(source.name for source in self.sources)
        if unknown := [source.group for source in self.sources if source.group and source.group not in self.group_rows]:
            raise ValueError(f"group_rows has no limit for the group {unknown[0]}")
        if self.validation_share + self.test_share >= 1:
            raise ValueError("validation_share and test_share leave nothing for train")
        return self
