"""Write a synthetic twin of the pool's input: python benchmarks/twin.py OUT [--scale S] [--seed N]

At scale 1, each count of the card's filter table is planted by construction (1,282,072 documents in 14 files).
OUT gets those files, a tokenizer, the four leakage inputs, recipe.yaml and the counts in expected.json.
The twin says nothing about the real files.
"""

import argparse
import json
import math
import random
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

from vocabulary import HANGUL, HANJA, tokenizer, word_counts

MIN_SCALE = 0.01  # below it, some counts cannot be planted
MARKS = ["□", "■", "▣", "〓", "\ufffd", "\uf537", "\ue285", "\u1112\u119e", "ン", "ろ"]
NOT_NFKC = ["＜37＞", "＜112＞", "\uf9e1", "\uf967", "（一）"]
REMOVED = "[TEXT REMOVED DUE TO COPYRIGHT]"


class Corpus(NamedTuple):
    name: str
    prefix: str
    files: int
    years: tuple[int, int]
    planted: dict[str, int]


CORPORA = [
    Corpus("Korean Newspaper Archive", "news_archive", 3, (1890, 1952), {
        "documents": 364_409, "year_too_early": 3_202,
        "length": 360_000, "script": 150_000, "archive_marks": 120_000, "duplicate": 2_000, "target_round_trip": 500,
        "leak_free": 8_663, "leak_free_documents": 8_560}),
    Corpus("Korean Modern and Contemporary Magazines (한국근현대잡지자료)", "magazine", 1, (1896, 1942), {
        "documents": 15_326, "no_year": 1_091,
        "length": 230_000, "script": 380_000, "archive_marks": 50_000, "duplicate": 2_313, "target_round_trip": 15_000,
        "ledger": 21_000, "ledger_documents": 900, "leak_free": 176_624, "leak_free_documents": 7_600}),
    Corpus("Naver News Library", "newslibrary", 10, (1920, 1962), {
        "documents": 902_337, "not_public_domain": 670_922,
        "length": 577_531, "script": 381_452, "archive_marks": 36_156, "duplicate": 8_000, "target_round_trip": 4_182,
        "ledger": 8_265, "ledger_documents": 2_799, "leak_free": 301_175, "leak_free_documents": 111_877}),
]  # fmt: skip
DOCUMENT_DROPS = ("no_year", "year_too_early", "not_public_domain")
SENTENCE_DROPS = ("length", "script", "archive_marks", "duplicate", "target_round_trip", "ledger")
LEAKS = {"eval_sentence": 3, "article_sentence": 0, "demo_article": 1}
LEAKAGE = {
    "ledger": "ledger.jsonl",
    "eval_sentences": "eval_sentences.txt",
    "articles": "articles.jsonl",
    "demo_article": "demo_article.txt",
}

Row = dict[str, Any]


def url_of(okhc_id: str) -> str:
    return f"https://archive.example/viewer/index?articleId={okhc_id.replace(':', '-')}"


def okhc_row(okhc_id: str, body: str, year: int | None, corpus: str, public: bool = True) -> Row:
    """`content.body` is as the archive prints it, and `text` is its NFKC form."""
    text, is_library = unicodedata.normalize("NFKC", body), okhc_id.startswith("newslibrary")
    return {
        "id": okhc_id, "text": text, "content": {"body": body, "title": body[:12]}, "year": year,
        "language": "Modern Korean", "script": "Hanja, Hangul", "source": f"Archive of {corpus[:16]}",
        "corpus": corpus, "copyright": "Public Domain" if public else "All Rights Reserved",
        "url": url_of(okhc_id), "format": "{body}",
        "metadata": {"is_ocr": True, "office_name": "동아일보"} if is_library
        else {"description": "발행일, 연호, 원소장처, 창간일 " * 8, "year_str": str(year)},
        "analytics": {"text_length": len(text), "content_body_length": len(body), "content_title_length": 12},
        "translation": {"body_ko": REMOVED, "title_ko": REMOVED} if is_library else None,
    }  # fmt: skip


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


