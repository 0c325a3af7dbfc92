import json
import random
import unicodedata
from pathlib import Path

import polars as pl
import pytest

from han2han_assets.datasets.keural.benchmarks import Compared
from han2han_assets.datasets.keural.contamination import benchmark_in
from han2han_assets.datasets.sample_tokenizer import write_byte_level
from han2han_assets.datasets.synthetic_chat import exchange
from han2han_assets.errors import UserError
from han2han_assets.inputs.resolver import Resolver
from han2han_assets.pipeline.display import display
from han2han_assets.recipe import load_recipe
from han2han_assets_tests.support import Project, files_of, first, run_all, write_jsonl

SPLITS = ("train", "validation", "test")


def chat(*texts):
    return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]


def chats(count, seed=0):
    rng = random.Random(seed)
    return [chat(*exchange(rng)) for _ in range(count)]


def source(folder, name, dialogues, **keys):
    write_jsonl(folder / f"{name}.jsonl", [{"messages": dialogue} for dialogue in dialogues])
    return {"name": name, "files": f"{name}.jsonl", "layout": "messages", "lang": "ko", "license": "MIT"} | keys


def keural(folder, *sources, **keys):
    write_byte_level(folder / "tokenizer.json")
    return Project.of(folder, "keural", sources=list(sources), tokenizer="tokenizer.json", **keys)


def released(project):
    paths = sorted((project.out / "keural").glob("*/*.parquet"))
    return pl.concat(pl.read_parquet(path).with_columns(split=pl.lit(path.stem)) for path in paths)


@pytest.mark.parametrize("dataset", ["replay", "komagpie", "rlhf", "keural"])
def test_the_sample_has_every_drop_reason(dataset):
    build = run_all(load_recipe().build(dataset)).build
    for name in build.dataset.stages:
        record = build.table(name).record
        assert all(record.total("tallies")[reason] for reason in record.reasons if reason != "not_drawn")


def test_limits_bind_by_source_and_by_group(tmp_path):
    sources = [source(tmp_path, name, chats(30, seed), max_rows=10, group="g") for seed, name in enumerate("ab")]
    project = keural(tmp_path, *sources, source(tmp_path, "c", chats(30, 2), max_rows=25), group_rows={"g": 19})
    project.build()
    sizes = dict(released(project)["source"].value_counts().rows())
    assert (sorted([sizes["a"], sizes["b"]]), sizes["c"]) == ([9, 10], 25)


def test_duplicates_are_found_across_sources_after_masking(tmp_path):
    question, answer = exchange(random.Random(9))
    ours = source(tmp_path, "a", [*chats(5), chat(question, f"{answer} kim@example.com")])
    theirs = source(tmp_path, "b", [chat(question, f"{answer} lee@example.com"), chat(question, answer)])
    build = keural(tmp_path, ours, theirs).build().build
    assert pl.concat(build.table("deduped").dropped())["why"].to_list() == ["of a:0:5"]
    assert pl.concat(build.table("near_deduped").dropped())["why"].str.contains(
        r"^Jaccard 0\.[89]\d* with a:0:5$"
    ).to_list() == [True]


def test_unmasked_text_is_never_released_or_shown(tmp_path):
    secret = "4111-1111-1111-1111"
    split_up = [
        {"role": "user", "content": secret},
        *chat("가" * 900 + " 제 카드 번호입니다", "kim@example.com으로 알릴게요"),
    ]
    project = keural(tmp_path, source(tmp_path, "a", [split_up, *chats(5)]), min_repeats=2000)
    build = project.build().build
    shown = str([display(build, build.table(name).read(), limit=5000) for name in build.dataset.stages])
    for text in (shown, str(released(project).to_dicts()), str(files_of(project.out))):
        assert secret not in text
        assert "kim@" not in text
    assert "[CARD]" in shown
    assert project.stats()["counts"]["masked_email"] == 1


def test_each_language_is_split_and_families_stay_together(tmp_path):
    families = [
        chat(f"{number % 40}번{' ' * (number % 3)}질문", dialogue[1]["content"])
        for number, dialogue in enumerate(chats(200))
    ]
    rng = random.Random(1)
    english = source(tmp_path, "en", [chat(*exchange(rng, "en")) for _ in range(50)], lang="en")
    project = keural(tmp_path, source(tmp_path, "ko", families), english, validation_share=0.1, test_share=0.1)
    project.build()
    rows = released(project).with_columns(
        opening=pl.col("messages").list.first().struct["content"].str.replace_all(" ", "")
    )
    assert rows.group_by("opening").agg(pl.col("split").n_unique())["split"].max() == 1
    sizes = {lang: [rows.filter(lang=lang, split=split).height for split in SPLITS] for lang in ("ko", "en")}
    assert sizes == {"ko": [160, 20, 20], "en": [40, 5, 5]}
    assert project.stats()["facts"]["korean_share"] == 0.8


