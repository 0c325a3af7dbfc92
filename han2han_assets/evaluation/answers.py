"""Reads the files of an evaluation: prompts to answer, and a model's answers."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from han2han_assets.errors import UserError
from han2han_assets.evaluation.directions import DIRECTIONS, last_turn
from han2han_assets.inputs.headers import RawRow, field_names, no_column
from han2han_assets.inputs.json_lines import parsed_cell, well_formed
from han2han_assets.inputs.pins import InputFile
from han2han_assets.inputs.records import format_of, read_records
from han2han_assets.text.chat import SYSTEM, USER

OUTPUT_FIELDS = ("output", "answer", "response")

_ENDINGS = {
    "terminated": dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "no", "0", "0.0"), False),
    "finish_reason": dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), True)
    | dict.fromkeys(("length", "max_tokens", "abort", "content_filter"), False),
}
_SAME_DRAW = "Give `score` the --seed, --size and build (--config or --out) that `prompts` had."

_PROMPT_FIELDS = ("messages", "prompt")


def read_prompts(file: InputFile) -> pl.DataFrame:
    """Return the `id`, `direction` and `input` of what `han2han prompts` wrote, and nothing else of it."""
    rows, by_system = [], {way.system: name for name, way in DIRECTIONS.items()}
    for line, record in read_records(file, ["id", "direction", *_PROMPT_FIELDS]):
        with _in_row(file, line):
            if (text := last_turn(prompt := _prompt(record), USER)) is None:
                raise UserError("no user turn in `messages` or `prompt`. Give it what `han2han prompts` writes.")
            if (
                name := str(record.get("direction") or by_system.get(last_turn(prompt, SYSTEM) or ""))
            ) not in DIRECTIONS:
                raise UserError(f"`direction` should be {' or '.join(DIRECTIONS)}.")
            rows.append((_id(file, record), name, well_formed(text)))
    return pl.DataFrame(rows, ["id", "direction", "input"], orient="row")


def read_answers(file: InputFile, prompts: pl.DataFrame) -> pl.DataFrame:
    """Return the prompts with `output` and `terminated`. Each of a direction has one answer, or none has."""
    if not (path := file.path).is_file():
        raise UserError(f"{path} is not a file. Save the model's answers in one, and name it.")
    known = {prompt["id"]: prompt for prompt in prompts.iter_rows(named=True)}
    rows, lines = [], dict[str, int]()
    for line, record in read_records(file, ["id", "reference", *_PROMPT_FIELDS, *OUTPUT_FIELDS, *_ENDINGS]):
        with _in_row(file, line):
            if (id_ := _id(file, record)) not in known:
                raise UserError(f"the id {id_[:40]} is not among the {len(known):,} prompts. {_SAME_DRAW}")
            if lines.setdefault(id_, line) != line:
                raise UserError(
                    f"the id {id_} is answered in {_unit(file)} {lines[id_]} too. Keep one answer for each id."
                )
            _require_same_prompt(record, known[id_])
            rows.append((id_, _output(file, record), _terminated(record)))
    answers = pl.DataFrame(rows, {"id": pl.String, "output": pl.String, "terminated": pl.Boolean}, orient="row")
    answered = prompts.with_row_index("line", 1).join(answers, on="id", how="left", maintain_order="left")
    answered = answered.filter(pl.col("output").is_not_null().any().over("direction"))
    if (missing := answered.filter(pl.col("output").is_null())).height:
        id_, line = missing.select("id", "line").row(0)
        raise UserError(
            f"{path} has no answer to {missing.height:,} of the {answered.height:,} prompts; the first is {id_}, line "
            f'{line} of `han2han prompts`.\nAnswer each one, with "output": "" where the model gave nothing. '
            + _SAME_DRAW
        )
    return answered.drop("line")


@contextmanager
def _in_row(file: InputFile, line: int) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{file.path}, {_unit(file)} {line}: {error}") from None


def _unit(file: InputFile) -> str:
    return "row" if file.rows or format_of(file) in ("json", "parquet") else "line"


def _prompt(record: RawRow) -> object:
    cell = next((record[name] for name in _PROMPT_FIELDS if record.get(name)), None)
    return turns if isinstance(turns := parsed_cell(cell), list) else cell


def _require_same_prompt(record: RawRow, ours: RawRow) -> None:
    """An id stands for the mixed-script sentence, so another reader or instruction keeps it."""

    def plain(text: object) -> str:
        return " ".join(unicodedata.normalize("NFC", str(text)).split())

    theirs = _prompt(record)
    stated = {
        "user turn": (last_turn(theirs, USER), ours["input"]),
        "system turn": (last_turn(theirs, SYSTEM), DIRECTIONS[ours["direction"]].system),
        "`reference`": (record.get("reference") or None, ours["reference"]),
    }
    differing = [name for name, (found, due) in stated.items() if found is not None and plain(found) != plain(due)]
    differing += ["prompt"] if isinstance(theirs, str) and plain(ours["input"]) not in plain(theirs) else []
    if differing:
        raise UserError(
            f"its {differing[0]} differs from this build's prompt {ours['id']}. "
            "Score it against the build that gave the prompts, or ask the model again."
        )


def _id(file: InputFile, record: RawRow) -> str:
    if record.get("id") is None:
        raise UserError("no `id`. Copy it from the prompt." if "id" in record else no_column(file, record, "id"))
    return str(record["id"]).strip()


def _output(file: InputFile, record: RawRow) -> str:
    names = [name for name in OUTPUT_FIELDS if name in record]
    if not names:
        raise UserError(f"no `output`. Put the model's text there. The row has: {field_names(file, record)}.")
    output = str(value) if type(value := record[names[0]]) is int else value
    if not isinstance(output, str | None):
        raise UserError(f"`{names[0]}` is not text. Put the model's text there, as one string.")
    return well_formed(output or "")


def _terminated(record: RawRow) -> bool | None:
    for name, meanings in _ENDINGS.items():
        if record.get(name) is not None and (value := str(record[name]).strip().lower()):
            if value not in meanings:
                raise UserError(f"`{name}` is {value[:40]}. Leave it out, or use one of: {', '.join(meanings)}.")
            return meanings[value]
    return None
