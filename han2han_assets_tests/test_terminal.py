import io
import re

import pytest
from rich.console import Console

from han2han_assets.cli import terminal
from han2han_assets.progress import heard_by, report


def test_the_bar_under_way_shows_by_its_name_however_many_are_done(monkeypatch):
    screen = Console(file=io.StringIO(), force_terminal=True, width=80, height=12, _environ={"TERM": "xterm"})
    monkeypatch.setattr(terminal, "errors", screen)
    with terminal.progress_bars():
        for number in range(30):
            report(f"file {number}", 1, 1)
        report("[big]/[/a].jsonl", 1, 2)
    last_frame = screen.file.getvalue().rpartition("\x1b[2K\x1b[1A\x1b[2Kfile")[2]
    assert "[big]/[/a].jsonl" in last_frame
    assert "file 20" not in last_frame


def test_every_step_of_a_build_reports_progress_and_its_time_is_accounted_for(project):
    names = set()
    with heard_by(lambda name, done, total: names.add(name)):
        output = project.han2han("build").output
    assert {"pool/raw_okhc", "pool/train", "checks of pool/train", "writing pool/train.parquet"} <= names
    total, *parts = map(float, re.findall(r"([\d.]+) s", output.splitlines()[-1]))
    assert (len(parts), sum(parts)) == (3, pytest.approx(total, abs=0.21))
    assert re.search(rf"in all +{parts[1]} s", output)
