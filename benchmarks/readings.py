"""Measure the Hanja reader beside the PyPI package `hanja`: python benchmarks/readings.py DATA

DATA holds gold/*.tsv and okhc/magazines.jsonl.xz. docs/readings.md describes them.
"""

import argparse
import hashlib
import importlib
import json
import lzma
import re
import time
import unicodedata
from collections.abc import Callable
from pathlib import Path

import polars as pl

from han2han_assets.korean.reading import HANJA, transcribe, transcribe_column

Reader = Callable[[str], str]
GOLD = ("court_aligned", "court_glosses", "names", "other", "magazine_glosses", "speeches_glosses")


def read_rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


def count_wrong(read: Reader, pairs: list[tuple[str, str]]) -> int:
    return sum(
        reading[found.start()] != gold[found.start()]
        for mixed, gold in pairs
        for reading in [read(mixed)]
        for found in re.finditer(HANJA, mixed)
    )


def report_accuracy(folder: Path, readers: dict[str, Reader]) -> None:
    print("| file | lines | Hanja |", " | ".join(readers), "|")
    for name in GOLD:
        rows = read_rows(folder / f"{name}.tsv")
        for part, start in (("even", 1), ("odd", 0)):
            pairs = [(mixed, gold) for mixed, gold in rows[start::2]]
            total = sum(len(re.findall(HANJA, mixed)) for mixed, _ in pairs)
            wrong = [count_wrong(read, pairs) for read in readers.values()]
            print(f"| {name} | {part} | {total:,} |", " | ".join(f"{n} ({n / total:.2%})" for n in wrong), "|")


def is_held_out(span: str) -> bool:
    return int(hashlib.sha256(span.encode()).hexdigest(), 16) % 3 == 0


def report_period_errors(path: Path) -> None:
    """Print how many of the spans that were once misread are right, by kind, in the fitted and the held-out part."""
    results = [
        ("polyphone" if kind.startswith("polyphone") else kind, is_held_out(span), transcribe(span) == gold)
        for span, gold, kind in read_rows(path)
    ]
    print("| kind | fitted | held out |")
    for row in [*sorted({kind for kind, _, _ in results}), "all"]:
        parts = [[right for kind, held, right in results if held == part and row in (kind, "all")] for part in (0, 1)]
        print(f"| {row} |", " | ".join(f"{sum(part)} of {len(part)}" for part in parts), "|")


def report_column(name: str, texts: pl.Series) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    readings = transcribe_column(texts)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    total, unread = (int(column.str.count_matches(HANJA).sum()) for column in (texts, readings))
    print(
        f"{name}: {len(texts):,} rows, {texts.str.len_chars().sum():,} characters, {total:,} Hanja, "
        f"{unread} unread ({unread / total:.4%}), {wall:.2f} s ({cpu:.2f} s of CPU)"
    )


def report_calls(texts: pl.Series) -> None:
    lines = texts.str.split("\n").explode()
    some = lines.filter(lines.str.len_chars().is_between(10, 120) & lines.str.contains(HANJA)).head(5000).to_list()
    start = time.perf_counter()
    for line in some:
        transcribe(line)
    print(
        f"transcribe: {(time.perf_counter() - start) * 1000 / len(some):.2f} ms for each of {len(some):,} short lines"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sentences", type=Path, help="a Parquet file whose `target` column is also timed")
    arguments = parser.parse_args()

    hanja = importlib.import_module("hanja")
    readers: dict[str, Reader] = {
        "built-in": transcribe,
        "built-in, NFC": lambda text: transcribe(unicodedata.normalize("NFC", text)),
        "hanja, NFC": lambda text: hanja.translate(unicodedata.normalize("NFC", text), "substitution"),
    }
    report_accuracy(arguments.data / "gold", readers)
    report_period_errors(arguments.data / "gold" / "period_errors.tsv")
    with lzma.open(arguments.data / "okhc" / "magazines.jsonl.xz") as lines:
        articles = pl.Series([json.loads(line)["text"] for line in lines])
    report_column("magazines", articles)
    report_calls(articles)
    if arguments.sentences:
        report_column(arguments.sentences.name, pl.read_parquet(arguments.sentences, columns=["target"]).to_series())


if __name__ == "__main__":
    main()
