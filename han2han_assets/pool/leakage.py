"""The private data that must stay out of the pool, and the four comparisons with it."""

from collections.abc import Callable, Iterable
from functools import partial

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.korean.reading import transcribe_column
from han2han_assets.korean.scripts import comparison_key
from han2han_assets.korean.sentences import split_sentences
from han2han_assets.once import once
from han2han_assets.sources.lines import bad_line, read_text
from han2han_assets.sources.pins import Pin
from han2han_assets.sources.records import field_names, first_record, has_rows, read_records
from han2han_assets.sources.rows import read_rows, require
from han2han_assets.stages.steps import Call, Value
from han2han_assets.stages.workers import run_in_threads
from han2han_assets.text.overlap import References
from han2han_assets.text.sieve import Sieve

Pins = tuple[Pin, ...]

_NEVER = pl.lit(False)
_MEANT = dict.fromkeys(("text", "body", "content", "본문", "내용"), "text") | dict.fromkeys(
    ("url", "link", "uri"), "url"
)
_JUDGED_CHARACTERS = 1000  # of a displayed text, which is shorter still


class Ledger:
    """The documents that were already used."""

    def __init__(self, files: Pins, shingle_size: int) -> None:
        rows = pl.concat([pl.DataFrame(schema={"url": pl.String, "text": pl.String}), *map(_ledger_rows, files)])
        self._urls = _page_of(rows["url"]).drop_nulls().implode()
        self.texts = References(rows["text"], shingle_size)

    def lists(self, urls: pl.Series) -> pl.Series:
        return _page_of(urls).is_in(self._urls).fill_null(False)

    def holds(self, urls: pl.Series, texts: pl.Series, share: float, at_least: int) -> pl.Series:
        held = self.lists(urls)
        return held.scatter((~held).arg_true(), self.texts.hold(texts.filter(~held), share, at_least))


load_ledger = once(Ledger)


@once
def load_texts(files: Pins) -> pl.Series:
    """Of each file, the `text` column if it is a table, and otherwise its whole content."""
    return pl.concat([pl.Series(dtype=pl.String), *map(_texts, files)])


@once
def load_references(files: Pins) -> References:
    return References(load_texts(files))


@once
def load_sentences(files: Pins, terminators: str) -> Callable[[pl.Series], pl.Series]:
    """A test of comparison keys, for being a line or a sentence of the files."""
    text = pl.lit(load_texts(files))
    pieces = pl.select(
        pl.concat_list(text.str.split("[\n\t]", literal=False), split_sentences(text, terminators))
    ).to_series()
    known = comparison_key(pieces.explode().drop_nulls()).unique()
    sieve = Sieve(known.hash().to_numpy())

    def is_known(keys: pl.Series) -> pl.Series:
        likely = keys.gather(sieve.passing(keys.hash().to_numpy()))
        return keys.is_in(known.filter(known.is_in(likely.implode())).implode())

    return is_known


def in_ledger(ledger: Pins, shingle_size: int, share: float, at_least: int) -> Value:
    """Whether the ledger holds a sentence's document. Each document is compared once."""

    def held(urls: pl.Series, texts: pl.Series) -> pl.Series:
        return load_ledger(ledger, shingle_size).holds(urls, texts, share, at_least)

    return Call(held, "url", "text", once_per="okhc_id") if ledger else _NEVER


def keys(*inputs: Pins) -> Value:
    """The column `keys` that `among` and `inside` compare: a sentence as printed, and in Hangul only."""

    def both(*forms: pl.Series) -> pl.Series:
        return pl.DataFrame([comparison_key(form) for form in forms]).to_struct()

    return Call(both, "target", "transcription") if any(inputs) else pl.lit(None)


def among(files: Pins, terminators: str) -> Value:
    """Whether a sentence is a line or a sentence of the files."""
    return _either_key(lambda key: load_sentences(files, terminators)(key)) if files else _NEVER


def inside(files: Pins) -> Value:
    """Whether a sentence stands anywhere in the files."""
    return _either_key(lambda key: load_references(files).contain(key)) if files else _NEVER


def _either_key(matches: Callable[[pl.Series], pl.Series]) -> Call:
    return Call(lambda both: _any(map(matches, both.struct.unnest())), "keys")


def shown(
    texts: pl.DataFrame, ledger: Pins, eval_sentences: Pins, articles: Pins, demo_article: Pins, shingle_size: int
) -> pl.DataFrame:
    """Nulls each row that shares a passage with a leakage input, as printed or as read, or that the ledger lists."""
    loaders: list[Callable[[], References]] = [lambda: load_ledger(ledger, shingle_size).texts] if ledger else []
    loaders += [partial(load_references, files) for files in (eval_sentences, articles, demo_article) if files]
    if not (references := list(run_in_threads(loaders))):
        return texts
    cells = pl.concat(texts.get_columns()).fill_null("").str.head(_JUDGED_CHARACTERS)
    forms = pl.concat([cells, transcribe_column(cells)])
    private = [each.touch(forms) for each in references]
    private += [load_ledger(ledger, shingle_size).lists(forms)] if ledger else []
    withheld = _any(private).to_numpy().reshape(2 * texts.width, texts.height).any(axis=0)
    return texts.select(pl.when(~pl.lit(withheld)).then(pl.all()).name.keep())


def _any(conditions: Iterable[pl.Series]) -> pl.Series:
    return pl.select(pl.any_horizontal(conditions)).to_series()


def _page_of(urls: pl.Series) -> pl.Series:
    """Without the scheme, and with the host in lower case. The fragment stays: some archives name the page there."""
    bare = urls.str.strip_chars().str.replace(r"^([A-Za-z][A-Za-z0-9+.-]*:)?//", "")
    host = bare.str.extract("^([^/?#]*)")
    return (host.str.to_lowercase() + bare.str.slice(host.str.len_chars())).replace("", None)


def _ledger_rows(file: Pin) -> pl.DataFrame:
    file.verify()
    rows = pl.concat(read_rows(file.path, ["url", "text"], optional=("url", "text")))
    # A column under another name would be ignored, and its documents let through.
    for line, record in read_records(file.path) if any(rows.null_count().row(0)) else ():
        for key, value in record.items():
            if value and (name := _MEANT.get(key.lower())) and name not in record:
                raise bad_line(
                    file.path, line, f"the row has `{key}` but no `{name}`. Put the {name} itself under `{name}`."
                )
    columns = field_names(first_record(file.path))
    require(
        file.path,
        rows,
        _filled("url") | _filled("text"),
        f"a ledger row needs `url` or `text`. The first has: {columns}.",
    )
    return rows.drop("line")


def _texts(file: Pin) -> pl.Series:
    file.verify()
    if has_rows(file.path):
        rows = pl.concat(read_rows(file.path, ["text"]))
        require(file.path, rows, pl.col("text").is_not_null(), "the row has no `text`.")
        texts = rows["text"]
    elif "\0" in (text := read_text(file.path)):
        raise UserError(f"{file.path} is not UTF-8 text. Save the file as UTF-8.")
    else:
        texts = pl.Series([text.replace("\r", "\n")])
    if not texts.str.contains(r"\S").any():
        raise UserError(f"{file.path} has no text. Fill it, or take it out of pool.leakage.")
    return texts


def _filled(name: str) -> pl.Expr:
    return pl.col(name).str.contains(r"\S").fill_null(False)