class Sentences:
    """Makes sentences that each fall to exactly one filter, or to none."""

    def __init__(self, words: Counter[str], rng: random.Random) -> None:
        self.rng = rng
        self.seen: set[str] = set()
        self.mixed = self._stream({w: n for w, n in words.items() if HANJA.search(w) and HANGUL.search(w)})
        self.hangul = self._stream({w: n for w, n in words.items() if not HANJA.search(w)})
        self.hanja = self._stream({w: n for w, n in words.items() if not HANGUL.search(w)})

    def _stream(self, counts: dict[str, int]) -> Iterator[str]:
        words, weights = list(counts), list(accumulate(counts.values()))
        while True:
            yield from self.rng.choices(words, cum_weights=weights, k=100_000)

    def _phrase(self, size: int) -> str:
        return " ".join(next(self.mixed if self.rng.random() < 0.65 else self.hangul) for _ in range(size))

    def clean(self, insert: str = "") -> str:
        while True:
            text = self._phrase(self.rng.randint(3, 22))
            if self.rng.random() < 0.02:
                text = "3.5" + text  # a full stop that ends no sentence
            if insert:
                at = self.rng.randrange(1, len(text))
                text = text[:at] + insert + text[at:]
            text += self.rng.choice(["다.", "다.", "다.", "가?", "라!", "다。", ""])
            key = text.replace(" ", "")
            if 10 <= len(text) <= 120 and len(HANJA.findall(text)) >= 0.2 * len(text) and key not in self.seen:
                self.seen.add(key)
                return text

    def wrong_length(self) -> str:
        if self.rng.random() < 0.72:
            return (next(self.hanja) + next(self.mixed))[: self.rng.randint(2, 9)]
        return self._phrase(self.rng.randint(26, 70)).ljust(120, "다") + "."

    def wrong_script(self) -> str:
        words = self.hanja if self.rng.random() < 0.4 else self.hangul
        text = " ".join(islice(words, self.rng.randint(5, 20)))[:110].rstrip()
        return f"朝鮮{text}." if words is self.hangul and len(text) > 30 else f"{text}."

    def join(self, sentences: list[str]) -> str:
        gaps = (["  ", " ", " ", "\n"] if text[-1] in ".?!。" else ["\n", " \n\n"] for text in sentences)
        return "".join(text + self.rng.choice(gap) for text, gap in zip(sentences, gaps, strict=True)).rstrip()


