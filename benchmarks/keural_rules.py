"""Measure Keural's content rules on real dialogues: python benchmarks/keural_rules.py DATA

DATA is a folder whose chat/ holds the files that docs/keural-rules.md names.
"""

import argparse
import csv
import json
import lzma
import random
import re
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from han2han_assets.datasets.keural import garbling, language, purity, repetition, residue
from han2han_assets.datasets.keural.turns import structured
from han2han_assets.text.chat import ASSISTANT, MESSAGES, USER, turns_of

WELL_JUDGED = 8  # both of the judge's scores, out of 10
LIMITS = {"min_repeats": repetition.MIN_REPEATS, "min_share": repetition.MIN_SHARE}
REPAIRS = {"entities": garbling.decoded, "stripped": residue.stripped}
FINDERS = {
    "template_residue": residue.find,
    "mojibake": garbling.find,
    "wrong_language": language.find_wrong,
    "hanja": purity.find_hanja,
    "foreign_slip": purity.find_slip,
    "repetition": partial(repetition.find, **LIMITS),
    "counter_loop": partial(repetition.find_counted, **LIMITS),
}
KOREAN_ONLY = ("hanja", "foreign_slip")
# Wider than the rule and written apart from it, so what it finds in the kept rows has to be read.
MARKUP = re.compile(
    r"<[|｜/]?[\w▁|｜]{1,30}>|<\||\|>|\[[|/]?[A-Z_]{3,}\]|\[\||<<"
    r"|(?im:^\W*(?:user|human|assistant|system|gpt|ai|bot|model|instruction|response|사용자|어시스턴트)\W*(?::|$))"
    r"|[.!?가-힣](?:assistant|user)\b"
)
HTML = re.compile(
    r"</?(?:html|head|title|meta|style|script|body|header|main|section|footer|nav|div|span|form|label|button|input"
    r"|h[1-6]|[uo]l|li|pre|code|strong|em|br|img|[pabi])>"
)


def lines(path: Path) -> list[dict]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def exchange(*texts: str) -> list[dict]:
    return [{"role": (USER, ASSISTANT)[n % 2], "content": text} for n, text in enumerate(texts)]


def branches(message: dict) -> Iterator[list[str]]:
    for rest in [branch for reply in message.get("replies", []) for branch in branches(reply)] or [[]]:
        yield [message["text"], *rest]


def human_written(chat: Path) -> Iterator[tuple[str, str, list[dict]]]:
    def load(name: str) -> list[dict]:
        return json.loads((chat / name).read_text(encoding="utf-8"))

    def spoken(turns: list[dict], key: str) -> list[dict]:
        return [{"role": USER if t["speaker"].lower() == USER else ASSISTANT, "content": t[key]} for t in turns]

    for row in load("en_dolly.json"):
        yield "Dolly", "en", exchange(f"{row['instruction']}\n\n{row['context']}", row["response"])
    for row in lines(chat / "en_oasst_trees.jsonl"):
        yield from (("OpenAssistant", "en", exchange(*texts)) for texts in branches(row["prompt"]))
    for row in [load("en_taskmaster1_one.json"), *load("en_taskmaster4.json")]:
        yield "Taskmaster", "en", spoken(row["utterances"], "text")
    for row in load("en_schema_guided.json"):
        yield "Schema-Guided", "en", spoken(row["turns"], "utterance")
    with (chat / "ko_chatbot.csv").open(encoding="utf-8") as file:
        yield from (("Chatbot_data", "ko", exchange(row["Q"], row["A"])) for row in csv.DictReader(file))
    for row in lines(chat / "ko_kullm_tasks.jsonl"):
        task = row["instances"][0]
        yield "KULLM", "ko", exchange(f"{row['instruction']}\n\n{task['input']}", task["output"])
    for row in lines(chat / "ko_functionchat.jsonl"):
        turns = [*row["turns"][-1]["query"], row["turns"][-1]["ground_truth"]]
        yield "FunctionChat", "ko", [t for t in turns if t["role"] in (USER, ASSISTANT)]


def frame(rows: list[tuple[str, str, list[dict]]]) -> pl.DataFrame:
    sources, labels, dialogues = zip(*rows, strict=True)
    plain = [[{key: turn[key] for key in ("role", "content")} for turn in turns] for turns in dialogues]
    messages = structured(pl.Series(plain, dtype=MESSAGES), repairs={}).struct.field("messages")
    return pl.DataFrame({"source": sources, "label": labels, "messages": messages})


