"""The `pool` section of the recipe. Each default is the card's value, where the card has one."""

import re
import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from han2han_assets.datasets.pool.reader import BUILT_IN
from han2han_assets.inputs.pins import PRIVATE, Inputs, Pin, pins_of
from han2han_assets.inputs.upstreams import OKHC
from han2han_assets.korean.reading import check_overrides
from han2han_assets.korean.sentences import TERMINATORS
from han2han_assets.pipeline.file_keys import (
    IMPORT_PATH,
    FileGroup,
    Files,
    Format,
    MaybeLocal,
    SomeFiles,
    TokenizerName,
    import_path,
)
from han2han_assets.pipeline.section import Section, Share, Size, SourceName, Terms, Whole, require_distinct

CARD_FILES = OKHC.files(
    *(f"news_archive_part_{part:03}_of_003.jsonl" for part in range(1, 4)),
    "magazine.jsonl",
    *(f"newslibrary_part_{part:03}_of_150.jsonl" for part in range(1, 11)),
)
LEAKAGE_ROLES = ("ledger", "eval_sentences", "articles", "demo_article")
_FORMAT_SUFFIX = r"(?i)(?:\.(?:txt|[ct]sv|(?:nd)?jsonl?|parquet|xls[xm]?|ods))?(?:\.(?:gz|zst|bz2))?$"
CARD_TOKENIZER = "cadazar/han2han-rl"


def _not_a_metadata_field(field: str) -> str:
    if field.split(".")[0] in ("id", "year", "source", "corpus", "copyright", "url", "line"):
        raise ValueError("should name the text, such as content.body or text")
    return field


def _reader(reader: str, info: ValidationInfo) -> str:
    if reader != BUILT_IN and not IMPORT_PATH.fullmatch(reader):
        raise ValueError(f"should be {BUILT_IN} or module:function")
    return reader if reader == BUILT_IN else import_path(reader, info)


def _size_or_all(size: Any) -> Any:
    if size == "all":
        return size
    try:
        return TypeAdapter(Size).validate_python(size)
    except ValidationError as error:
        raise ValueError(
            error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ") + ", or `all`"
        ) from None


def _overrides(readings: dict[str, str]) -> dict[str, str]:
    readings = {word: unicodedata.normalize("NFC", reading) for word, reading in readings.items()}
    check_overrides(readings)
    return readings


class Reading(Terms):
    """All that decides how a source's files become documents."""

    name: SourceName
    """Its `corpus` and `source`, and the start of its ids."""
    layout: Literal["text", "columns"]
    """`text`: each file is a document. `columns`: each row of a table is."""
    text: str = "text"
    """The column with the document's text."""
    year: Annotated[Whole, Field(lt=10_000)] | str | None = None
    """A number, or the column with a year or a date: by default `year` or `date`. For texts, a number or `name`."""
    id: str | None = None
    """The column with the document's id: by default `id`. A document without one gets a hash of its text."""
    url: str | None = None
    """The column with the document's address: by default `url`."""
    wrapped: Literal["words", "letters", False] | None = None
    """Where its lines are hard-wrapped: between `words`, between any `letters`, or `false` if each stands alone."""

    @model_validator(mode="after")
    def _keys_fit_the_layout(self) -> Self:
        if self.layout == "text" and (self.text != "text" or self.id or self.url):
            raise ValueError("layout `text` has no columns, so it takes no `text`, `id` or `url`")
        if self.layout == "text" and isinstance(self.year, str) and self.year != "name":
            raise ValueError("with layout `text`, `year` is a number, or `name` for the date in each file's name")
        return self


class Source(Format, Reading):
    files: SomeFiles
    """Paths, globs or Hub files. For texts, a folder stands for all the .txt files in and below it."""


class Leakage(Format):
    ledger: Files = Field(default_factory=list)
    """Documents that were already used: rows with `url`, `text` or both."""
    eval_sentences: Files = Field(default_factory=list)
    """Evaluation sentences, one on each line."""
    articles: Files = Field(default_factory=list)
    """Evaluation articles: rows with `text`."""
    demo_article: Files = Field(default_factory=list)
    """The demo article, as plain text."""


