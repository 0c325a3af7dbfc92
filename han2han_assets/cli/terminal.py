"""What the commands print. Data is never read as markup."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from threading import Lock

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from han2han_assets.cli.interrupts import on_interrupt
from han2han_assets.errors import printable
from han2han_assets.pipeline.checks import Verdict
from han2han_assets.progress import heard_by

_MAX_BARS = 8

console = Console(markup=False, emoji=False, highlight=False)
errors = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(text: str, style: str | None = None, *, to: Console = console) -> None:
    to.print(printable(text), style=style, soft_wrap=True)


def notify(message: str) -> None:
    say(message, "yellow", to=errors)


def print_table(title: str | None, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    body = list(rows)
    table = Table(
        title=title and Text(printable(title), "bold"), title_justify="left", box=box.SIMPLE_HEAD, show_edge=False
    )
    for index, name in enumerate(header):
        numeric = any(isinstance(row[index], int) for row in body)
        table.add_column(Text(name), justify="right" if numeric else "left", overflow="fold", no_wrap=numeric)
    for row in body:
        table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else printable(str(cell or ""))) for cell in row))
    console.print()
    console.print(table)


def print_problems(dataset: str, verdicts: Iterable[Verdict]) -> None:
    for verdict in (verdict for verdict in verdicts if not verdict.passed):
        label, style = ("FAILED", "red") if verdict.blocking else ("Warning", "yellow")
        for line in f"{label}: {dataset}/{verdict.asset} {verdict.name}: {verdict.problem}".split("\n"):
            say(line, style, to=errors)
        for row in verdict.offenders[:3]:
            say("  " + "  ".join(f"{name}={value}" for name, value in row.items()), to=errors)


class _Bars(Progress):
    def get_renderables(self) -> Iterator[Table]:
        """Only the latest, unfinished ones last: a terminal hides what is past its height."""
        yield self.make_tasks_table(sorted(self.tasks, key=lambda task: task.remaining != 0)[-_MAX_BARS:])


@contextmanager
def progress_bars() -> Iterator[None]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bars = _Bars(*columns, console=errors, transient=True, disable=not errors.is_terminal)
    tasks, lock = dict[str, TaskID](), Lock()

    def update(name: str, done: int, total: int | None) -> None:
        with lock:
            if name in tasks and not done:  # it starts again
                bars.remove_task(tasks.pop(name))
            if name not in tasks:
                tasks[name] = bars.add_task(printable(name), total=total)
            bars.update(tasks[name], completed=done, total=total)

    with bars, on_interrupt(bars.stop), heard_by(update) if errors.is_terminal else nullcontext():
        yield
