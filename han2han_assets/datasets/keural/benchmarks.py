"""Reads a benchmark's items, and tells them from the stock wording that innocent dialogues share with it."""

from collections.abc import Collection, Iterator
from itertools import count

import polars as pl
from pydantic import BaseModel

from han2han_assets.errors import UserError
from han2han_assets.inputs.headers import field_names
from han2han_assets.inputs.json_lines import well_formed
from han2han_assets.inputs.lines import read_text
from han2han_assets.inputs.pins import Pin
from han2han_assets.inputs.records import has_rows, read_records
from han2han_assets.korean.scripts import composed
from han2han_assets.text.overlap.passages import sentences_of
from han2han_assets.text.same_text import text_key

# In letters and digits.
SHORTEST_ITEM = 7  # shorter texts are greetings, labels and numbers
SHORTEST_QUOTATION = 30
_LONGEST_STEM = 100
_TELLING_WORDS = 3  # a stem has fewer words of its own
_LETTERS_A_REPEAT = 10  # a passage recurs for each of its questions, so a longer text must recur more to be stock
_TEMPLATE_TEXTS = 20

# Wording that points at other material, and so says nothing on its own.
_POINTS_ELSEWHERE = (
    r"(?:^|[^가-힣])(?:다음|아래|위|윗|앞|이|주어진|제시된)의? ?(?:중|글|문장|문단|지문|보기|대화|내용|질문|물음|답|표)"
    r"|(?:^|[^가-힣])다음[은을에의]|밑줄|빈 ?칸|괄호|[<〈]보기"
    r"|고르(?:시오|십시오|세요|면|라)|(?:알맞|옳|맞|않)[은는] 것"
    r"|(?i:\b(?:following|above|below|passage|underlined|choose|select)\b)"
)
_STEM_WORD = (
    r"^(?:다음|아래|위|윗|앞|주어진|제시|중|글|문장|문단|지문|보기|대화|내용|질문|물음|답|표|밑줄|빈|칸|괄호|부분|들어갈|말|읽고"
    r"|가장|것|않|옳|맞|알맞|적절|일치|고르|골라|무엇|대한|대해|설명|의미|주제|이해|있는|없는|아닌)|^.?$|^\d+$"
    r"|(?i:^(?:which|what|of|the|is|are|not|to|in|an|and|best|most|true|false|correct|answers?|questions?|statements?"
    r"|options?|following|above|below|passage|text|underlined|choose|select|read|according|based|on)$)"
)

text, key, letters = pl.col("text"), pl.col("key"), pl.col("key").str.len_chars()


class Compared(BaseModel):
    """The fields of a benchmark file that count: all, if none is named."""

    fields: list[str] = []


def items_of(file: Pin) -> pl.DataFrame:
    """Return each item's `text`, whether it is `stock`, and what of it is its `own`: all but a template's sentences.

    A text is stock when the benchmark repeats it. One that points at other material and has hardly a word of its own
    is a question stem, and no item at all.
    """
    texts = _read(file)
    items = (
        texts.with_columns(key=text_key(texts["text"]))
        .filter(letters >= SHORTEST_ITEM)
        .group_by("key", maintain_order=True)
        .agg(text.first(), records=pl.col("record").n_unique())
    )
    if items.is_empty():
        columns = has_rows(file) and field_names(file, next(read_records(file, file.options_as(Compared).fields))[1])
        remedy = f"Check keural.benchmark_fields; it has: {columns}" if columns else "Take it out of keural.benchmarks"
        raise UserError(f"{file.path} has no text to compare with ({SHORTEST_ITEM} letters or more). {remedy}.")
    repeated = pl.col("records") >= pl.max_horizontal(letters // _LETTERS_A_REPEAT, 2)
    own_words = text.str.extract_all(r"\w+").list.filter(~pl.element().str.contains(_STEM_WORD)).list.len()
    is_stem = text.str.contains(_POINTS_ELSEWHERE) & (letters < _LONGEST_STEM) & (own_words < _TELLING_WORDS)
    items = items.with_columns(own=_without_template(items["text"])).filter(~is_stem)
    return items.select("text", "own", stock=repeated)


def _without_template(texts: pl.Series) -> pl.Series:
    """Return the texts without the sentences that many of them share, or that some share and that point elsewhere."""
    lines = texts.to_frame("text").with_row_index("item").with_columns(text.str.split("\n")).explode("text")
    sentences = lines.with_columns(sentences_of(text)).explode("text")
    sharing = pl.col("item").n_unique().over("key")
    stock = (sharing >= _TEMPLATE_TEXTS) | (sharing > 1) & text.str.contains(_POINTS_ELSEWHERE)
    sentences = sentences.with_columns(key=text_key(sentences["text"]))
    sentences = sentences.with_columns(stock=stock & letters.is_between(SHORTEST_ITEM, 2 * _LONGEST_STEM))
    return sentences.group_by("item", maintain_order=True).agg(text.filter(~pl.col("stock")).str.join("\n"))["text"]


def _read(file: Pin) -> pl.DataFrame:
    """Return every `text` of the file, with the number of its `record`."""
    file.verify()
    if has_rows(file):
        fields = {name.lower() for name in file.options_as(Compared).fields}
        distinct = {repr(record): record for _, record in read_records(file, fields)}
        found = [(number, well_formed(item)) for number, item in _texts_under(list(distinct.values()), fields)]
    else:
        lines = enumerate(dict.fromkeys(read_text(file).splitlines()))
        found = [(number, item) for number, line in lines for item in (line, *line.split("\t"))]
    texts = pl.DataFrame(found, {"record": pl.Int64, "text": pl.String}, orient="row")
    return texts.with_columns(composed(texts["text"]))


def _texts_under(records: object, fields: Collection[str]) -> Iterator[tuple[int, str]]:
    """Yield the texts in or below one of the fields, or all without fields. Each object in a list is a record."""
    numbers = count()
    waiting = [(not fields, 0, records)]
    while waiting:
        wanted, number, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [(wanted or str(name).lower() in fields, number, item) for name, item in value.items()]
            # A file may be keyed by its questions, or lack a header.
            waiting += [(not fields, 0, name) for name in value if " " in str(name)]
        elif isinstance(value, list | tuple):
            waiting += [(wanted, next(numbers) if isinstance(item, dict) else number, item) for item in value]
        elif isinstance(value, str | bytes) and wanted:
            yield number, value if isinstance(value, str) else value.decode(errors="replace")
