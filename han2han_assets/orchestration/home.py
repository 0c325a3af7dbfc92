"""Dagster's home folder, which holds the run history."""

import os
from pathlib import Path

from han2han_assets.storage.files import write_text


def prepare_home() -> Path:
    """`DAGSTER_HOME`, or `.dagster` in the current folder. It is created, with our settings, and exported."""
    home = Path(os.environ.get("DAGSTER_HOME") or ".dagster").expanduser().absolute()
    if not (settings := home / "dagster.yaml").exists():
        write_text(settings, Path(__file__).with_name("dagster.yaml").read_text(encoding="utf-8"))
    os.environ["DAGSTER_HOME"] = str(home)
    return home