class Twin:
    """Makes the documents, and gathers what the leakage inputs must hold."""

    def __init__(self, words: Counter[str], seed: int) -> None:
        self.seed, self.rng = seed, random.Random(seed)
        self.make = Sentences(words, self.rng)
        self.ledger: list[Row] = []
        self.leaked: list[str] = []

    def rows(self, corpus: Corpus, planted: Counter[str]) -> Iterator[Row]:
        rng, make = self.rng, self.make
        dropped = [reason for reason in DOCUMENT_DROPS for _ in range(planted[reason])]
        dated = planted["documents"] - len(dropped)
        plans = iter(self._plan(dated, planted, leaks=sum(LEAKS.values()) if corpus.prefix == "magazine" else 0))
        kinds = ["dated"] * dated + dropped
        rng.shuffle(kinds)
        copies: list[str] = []
        for row, kind in enumerate(kinds):
            okhc_id = f"{corpus.prefix}:{self.seed}_{row:07}"
            if kind == "dated":
                body = self._body(okhc_id, next(plans), copies)
                yield okhc_row(okhc_id, body, rng.randint(*corpus.years), corpus.name)
            elif kind == "not_public_domain":  # one in a hundred keeps readable text
                body = make.clean() if rng.random() < 0.01 else REMOVED
                yield okhc_row(okhc_id, body, rng.randint(1963, 1999), corpus.name, public=False)
            else:
                year = None if kind == "no_year" else rng.randint(1883, 1889)
                yield okhc_row(okhc_id, make.join([make.clean(), make.clean()]), year, corpus.name)

    def _plan(self, documents: int, planted: Counter[str], leaks: int) -> list[Counter[str]]:
        """For each document, how many of its sentences meet each fate. Sizes are log-normal."""
        sizes = [self.rng.lognormvariate(0, 1) for _ in range(documents)]
        plans: list[Counter[str]] = [Counter() for _ in sizes]

        def spread(fate: str, total: int, among: Iterable[int], weights: list[float]) -> None:
            for document in self.rng.choices(list(among), weights, k=total) if total else ():
                plans[document][fate] += 1

        free = planted["leak_free_documents"]
        chosen = self.rng.sample(range(documents), free + planted["ledger_documents"])
        for fate, group in (("leak_free", chosen[:free]), ("ledger", chosen[free:])):
            for document in group:
                plans[document][fate] = 1
            spread(fate, planted[fate] - len(group), group, [sizes[document] for document in group])
        for document in chosen[:leaks]:
            plans[document]["leaked"] = 1
        for fate in ("length", "script", "archive_marks", "target_round_trip"):
            spread(fate, planted[fate], range(documents), sizes)
        late = [size * (at > documents // 4 and not plans[at]["ledger"]) for at, size in enumerate(sizes)]
        spread("duplicate", planted["duplicate"], range(documents), late)
        return plans

    def _body(self, okhc_id: str, plan: Counter[str], copies: list[str]) -> str:
        """`copies` holds earlier usable sentences, each with a space taken out. This document's are added."""
        rng, make = self.rng, self.make
        usable = [make.clean() for _ in range(plan["leak_free"] + plan["ledger"])]
        sentences = usable + [rng.choice(copies) for _ in range(plan["duplicate"])]
        if plan["leaked"]:
            self.leaked.append(make.clean())
            sentences.append(self.leaked[-1])
        sentences += [make.wrong_length() for _ in range(plan["length"])]
        sentences += [make.wrong_script() for _ in range(plan["script"])]
        sentences += [make.clean(rng.choice(MARKS)) for _ in range(plan["archive_marks"])]
        sentences += [make.clean(rng.choice(NOT_NFKC)) for _ in range(plan["target_round_trip"])]
        rng.shuffle(sentences)
        body = make.join(sentences)
        if plan["ledger"]:
            self.ledger.append(self._ledger_row(okhc_id, body))
            return body
        copies += [copy for text in usable if len(copy := text.replace(" ", "", 1)) >= 10]
        if len(body) > 600 and rng.random() < 0.02:  # another text, which shares a phrase
            other = [make.wrong_length() for _ in range(30)]
            self.ledger.append({"url": None, "text": " ".join([*other, body[:40], make.clean() * 20])})
        return body

    def _ledger_row(self, okhc_id: str, body: str) -> Row:
        """Half name the page. Half hold a retyped copy of its text under another address."""
        if len(body) < 200 or self.rng.random() < 0.5:
            return {"url": url_of(okhc_id), "text": None}
        copy = list(body.replace("\n", " ").replace(" ", "", 20))
        for _ in range(len(copy) // 200):
            copy[self.rng.randrange(len(copy))] = "某"
        return {"url": f"https://mirror.example/{self.rng.getrandbits(48)}", "text": "轉載 記事 " + "".join(copy)}

    def write_leakage(self, out: Path, article_count: int) -> None:
        make, (*in_eval, in_demo) = self.make, self.leaked
        long = (sentence for sentence in iter(make.clean, None) if len(sentence) > 30)  # short ones recur by chance
        articles = [make.join(list(islice(long, 40))) for _ in range(article_count)]
        articles[0] += "\n" + in_eval[0]  # falls one filter earlier, so it must count once
        write_rows(out / LEAKAGE["ledger"], self.ledger)
        write_rows(out / LEAKAGE["articles"], ({"text": text} for text in articles))
        lines = [make.clean() for _ in range(253)] + in_eval
        (out / LEAKAGE["eval_sentences"]).write_text("\n".join(lines) + "\n", "utf-8")
        (out / LEAKAGE["demo_article"]).write_text(f"{make.clean()}\n그러고 {in_demo}라고 하얏다.\n", "utf-8")


def write_twin(out: Path, scale: float, seed: int) -> None:
    """File names and ids carry the seed, so twins can be built together. expected.json is written last."""
    out.mkdir(parents=True, exist_ok=True)
    words = word_counts()
    twin, files = Twin(words, seed), []
    counts = Counter(LEAKS | {"transcription_length": 0, "transcription_round_trip": 0})
    for corpus in CORPORA:
        planted = Counter({key: round(count * scale) for key, count in corpus.planted.items()})
        counts.update(planted)
        rows = twin.rows(corpus, planted)
        for part in range(1, corpus.files + 1):
            files.append(f"{corpus.prefix}_seed_{seed}_part_{part:03}.jsonl")
            write_rows(out / files[-1], islice(rows, math.ceil(planted["documents"] / corpus.files)))
    share = min(scale, 1)
    twin.write_leakage(out, round(1_124 * share))
    counts["sentences"] = sum(counts[fate] for fate in ("leak_free", *SENTENCE_DROPS, *LEAKS))
    counts.update(train=round(40_000 * share), eval=round(1_024 * share))
    sizes = {"train_size": counts["train"], "eval_size": counts["eval"]}
    pool = {"files": files, "tokenizer": "tokenizer.json", **sizes, "leakage": LEAKAGE}
    (out / "tokenizer.json").write_text(json.dumps(tokenizer(words), ensure_ascii=False), "utf-8")
    (out / "recipe.yaml").write_text(json.dumps({"out": "build", "pool": pool}, indent=2))
    (out / "expected.json").write_text(json.dumps({"counts": counts}, indent=2))


def scale(text: str) -> float:
    if not MIN_SCALE <= float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"should be {MIN_SCALE} or more")
    return float(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=scale, default=1.0)
    parser.add_argument("--seed", type=int, default=0)
    write_twin(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
