"""A user's own chat files: no personal data, origin or licence leaves a build unless the recipe says so."""

import json
import os
from pathlib import Path

import pytest
import yaml

from han2han_assets.datasets.sample_tokenizer import write_byte_level
from han2han_assets.errors import UserError
from han2han_assets.inputs.upstreams import INSTRUCTIONS, KNOWN, RLHF
from han2han_assets_tests.support import Project, files_of, write_jsonl

PHONE, EMAIL, RESIDENT = "010-2345-6789", "kim@example.com", "900101-1234567"
TICKETS = [
    (f"{topic} 문의입니다. 연락처는 {PHONE}, 주민번호 {RESIDENT}입니다.", f"{topic} 건은 {EMAIL}으로 답을 드립니다.")
    for topic in ("환불과 교환 절차", "배송이 늦어지는 까닭", "회원에서 탈퇴하는 방법", "영수증을 다시 받는 길")
]
SIZES = {"train_size": 3, "validation_size": 1}
SOURCE = {"name": "tickets", "layout": "alpaca", "lang": "ko", "files": "rows.jsonl"}
SECTIONS = {
    "rlhf": {"files": "rows.jsonl", "tokenizer": "tokenizer.json"},
    "replay": {"files": "rows.jsonl", **SIZES},
    "komagpie": {"files": "rows.jsonl", **SIZES},
    "keural": {"sources": [SOURCE], "tokenizer": "tokenizer.json"},
}


def tickets(folder, dataset, **keys):
    rows = [{"instruction": ask, "output": answer, "text": f"<usr> {ask}\n<bot> {answer}"} for ask, answer in TICKETS]
    write_jsonl(folder / "rows.jsonl", rows)
    write_byte_level(folder / "tokenizer.json")
    return Project.of(folder, dataset, **SECTIONS[dataset] | keys)


def card_of(project):
    return (project.out / project.open().dataset.folder / "README.md").read_text(encoding="utf-8")


def released_text(project):
    return str(project.open().table("train").read().to_dicts())


@pytest.mark.parametrize("dataset", SECTIONS)
def test_nothing_personal_or_borrowed_leaves_by_default(tmp_path, dataset):
    os.environ["DAGSTER_HOME"] = str(tmp_path / "home")
    project = tickets(tmp_path, dataset)
    assert project.han2han("build").exit_code == 0
    assert project.han2han("report").exit_code == 0
    stored = [*files_of(project.out).values(), *files_of(Path("home")).values()]
    shown = [released_text(project), project.han2han("explain", "환불", "--json").output]
    for secret in (PHONE, EMAIL, RESIDENT):
        assert not any(secret.encode() in content for content in stored)
        assert not any(secret in text for text in shown)
    counts = project.stats()["counts"]
    assert (counts["masked_phone"], counts["masked_email"], counts["masked_resident_number"]) == (4, 4, 4)
    assert "| phone | \\[PHONE\\] | 4 |" in card_of(project)

    everything = (card_of(project) + released_text(project) + json.dumps(project.stats()["origins"])).lower()
    assert not [name for name in KNOWN if name in everything]
    assert "license: unknown" in card_of(project)
    result = project.han2han("publish", dataset, "me/data", "--public", "--dry-run")
    assert result.exit_code == 1 and "licence" in result.output


@pytest.mark.parametrize("dataset", SECTIONS)
def test_a_kind_that_is_switched_off_is_released_but_not_previewed(tmp_path, dataset):
    run = (project := tickets(tmp_path, dataset, mask={"phone": False})).build()
    assert PHONE in released_text(project) and EMAIL not in released_text(project)
    assert PHONE not in str([run.preview(stage) for stage in run.build.dataset.stages])


@pytest.mark.parametrize("dataset", SECTIONS)
def test_a_number_is_known_by_the_turn_before_it(tmp_path, dataset):
    project = tickets(tmp_path, dataset)
    pairs = [(f"{ask[:9]} 환불받을 계좌번호를 알려 주세요.", "110-234-567890") for ask, _ in TICKETS]
    rows = [{"instruction": ask, "output": answer, "text": f"<usr> {ask}\n<bot> {answer}"} for ask, answer in pairs]
    write_jsonl(tmp_path / "rows.jsonl", rows)
    run = project.build()
    assert "[ACCOUNT]" in released_text(project)
    assert "567890" not in released_text(project) + str([run.preview(stage) for stage in run.build.dataset.stages])


@pytest.mark.parametrize(
    ("dataset", "terms", "header", "words"),
    [
        ("rlhf", {"license": "CC BY 4.0"}, "cc-by-4.0", "| local files |"),
        ("keural", {"license": "MIT"}, "mit", "| tickets (local files) |"),
        ("rlhf", {"copy_of": RLHF.repository}, "other", "forbid commercial use"),
        ("replay", {"copy_of": INSTRUCTIONS.repository}, "cc-by-nc-4.0", "No licence is stated for KoAlpaca v1.1"),
    ],
)
def test_stated_terms_and_their_constituents_make_the_header(tmp_path, dataset, terms, header, words):
    (project := tickets(tmp_path, dataset, **terms)).build()
    assert yaml.safe_load(card_of(project).split("---\n")[1])["license"] == header
    assert words in card_of(project).replace("\\", "")


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"copy_of": "jojo0217/korean_rlhf_datset"}, "did you mean jojo0217/korean_rlhf_dataset"),
        ({"copy_of": RLHF.repository, "license": "MIT"}, "Remove `license` or `copy_of`"),
    ],
)
def test_terms_that_cannot_be_true_are_refused(tmp_path, terms, message):
    with pytest.raises(UserError, match=message):
        tickets(tmp_path, "rlhf", **terms).open()


def test_a_card_that_credits_local_files_to_an_upstream_fails(tmp_path):
    (project := tickets(tmp_path, "rlhf")).build()
    for path in (project.out / "stats/rlhf.json", project.out / "rlhf/.manifests/rlhf.json"):
        path.write_text(path.read_text().replace('"license": null', '"license": "apache-2.0"'))
    project.assert_check_fails("terms_hold")


@pytest.mark.parametrize("dataset", SECTIONS)
def test_a_masked_number_is_masked_where_the_answer_repeats_it(tmp_path, dataset):
    project = tickets(tmp_path, dataset)
    pairs = [
        (f"{ask[:9]} 여권번호는 SM 1122334입니다. " + "자세한 사정은 뒤에 적습니다. " * 3, "SM1122334 맞나요?")
        for ask, _ in TICKETS
    ]
    rows = [{"instruction": ask, "output": answer, "text": f"<usr> {ask}\n<bot> {answer}"} for ask, answer in pairs]
    write_jsonl(tmp_path / "rows.jsonl", rows)
    run = project.build()
    assert "1122334" not in released_text(project) + str([run.preview(stage) for stage in run.build.dataset.stages])
