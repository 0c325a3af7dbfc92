"""The pool as far as the tokenizer check, in one process: python plain.py OUT TOKENIZER FILE..."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import card_rules as rules


def documents(files: list[str], counts: Counter[str]) -> Iterator[dict[str, Any]]:
    for file in files:
        with Path(file).open(encoding="utf-8") as lines:
            for row in map(json.loads, lines):
                if fault := rules.document_fault(row):
                    counts[fault] += 1
                else:
                    yield row


def distinct_clean_sentences(files: list[str], counts: Counter[str]) -> Iterator[dict[str, Any]]:
    seen = set()
    for row in documents(files, counts):
        for text in rules.split(row["content"]["body"]):
            counts["sentences"] += 1
            if fault := rules.sentence_fault(text):
                counts[fault] += 1
            elif (key := rules.dedup_key(text)) in seen:
                counts["duplicate"] += 1
            else:
                seen.add(key)
                yield {"target": text} | {name: row[name] for name in ("id", "year", "source", "corpus", "url")}


def main(out: Path, tokenizer: str, files: list[str]) -> None:
    counts: Counter[str] = Counter()
    sentences = distinct_clean_sentences(files, counts)
    encode = json.JSONEncoder(ensure_ascii=False).encode
    with (out / "pairs.jsonl").open("w", encoding="utf-8") as file:
        while batch := list(islice(sentences, rules.BATCH)):
            targets = [row["target"] for row in batch]
            readings = list(map(rules.transcribe, targets))
            for row, reading, fault in zip(
                batch, readings, rules.pair_faults(tokenizer, targets, readings), strict=True
            ):
                counts[fault or "tokenizer_checked"] += 1
                if not fault:
                    file.write(encode(row | {"transcription": reading}) + "\n")
    (out / "counts.json").write_text(json.dumps({"counts": counts}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
