"""Migrates a Dagster home of version 0.1.0 when a `dagster` command opens it before `han2han` has."""

import os
from pathlib import Path
from typing import Any

from dagster._core.storage.event_log import SqliteEventLogStorage

from han2han_assets.orchestration.home import migrate_home


class PooledEventLog(SqliteEventLogStorage):
    """The name in such a home's settings. It gives Dagster's own class, and removes itself from the settings."""

    @classmethod
    def config_type(cls) -> Any:
        return {}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Any:
        migrate_home(home := Path(os.environ["DAGSTER_HOME"]).expanduser())
        return SqliteEventLogStorage(str(home / "history/runs"), inst_data)