def model_answers(chat: Path) -> pl.DataFrame:
    rows = lines(chat / "ko_model_answers.jsonl.xz")
    held_out = sorted({row["model"] for row in rows})[1::3]
    return frame([(row["model"], "ko", row["messages"]) for row in rows]).with_columns(
        well_judged=pl.Series([min(row["judge_scores"]) >= WELL_JUDGED for row in rows]),
        held_out=pl.col("source").is_in(held_out),
    )


def judged(rows: pl.DataFrame, seconds: dict[str, float] | None = None) -> pl.DataFrame:
    """The rows with a column for each rule, their repaired `answers`, and whether they are `kept`."""

    def timed(name, rule, turns):
        start = time.process_time()
        result = rule(turns)
        if seconds is not None:
            seconds[name] = time.process_time() - start
        return result

    rows = rows.filter(pl.col("messages").list.len() > 0)
    turns, rows = turns_of(rows["messages"]), rows.with_row_index("dialogue")
    for name, repair in REPAIRS.items():
        repaired = timed(name, repair, turns)
        changed = turns["dialogue"].filter(repaired != turns["content"])
        rows = rows.with_columns(pl.col("dialogue").is_in(changed.implode()).alias(name))
        turns = turns.with_columns(content=repaired)
    rows = rows.join(timed("measure", language.measure, turns), on="dialogue", how="left", maintain_order="left")
    rows = rows.with_columns(lang=pl.coalesce("lang", "label"))
    turns = turns.with_columns(lang=rows["lang"].gather(turns["dialogue"]))
    for name, find in FINDERS.items():
        found = timed(name, find, turns.filter(lang="ko") if name in KOREAN_ONLY else turns)
        rows = rows.join(found.rename({"finding": name}), on="dialogue", how="left", maintain_order="left")
    answers = turns.filter(role=ASSISTANT).group_by("dialogue").agg(answers="content")
    rows = rows.join(answers, on="dialogue", maintain_order="left")
    return rows.with_columns(kept=pl.all_horizontal(pl.col(*FINDERS).is_null()))


def report(title: str, rows: pl.DataFrame) -> None:
    kept = rows.filter("kept")
    print(f"{title}: {len(kept):,} of {len(rows):,} kept, {(rows['lang'] != rows['label']).sum()} relabelled")
    counts = {name: rows[name].sum() for name in REPAIRS} | {name: rows[name].count() for name in FINDERS}
    print("  " + (", ".join(f"{name} {count}" for name, count in counts.items() if count) or "no findings"))
    if "well_judged" in rows.columns:
        good, answers = rows.filter("well_judged"), kept["answers"].to_list()
        print(f"  well judged: {good['kept'].sum()} of {len(good)} kept ({good['kept'].mean():.1%})")
        print("    " + ", ".join(f"{name} {good[name].count()}" for name in FINDERS))
        print(f"  kept without Hangul in any answer: {sum(not re.search('[가-힣]', ''.join(a)) for a in answers)}")
        marks = [found for texts in answers if (found := MARKUP.findall(HTML.sub("", "\n".join(texts))))]
        print(f"  kept with something like markup: {len(marks)} {sorted(set().union(*marks))}")


def stitched(rows: pl.DataFrame, count: int = 15_000, size: int = 1900) -> pl.DataFrame:
    """Dialogues of about `size` bytes, 80% of them Korean, whose answers are cut from those of the kept rows."""
    draw, made = random.Random(0), []
    pools = {lang: rows.filter("kept", lang=lang).select("messages", "answers").rows() for lang in ("ko", "en")}
    for _ in range(count):
        lang = "ko" if draw.random() < 0.8 else "en"
        question, answer = (turn["content"] for turn in draw.choice(pools[lang])[0][:2])
        while len((question + answer).encode()) < size * 0.75:
            answer = f"{draw.choice(pools[lang])[1][0]}\n\n{answer}"
        made.append(("stitched", lang, exchange(question, answer)))
    return frame(made)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    chat = parser.parse_args().data / "chat"
    models, humans = judged(model_answers(chat)), judged(frame(list(human_written(chat))))
    report("model answers", models)
    report("of which the held-out models'", models.filter("held_out"))
    for (source,), rows in humans.group_by("source", maintain_order=True):
        report(source, rows)

    seconds: dict[str, float] = {}
    batch = stitched(pl.concat([models, humans.filter(lang="en")], how="diagonal"))
    judged(batch, seconds)
    scale = 570e6 / turns_of(batch["messages"])["content"].str.len_bytes().sum()
    print("CPU seconds for 570 MB: " + ", ".join(f"{name} {spent * scale:.2f}" for name, spent in seconds.items()))
    print(f"  {sum(seconds.values()) * scale:.1f} in all")


if __name__ == "__main__":
    main()
