"""Writes the pool's synthetic sample: made-up sentences in the OKHC layout, a tokenizer and leakage inputs."""

import json
import random
from pathlib import Path
from typing import Any

import polars as pl

from han2han_assets.datasets.pool.okhc import PUBLIC_DOMAIN
from han2han_assets.datasets.sample_tokenizer import write_unigram
from han2han_assets.datasets.synthetic_chat import pick

_WHEN = "今日 昨年 來月 近來 當時 今後 每年 最近 今春 昨秋 本月 初夏".split()
_WHERE = "京城 平壤 釜山 大邱 仁川 開城 元山 木浦 群山 咸興 全州 義州 水原 春川 海州 淸州".split()
_WHO = "靑年會 學生 農民 商人 婦人會 記者 敎師 組合 住民 有志 委員 勞働者 醫師 學校 銀行 會社".split()
_WHAT = "敎育 産業 交通 衛生 文學 藝術 農業 貿易 鐵道 圖書館 夜學 市場 音樂 歷史 科學 新聞 道路 水利".split()
_ASPECT = "問題 事業 計劃 狀況 方針 制度 運動 施設 前途 現狀 經費 成績".split()
_HOW = "크게 널리 새로 다시 함께 힘써 자세히 오래 먼저 차차".split()
_DOES = "硏究 討論 調査 發表 改良 獎勵 報告 協議 實施 紹介 批評 決定 準備 視察".split()
_ENDING = "하얏다. 한다. 하엿더라. 하리라. 하는가? 하자!".split()

# The leakage inputs are made of documents in other words, since whatever resembles them is withheld from previews.
_USED = "秘藏文書의 "
_RARE = list("甲乙丙丁戊己庚辛壬癸가나다라마바사아자차")

_MISSING_SYLLABLE = "죽"  # the sample tokenizer lacks it, so the reading of 粥 fails the round trip
_FLAWS = ("□", "××", "\u1112\u119e", "\ue285", "ニ", "\x07", "¤", "<37>", "＜37＞", "〈37〉", "粥")
# Documents in each corpus. The first holds most sentences, so that the cap binds.
_CORPORA = {"Synthetic daily": 5200, "Synthetic monthly": 3000, "Synthetic gazette": 500}


def write(folder: Path) -> dict[str, Any]:
    rng = random.Random(0)
    documents = [_document(rng, corpus, number) for corpus, count in _CORPORA.items() for number in range(count)]
    rows = pl.DataFrame([*documents, documents[0]])
    files = [f"{corpus.lower().replace(' ', '_')}.jsonl" for corpus in _CORPORA]
    for corpus, name in zip(_CORPORA, files, strict=True):
        rows.filter(corpus=corpus).write_ndjson(folder / name)

    bodies = [document["content"]["body"] for document in documents]
    hangul = {chr(code) for code in range(ord("가"), ord("힣") + 1)} - {_MISSING_SYLLABLE}
    write_unigram(folder / "tokenizer.json", set("".join(bodies)) | hangul)

    used = [document for document in documents if document["content"]["body"].startswith(_USED)]
    first_sentences = [document["content"]["body"].split("\n")[0] for document in used]
    ledger = [{"url": document["url"]} for document in used[:10]] + [
        {"text": document["content"]["body"]} for document in used[10:20]
    ]
    private = {
        "ledger": ("ledger.jsonl", "\n".join(json.dumps(row, ensure_ascii=False) for row in ledger)),
        "eval_sentences": ("eval_sentences.txt", "\n".join(first_sentences[20:25])),
        "articles": ("articles.jsonl", json.dumps({"text": " ".join(first_sentences[25:29])}, ensure_ascii=False)),
        "demo_article": ("demo_article.txt", f"듣건대 {first_sentences[29]} 하더라."),
    }
    for name, text in private.values():
        (folder / name).write_text(text + "\n", encoding="utf-8")
    return {
        "files": files,
        "tokenizer": "tokenizer.json",
        "leakage": {role: name for role, (name, _) in private.items()},
    }


def _document(rng: random.Random, corpus: str, number: int) -> dict[str, Any]:
    name = f"{corpus.split()[-1]}:{number:05}"
    lines = [_sentence(rng), " ".join(_line(rng) for _ in range(2 + int(rng.random() * 16)))]
    if number % 200 == 150:
        lines = [_USED + "".join(pick(rng, _RARE) for _ in range(16)) + "다." for _ in range(5)]
    return {
        "id": f"synthetic-{name}",
        "content": {"body": "" if number % 997 == 996 else "\n".join(lines)},
        "year": None if number % 97 == 96 else 1885 if number % 89 == 88 else 1896 + int(rng.random() * 60),
        "source": "Synthetic sample",
        "corpus": corpus,
        "copyright": "All Rights Reserved" if number % 23 == 22 else PUBLIC_DOMAIN,
        "url": f"https://archive.example/{name.replace(':', '/')}",
    }


def _line(rng: random.Random) -> str:
    sentence, luck = _sentence(rng), rng.random()
    if luck < 0.04:
        return "號外."
    if luck < 0.08:
        return "그 뒤의 일은 아직 아무도 알지 못한다."
    if luck < 0.09:
        return "本社는 讀者 여러분의 投稿를 歡迎한다."
    return sentence[:2] + pick(rng, _FLAWS) + sentence[2:] if luck < 0.14 else sentence


def _sentence(rng: random.Random) -> str:
    slots = (_WHEN, _WHERE, _WHO, _WHAT, _ASPECT, _HOW, _DOES, _ENDING)
    return "{} {} {}들도 {} {}에 대하야 {} {}{}".format(*(pick(rng, words) for words in slots))
