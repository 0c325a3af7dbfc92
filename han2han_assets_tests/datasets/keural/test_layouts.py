import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.datasets.keural import turns
from han2han_assets.datasets.keural.layouts import read_dialogues
from han2han_assets.datasets.keural.recipe import Reading
from han2han_assets.errors import UserError
from han2han_assets.inputs.pins import InputFile
from han2han_assets.text.chat import MESSAGES
from han2han_assets_tests.support import write_jsonl

EXCHANGE = [("user", "질문"), ("assistant", "답")]
OPENAI = [{"role": role, "content": text} for role, text in EXCHANGE]
REJECTED = {"role": "assistant", "content": "틀린 답"}


def structured(dialogues):
    column = pl.Series([[{"role": role, "content": text} for role, text in each] for each in dialogues], dtype=MESSAGES)
    return [
        [(turn["role"], turn["content"]) for turn in each] for each in turns.structured(column, {}).struct[0].to_list()
    ]


def unstructured(path, layout, **keys):
    source = Reading(name="s", layout=layout, lang="en", **keys)
    return [found for _, found in read_dialogues(InputFile(path=path), source, 4)]


def read(path, layout, **keys):
    return structured(unstructured(path, layout, **keys))


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".parquet"])
@pytest.mark.parametrize(
    ("layout", "keys", "row"),
    [
        ("messages", {}, {"messages": OPENAI}),
        ("messages", {"turns": "conversation"}, {"conversation": json.dumps(OPENAI)}),
        (
            "messages",
            {},
            {"messages": [turn | {"content": [{"type": "text", "text": turn["content"]}]} for turn in OPENAI]},
        ),
        ("sharegpt", {}, {"conversations": [{"from": "human", "value": "질문"}, {"from": "gpt", "value": "답"}]}),
        ("sharegpt", {}, {"conversations": OPENAI}),
        ("sharegpt", {}, {"conversations": OPENAI[:1], "chosen": OPENAI[1], "rejected": REJECTED}),
        ("messages", {}, {"prompt": OPENAI[:1], "chosen": OPENAI[1:], "rejected": [REJECTED]}),
        ("messages", {}, {"chosen": OPENAI, "rejected": [OPENAI[0], REJECTED]}),
        ("messages", {}, {"prompt": "질문", "messages": OPENAI, "chosen": OPENAI}),
        ("messages", {}, {"prompt": "질문", "completion": "답", "label": True}),
        (
            "messages",
            {},
            {"messages": [turn | {"content": [{"type": "text", "value": turn["content"]}]} for turn in OPENAI]},
        ),
        ("messages", {"roles": {"고객": "user"}}, {"Messages": [OPENAI[0] | {"role": "고객"}, OPENAI[1]]}),
        ("messages", {}, {"input": {"messages": OPENAI[:1]}, "preferred_output": OPENAI[1:]}),
        ("messages", {}, {"messages": [OPENAI[0], REJECTED], "chosen": "답"}),
        ("messages", {}, {"chosen": "\n\nHuman: 질문\n\nAssistant: 답"}),
        ("alpaca", {}, {"instruction": "질문", "chosen": "답", "rejected": "틀린 답"}),
        ("columns", {"user": "prompt", "assistant": "completion"}, {"prompt": OPENAI[:1], "completion": OPENAI[1:]}),
        ("columns", {"user": "prompt", "assistant": "chosen"}, {"prompt": "질문", "chosen": OPENAI}),
        ("alpaca", {}, {"instruction": "질문", "output": "답"}),
        ("dolly", {}, {"instruction": "질문", "context": "", "response": "답"}),
        ("korean_qa", {}, {"prompt": "Human: 질문", "response": "GPT: 답"}),
        ("columns", {"user": "Q", "assistant": "A"}, {"A": "답", "Q": "질문", "label": 1}),
        (
            "multiwoz",
            {},
            {"turns": [{"speaker": "USER", "utterance": "질문"}, {"speaker": "SYSTEM", "utterance": "답"}]},
        ),
        ("taskmaster", {}, {"utterances": [{"speaker": role, "text": text} for role, text in EXCHANGE * 2][1:]}),
    ],
)
def test_each_layout_in_each_format(tmp_path, layout, keys, row, suffix):
    path = tmp_path / f"rows{suffix}"
    if suffix == ".parquet":
        pl.DataFrame([row]).write_parquet(path)
    else:
        path.write_text(json.dumps([row], indent=1) if suffix == ".json" else json.dumps(row))
    assert read(path, layout, **keys) == [EXCHANGE]


