import polars as pl
import pytest

from han2han_assets.datasets.replay.recipe import GENERIC_PROMPTS
from han2han_assets.errors import UserError
from han2han_assets_tests.support import Project, first, write_jsonl


def replay(folder, texts, **sizes):
    write_jsonl(folder / "rows.json", [{"source": "mine", "text": text} for text in texts])
    return Project.of(folder, "replay", files="rows.json", **sizes)


def komagpie(folder, count=3000, **keys):
    rows = {
        "instruction": [f"질문 {n}" for n in range(count)],
        "output": [f"답 {n}" if n % 100 else None for n in range(count)],
    }
    pl.DataFrame(rows).write_parquet(folder / "train-0.parquet")
    return Project.of(folder, "komagpie", files="train-*", **{"train_size": 100, "validation_size": 10} | keys)


def contents(project, *splits):
    return [[turn["content"] for turn in row] for split in splits for row in project.split(split)["messages"].to_list()]


def test_single_turns_are_framed_and_the_rest_counted(tmp_path):
    usable = [
        "<usr> 번역하세요.\n<sys> 사과\n<bot> apple",
        "<sys>지문\n둘째 줄 <usr> 질문\n<bot> 답\n이어짐\n",
        "<usr> 안녕\n<sys> \n<bot> 네",
    ]
    several = [
        "<usr> a\n<bot> use the <sys> tag",
        "context <usr> a <bot> b",
        "<usr> a\n<bot> b\n<usr> c\n<bot> d",
        "<sys> a\n<sys> b\n<usr> c\n<bot> d",
        "<usr> a",
        "<bot> b\n<usr> a",
        None,
    ]
    project = replay(
        tmp_path, [*usable, *several, "<usr> \n<bot> b", "<usr> a\n<bot>\u3000"], train_size=2, validation_size=1
    )
    project.build()
    rows = {user: (system, assistant) for system, user, assistant in contents(project, "train", "validation")}
    assert rows.pop("안녕")[0] in GENERIC_PROMPTS
    assert rows == {"번역하세요.": ("사과", "apple"), "질문": ("지문\n둘째 줄", "답\n이어짐")}
    counts = project.stats()["counts"]
    assert (counts["rows"], counts["not_single_turn"], counts["empty"]) == (12, 7, 2)
    assert counts["train_own_prompt"] + counts["validation_own_prompt"] == 2


def test_a_repeated_user_turn_stays_in_one_split(tmp_path):
    texts = [f"<usr> 질문{' ' * (n // 100)}{n % 100}\n<bot> 답 {n}" for n in range(500)]
    project = replay(tmp_path, texts, train_size=300, validation_size=20)
    project.build()
    train, validation = (
        {row[1].replace(" ", "") for row in contents(project, split)} for split in ("train", "validation")
    )
    assert not train & validation
    assert {row[0] for row in contents(project, "train")} == set(GENERIC_PROMPTS)
    project.set(train_size=500)
    with pytest.raises(UserError, match=rf"replay\.train_size.*at most {500 - 5 * len(validation)}\b"):
        project.build()


def test_komagpie_never_trains_on_rows_set_aside(tmp_path):
    project = komagpie(tmp_path, validation_share=0.1, train_size=2673)
    aside = set(project.build().build.table("set_aside").read("user")["user"])
    assert len(aside) == 297
    assert {row[1] for row in contents(project, "validation")} < aside
    assert not {row[1] for row in contents(project, "train")} & aside
    assert project.stats()["counts"]["empty"] == 30


def test_komagpie_counts_as_unlicensed_whatever_its_files(tmp_path):
    project = komagpie(tmp_path)
    project.build()
    assert [origin["license"] for origin in project.stats()["origins"]] == [None]


def turns(*roles, text="말"):
    return [{"role": role, "content": text} for role in roles]


@pytest.mark.parametrize(
    ("check", "stage", "change"),
    [
        ("train_size", "train", lambda rows: rows.head(-1)),
        ("validation_size", "validation", lambda rows: rows.head(-1)),
        ("three_turns", "train", first(messages=turns("user", "assistant"))),
        ("three_turns", "validation", first(messages=turns("system", "user", "assistant", text=" "))),
        ("bucket_and_source", "train", first(source="open_kor_instructions")),
        ("bucket_and_source", "train", first(bucket="chat")),
        ("no_unmasked_pii", "train", first(messages=turns("system", "user", "assistant", text="kim@example.com"))),
        ("user_turns_disjoint", "train", None),
    ],
)
def test_damage_fails_its_check(tmp_path, check, stage, change):
    project = komagpie(tmp_path)
    project.build()
    project.corrupt(stage, change or first(messages=project.split("validation")["messages"].to_list()[0]))
    project.assert_check_fails(check)


def test_broken_text_is_dropped(tmp_path):
    project = replay(tmp_path, [f"<usr> {n} @ <bot> 답" for n in range(3)], train_size=1, validation_size=1)
    (tmp_path / "rows.json").write_bytes((tmp_path / "rows.json").read_bytes().replace(b"@", rb"\ud83d", 1))
    project.build()
    assert project.stats()["counts"]["broken"] == 1
