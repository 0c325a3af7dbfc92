import hashlib
import json
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.datasets.pool.draw import cap_of, quotas, shortfall
from han2han_assets.datasets.sample_tokenizer import write_byte_level
from han2han_assets.errors import UserError
from han2han_assets_tests.support import okhc, sentence, write_jsonl


def test_the_quotas_of_the_card():
    usable = {"a": 300_327, "b": 176_469, "c": 8_642}
    assert quotas(usable, 40_000, 0.5, usable) == {"a": 20_000, "b": 19_067, "c": 933}


@given(
    st.dictionaries(st.sampled_from("abcde"), st.integers(1, 300), min_size=1),
    st.integers(1, 500),
    st.sampled_from([0.2, 0.29, 0.34, 0.5, 0.7, 1.0]),
)
def test_quotas_fit_or_the_error_names_values_that_work(usable, size, share):
    def possible(size, share=share):
        return sum(min(count, cap_of(size, share)) for count in usable.values()) >= size

    if possible(size):
        given = quotas(usable, size, share, usable)
        assert sum(given.values()) == size
        assert all(0 <= given[corpus] <= min(usable[corpus], share * size + 1e-9) for corpus in usable)
        return
    message = shortfall(list(usable.values()), size, share, twins=0)
    if largest := max(filter(possible, range(size))):
        assert f"lower pool.train_size to {largest}" in message
    if raised := re.search(r"max_corpus_share to (\d\.\d+)", message):
        assert possible(min(size, sum(usable.values())), float(raised[1]))
    assert largest or raised


def test_one_corpus_names_the_cap(project):
    project.set(files="a.jsonl")
    with pytest.raises(UserError, match=r"raise pool\.max_corpus_share to 1\.0"):
        project.build()


def test_eval_takes_whole_documents_in_digest_order_and_the_remainder_goes_nowhere(project):
    run = project.build()
    usable = run.build.table("leak_free").read("okhc_id")["okhc_id"].unique()
    order = sorted(usable, key=lambda id: hashlib.sha256(f"0:{id}".encode()).digest())
    assert project.split("eval")["okhc_id"].to_list() == [id for id in order[:5] for _ in range(5)][:22]
    train = project.split("train")
    assert train["okhc_id"].unique(maintain_order=True).to_list() == [id for id in order[5:] if id in train["okhc_id"]]
    assert train["corpus"].value_counts()["count"].max() == 100


@pytest.mark.parametrize(
    "twin",
    [
        lambda text: text.replace("新聞", "신문"),
        lambda text: f"「{text[:-1]}」!",
        lambda text: text[:-1] + "이다.",
        lambda text: f"{sentence(700, 0)[:-1]} {text[:-1]} {sentence(701, 0)}",
    ],
    ids=["reading", "punctuation", "near", "quoted"],
)
def test_a_twin_of_eval_gives_its_place_to_the_next_sentence(built, twin):
    held_out, train = built.split("eval"), built.split("train")
    victim = train.filter(corpus="C")["okhc_id"][0]
    rows = [json.loads(line) for line in (built.folder / "c.jsonl").read_text(encoding="utf-8").splitlines()]
    (row,) = (row for row in rows if row["id"] == victim)
    row["content"]["body"] = f"{twin(held_out['target'][0])} {row['content']['body']}"
    write_jsonl(built.folder / "c.jsonl", rows)
    write_byte_level(built.folder / "bytes.json")
    built.set(tokenizer="bytes.json")
    built.build()
    assert built.stats()["counts"]["eval_twin"] == 1
    assert built.split("eval").equals(held_out)
    assert built.split("train").height == 200
    assert twin(held_out["target"][0]) not in built.split("train")["target"]


def test_of_usable_documents_with_one_id_the_first_stays(built):
    before = built.split("train")
    repeats = [okhc("b7", sentence(900, 0)), okhc("b8", sentence(901, 0), year=1700), okhc("early", "짧다.")]
    write_jsonl(built.folder / "d.jsonl", repeats)
    built.set(files="[abcd].jsonl")
    table = built.build().build.table("pd_documents")
    assert pl.concat(table.dropped()).filter(reason="repeated_id")["why"].to_list() == ["first in b.jsonl, line 8"]
    assert built.split("train").equals(before)


def test_full_width_page_marks_fall_whatever_the_tokenizer(project):
    write_jsonl(project.folder / "d.jsonl", [okhc("d", "朝鮮의 新聞＜40＞ 記事이다.")])
    write_byte_level(project.folder / "bytes.json")
    for tokenizer, reason in [("tokenizer.json", "target_round_trip"), ("bytes.json", "other_page_marks")]:
        project.set(files="[abcd].jsonl", tokenizer=tokenizer)
        project.build()
        assert project.stats()["counts"][reason] == 1
