"""Dagster's SQLite event log, with its connections kept open.

The stock class builds a new engine, compiles its SQL afresh and checkpoints the database for each of a build's
thousand statements, which takes longer than building the sample. The files are the same, so either class reads them.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import sqlalchemy
from dagster._core.storage.event_log import SqliteEventLogStorage

_OPEN_DATABASES = 8


class PooledEventLog(SqliteEventLogStorage):
    def __init__(self, inst_data: Any = None) -> None:
        self._engine = lru_cache(_OPEN_DATABASES)(self._new_engine)
        super().__init__(str(Path(os.environ["DAGSTER_HOME"]).expanduser() / "history/runs"), inst_data)

    @classmethod
    def config_type(cls) -> Any:
        return {}

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Mapping[str, Any]) -> Self:
        return cls(inst_data=inst_data)

    def store_event(self, event: Any) -> None:
        super().store_event(event)
        # The UI follows a run by watching this file, which a write to SQLite's journal does not touch.
        os.utime(self.path_for_shard(event.run_id))

    def _new_engine(self, shard: str) -> sqlalchemy.Engine:
        engine = sqlalchemy.create_engine(self.conn_string_for_shard(shard), connect_args={"timeout": 30})
        sqlalchemy.event.listen(engine, "connect", lambda database, _: database.execute("PRAGMA synchronous=NORMAL"))
        self._initdb(engine)
        return engine

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock, self._engine(shard).begin() as connection:
            yield connection