def test_an_input_follows_its_instruction(tmp_path):
    path = write_jsonl(tmp_path / "rows.jsonl", [{"instruction": "요약", "input": "글", "output": 42}])
    assert read(path, "alpaca") == [[("user", "요약\n\n글"), ("assistant", "42")]]


def test_oasst_gives_one_example_for_each_valid_answer(tmp_path):
    def message(name, parent, **keys):
        role = "assistant" if len(name) % 2 == 0 else "prompter"
        return {"message_id": name, "parent_id": parent, "text": name, "role": role, "lang": "en"} | keys

    rows = [message("abcd", "abc"), message("a", None), message("ab", "a"), message("abc", "ab")]
    rows += [message("abcde", "abcd"), message("abcdef", "abcde"), message("zz", "missing")]
    rows += [message("ax", "a", deleted=True), message("axy", "ax"), message("axyz", "axy")]
    rows += [
        message("ar", "a", review_result=False),
        message("al", "a", lang="de"),
        message("lo", "loo"),
        message("loo", "lo"),
    ]
    found = read(write_jsonl(tmp_path / "rows.jsonl", rows), "oasst")
    assert [[text for _, text in each] for each in found] == [["a", "ab", "abc", "abcd"], ["a", "ab"]]


ODD = [
    ({"messages": [{"role": "narrator", "content": "x"}]}, "unknown_role", "roles are unknown: narrator.*`roles"),
    ({"conversations": []}, "malformed", "there is no `messages` column. Its columns are: conversations"),
    ({"messages": "hello"}, "malformed", "not a JSON list"),
    ({"messages": ["hello"]}, "malformed", "not a list of turns"),
    ({"messages": [{"role": "user"}]}, "malformed", "no `content`"),
    ({"messages": [{"role": "user", "content": [{"type": "image"}]}]}, "not_text", None),
    ({"messages": OPENAI, "images": ["cat.png"]}, "not_text", None),
    ({"messages": OPENAI, "image": "cat.png"}, "not_text", None),
    (None, "malformed", "not a JSON object"),
    ({"messages": OPENAI, "kto_tag": 0}, "bad_label", None),
    ({"prompt": "질문", "completion": "답", "label": 0}, "bad_label", None),
    ({"messages": OPENAI, "weight": "0.00"}, "zero_weight", None),
    ({"messages": OPENAI, "label": False}, "bad_label", None),
    ({"messages": OPENAI, "kto_tag": "FALSE"}, "bad_label", None),
    ({"messages": [OPENAI[0], OPENAI[1] | {"weight": 0.0}]}, "zero_weight", None),
    ({"messages": [OPENAI[0], OPENAI[1] | {"train": False}]}, "zero_weight", None),
]


@pytest.mark.parametrize(("row", "flaw", "message"), ODD)
def test_an_odd_row_gets_its_flaw_and_a_file_of_them_is_refused(tmp_path, row, flaw, message):
    sound = {"messages": [OPENAI[0] | {"weight": 0}, OPENAI[1] | {"weight": 1}], "label": 0, "images": []}
    good, odd = unstructured(write_jsonl(tmp_path / "rows.jsonl", [sound, row]), "messages")
    assert good == EXCHANGE and flaw in dict(odd)
    if message:
        with pytest.raises(UserError, match=rf"rows\.jsonl, line 2: .*{message}.* 2 of 3"):
            read(write_jsonl(tmp_path / "rows.jsonl", [sound, row, row]), "messages")


