"""The steps that a recipe's own `exclude` and `filters` add to a dataset."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from han2han_assets.errors import UserError, did_you_mean
from han2han_assets.inputs.pins import Pins
from han2han_assets.pipeline.dataset import EXCLUDED, OWN_RULES, Dataset, Declared
from han2han_assets.pipeline.exclusions import load_exclusions
from han2han_assets.pipeline.file_keys import IMPORT_PATH
from han2han_assets.pipeline.section import masked_rule, parse_sql
from han2han_assets.pipeline.steps import Add, Call, Filter, Map, Step, Steps, columns_of, is_row_wise
from han2han_assets.pipeline.user_code import failure_of, import_function
from han2han_assets.storage.table import ROW


def own_rules(dataset: Dataset, filters: Mapping[str, str], exclude: Pins) -> Steps:
    """Return the exclusions' steps, then a `Filter` for each of the filters."""
    steps: list[Step] = []
    if exclude:
        exclusions, listed = load_exclusions(dataset, exclude, columns_at_hand(dataset)), pl.col("_listed")
        places = Map(exclusions.places_of, *exclusions.columns) if exclusions.places else pl.lit(None, pl.String)
        steps += [
            Add("_listed", places),
            Filter(EXCLUDED, "listed under `exclude`", listed.is_not_null(), why=listed),
        ]
    for name, rule in filters.items():
        make = _function_filter if IMPORT_PATH.fullmatch(rule) else _sql_filter
        steps.append(make(dataset, name, rule))
    return steps


def try_own_rules(dataset: Dataset, filters: Mapping[str, str], exclude: Pins) -> None:
    """Raise what the rules would before any row is read."""
    dataset.verify_steps(dataset.host, [*dataset.drafts[dataset.host.name], *own_rules(dataset, filters, exclude)])
    for name, rule in filters.items():
        if IMPORT_PATH.fullmatch(rule):
            import_function(f"{dataset.name}.filters.{name}", rule)


def columns_at_hand(dataset: Dataset) -> tuple[str, ...]:
    """Return the columns that the rules see. A stage that places them itself provides the released ones too."""
    placed = OWN_RULES in Declared.of(dataset.host.function).parameters
    stages = [*(dataset.exported if placed else ()), dataset.host]
    return tuple(dict.fromkeys([*(name for stage in stages for name in stage.columns), "file", "line"]))


def sql_condition(key: str, sql: str, schema: Mapping[str, Any]) -> pl.Expr:
    """Return the expression of an SQL condition on these columns."""
    try:
        condition = parse_sql(sql)
        if unknown := [name for name in columns_of(condition) if name not in schema]:
            close = did_you_mean(unknown[0], schema)
            raise UserError(f"{key}: there is no column `{unknown[0]}`.{close} The columns are: {', '.join(schema)}.")
        dtypes = pl.DataFrame(schema=schema).select(condition).dtypes
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{key}: not a usable SQL condition: {str(error).splitlines()[0]}") from None
    if dtypes != [pl.Boolean]:
        raise UserError(f"{key}: should be true or false for each row, as in `length(text) < 20`.")
    return condition


def _sql_filter(dataset: Dataset, name: str, sql: str) -> Filter:
    inherited = [column for stage in dataset.host.ancestry for column in stage.columns]
    schema = {column: dataset.columns[column].dtype for column in (*columns_at_hand(dataset), *inherited)}
    condition = sql_condition(key := f"{dataset.name}.filters.{name}", sql, schema)
    columns = columns_of(condition)
    kind = Map if is_row_wise(condition, schema) else Call
    deciding = [pl.format(f"{each} {{}}", pl.col(each)) for each in columns if not dataset.columns[each].is_text]
    return Filter(
        name,
        f"{name}: {masked_rule(sql)}",
        kind(partial(_judge, key, "the condition", lambda rows: condition), ROW, *columns),
        why=pl.concat_str(deciding, separator=", ", ignore_nulls=True) if deciding else None,
    )


def _function_filter(dataset: Dataset, name: str, path: str) -> Filter:
    key = f"{dataset.name}.filters.{name}"

    def drops(*columns: pl.Series) -> pl.Series:
        return _judge(key, path, import_function(key, path), *columns)

    return Filter(name, f"{name}: {Path(path).name}", Call(drops, ROW, *columns_at_hand(dataset), reusable=False))


def _judge(key: str, name: str, function: Callable[[pl.DataFrame], Any], *columns: pl.Series) -> pl.Series:
    rows = pl.DataFrame(columns)
    try:
        answer = function(rows.drop(ROW))
        answer = rows.with_columns(_drops=answer)["_drops"] if isinstance(answer, pl.Expr) else answer
        drops = pl.Series(answer) if isinstance(answer, Sequence) or hasattr(answer, "__array__") else None
    except Exception as error:
        raise failure_of(key, name, error) from None
    if drops is None or len(drops) != rows.height or (rows.height and drops.dtype != pl.Boolean):
        got = type(answer).__name__ if drops is None else f"{len(drops):,} values of {drops.dtype}"
        raise UserError(f"{key}: {Path(name).name} returned {got}, not a Boolean Series of {rows.height:,} rows.")
    return drops.cast(pl.Boolean)
