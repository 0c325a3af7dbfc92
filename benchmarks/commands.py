"""Time each command and Python entry point on a pool: python benchmarks/commands.py RECIPE OTHER_OUTPUT_FOLDER"""

import sys
import tempfile
from pathlib import Path

from processes import run_measured

recipe, other = (Path(name).absolute() for name in sys.argv[1:])
LOAD = 'from han2han_assets import open_build; open_build("out").rows("pool/leak_free")'
COMMANDS = {
    "build": "han2han build",
    "build, with nothing changed": "han2han build",
    "check": "han2han check",
    "report": "han2han report",
    "report --markdown": "han2han report --markdown",
    "explain TEXT": "han2han explain 朝鮮 --limit 5",
    "rows --dropped --sample 20": "han2han rows pool/clean --dropped --sample 20",
    "rows -o, all usable rows": "han2han rows pool/leak_free -o rows.parquet",
    "diff": f"han2han diff out '{other}'",
    "prompts": "han2han prompts > prompts.jsonl",
    "prompts --split train": "han2han prompts --split train > train.jsonl",
    "baseline": "han2han baseline < prompts.jsonl > answers.jsonl",
    "score": "han2han score answers.jsonl",
    "transcribe, one line": "echo 新女性 | han2han transcribe",
    "open_build().rows, all usable rows": f"python -c '{LOAD}'",
}

with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    env = {"HAN2HAN_CONFIG": str(recipe), "HAN2HAN_OUT": str(folder / "out"), "DAGSTER_HOME": str(folder / "home")}
    for label, command in COMMANDS.items():
        script = f"PATH='{Path(sys.executable).parent}':$PATH; {command}"
        usage = run_measured(["sh", "-c", script], folder / "log", env, folder)
        print(f"| {label} | {usage.wall:.1f} s | {usage.tree_mib:,.0f} MiB |")