def test_drift_and_unchecked_contamination_warn(tmp_path):
    result = keural(tmp_path, source(tmp_path, "a", chats(3))).han2han("build")
    assert result.exit_code == 0
    assert "100.0% of the rows are Korean" in result.output
    assert "Contamination was not checked" in result.output


def test_what_counts_as_contamination(tmp_path):
    passage, other = (dialogue[1]["content"] for dialogue in chats(2))
    quoted = "다음 중 조선 후기의 실학자가 아닌 사람은 누구인지 고르고 이유를 쓰시오"
    items = [
        {
            "category": "안녕하세요 반갑습니다",
            "question": "바닷물은 왜 짠가요?",
            "items": [{"input": passage}, {"input": quoted}],
        }
    ]
    files = Resolver().files("key", [str(write_jsonl(tmp_path / "b.jsonl", items))])
    narrowed = (files[0].with_options(Compared(fields=["question", "input"])),)
    cases = {
        ("바닷물은  왜 짠가요?", other): True,
        ("질문: 「바닷물은 왜 짠가요」", other): True,
        ("답하시오.\n바닷물은 왜 짠가요?", other): True,
        ("요약해 줘: " + passage[:-12], other): True,
        (f"문제입니다. {quoted}. 답은?", other): True,
        ("안녕하세요 반갑습니다", other): False,
        ("바닷물은", "왜 짠가요?"): False,
        (passage[:25], other): False,
    }
    found = benchmark_in(pl.Series([chat(*case) for case in cases]), narrowed, ())
    assert found.is_not_null().to_list() == list(cases.values())
    with pytest.raises(UserError, match=r"no text to compare with.*category"):
        benchmark_in(pl.Series([chat("a", "b")]), (files[0].with_options(Compared(fields=["prompt"])),), ())


def test_any_field_is_compared_and_a_repeated_stem_drops_nothing(tmp_path):
    stem, passages = "윗글의 내용과 일치하지 않는 것은?", [dialogue[1]["content"] for dialogue in chats(4, seed=7)]
    write_jsonl(tmp_path / "b.jsonl", [{"지문": passage, "발문": stem} for passage in passages[:3]])
    dialogues = [chat(f"요약해 줘.\n{passages[0]}", "네"), chat(f"{passages[3]}\n{stem}", "셋째입니다."), *chats(3)]
    project = keural(tmp_path, source(tmp_path, "a", dialogues), benchmarks="b.jsonl")
    project.build()
    assert sorted(released(project)["id"]) == ["a:0:1", "a:0:2", "a:0:3", "a:0:4"]
    write_jsonl(tmp_path / "later.jsonl", [{"q": "바닷물은 왜 짠가요?"}])
    project.set(benchmarks=["b.jsonl", "later.jsonl"])
    project.assert_check_fails("compared_with_recipe")


@pytest.mark.parametrize("copies", [1, 5])
def test_a_question_is_found_among_other_words_however_often_the_benchmark_has_it(tmp_path, copies):
    questions = ["고려를 건국하고 후삼국을 통일한 인물은 누구인가?", "다음 중 광합성이 일어나는 세포 소기관은?"]
    rows = [{"question": question, "model": f"model {n}"} for question in questions for n in range(copies)]
    (file,) = Resolver().files("key", [str(write_jsonl(tmp_path / "b.jsonl", rows))])
    dialogues = [
        chat(f"궁금한데 {questions[0]} 자세히 답해줘", "왕건입니다."),
        chat("안녕", "네", f"{questions[1]} 핵, 엽록체, 리보솜", "엽록체입니다."),
        chat("다음 중 포유류가 아닌 동물은? 고래, 상어", "상어입니다."),
    ]
    found = benchmark_in(pl.Series(dialogues), (file.with_options(Compared()),), ())
    assert found.to_list() == ["b.jsonl", "b.jsonl", None]


def test_a_limit_counts_distinct_dialogues(tmp_path):
    project = keural(tmp_path, source(tmp_path, "a", chats(1) * 50 + chats(12, seed=1), max_rows=10))
    project.build()
    assert (project.stats()["counts"]["repeated"], released(project).height) == (49, 10)


