"""Reads CSV files and spreadsheets: grids of text, with a header somewhere near the top."""

import csv
import datetime
import io
import re
import tempfile
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import chain, islice, pairwise
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from han2han_assets.errors import UserError
from han2han_assets.inputs.headers import ODD, MissingColumnError, RawRow, folded, quotable
from han2han_assets.inputs.lines import MAX_LINE_BYTES, bad_line, read_blocks
from han2han_assets.inputs.pins import InputFile

Grid = Iterator[tuple[int, list[str]]]  # each row's cells, with the line on which it starts

_TOP_ROWS = 30  # the header is among these
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 20_000, 1 << 20
_DELIMITERS = "[,;\t|]"
_ONE_COLUMN = "\x1f"  # a delimiter that no text has


def read_csv(file: InputFile, wanted: Collection[str]) -> Iterator[tuple[int, RawRow]]:
    return _under_header(file, _csv_grid(file, wanted), wanted)


def read_sheets(file: InputFile, wanted: Collection[str]) -> Iterator[tuple[int, RawRow]]:
    """Yield the rows of the sheet that `rows` names, or else of the one with the wanted columns, or of all."""
    try:
        with CalamineWorkbook.from_path(file.path) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            if file.rows and file.rows not in book.sheet_names:
                raise UserError(f"{file.path} has no sheet {file.rows}. Set `rows` to one of: {', '.join(names)}.")
            chosen = [file.rows] if file.rows else names
            sheets = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in chosen
            }
    except CalamineError as error:
        raise UserError(f"{file.path} is cut off or not a spreadsheet: {error}") from None

    def grid(name: str) -> Grid:
        return ((line, list(map(_as_text, cells))) for line, cells in enumerate(sheets[name], 1))

    if wanted:
        hits = {
            name: max((_hits(cells, wanted) for _, cells in islice(_filled(grid(name)), _TOP_ROWS)), default=-1)
            for name in sheets
        }
        chosen = [name for name in sheets if hits[name] == max(hits.values())]
        if len(chosen) > 1 and hits[chosen[0]] > 0:
            raise UserError(f"{file.path} has such columns in the sheets {', '.join(chosen)}. Name one with `rows`.")
    return chain.from_iterable(_under_header(file, grid(name), wanted) for name in chosen[: 1 if wanted else None])


def _as_text(cell: object) -> str:
    """Return a cell as a CSV file would have it."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, bool):
        return str(cell).lower()
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell).replace("\r\n", "\n")


def _csv_grid(file: InputFile, wanted: Collection[str]) -> Grid:
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = (line for block in read_blocks(file) for line in io.StringIO(block.text(), newline=None))
    sample = list(islice(lines, _SAMPLE_LINES))
    reader, start = csv.reader(chain(sample, lines), strict=True, **_dialect(sample, wanted)), 1
    try:
        for cells in reader:
            if reader.dialect.delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                problem = "a quotation mark opens a cell that runs over whole rows."
                raise bad_line(file.path, start, f"{problem} Quote cells as in CSV, or use JSON Lines.")
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        hint = "Is the file cut off?" if "end of data" in str(error) else 'Write a " inside a quoted cell as "".'
        raise bad_line(file.path, start, f"not valid CSV. {hint}") from None


def _dialect(lines: list[str], wanted: Collection[str]) -> dict[str, Any]:
    """Return the delimiter and the quoting that DuckDB finds from the header on."""
    top = [(index, re.split(_DELIMITERS, line.replace('"', ""))) for index, line in enumerate(lines[: 3 * _TOP_ROWS])]
    header, cells = max(top, key=lambda row: (_hits(row[1], wanted), len(row[1]) > 1), default=(0, [""]))
    if len(cells) == 1:
        return {"delimiter": _ONE_COLUMN}
    text = "".join(lines[header:])[:_SAMPLE_CHARACTERS]
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as sample:
        sample.write(text[: text.rfind("\n") + 1] or text)
        sample.flush()
        delimiter, quote = _sniff(sample.name)
    delimiter = "\t" if "\t" in lines[header].strip() else delimiter
    # Programs write tabs between cells without quoting any. CSV has no lone quotation mark within a cell.
    marked = '"' in text and (quote != '"' or re.search(r'[^\t\n]"[^\t\n]', text.replace('""', "")))
    return {
        "delimiter": delimiter,
        "quoting": csv.QUOTE_NONE if delimiter == "\t" and marked else csv.QUOTE_MINIMAL,
        "skipinitialspace": f"{delimiter} " in lines[header],  # as people type it
    }


def _sniff(path: str) -> tuple[str, str]:
    import duckdb  # only CSV files need its import

    query = "SELECT Delimiter, Quote FROM sniff_csv(?, header = true, all_varchar = true, ignore_errors = true)"
    try:
        return _database().cursor().execute(query, [path]).fetchall()[0]  # type: ignore[no-any-return]
    except duckdb.Error:  # the parser then names the line at fault
        return ",", '"'


@cache
def _database() -> Any:
    import duckdb

    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def _under_header(file: InputFile, grid: Grid, wanted: Collection[str]) -> Iterator[tuple[int, RawRow]]:
    """Yield the rows below the one that names most wanted columns. If none is wanted, there is no header to pass."""
    rows = _filled(grid)
    if not wanted:
        yield from ((line, _record(_numbered([""] * len(cells)), cells)) for line, cells in rows)
        return
    if not (top := list(islice(rows, _TOP_ROWS))):
        return
    place = max(range(len(top)), key=lambda row: (_hits(top[row][1], wanted), sum(map(bool, top[row][1]))))
    line, header = top[place]
    spellings = {folded(name): name for name in wanted}
    names = _numbered(name if name in wanted else spellings.get(folded(name), name.strip()) for name in header)
    if not _hits(header, wanted):
        raise MissingColumnError(file, line, dict.fromkeys(names), next(iter(wanted)))
    if repeated := [name for name in names if names.count(name) > 1 and name in wanted]:
        raise bad_line(file.path, line, f"the header names `{quotable(file, repeated[0])}` twice.")
    named = max(index for index, name in enumerate(header, 1) if name.strip())
    for (line, cells), following in pairwise(chain(top[place + 1 :], rows, [(0, [])])):
        problem = f"{len(cells)} cells under a header of {len(header)}."
        if len(cells) < named and not following[1]:
            raise bad_line(file.path, line, f"{problem} Is the file cut off?")
        if len(cells) < named or any(map(str.strip, cells[len(header) :])):
            yield line, {ODD: f"{problem} Quote each cell that holds the delimiter or a line break."}
        elif cells != header:  # as where files were joined
            yield line, _record(names, cells)


def _filled(grid: Grid) -> Grid:
    return ((line, cells) for line, cells in grid if any(map(str.strip, cells)))


def _hits(cells: Iterable[str], wanted: Collection[str]) -> int:
    return len({folded(cell) for cell in cells if len(cell) < 200} & set(map(folded, wanted)))


def _numbered(names: Iterable[str]) -> list[str]:
    return [name or f"column_{number}" for number, name in enumerate(names, 1)]


def _record(names: list[str], cells: list[str]) -> RawRow:
    """Return a row's fields. A header such as `content.body` stands for a field inside an object."""
    record: RawRow = {}
    for name, cell in zip(names, cells, strict=False):
        outer, _, inner = name.partition(".")
        if inner and isinstance(record.setdefault(outer, {}), dict):
            record[outer][inner] = cell or None
        else:
            record[name] = cell or None
    return record
