import threading

import pytest

from han2han_assets.errors import UserError
from han2han_assets.pipeline import tasks
from han2han_assets.progress import tracked
from han2han_assets.workers import one_ahead, run_in_threads
from han2han_assets_tests.support import okhc, sentence, write_jsonl


@pytest.fixture
def many(project, monkeypatch):
    monkeypatch.setattr(tasks, "_BUNDLE_FILES", 16)
    (folder := project.folder / "many").mkdir()
    for number in range(40):
        path = write_jsonl(
            folder / f"{number:03}.jsonl", [okhc(f"m{number}-{k}", sentence(500 + number, k)) for k in range(2)]
        )
        text = path.read_text(encoding="utf-8")
        path.write_text([text, text.rstrip(), text.replace("\n", "\r\n\n")][number % 3], encoding="utf-8")
        (folder / f"19{number + 10}.txt").write_text(sentence(600, number), encoding="utf-8")
    texts = {"name": "texts", "files": "many", "layout": "text", "year": "name"}
    project.set(files=["[abc].jsonl", "many/*.jsonl"], sources=[texts])
    return project


def test_small_files_give_the_same_rows_in_bundles_as_alone(many, monkeypatch):
    bundled = many.build().built["raw_okhc"]
    rows = bundled.table.read()
    monkeypatch.setattr(tasks, "_FEW_FILES", 1000)
    alone = many.build().built["raw_okhc"]
    assert bundled.tasks < 12 < alone.tasks
    assert rows.equals(alone.table.read())


def test_an_error_in_a_bundle_names_its_file_and_line(many):
    write_jsonl(many.folder / "many/021.jsonl", [okhc("fine", "글"), okhc("odd", "글", year="last year")])
    with pytest.raises(UserError, match=r"021.jsonl, line 2: `year`"):
        many.build()


def test_work_that_nobody_awaits_stops_at_its_next_report():
    started = threading.Event()

    def fail():
        started.wait(5)
        raise UserError("stop")

    def endless():
        for _ in one_ahead(tracked("endless", iter(int, 1), None)):
            started.set()

    with pytest.raises(UserError, match="stop"):
        list(run_in_threads([fail, lambda: list(run_in_threads([endless]))]))
