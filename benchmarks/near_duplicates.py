"""Measure near-duplicate detection: python benchmarks/near_duplicates.py {speed,shapes,recall,build}

`speed` and `shapes` make their own synthetic input. docs/near-duplicates.md describes the method.
This file also runs under datatrove's interpreter, so each side imports its own libraries.
"""

import argparse
import csv
import json
import os
import random
import string
import sys
import tempfile
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from processes import run_measured

WORKERS = 2
THREADS = os.environ.get("POLARS_MAX_THREADS", str(WORKERS))
ALPHABETS = {"en": string.ascii_lowercase, "ko": "".join(map(chr, range(0xAC00, 0xD7A4, 14)))}
SPOKEN = {"Q", "A", "instruction", "context", "input", "response", "output", "text", "utterance", "content"}
rng = random.Random(0)


def noise(length: int, language: str = "ko") -> str:
    return "".join(rng.choices(ALPHABETS[language], k=length))


def dialogues(count: int, language: str) -> Iterator[str]:
    """800 characters of made-up words with Zipf's frequencies. One in ten is an earlier row with a word changed."""
    words = [noise(rng.randint(2, 8) if language == "en" else rng.randint(1, 4), language) for _ in range(30_000)]
    weighted = np.array(words, object).repeat(len(words) // np.arange(1, len(words) + 1))
    draws = np.random.default_rng(0)
    earlier: list[str] = []
    for _ in range(count):
        if earlier and rng.random() < 0.1:
            parts = rng.choice(earlier).split(" ")
            parts[rng.randrange(len(parts))] = rng.choice(words)
            yield " ".join(parts)
            continue
        text = ".\n".join(map(" ".join, draws.choice(weighted, (8, 30)).tolist()))[:800]
        if len(earlier) < 10_000:
            earlier.append(text)
        else:
            earlier[rng.randrange(len(earlier))] = text
        yield text


def templated(fills: Iterable[str]) -> Iterator[str]:
    before, after = noise(350), noise(350)
    return (before + fill + after for fill in fills)


def slotted(rows: int, language: str, length: int, slots: int, words: int, letters: tuple[int, int]) -> Iterator[str]:
    """A template of `length` characters with evenly spaced slots, all filled from one small vocabulary."""
    parts = [noise(length // slots, language) for _ in range(slots)]
    vocabulary = [noise(rng.randint(*letters), language) for _ in range(words)]
    for _ in range(rows):
        yield "".join(part + rng.choice(vocabulary) for part in parts)


def shapes(rows: int) -> dict[str, Iterable[str]]:
    words = [noise(8) for _ in range(1000)]
    return {
        "template, Jaccard 0.93": templated(noise(20) for _ in range(rows)),
        "template, Jaccard 0.78": templated(noise(94) for _ in range(rows)),
        "template, Jaccard 0.60 to 0.78": templated(noise(rng.randint(94, 226)) for _ in range(rows)),
        "template, half 0.70, then half like all": templated(noise(145 if i < rows / 2 else 5) for i in range(rows)),
        "template, filled from 1,000 words": templated("".join(rng.choices(words, k=18)) for _ in range(rows)),
        "slots: ko, 600 characters, 30 of 10 words": slotted(rows, "ko", 600, 30, 10, (2, 4)),
        "slots: ko, 200 characters, 8 of 30 words": slotted(rows, "ko", 200, 8, 30, (2, 5)),
        "slots: en, 420 characters, 60 of 3 words": slotted(rows, "en", 420, 60, 3, (3, 8)),
        "slots: en, 720 characters, 12 of 100 words": slotted(rows, "en", 720, 12, 100, (3, 12)),
        "1,000,000 identical rows": [noise(100)] * 1_000_000,
        "one text of 50 MB": ["".join(noise(10**6, "en") for _ in range(50))],
    }


def write_input(folder: Path, texts: Iterable[str], count: int) -> None:
    """One JSON Lines file for each worker."""
    (folder / "in").mkdir()
    rows = enumerate(texts)
    for shard in range(WORKERS):
        with (folder / f"in/{shard}.jsonl").open("w", encoding="utf-8") as file:
            for row, text in islice(rows, -(-count // WORKERS)):
                print(json.dumps({"id": str(row), "text": text}, ensure_ascii=False), file=file)


def lines_of(folder: Path) -> Iterator[bytes]:
    for path in sorted(folder.glob("*.jsonl")):
        with path.open("rb") as file:
            yield from file


def run_ours(folder: Path, language: str) -> None:
    """From JSON Lines to JSON Lines, as datatrove goes, with the comparison keys on disk in between."""
    import polars as pl

    from han2han_assets.korean.scripts import comparison_key
    from han2han_assets.text.near_duplicates import near_duplicates

    lines, sizes = lines_of(folder / "in"), [0]
    with (folder / "keys").open("w+b") as keys:
        while texts := [json.loads(line)["text"] for line in islice(lines, 4096)]:
            sizes += map(keys.write, comparison_key(pl.Series(texts)).cast(pl.Binary))
        keys.flush()
        offsets = np.cumsum(sizes)

        def texts_at(rows: Any) -> pl.Series:
            spans = zip(offsets[rows].tolist(), offsets[rows + 1].tolist(), strict=True)
            return pl.Series([os.pread(keys.fileno(), stop - start, start) for start, stop in spans]).cast(pl.String)

        dropped = np.zeros(len(sizes) - 1, bool)
        dropped[near_duplicates(len(dropped), texts_at)["row"].to_numpy()] = True
    (folder / "ours").mkdir()
    with (folder / "ours/0.jsonl").open("wb") as file:
        file.writelines(line for line, drop in zip(lines_of(folder / "in"), dropped, strict=True) if not drop)


def run_datatrove(folder: Path, language: str) -> None:
    """Its four stages with its default settings: 5-word shingles and 14 buckets of 8 hashes."""
    from datatrove.executor import LocalPipelineExecutor  # type: ignore[import-not-found]
    from datatrove.pipeline.dedup import minhash  # type: ignore[import-not-found]
    from datatrove.pipeline.readers import JsonlReader  # type: ignore[import-not-found]
    from datatrove.pipeline.writers import JsonlWriter  # type: ignore[import-not-found]

    source, signed, pairs, removed, out = (f"{folder}/{name}" for name in ("in", "sig", "pairs", "ids", "datatrove"))
    stages = [
        ([JsonlReader(source), minhash.MinhashDedupSignature(signed, language=language)], WORKERS),
        ([minhash.MinhashDedupBuckets(signed, pairs)], minhash.MinhashConfig().num_buckets),
        ([minhash.MinhashDedupCluster(pairs, removed)], 1),
        ([JsonlReader(source), minhash.MinhashDedupFilter(removed), JsonlWriter(out, compression=None)], WORKERS),
    ]
    for number, (steps, tasks) in enumerate(stages):
        # Forked workers start soonest, and their CPU time is counted with this process's.
        options = {"workers": min(tasks, WORKERS), "logging_dir": f"{folder}/logs/{number}", "start_method": "fork"}
        LocalPipelineExecutor(steps, tasks=tasks, **options).run()


SIDES = {"ours": run_ours, "datatrove": run_datatrove}


def measure(label: str, python: str, side: str, folder: Path, language: str = "en") -> tuple[float, float]:
    """Runs one side in a process of its own. Prints its figures, and returns its wall and CPU seconds."""
    command = [python, __file__, "run", side, str(folder), language]
    wall, cpu, memory, _ = run_measured(command, folder / "log", {"POLARS_MAX_THREADS": THREADS})
    dropped = sum(1 for _ in lines_of(folder / "in")) - sum(1 for _ in lines_of(folder / side))
    print(f"{label:42}{wall:7.1f} s wall{cpu:7.1f} s CPU{memory:6.0f} MiB{dropped:9,} dropped")
    return wall, cpu


def measure_speed(rows: int, language: str, datatrove_python: str | None) -> None:
    print(f"{rows:,} synthetic dialogues ({language}) of about 800 characters; memory is the largest process's peak")
    with tempfile.TemporaryDirectory() as folder:
        write_input(Path(folder), dialogues(rows, language), rows)
        ours = measure("han2han-assets", sys.executable, "ours", Path(folder))
        if datatrove_python:
            theirs = measure("datatrove", datatrove_python, "datatrove", Path(folder), language)
            print(f"ratio: {theirs[0] / ours[0]:.1f}x wall, {theirs[1] / ours[1]:.1f}x CPU")


def measure_shapes(rows: int, only: str) -> None:
    print(f"Synthetic input; a template has {rows:,} rows")
    for label, texts in shapes(rows).items():
        if only not in label:
            continue
        rng.seed(label)
        with tempfile.TemporaryDirectory() as folder:
            write_input(Path(folder), texts, len(texts) if isinstance(texts, list) else rows)
            measure(label, sys.executable, "ours", Path(folder))


def spoken(value: Any, wanted: bool = False) -> Iterator[str]:
    """The strings under the keys that chat layouts use for what is said. Taskmaster's segments only repeat it."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from spoken(inner, key in SPOKEN) if key != "segments" else ()
    elif isinstance(value, list):
        for inner in value:
            yield from spoken(inner)
    elif wanted and isinstance(value, str):
        yield value


def real_rows(folder: Path) -> Iterator[str]:
    for path in sorted(path for path in folder.iterdir() if path.suffix != ".xz"):
        with path.open(encoding="utf-8") as file:
            if path.suffix == ".json":
                records = loaded if isinstance(loaded := json.load(file), list) else [loaded]
            else:
                records = list(csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file))
        yield from ("".join(spoken(record)) for record in records)


def shingled(text: str) -> set[str]:
    return {text[at : at + 5] for at in range(max(len(text) - 4, 1))}


def edited_copies(text: str, threshold: float) -> list[str]:
    """The last copy at or above the threshold, and the first below it, along a series of random edits."""
    original, above, copy = shingled(text), text, text
    while (score := len(original & (own := shingled(copy))) / len(original | own)) >= threshold:
        above = copy
        for _ in range(1 + int(len(text) * (score - threshold) / 20)):  # fewer as the threshold nears
            at = rng.choice([0, len(copy), rng.randint(0, len(copy))])
            copy = copy[:at] + noise(rng.randint(0, 1)) + copy[at + rng.randint(0, 1) :]
    return [copy] if above == text else [above, copy]


def exact_pairs(texts: list[str], threshold: float) -> Iterator[dict[int, float]]:
    """For each row, every earlier row that reaches the threshold. Counts shared strings, with no hashes or pruning."""
    having: dict[str, array[int]] = defaultdict(lambda: array("i"))
    sizes = np.zeros(len(texts), np.int64)
    for row, own in enumerate(map(shingled, texts)):
        sizes[row] = len(own)
        shared = np.bincount(np.frombuffer(b"".join(having[shingle] for shingle in own), np.intc), minlength=row)
        scores = shared / (sizes[:row] + len(own) - shared)
        yield {other: scores[other] for other in np.flatnonzero(scores >= threshold).tolist()}
        for shingle in own:
            having[shingle].append(row)


def measure_recall(folder: Path, threshold: float) -> None:
    import polars as pl

    from han2han_assets.korean.scripts import comparison_key
    from han2han_assets.text.near_duplicates import near_duplicates

    real = comparison_key(pl.Series(real_rows(folder))).to_list()
    texts = pl.Series(real + [copy for text in real for copy in edited_copies(text, threshold)])
    frame = near_duplicates(len(texts), texts.gather, threshold)
    found = {row: (partner, score) for row, partner, score in frame.rows()}
    due, right = defaultdict(list), 0
    for row, scores in enumerate(exact_pairs(texts.to_list(), threshold)):
        if partners := {other: score for other, score in scores.items() if other not in found}:
            right += row in found and found[row] in partners.items()
            groups = {
                "all rows": True,
                "real rows": row < len(real),
                "under 40 characters": len(texts[row]) < 40,
                "within 0.01 of the threshold": max(partners.values()) < threshold + 0.01,
            }
            for group in filter(groups.get, groups):
                due[group].append(row in found)
    print(f"{len(real):,} real rows and {len(texts) - len(real):,} edited copies, threshold {threshold}")
    for group, hits in due.items():
        print(f"recall, {group}: {sum(hits):,} of {len(hits):,} ({sum(hits) / len(hits):.2%})")
    print(f"precision: {right:,} of {len(found):,}")
    kept = texts.filter(~pl.Series(range(len(texts))).is_in(list(found)))
    print(f"found by a rerun on the kept rows: {len(near_duplicates(len(kept), kept.gather, threshold))}")


def measure_build(folder: Path, tokenizer: str) -> None:
    """Time a whole Keural build of real questions and answers, with a shared instruction before each question."""
    with (folder / "ko_chatbot.csv").open(encoding="utf-8") as file:
        pairs = [(row["Q"], row["A"]) for row in csv.DictReader(file)]
    dolly = json.loads((folder / "en_dolly.json").read_bytes())
    pairs += [(f"{row['instruction']} {row['context']}", row["response"]) for row in dolly]
    tasks = (folder / "ko_kullm_tasks.jsonl").read_bytes().splitlines()
    instruction = " ".join(json.loads(task)["instruction"] for task in tasks)
    source = {"name": "chat", "files": "chat.jsonl", "layout": "columns", "user": "Q", "assistant": "A", "lang": "ko"}
    for length in (0, 100, 300, 1000):
        rows = (json.dumps({"Q": f"{instruction[:length]}\n{question}", "A": answer}) for question, answer in pairs)
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            (work / "chat.jsonl").write_text("\n".join(rows))
            (work / "recipe.yaml").write_text(json.dumps({"keural": {"sources": [source], "tokenizer": tokenizer}}))
            command = [sys.executable, "-m", "han2han_assets", "build", "--config", "recipe.yaml"]
            usage = run_measured(command, work / "log", {"POLARS_MAX_THREADS": THREADS}, cwd=work)
        print(f"{len(pairs):,} rows behind {length:5,} characters{usage.cpu:7.1f} s CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    modes = parser.add_subparsers(required=True)
    speed = modes.add_parser("speed", help="time and memory beside datatrove, on synthetic dialogues")
    speed.add_argument("--rows", type=int, default=300_000)
    speed.add_argument("--language", choices=ALPHABETS, default="en")
    speed.add_argument("--datatrove-python", help="an interpreter that has datatrove 0.10")
    speed.set_defaults(action=measure_speed)
    hard = modes.add_parser("shapes", help="time and memory on templates, identical rows and a huge text")
    hard.add_argument("--rows", type=int, default=20_000)
    hard.add_argument("--only", default="", help="the inputs whose label has this text")
    hard.set_defaults(action=measure_shapes)
    recall = modes.add_parser("recall", help="against exact all-pairs Jaccard, on CSV, JSON and JSON Lines chat files")
    recall.add_argument("folder", type=Path)
    recall.add_argument("--threshold", type=float, default=0.8)
    recall.set_defaults(action=measure_recall)
    build = modes.add_parser("build", help="a whole Keural build of real rows behind a shared instruction")
    build.add_argument("folder", type=Path, help="with ko_chatbot.csv, en_dolly.json and ko_kullm_tasks.jsonl")
    build.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    build.set_defaults(action=measure_build)
    run = modes.add_parser("run", help="one side on a prepared folder, as the other modes start it")
    run.add_argument("side", choices=SIDES)
    run.add_argument("folder", type=Path)
    run.add_argument("language")
    run.set_defaults(action=lambda side, folder, language: SIDES[side](folder, language))
    options = vars(parser.parse_args())
    options.pop("action")(**options)


if __name__ == "__main__":
    main()
