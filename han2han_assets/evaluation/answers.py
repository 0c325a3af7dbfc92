"""Reads a model's answers: exactly one for each prompt."""

from collections.abc import Sequence
from dataclasses import dataclass

from han2han_assets.errors import UserError
from han2han_assets.evaluation.prompts import Prompt
from han2han_assets.inputs.headers import RawRow, field_names, no_column
from han2han_assets.inputs.json_lines import well_formed
from han2han_assets.inputs.pins import InputFile
from han2han_assets.inputs.records import format_of, read_records

OUTPUT_FIELDS = ("output", "answer", "response")

_ENDINGS = {
    "terminated": dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "no", "0", "0.0"), False),
    "finish_reason": dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "stop_sequence"), True)
    | dict.fromkeys(("length", "max_tokens", "abort", "content_filter"), False),
}
_SAME_DRAW = "Give `score` the --seed, --size and build (--config or --out) that `prompts` had."


@dataclass(frozen=True)
class Answer:
    output: str
    terminated: bool | None = None  # None where the file does not say


def read_answers(file: InputFile, prompts: Sequence[Prompt]) -> list[Answer]:
    """In the order of the prompts."""
    if not (path := file.path).is_file():
        raise UserError(f"{path} is not a file. Save the model's answers in one, and name it.")
    unit = "row" if file.rows or format_of(file) in ("json", "parquet") else "line"
    ids = {prompt.id for prompt in prompts}
    answers: dict[str, Answer] = {}
    lines: dict[str, int] = {}
    for line, record in read_records(file, ["id", *OUTPUT_FIELDS, *_ENDINGS]):
        try:
            id_ = _id(file, record)
            if id_ not in ids:
                raise UserError(f"the id {id_[:40]} is not among the {len(ids):,} prompts. {_SAME_DRAW}")
            if id_ in answers:
                raise UserError(f"the id {id_} is answered in {unit} {lines[id_]} too. Keep one answer for each id.")
            answers[id_], lines[id_] = Answer(_output(file, record), _terminated(record)), line
        except UserError as error:
            raise UserError(f"{path}, {unit} {line}: {error}") from None
    if missing := [(line, prompt.id) for line, prompt in enumerate(prompts, 1) if prompt.id not in answers]:
        line, id_ = missing[0]
        raise UserError(
            f"{path} has no answer to {len(missing):,} of the {len(ids):,} prompts; the first is {id_}, line {line} of "
            f'`han2han prompts`.\nAnswer each one, with "output": "" where the model gave nothing. {_SAME_DRAW}'
        )
    return [answers[prompt.id] for prompt in prompts]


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