@pytest.mark.parametrize("write", [json.dumps, repr])
def test_turns_in_the_cells_of_a_csv(tmp_path, write):
    row = {
        "conversations": write([{"from": "human", "value": "질문"}]),
        "chosen": write({"from": "gpt", "value": "답"}),
    }
    pl.DataFrame([row]).write_csv(tmp_path / "rows.csv")
    assert read(tmp_path / "rows.csv", "sharegpt") == [EXCHANGE]


def test_a_ragged_row_is_odd_unless_it_ends_the_file(tmp_path):
    (path := tmp_path / "rows.csv").write_text("Q,A\n질문,답\n가,나,다\n질문,   답\n", encoding="utf-8")
    assert [turns[0][0] for turns in unstructured(path, "columns", user="Q", assistant="A")] == [
        "user",
        "malformed",
        "user",
    ]
    path.write_text("Q,A\n질문,답\n질문,답\n질", encoding="utf-8")
    with pytest.raises(UserError, match=r"line 4: .*cut off"):
        read(path, "columns", user="Q", assistant="A")


def plainly_structured(dialogue):
    filled = [(role, text.strip()) for role, text in dialogue if text.strip()]
    roles = [role for role, _ in filled]
    start = roles.index("user") if "user" in roles else len(roles)
    body = filled[start:]
    while body and body[-1][0] != "assistant":
        body.pop()
    result = []
    for role, text in [turn for turn in filled[:start] if turn[0] == "system"] + body if body else []:
        result.append((role, f"{result.pop()[1]}\n\n{text}" if result and result[-1][0] == role else text))
    return result


TURN = st.tuples(
    st.sampled_from(["user", "assistant", "user", "assistant", "system"]), st.sampled_from(["가", " 나 ", " "])
)


@given(st.lists(st.lists(TURN, max_size=7), min_size=1, max_size=6))
def test_the_turn_structure_equals_a_plain_reading(dialogues):
    assert structured(dialogues) == [plainly_structured(dialogue) for dialogue in dialogues]


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ("deepseek", "<｜begin▁of▁sentence｜>S<｜User｜>질문<｜Assistant｜></think>답<｜end▁of▁sentence｜>"),
        ("eot", "<｜begin▁of▁sentence｜>S<｜User｜>질문<｜Assistant｜>답<|EOT|>"),
    ],
)
def test_the_encodings(encoding, expected):
    rows = pl.DataFrame({"messages": [[{"role": "system", "content": "S"}, *OPENAI]]})
    assert rows.select(turns.ENCODINGS[encoding].encode(pl.col("messages"))).item() == expected


def test_alpacas_system_and_history_are_kept(tmp_path):
    row = {"system": "규칙", "history": [["질문", "답"]], "instruction": "다음은?", "output": "끝"}
    expected = [("system", "규칙"), *EXCHANGE, ("user", "다음은?"), ("assistant", "끝")]
    assert read(write_jsonl(tmp_path / "rows.csv.jsonl", [row]), "alpaca") == [expected]


def test_binary_columns_and_dotted_headers(tmp_path):
    rows = pl.DataFrame({"Q.1": ["질문"], "A.1": ["답"]})
    rows.cast(pl.Binary).write_parquet(tmp_path / "rows.parquet")
    rows.write_csv(tmp_path / "rows.csv")
    assert [read(path, "columns", user="Q.1", assistant="A.1") for path in tmp_path.glob("rows.*")] == [[EXCHANGE]] * 2


def test_oasst_flags_in_csv(tmp_path):
    header = "message_id,parent_id,text,role,lang,deleted,review_result"
    rows = ["a,,질문,prompter,en,False,True", "b,a,답,assistant,en,False,", "c,a,나쁜 답,assistant,en,False,False"]
    (tmp_path / "rows.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    assert read(tmp_path / "rows.csv", "oasst") == [EXCHANGE]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("rows.tsv", 'Q\tA\na\t"b\nc\td\ne\tf"\n', "runs over whole rows"),
        ("rows.csv", "900101-1234567,kim@example.com\nx,y\n", "are: …, …"),
    ],
)
def test_an_ambiguous_table_is_refused_without_quoting_it(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        read(tmp_path / name, "columns", user="Q", assistant="A")
