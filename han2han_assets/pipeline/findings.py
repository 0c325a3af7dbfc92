"""What a check may return."""

from dataclasses import dataclass

import polars as pl

Problem = pl.DataFrame | str | None  # the offending rows, or what is wrong; no rows or None is a pass


@dataclass(frozen=True)
class Measured:
    """A check's own figure beside its limit. Without one, the figure is the number of offending rows."""

    summary: str
    value: float
    limit: float
    problem: Problem = None


@dataclass(frozen=True)
class NotApplicable:
    """The check has nothing to compare."""

    why: str


Finding = Problem | Measured | NotApplicable


def counted(found: int, expected: int, unit: str, problem: Problem = None) -> Measured:
    """Return the finding that there are `found` of the `expected` things. It fails unless the two are equal."""
    if problem is None and found != expected:
        problem = f"There are {found:,} {unit}, not {expected:,}."
    return Measured(f"{found:,} of {expected:,} {unit}", found, expected, problem)


def at_most(label: str, values: pl.Series, limit: float, problem: Problem) -> Finding:
    """Return the finding whose figure is the highest of the values."""
    return _extreme(label, values.max(), "at most", limit, problem)


def at_least(label: str, values: pl.Series, limit: float, problem: Problem) -> Finding:
    """Return the finding whose figure is the lowest of the values."""
    return _extreme(label, values.min(), "at least", limit, problem)


def _extreme(label: str, value: object, bound: str, limit: float, problem: Problem) -> Finding:
    if not isinstance(value, int | float):
        return problem
    return Measured(f"{label} {round(value, 3)}, {bound} {limit}", value, limit, problem)
