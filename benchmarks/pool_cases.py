"""What the pool benchmark runs, and the counts that each run must give."""

import json
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import twin
import yaml
from processes import Command

HERE = Path(__file__).absolute().parent
BIN = Path(sys.executable).parent
BUILD = (BIN / "han2han", "build", "pool")
MATERIALIZE = (BIN / "dagster", "asset", "materialize")
NAMES = "build redraw untuned datatrove leakage unchanged unremembered seed one-more plain materialize floor".split()

# The command without one of the mechanisms that exist only for speed.
_WITHOUT = "import han2han_assets.cli as cli; {}; cli.main()"
_UNTUNED = (sys.executable, "-c", _WITHOUT.format("cli.tune_process = lambda: None"), "build", "pool")
_FORGET = "cli.tune_process(); from han2han_assets.pipeline.verdict_memo import Memo; Memo.recall = lambda memo: None"
_UNREMEMBERED = (sys.executable, "-c", _WITHOUT.format(_FORGET), "build", "pool")

_ADDED_DOCUMENTS = 100
_LEAKED = ("ledger", *twin.LEAKS)
_FROM_DEDUP_ON = ("duplicate", "target_round_trip", "leak_free")
_BEFORE_DEDUP = (*twin.DOCUMENT_DROPS, "sentences", "length", "script", "archive_marks")


class Input(NamedTuple):
    pool: dict[str, Any]  # the recipe's section, with absolute paths
    counts: dict[str, int]


@dataclass(frozen=True)
class Case:
    label: str
    command: Command  # runs in a folder of its own, beside recipe.yaml, and writes to `out`
    pool: dict[str, Any] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)  # a key such as "a + b" gives a sum
    counts_file: str = "stats/pool.json"
    after: str | None = None  # the case whose folder this one carries on in
    stock_dagster: bool = False


def load(folder: Path) -> Input:
    pool = yaml.safe_load((folder / "recipe.yaml").read_text("utf-8"))["pool"]
    pool["files"] = [str(folder / name) for name in pool["files"]]
    pool["tokenizer"] = str(folder / pool["tokenizer"])
    pool["leakage"] = {role: str(folder / name) for role, name in pool.get("leakage", {}).items()}
    return Input(pool, json.loads((folder / "expected.json").read_text("utf-8"))["counts"])


def without_leakage(source: Input) -> Input:
    counts = source.counts | dict.fromkeys((*_LEAKED, "ledger_documents"), 0)
    counts["leak_free"] += sum(source.counts[reason] for reason in _LEAKED)
    counts["leak_free_documents"] += source.counts["ledger_documents"]
    return Input(source.pool | {"leakage": {}}, counts)


def with_one_more_file(source: Input, path: Path) -> Input:
    """Writes the file. Each of its documents is one usable sentence."""
    bodies = (f"追加된 文書의 第{number}番 文章이다." for number in range(_ADDED_DOCUMENTS))
    corpus = twin.CORPORA[-1].name
    twin.write_rows(path, (twin.okhc_row(f"added:{row}", body, 1930, corpus) for row, body in enumerate(bodies)))
    grown = ("documents", "sentences", "leak_free", "leak_free_documents")
    counts = source.counts | {key: source.counts[key] + _ADDED_DOCUMENTS for key in grown}
    return Input(source.pool | {"files": [*source.pool["files"], str(path)]}, counts)


def together(sources: list[Input]) -> Input:
    """Two twins can share a sentence by chance, so from the duplicates on only the sum is planted."""
    totals: Counter[str] = Counter()
    for source in sources:
        totals.update(source.counts)
    first = sources[0]
    counts = {key: totals[key] for key in ("documents", *_BEFORE_DEDUP)}
    counts |= {" + ".join(_FROM_DEDUP_ON): sum(totals[key] for key in _FROM_DEDUP_ON)}
    counts |= {key: first.counts[key] for key in ("train", "eval")}
    return Input(first.pool | {"files": [file for source in sources for file in source.pool["files"]]}, counts)


def baseline(label: str, python: str, script: str, source: Input) -> Case:
    """Held to the same counts as our build, as far as it goes. datatrove's reader does not count empty documents."""
    keys = (*_BEFORE_DEDUP, "duplicate", "transcription_length", "target_round_trip", "transcription_round_trip")
    counts = {key: source.counts[key] for key in keys} | {"tokenizer_checked": source.counts["leak_free"]}
    command = (python, HERE / "baselines" / script, "out", source.pool["tokenizer"], *source.pool["files"])
    return Case(label, command, source.pool, counts, "counts.json")


def side_by_side(source: Input, scratch: Path, python: str | None) -> dict[str, Case]:
    """In the order of NAMES. The baselines need `python`."""
    bare = without_leakage(source)
    reseeded = Input(source.pool | {"seed": source.pool.get("seed", 0) + 1}, source.counts)
    grown = with_one_more_file(reseeded, scratch / "added.jsonl")
    ours, empty = ("-m", "han2han_assets.definitions"), ("-f", HERE / "empty_assets.py")
    cases = {
        "build": Case("`han2han build pool`", BUILD, *bare),
        "redraw": Case("then with another seed", BUILD, *without_leakage(reseeded), after="build"),
        "untuned": Case("`han2han build pool` without the process settings", _UNTUNED, *bare),
        "unremembered": Case("the same without kept verdicts", _UNREMEMBERED, *source, after="unchanged"),
        "leakage": Case("with the leakage inputs", BUILD, *source),
        "unchanged": Case("then with nothing changed", BUILD, *source, after="leakage"),
        "seed": Case("then with another seed", BUILD, *reseeded, after="unchanged"),
        "one-more": Case("then with one more small file", BUILD, *grown, after="seed"),
        "materialize": Case(
            "`dagster asset materialize`, no leakage inputs", (*MATERIALIZE, *ours, "--select", "pool*"), *bare
        ),
        "floor": Case("stock Dagster, ten empty assets", (*MATERIALIZE, *empty, "--select", "*"), stock_dagster=True),
    }
    if python:
        cases["datatrove"] = baseline(
            "datatrove, two workers, to the tokenizer check", python, "with_datatrove.py", bare
        )
        cases["plain"] = baseline("plain Python, to the tokenizer check", python, "plain.py", bare)
    return {name: cases[name] for name in NAMES if name in cases}


def growth(sources: list[Input]) -> dict[str, Case]:
    bare = list(map(without_leakage, sources))
    return {"one": Case("one twin", BUILD, *bare[0]), "many": Case(f"{len(bare)} twins", BUILD, *together(bare))}