def test_deleted_turns_are_no_training_targets(tmp_path):
    dialogues = [
        chat("표를 두 장 주세요.", "(deleted)", "오늘 저녁으로요.", "예매했습니다."),
        chat("여보세요?", "(deleted)"),
    ]
    project = keural(tmp_path, source(tmp_path, "a", dialogues))
    project.build()
    assert released(project)["messages"].to_list() == [chat("표를 두 장 주세요.\n\n오늘 저녁으로요.", "예매했습니다.")]


ITEM = "Why is the sea salty?"


def asks_the_item(name, content, fields=("question", "answer")):
    Path(name).write_bytes(content)
    (file,) = Resolver().files("key", [str(Path(name).absolute())])
    benchmarks = (file.with_options(Compared(fields=fields)),)
    return benchmark_in(pl.Series([chat(ITEM, "Rocks."), chat("Why?", "Rocks.")]), benchmarks, ()).to_list()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cells.txt", f"17\t{ITEM}\tB\n"),
        ("nested.jsonl", json.dumps({"question": {"stem": ITEM}, "answer": "Because of the rivers."})),
        ("titled.csv", f"Quiz,,\n,,\nid,question,answer\n1,{ITEM},B\n"),
        ("semicolons.csv", f"Quiz\nquestion;answer\n{ITEM};Rocks, rain, and rivers\n"),
        ("by_column.json", json.dumps({"question": {"0": ITEM}})),
    ],
)
def test_an_item_is_found_in_a_cell_or_below_its_field(name, content):
    assert asks_the_item(name, content.encode(), ()) == [name, None]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("wide.txt", ITEM.encode("utf-16-le"), "not UTF-8"),
        ("other.csv", b"Quiz,\nstem,key\n", "Its columns are: stem, key"),
    ],
)
def test_an_unreadable_benchmark_names_the_cause(name, content, message):
    with pytest.raises(UserError, match=message):
        asks_the_item(name, content)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"layout": "columns"}, "needs the column names"),
        ({"licence": "MIT"}, r"Did you mean keural\.sources\.0\.license"),
    ],
)
def test_a_bad_source_names_the_key(tmp_path, keys, message):
    with pytest.raises(UserError, match=message):
        keural(tmp_path, source(tmp_path, "a", [], **keys)).open()


@pytest.mark.parametrize(
    ("check", "change"),
    [
        ("turns_alternate", lambda test: first(messages=chat("질문", "답", "또 질문"))),
        ("no_unmasked_pii", lambda test: first(messages=chat("질문", "010-1234-5678로 거세요"))),
        ("encoding_matches", lambda test: first(text="다른 글")),
        ("token_limit", lambda test: first(text="가" * 11_000)),
        ("no_contamination", lambda test: first(messages=chat("바닷물은 왜 짠가요?", "답"))),
        ("splits_disjoint", lambda test: first(messages=chat(test[0]["content"], "다른 답"))),
        ("splits_disjoint", lambda test: first(messages=chat("또 " + test[0]["content"], test[1]["content"]))),
    ],
)
def test_damage_fails_its_check(tmp_path, check, change):
    Path("benchmark.txt").write_text("바닷물은 왜 짠가요?\n", encoding="utf-8")
    project = keural(tmp_path, source(tmp_path, "a", chats(9)), benchmarks="benchmark.txt")
    project.build()
    project.corrupt("train", change(released(project).filter(split="test")["messages"].to_list()[0]))
    assert "010-1234" not in project.assert_check_fails(check).output


def test_a_corpus_with_nothing_left_is_not_released(tmp_path):
    result = keural(tmp_path, source(tmp_path, "a", [chat("아무도 없나요?")])).han2han("build")
    assert result.exit_code == 1
    assert "Every dialogue of a was dropped: 1 as `no_exchange`" in result.output


def test_the_real_chat_files(real_data, tmp_path):
    def real(name, layout, lang, **keys):
        return {"name": layout, "files": str(real_data / "chat" / name), "layout": layout, "lang": lang} | keys

    project = keural(
        tmp_path,
        real("ko_chatbot.csv", "columns", "ko", user="Q", assistant="A"),
        real("en_oasst_trees.jsonl", "oasst", "en"),
        real("en_taskmaster*.json", "taskmaster", "en"),
        real("en_schema_guided.json", "multiwoz", "en"),
    )
    project.build()
    assert (
        project.stats()["stages"][0]["groups"].items()
        >= {"columns": 11_823, "taskmaster": 211, "multiwoz": 128}.items()
    )
    assert set(released(project)["source"]) == {"columns", "oasst", "taskmaster", "multiwoz"}


