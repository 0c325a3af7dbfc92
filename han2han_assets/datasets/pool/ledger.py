"""The ledger of documents that were already used, by their addresses and their texts."""

import unicodedata
from urllib.parse import unquote

import polars as pl

from han2han_assets.inputs.frames import read_rows, require
from han2han_assets.inputs.headers import no_column
from han2han_assets.inputs.lines import bad_line
from han2han_assets.inputs.pins import Pin, Pins
from han2han_assets.inputs.records import read_records
from han2han_assets.once import once
from han2han_assets.text.chat import is_blank
from han2han_assets.text.overlap import References
from han2han_assets.text.same_text import Keys

_COLUMNS = ("url", "text")
_MEANT = dict.fromkeys(("text", "body", "content", "본문", "내용"), "text") | dict.fromkeys(
    ("url", "link", "uri"), "url"
)


class Ledger:
    def __init__(self, files: Pins, shingle_size: int) -> None:
        rows = pl.concat([pl.DataFrame(schema={"url": pl.String, "text": pl.String}), *map(_read, files)])
        self._pages = page_of(rows["url"]).drop_nulls().implode()
        self.texts = References(Keys.of(rows["text"].drop_nulls(), by_reading=True), shingle_size)

    def lists(self, urls: pl.Series) -> pl.Series:
        return page_of(urls).is_in(self._pages).fill_null(False)

    def holds(self, urls: pl.Series, texts: pl.Series, share: float, at_least: int) -> pl.Series:
        held = self.lists(urls)
        if not len(self.texts.keys):
            return held
        others = Keys.of(texts.filter(~held), by_reading=True)
        return held.scatter((~held).arg_true(), pl.Series(self.texts.hold(others, share, at_least)))


load_ledger = once(Ledger)


def page_of(urls: pl.Series) -> pl.Series:
    """Return what the spellings of one address share. The fragment stays: some archives name the page there."""
    encoded = urls.str.contains(r"%|[^ -~]").arg_true()
    plain = (unicodedata.normalize("NFC", unquote(url, errors="backslashreplace")) for url in urls.gather(encoded))
    spelt = urls.clone().scatter(encoded, pl.Series(list(plain), dtype=pl.String)).fill_null("").str.strip_chars()
    parts = spelt.str.replace(r"(?i)^(?:(?:[a-z][a-z0-9+.-]*:)?//)?(?:www\.)?", "").to_frame("host")
    for mark, name in {"#": "fragment", "?": "query", "/": "path"}.items():
        split = pl.col("host").str.splitn(mark, 2).struct.rename_fields(["host", name])
        parts = parts.with_columns(split.struct.unnest()).fill_null("")
    host = pl.col("host").str.to_lowercase().str.replace(":(?:80|443)$", "")
    asked = pl.col("query").str.split("&(amp;)?", literal=False).list.filter(~pl.element().str.contains("^(utm_|$)"))
    page = pl.format(
        "{}/{}?{}#{}", host, pl.col("path").str.strip_chars_end("/"), asked.list.sort().list.join("&"), "fragment"
    )
    return parts.select(page.replace("/?#", None)).to_series()


def _read(file: Pin) -> pl.DataFrame:
    file.verify()
    rows = pl.concat(read_rows(file, _COLUMNS, optional=_COLUMNS))
    # A column under another name would be ignored, and its documents let through.
    for line, record in read_records(file, _COLUMNS) if any(rows.null_count().row(0)) else ():
        for key, value in record.items():
            if value and (name := _MEANT.get(key.lower())) and name not in record:
                raise bad_line(
                    file.path, line, f"the row has `{key}` but no `{name}`. Put the {name} itself under `{name}`."
                )
    line, first = next(read_records(file, _COLUMNS))
    if first.keys().isdisjoint(_COLUMNS):
        raise bad_line(file.path, line, f"a ledger needs `url` or `text`, but {no_column(file, first, 'url')}")
    filled = ~is_blank(pl.col("url")) | ~is_blank(pl.col("text"))
    require(file.path, rows, filled, "a ledger row needs `url` or `text`.")
    return rows.drop("line")
