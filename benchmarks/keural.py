"""Time Keural's commands, beside those of an earlier version: python benchmarks/keural.py CHAT_FOLDER

The dialogues are synthetic: each turn is stitched from sentences of the real chat data in that folder.
docs/performance.md describes the method.
"""

import argparse
import csv
import json
import lzma
import random
import re
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import yaml
from processes import Usage, run_measured

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
STEPS = {"build": "build", "unchanged rebuild": "build", "check": "check", "report": "report"}
_PLAIN = {"ko": r"[가-힣][가-힣0-9A-Za-z ,()]{8,200}[.?!]", "en": r"[A-Z][0-9A-Za-z ,'()]{16,300}[.?!]"}


def sentences(folder: Path) -> dict[str, list[str]]:
    with lzma.open(folder / "ko_model_answers.jsonl.xz", "rt", encoding="utf-8") as file:
        korean = [turn["content"] for line in file for turn in json.loads(line)["messages"]]
    with (folder / "ko_chatbot.csv").open(encoding="utf-8") as file:
        korean += [row["A"] for row in csv.DictReader(file)]
    english = [row[key] for row in json.loads((folder / "en_dolly.json").read_bytes()) for key in row]
    found = {lang: re.findall(_PLAIN[lang], "\n".join(texts)) for lang, texts in (("ko", korean), ("en", english))}
    found["ko"] = [each for each in found["ko"] if 2 * len(re.findall("[가-힣]", each)) > len(each)]
    return {lang: sorted(set(each)) for lang, each in found.items()}


def dialogues(stock: list[str], count: int, rng: random.Random, *, templated: bool) -> Iterator[list[str]]:
    """One or two exchanges. One in fifty repeats an earlier one, and one in a hundred has a phone number."""
    template, earlier = [" ".join(rng.choices(stock, k=7)) for _ in range(2)], []
    for _ in range(count):
        if templated:
            turns = [f"{fixed} {' '.join(rng.choices(stock, k=2))}" for fixed in template]
        else:
            sizes = [(rng.randint(1, 3), rng.randint(3, 19)) for _ in range(rng.randint(1, 2))]
            turns = [" ".join(rng.choices(stock, k=size)) for pair in sizes for size in pair]
        if earlier and rng.random() < 0.02:
            turns = [*(copied := rng.choice(earlier))[:-1], copied[-1] + rng.choice(("", " ^^"))]
        elif rng.random() < 0.01:
            turns[-1] += f" 010-{rng.randrange(2000, 9999)}-{rng.randrange(1000, 9999)}"
        earlier = [*earlier[-50:], turns]
        yield turns


def write_input(chat: Path, folder: Path, count: int, seed: int, *, templated: bool) -> None:
    rng, stock, sources = random.Random(seed), sentences(chat), []
    for lang, share in (("ko", 0.8), ("en", 0.2)):
        with (folder / f"{lang}.jsonl").open("w", encoding="utf-8") as file:
            for turns in dialogues(stock[lang], round(count * share), rng, templated=templated):
                messages = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(turns)]
                print(json.dumps({"messages": messages}, ensure_ascii=False), file=file)
        sources.append({"name": lang, "files": f"{lang}.jsonl", "layout": "messages", "lang": lang, "license": "MIT"})
    keural = {"sources": sources, "tokenizer": TOKENIZER, "benchmarks": str(chat / "ko_kullm_tasks.jsonl")}
    (folder / "recipe.yaml").write_text(yaml.safe_dump({"out": "out", "keural": keural}), encoding="utf-8")


def measure(folder: Path, checkout: Path) -> Iterator[tuple[str, Usage]]:
    for name in ("out", "home"):
        shutil.rmtree(folder / name, ignore_errors=True)
    env = {"PYTHONPATH": str(checkout), "DAGSTER_HOME": str(folder / "home")}
    for label, step in STEPS.items():
        command = (sys.executable, "-P", "-m", "han2han_assets", step, "keural", "--config", "recipe.yaml")
        yield label, run_measured(command, folder / f"{step}.log", env, folder)


def megabytes(*paths: Path) -> int:
    return sum(path.stat().st_size for path in paths if path.is_file()) // 10**6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chat", type=Path)
    parser.add_argument("--against", type=Path, help="a checkout of an earlier version")
    parser.add_argument("--dialogues", type=int, default=300_000)
    parser.add_argument("--templated", action="store_true", help="all dialogues share most of their text")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=1)
    options = parser.parse_args()
    checkouts = {"now": Path(__file__).absolute().parents[1]} | ({"before": options.against} if options.against else {})
    found = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_input(options.chat.absolute(), folder, options.dialogues, options.seed, templated=options.templated)
        print(f"input: {megabytes(*folder.glob('*.jsonl'))} MB")
        for name, checkout in list(checkouts.items()) * options.runs:
            for label, usage in measure(folder, checkout.absolute()):
                found[label, name].append(usage)
            print(f"{name}: .work holds {megabytes(*folder.glob('out/.work/**/*'))} MB")
    for (label, name), runs in sorted(found.items()):
        wall, cpu, _, memory = map(statistics.median, zip(*runs, strict=True))
        print(f"{label}, {name}: {wall:.1f} s, {cpu / wall:.1f} cores, {memory:,.0f} MiB")


if __name__ == "__main__":
    main()