class PoolRecipe(Section):
    """The Hanja-Hangul sentence pool."""

    source_keys = ("files", "sources", "tokenizer", "text_field", "leakage")

    files: Files = Field(default=list(CARD_FILES))
    """Files in the OKHC layout: paths, globs or Hub files, read in this order."""
    sources: list[Source] = Field(default_factory=list)
    """Corpora in other layouts. Unless `files` is given too, only these are read."""
    tokenizer: TokenizerName = CARD_TOKENIZER
    """A Hub id, a folder or a tokenizer.json."""
    text_field: Annotated[str, Field(pattern=r"^[\w -]+(\.[\w -]+)*$"), AfterValidator(_not_a_metadata_field)] = (
        "content.body"
    )
    """The field that holds a document's text."""
    leakage: Leakage = Leakage()
    """Private data that must stay out of the pool. Each key is a path or a list of paths."""
    min_year: Whole = 1890
    """Earlier documents are dropped."""
    terminators: str = TERMINATORS
    """The marks that end a sentence when whitespace follows."""
    min_length: Size = 10
    """The fewest characters in a sentence."""
    max_length: Size = 120
    """The most characters in a sentence."""
    min_hanja_ratio: Share = 0.15
    """The smallest share of a sentence's characters that are Hanja."""
    curate: bool = False
    """Keep only whole sentences, and repair page marks, spaces and variant characters before dropping any."""
    reader: Annotated[MaybeLocal, AfterValidator(_reader)] = BUILT_IN
    """What writes the transcription: built-in, or a function of one string, such as han2han_tools:transcribe."""
    readings: Annotated[dict[str, str], AfterValidator(_overrides)] = Field(default_factory=dict)
    """Your own readings for the built-in reader, such as {柳成龍: 류성룡}. They win over its dictionary."""
    shingle_size: Annotated[Size, Field(le=64)] = 8
    """Characters in a shingle, for matching documents to the ledger and to the eval documents."""
    min_shingle_share: Share = 0.5
    """The share of the shorter text's shingles that such a match needs."""
    min_shared_shingles: Size = 30
    """The number of shared shingles that such a match needs."""
    eval_size: Size = 1024
    """Sentences in the eval split."""
    eval_from: Files = Field(default_factory=list)
    """The eval.parquet of another build, to release in place of a new draw. Its documents stay out of train."""
    train_size: Annotated[int | Literal["all"], BeforeValidator(_size_or_all)] = 40_000
    """Sentences in the train split, or `all`: as many as the caps allow."""
    max_per_document: Size | None = None
    """The most sentences that one document gives to either split."""
    draw: Literal["documents", "coverage"] = "documents"
    """How train is filled: with whole documents, or with the sentences that teach the most Hanja words."""
    max_corpus_share: Annotated[Share, Field(gt=0)] = 0.5
    """The largest share of train that one corpus may have."""
    min_twin_jaccard: Annotated[Share, Field(gt=0)] = 0.5
    """A sentence whose 4-grams are this like an eval sentence's stays out of train."""
    seed: Whole = 0
    """Seed of the document order."""
    baseline: bool = False
    """Add the asset pool/baseline, which trains a small model on train and scores it on eval."""

    def portable(self, sample: bool = False) -> dict[str, Any]:
        keys = super().portable(sample)
        leakage = {role: [PRIVATE] * len(getattr(self.leakage, role)) for role in LEAKAGE_ROLES}
        return keys if sample else keys | {"leakage": leakage}

    def without_private_names(self, inputs: Inputs) -> Self:
        def entry(role: str, number: int, pin: Pin) -> str | FileGroup:
            name = f"{role}-{number}{''.join(re.findall(_FORMAT_SUFFIX, pin.path.name))}"
            stated = pin.charset or pin.rows
            return FileGroup.model_construct(files=[name], charset=pin.charset, rows=pin.rows) if stated else name

        roles = {role: [entry(role, *each) for each in enumerate(pins_of(inputs[role]), 1)] for role in LEAKAGE_ROLES}
        return self.model_copy(update={"leakage": Leakage().model_copy(update=roles)})

    def reads_the_cards_files(self) -> bool:
        return not self.sources and super().reads_the_cards_files()

    @model_validator(mode="before")
    @classmethod
    def _sources_replace_the_default_files(cls, keys: Any) -> Any:
        return {"files": []} | keys if isinstance(keys, dict) and keys.get("sources") else keys

    @model_validator(mode="after")
    def _has_documents(self) -> Self:
        if not self.files and not self.sources:
            raise ValueError("pool.files or pool.sources must name a file")
        require_distinct(source.name for source in self.sources)
        return self

    @model_validator(mode="after")
    def _lengths_in_order(self) -> Self:
        if self.min_length > self.max_length:
            raise ValueError(f"min_length ({self.min_length}) is above max_length ({self.max_length})")
        return self

    @model_validator(mode="after")
    def _readings_are_used(self) -> Self:
        if self.readings and self.reader != BUILT_IN:
            raise ValueError("`readings` apply only to the built-in reader. Remove them, or remove `reader`")
        return self
