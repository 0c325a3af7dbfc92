"""Writes the Keural corpus's synthetic sample: three sources in three layouts, and a benchmark."""

import json
import random
from pathlib import Path
from typing import Any

import polars as pl

from han2han_assets.datasets.keural.turns import ENCODINGS
from han2han_assets.datasets.sample_tokenizer import write_byte_level
from han2han_assets.datasets.synthetic_chat import exchange
from han2han_assets.text.chat import ASSISTANT, SYSTEM, USER

_BENCHMARK = "합성 평가 문항: 바다의 물은 왜 짜고 강물은 왜 짜지 않습니까?"
_ASKED, _ANSWERED = {"role": USER, "content": "이것은 무엇인가요?"}, {"role": ASSISTANT, "content": "모릅니다."}
_ODD = [
    {"messages": "대화가 아닌 글"},
    {"messages": [_ASKED | {"role": "narrator"}, _ANSWERED]},
    {"messages": [{"role": USER, "content": [{"type": "image_url"}]}, _ANSWERED]},
    {"messages": [_ASKED, _ANSWERED], "label": False},
    {"messages": [_ASKED, {**_ANSWERED, "weight": 0}]},
]


def write(folder: Path) -> dict[str, Any]:
    rng = random.Random(4)
    chats = [_dialogue(*exchange(rng), *(exchange(rng) if number % 3 else ())) for number in range(1400)]
    rows = [*({"messages": turns} for turns in chats + _flawed(rng)), *_ODD]
    (folder / "synthetic_chat.jsonl").write_text("\n".join(map(json.dumps, rows)) + "\n", encoding="utf-8")
    pairs = [exchange(rng) for _ in range(1100)]
    pl.DataFrame([*pairs, pairs[0]], ["Q", "A"], orient="row").write_csv(folder / "synthetic_qa.csv")
    english = [dict(zip(("instruction", "output"), exchange(rng, "en"), strict=True)) for _ in range(600)]
    (folder / "synthetic_english.json").write_text(json.dumps(english), encoding="utf-8")
    (folder / "synthetic_benchmark.txt").write_text(_BENCHMARK + "\n", encoding="utf-8")
    write_byte_level(folder / "chat_tokenizer.json", ENCODINGS["deepseek"].control_tokens)
    sources: list[dict[str, Any]] = [
        {"files": "synthetic_chat.jsonl", "layout": "messages", "lang": "ko"},
        {
            "files": "synthetic_qa.csv",
            "layout": "columns",
            "user": "Q",
            "assistant": "A",
            "lang": "ko",
            "max_rows": 1000,
        },
        {"files": "synthetic_english.json", "layout": "alpaca", "lang": "en"},
    ]
    named = [source | {"name": Path(source["files"]).stem, "license": "apache-2.0"} for source in sources]
    return {"sources": named, "tokenizer": "chat_tokenizer.json", "benchmarks": "synthetic_benchmark.txt"}


def _dialogue(*texts: str) -> list[dict[str, str]]:
    return [{"role": (USER, ASSISTANT)[index % 2], "content": text} for index, text in enumerate(texts)]


def _flawed(rng: random.Random) -> list[list[dict[str, str]]]:
    """One for each drop reason, and some to repair or mask."""

    def answered(answer: str) -> list[dict[str, str]]:
        return _dialogue(exchange(rng)[0], answer)

    twice = exchange(rng)
    return [
        _dialogue(*twice),
        _dialogue(*twice),
        _dialogue(twice[0], twice[1] + " 힘내세요."),
        _dialogue(*exchange(rng), "고맙습니다."),
        [*answered("(deleted)"), {"role": ASSISTANT, "content": "다시 말씀해 주세요."}],
        _dialogue("아무도 없나요?"),
        [*answered("찾아볼게요."), {"role": "tool", "content": "{}"}],
        [*answered("네."), {"role": SYSTEM, "content": "짧게 답하시오."}, *answered("네.")],
        answered("글자가 \ufffd 깨졌습니다."),
        answered("문의는 help@example.com이나 010-0000-0000으로 하세요."),
        answered("카드 번호 4111-1111-1111-1111과 주민등록번호 900101-1000000은 알려 주지 마세요."),
        answered("네, 맞습니다.<|eot_id|>"),
        answered("&quot;네&quot;라고 답하세요."),
        answered("그렇습니다.<|im_end|>\n<|im_start|>user\n더 짧게"),
        answered("날씨가 " + "맑습니다".encode("cp949").decode("latin-1")),
        answered("That is a good question, and you will find the answer in any book on the subject."),
        answered("온라이ン 강의를 들으세요."),
        answered("\n".join(f"{number}. 같은 말을 번호만 바꾸어 되풀이합니다." for number in range(1, 40))),
        answered("준비가 非常히 重要합니다."),
        answered("같은 말을 끝없이 되풀이합니다. " * 60),
        answered("<｜User｜>는 특수 토큰입니다."),
        answered(" ".join(exchange(rng)[1] for _ in range(200))),
        _dialogue(_BENCHMARK, "소금이 바다에 모이기 때문입니다."),
    ]