def test_decomposed_hangul_does_not_hide_a_card_number(tmp_path):
    project = keural(
        tmp_path, source(tmp_path, "a", [chat(unicodedata.normalize("NFD", "제 카드는 4111-1111-1111-1111"), "네")])
    )
    project.build()
    assert released(project)["messages"].to_list() == [chat("제 카드는 [CARD]", "네")]


def test_masking_does_not_hide_contamination_and_labels_alone_are_no_benchmark(tmp_path):
    question = "고객센터 02-345-6789로 걸면 받나요?"
    write_jsonl(tmp_path / "b.jsonl", [{"problem": question, "answer": "B"}])
    project = keural(tmp_path, source(tmp_path, "a", [chat(question, "네"), *chats(3)]), benchmarks="b.jsonl")
    project.build()
    assert project.stats()["counts"]["contaminated"] == 1
    project.set(benchmark_fields=["answer"])
    with pytest.raises(UserError, match="no text to compare with"):
        project.build()


def test_splits_that_cannot_be_filled_warn(tmp_path):
    dialogues = [chat("안녕", dialogue[1]["content"]) for dialogue in chats(6)]
    (verdict,) = [
        each
        for each in keural(tmp_path, source(tmp_path, "a", dialogues)).build().judged["assigned"]
        if each.name == "split_shares"
    ]
    assert "ko/test has 0 of 6 rows" in verdict.problem


def test_the_language_is_measured_and_each_rule_has_its_count_and_switch(tmp_path):
    english = chat("What is the capital of France?", "It is Paris, which lies on the Seine.")
    odd = [
        chat("물은 얼마나 넣어?", "두 컵입니다.<|eot_id|>"),
        chat("뭐야?", "<s>"),
        chat("&#39;민&#39;은?", "성입니다."),
    ]
    mixed = source(tmp_path, "a", [*chats(5), english, *odd])
    project = keural(tmp_path, mixed)
    counts = project.build().build.table("dialogues").record.total("tallies")
    assert [counts[name] for name in ("language_relabelled", "residue_stripped", "entities_decoded")] == [1, 1, 1]
    rows = released(project)
    assert (rows.height, rows.filter(lang="en")["messages"].to_list()) == (8, [english])
    assert not rows["text"].str.contains("eot_id|<s>|&#39;").any()

    project = keural(tmp_path, mixed, rules={"residue": False, "entities": False})
    project.build()
    assert released(project)["text"].str.contains("eot_id|<s>|&#39;").sum() == 3


def test_a_near_duplicate_is_alike_in_both_question_and_answer(tmp_path):
    passage, answer = (" ".join(exchange(random.Random(seed + n))[1] for n in range(8)) for seed in (0, 50))
    rows = [
        chat(f"{passage} 언제인가요?", answer),
        chat(f"{passage} 어디인가요?", "삼 층입니다."),
        chat("짧게 물을게요.", answer),
        chat(f"{passage} 언제인가요??", f"{answer} 끝."),
    ]
    build = keural(tmp_path, source(tmp_path, "a", rows)).build().build
    assert build.table("near_deduped").read("id")["id"].to_list() == ["a:0:0", "a:0:1", "a:0:2"]


def test_a_stage_stores_only_the_dialogues_that_it_changes(tmp_path):
    rows = [*chats(50), chat("메일은?", "kim@example.com입니다.")]
    table = keural(tmp_path, source(tmp_path, "a", rows)).build().build.table("masked")
    assert table.store.read(table.record.parts[0], "kept")["messages"].null_count() == 50
    assert table.take([50, 3], ["messages"])["messages"].to_list() == [chat("메일은?", "[EMAIL]입니다."), rows[3]]


def test_a_reason_does_not_quote_what_the_row_hides(tmp_path):
    answer = "Call 010-2345-6789 and they will tell you all that you want to know about it."
    project = keural(
        tmp_path, source(tmp_path, "a", [*chats(5), chat("누구에게 물어봐?", answer)]), mask={"phone": False}
    )
    project.build()
    shown = project.han2han("rows", "keural/fluent", "--dropped").output
    assert "wrong_language" in shown
    assert "2345" not in shown


def test_a_benchmark_item_is_found_after_its_dialogue_is_repaired(tmp_path):
    items = ["Who founded AT&amp;T and in which year?", "[INST] Name the longest river in Peru. [/INST]"]
    (tmp_path / "items.txt").write_text("\n".join(items), encoding="utf-8")
    rows = [*chats(5), *(chat(item, "I do not know.") for item in items)]
    project = keural(tmp_path, source(tmp_path, "a", rows), benchmarks="items.txt")
    project.build()
    assert (project.stats()["counts"]["contaminated"], released(project).height) == (2, 5)
