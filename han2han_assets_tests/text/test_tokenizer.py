import json
import re
import sys
import unicodedata
from functools import cache
from pathlib import Path

import polars as pl
import pytest
from huggingface_hub import hf_hub_download
from hypothesis import given, settings
from hypothesis import strategies as st

from han2han_assets.korean.scripts import STABLE, WHITESPACE
from han2han_assets.text.tokenizer import Tokenizer, _loss

BY_NAME = {
    "FacebookAI/xlm-roberta-base": True,
    "HuggingFaceTB/SmolLM2-135M-Instruct": True,
    "google-bert/bert-base-multilingual-cased": False,
}


def han2han_shaped(**changes):
    special = [{"id": index, "content": token, "special": True} for index, token in enumerate(["<unk>", "<s>"])]
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    pieces = ["<unk>", "<s>", *(f"<0x{byte:02X}>" for byte in range(256)), "▁", "가", "▁朝鮮", "가▁가"]
    squeeze = {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "}
    unmark = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    definition = {
        "version": "1.0",
        "added_tokens": [token | flags for token in special],
        "normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, squeeze]},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": False},
        "decoder": {"type": "Sequence", "decoders": [unmark, {"type": "ByteFallback"}, {"type": "Fuse"}, strip]},
        "model": {"type": "Unigram", "unk_id": 0, "byte_fallback": True, "vocab": [[piece, -1.0] for piece in pieces]},
    }
    return Tokenizer(json.dumps(definition | changes))


@cache
def tokenizer(name):
    if name == "han2han_shaped":
        return han2han_shaped()
    if name == "rewrites_a_word":
        return han2han_shaped(normalizer={"type": "Replace", "pattern": {"String": "朝鮮가"}, "content": "가"})
    try:
        path = Path(hf_hub_download(name, "tokenizer.json"))
    except Exception as error:
        pytest.skip(f"the Hub does not serve {name} just now ({type(error).__name__})")
    return Tokenizer(path.read_text(encoding="utf-8"))


TRAPS = [
    "<s>",
    "</s>",
    "<0x41>",
    "<0xEF><0xBC><0x9C>",
    "<|im_start|>",
    "  ",
    "\u0301",
    "▁",
    "＜",
    "\uf9e1",
    "…",
    "ᄀ",
    "ᅡ",
    "\t",
    "𠀀",
]
PLAIN = st.one_of(
    st.sampled_from([" ", "가", "朝鮮", "e", ".", "3", "'s"]), st.from_regex(f"[{STABLE}]", fullmatch=True)
)
TEXTS = st.lists(st.one_of(PLAIN, PLAIN, PLAIN, PLAIN, st.sampled_from(TRAPS)), max_size=8).map("".join)


@pytest.mark.parametrize("name", ["han2han_shaped", "rewrites_a_word", *BY_NAME])
def test_the_shortcut_equals_the_real_round_trip(name):
    real = tokenizer(name)
    assert bool(real._shortcut()) == BY_NAME.get(name, name == "han2han_shaped")

    @settings(max_examples=40)
    @given(st.lists(TEXTS, min_size=20, max_size=40))
    def agrees(texts):
        column = pl.Series([*texts, "가 朝鮮가 가", "가 가"])
        quick, full = (real.round_trip_loss(column, shortcut=shortcut) for shortcut in (True, False))
        assert quick.is_null().to_list() == full.is_null().to_list()

    agrees()


def test_what_fails_the_round_trip():
    texts = ["朝鮮의 新聞", "a<s>b", "두  칸", "e\u0301", "＜37＞", "\uf9e1氏"]
    assert han2han_shaped().round_trip_loss(pl.Series(texts)).is_null().to_list() == [True] + [False] * 5


def test_a_files_own_truncation_and_padding_are_ignored():
    truncation = {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0}
    padding = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "<unk>"}
    assert han2han_shaped(truncation=truncation, padding=padding).count(pl.Series(["가가가"])).to_list() == [4]


def test_the_character_classes_hold_what_they_claim():
    everything = "".join(map(chr, range(sys.maxunicode + 1)))
    assert set(WHITESPACE) == set(filter(str.isspace, everything))
    stable = "".join(re.findall(f"[{STABLE}]", everything))
    assert unicodedata.is_normalized("NFKC", stable)
    assert not any(map(unicodedata.combining, stable))


@pytest.mark.parametrize(
    ("text", "back", "loss"),
    [
        ("가＜나", "가<나", "＜ U+FF1C comes back as < U+003C"),
        ("가𠀀나", "가<unk>나", "𠀀 U+20000 is unknown to the tokenizer"),
        ("가𠀀나", "가나", "𠀀 U+20000 is lost"),
        ("가  또", "가 또", "  U+0020 is lost"),
        ("가\u3000또", "가 또", "\u3000 U+3000 comes back as   U+0020"),
    ],
)
def test_a_loss_is_named_for_what_happened(text, back, loss):
    assert _loss(text, back) == loss
