import json
import shutil
import tempfile
import unicodedata
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from han2han_assets.datasets.sample_tokenizer import write_byte_level
from han2han_assets.pipeline import tasks
from han2han_assets_tests.support import Project, first

GOOD = {"instruction": "다음 글을 한 문장으로 요약하세요.", "input": "", "output": "요약입니다 ㅋㅋ"}


def rlhf(folder, rows, **keys):
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    write_byte_level(folder / "tokenizer.json")
    project = Project.of(folder, "rlhf", files="rows.jsonl", tokenizer=".", **keys)
    project.build()
    return project


def released(project):
    return [json.loads(line) for line in (project.out / "rlhf/train.jsonl").read_bytes().splitlines()]


def by_the_card(rows, max_tokens):
    counts, kept = Counter(), {}
    for index, row in enumerate(rows):
        instruction, input_, output = (row.get(key) or "" for key in ("instruction", "input", "output"))
        raw = "\n".join([instruction, input_, output] if input_.strip() else [instruction, output])
        lines = raw.replace("\r\n", "\n").replace("\r", "\n")
        hidden = [char for char in lines if unicodedata.category(char) in ("Cc", "Cf") and char not in "\n\t"]
        content = unicodedata.normalize("NFC", "".join(char for char in lines if char not in hidden))
        controls = sum(unicodedata.category(char) == "Cc" for char in hidden)
        if not instruction.strip() or not output.strip():
            counts["missing_core"] += 1
        elif len(content) < 20:
            counts["too_short"] += 1
        elif "\0" in raw or "\ufffd" in raw or "<unk>" in content or controls * 20 > len(raw):
            counts["broken"] += 1
        elif len(content.encode()) > max_tokens:
            counts["too_long"] += 1
        elif content in kept:
            counts["duplicate"] += 1
        else:
            kept[content] = index
    return counts, kept


PIECES = ["가나다라마바사아자", "a", " ", "\r\n", "\r", "\t", "\0", "\x07", "\u200b", "\ufffd", "<unk>", "ᄀ", "ᅡ", "ㅋ"]
TEXT = st.one_of(st.none(), st.lists(st.sampled_from(PIECES[:1] * 8 + PIECES), max_size=5).map("".join))


@settings(max_examples=15)
@given(
    st.lists(
        st.fixed_dictionaries({"instruction": TEXT, "output": TEXT}, optional={"input": TEXT}), min_size=30, max_size=60
    )
)
def test_the_stages_drop_and_keep_what_the_card_says(rows):
    rows = [GOOD, *rows, GOOD]
    counts, kept = by_the_card(rows, 100)
    with tempfile.TemporaryDirectory() as folder:
        project = rlhf(Path(folder), rows, max_tokens=100)
        assert {row["content"]: row["row_index"] for row in released(project)} == kept
        assert {name: count for name, count in project.stats()["counts"].items() if count} == counts | Counter(
            rows=len(rows), kept=len(kept)
        )


def test_the_released_fields_and_statistics(tmp_path):
    project = rlhf(tmp_path, [{"instruction": "없음"}, GOOD | {"input": "글"}, GOOD | {"output": "lone \udc00"}])
    content = "다음 글을 한 문장으로 요약하세요.\n글\n요약입니다 ㅋㅋ"
    source = {"source_dataset": "local files", "source_split": "train"}
    expected = {"content": content, **source, "row_index": 1, "token_count": len(content.encode())}
    assert [list(row.items()) for row in released(project)] == [list(expected.items())]
    stats = json.loads((project.out / "rlhf/filtering_stats.json").read_text())
    assert len(stats) == 10
    assert +Counter(stats) == {"raw_rows": 3, "kept_rows": 1, "dropped_missing_core": 1, "dropped_broken": 1}


@pytest.mark.parametrize(
    ("check", "change"),
    [
        ("no_nul", first(content="a\0" * 20)),
        ("no_invisible_characters", first(content="a\u200b" * 20)),
        ("length_in_range", first(content="짧다")),
        ("token_counts_hold", first(token_count=7)),
        ("no_unmasked_pii", first(content="자세한 것은 010-2345-6789로 물어보세요.")),
        ("unique_hashes", lambda rows: first(content=rows["content"][1])(rows)),
        ("counts_add_up", lambda rows: rows.head(-1)),
    ],
)
def test_damage_fails_its_check(tmp_path, check, change):
    project = rlhf(tmp_path, [GOOD, GOOD | {"input": "글"}])
    project.corrupt("train", change)
    project.assert_check_fails(check)


def test_equal_files_of_one_name_keep_their_first_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "PART_BYTES", 1)
    project = rlhf(tmp_path, [GOOD, GOOD | {"input": "글"}])
    for folder in ("a/same", "b/same"):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(tmp_path / "rows.jsonl", tmp_path / folder / "train.jsonl")
    for files in ("*/same/train.jsonl", "a/same/train.jsonl"):
        project.set(files=files)
        project.build()
        assert [row["row_index"] for row in released(project)] == [0, 1]
    assert project.stats()["published"] == {}  # the card's file name alone does not make it the card's file
