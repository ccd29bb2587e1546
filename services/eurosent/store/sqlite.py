"""The SQLite backend: one file, in write-ahead mode, so that reading never blocks writing."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from queue import Empty, SimpleQueue

import msgspec

from eurosent.store.backend import (
    FORMAT_VERSION,
    RESTORE,
    Result,
    Scope,
    StoreError,
    Table,
    Transaction,
    check_version,
)
from eurosent.store.tables import Retention, Tables

APPLICATION_ID = int.from_bytes(b"EURS")
_LOCK_WAIT_S = 10
_ROWS_A_STATEMENT = 250
_DURABLE = "journal_mode=WAL", "synchronous=FULL", "secure_delete=ON", "journal_size_limit=33554432"
_SCRATCH = "page_size=8192", "journal_mode=OFF", "secure_delete=OFF", "cache_size=-98304"

_REMEDIES = {
    sqlite3.SQLITE_FULL: "Free some space on that disk.",
    sqlite3.SQLITE_BUSY: "Close the program that holds it locked.",
    sqlite3.SQLITE_CORRUPT: RESTORE,
    sqlite3.SQLITE_NOTADB: RESTORE,
    sqlite3.SQLITE_ERROR: RESTORE,  # such as a table that is missing
}


class SqliteBackend:
    def __init__(self, path: Path | None) -> None:
        """With no path it is a scratch database for one thread, which vanishes when closed."""
        self._path = path
        self._idle: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        with self._transaction("BEGIN") as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
        check_version(version, path)
        if not version:
            with self._transaction("BEGIN IMMEDIATE") as db:
                _create_tables(db)

    def read(self, work: Callable[[Transaction], Result]) -> Result:
        with self._transaction("BEGIN") as db:
            return work(_Transaction(db))

    def write(
        self, scope: Scope, work: Callable[[Transaction], Result], extra_s: float = 0
    ) -> Result:
        with self._transaction("BEGIN IMMEDIATE") as db:
            # An older database is marked by its first write, so that merely reading leaves it be.
            if db.execute("PRAGMA user_version").fetchone()[0] < FORMAT_VERSION:
                _create_tables(db)
            return work(_Transaction(db))

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            db = self._connection()
            try:
                with db:
                    db.execute(begin)
                    yield db
            finally:
                self._idle.put(db)
        except sqlite3.DatabaseError as error:
            remedy = _REMEDIES.get(
                getattr(error, "sqlite_errorcode", 0) & 0xFF,  # without its extended part
                "Check the disk's free space and the folder's permissions.",
            )
            name = self._path or "in the temporary folder (TMPDIR)"
            raise StoreError(f"Cannot use the database {name}: {error}. {remedy}") from error

    def _connection(self) -> sqlite3.Connection:
        try:
            return self._idle.get_nowait()
        except Empty:
            db = sqlite3.connect(
                self._path or "",
                timeout=_LOCK_WAIT_S,
                isolation_level=None,
                check_same_thread=False,
            )
            for pragma in _DURABLE if self._path else _SCRATCH:
                db.execute(f"PRAGMA {pragma}")
            return db


def _create_tables(db: sqlite3.Connection) -> None:
    db.execute("CREATE TABLE IF NOT EXISTS documents (name TEXT PRIMARY KEY, value BLOB)")
    for table in Tables(Retention()).all():
        db.execute(
            f"CREATE TABLE IF NOT EXISTS {table.name} "
            "(key INTEGER PRIMARY KEY, age INTEGER, value BLOB)"
        )
    db.execute(f"PRAGMA application_id={APPLICATION_ID}")
    db.execute(f"PRAGMA user_version={FORMAT_VERSION}")


def _as_json(keys: Collection[int]) -> str:
    # One statement over a JSON list is several times faster than one statement a key.
    return msgspec.json.encode(list(keys)).decode()


class _Transaction:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, table: Table, keys: Collection[int]) -> dict[int, bytes]:
        if not keys:
            return {}
        query = f"SELECT t.key, t.value FROM json_each(?) j JOIN {table.name} t ON t.key = j.value"
        return dict(self._db.execute(query, [_as_json(keys)]).fetchall())

    def scan(
        self, table: Table, start: int, end: int, limit: int | None = None
    ) -> list[tuple[int, bytes]]:
        query = f"SELECT key, value FROM {table.name} WHERE key >= ? AND key < ? ORDER BY 1 LIMIT ?"
        return self._db.execute(query, [start, end, -1 if limit is None else limit]).fetchall()

    def put(self, table: Table, entries: Mapping[int, bytes], age: int) -> None:
        if not entries:
            return
        insert = f"INSERT OR REPLACE INTO {table.name}"
        if not any(entries.values()):
            self._db.execute(
                f"{insert} SELECT value, ?, x'' FROM json_each(?)", [age, _as_json(entries)]
            )
            return
        # sqlite3 looks for an adapter for each `bytes`, which costs more than a copy.
        flat = list(
            chain.from_iterable(zip(entries, map(bytearray, entries.values()), strict=True))
        )
        row, step = f"(?,{age:d},?)", 2 * _ROWS_A_STATEMENT
        whole = len(flat) - len(flat) % step
        if whole:
            self._db.executemany(
                f"{insert} VALUES {','.join([row] * _ROWS_A_STATEMENT)}",
                (flat[at : at + step] for at in range(0, whole, step)),
            )
        self._db.executemany(
            f"{insert} VALUES {row}", zip(flat[whole::2], flat[whole + 1 :: 2], strict=True)
        )

    def delete(self, table: Table, keys: Collection[int]) -> None:
        query = f"DELETE FROM {table.name} WHERE key IN (SELECT value FROM json_each(?))"
        if keys:
            self._db.execute(query, [_as_json(keys)])

    def expire(self, table: Table, age: int) -> None:
        if age > table.keep_s:
            self._db.execute(f"DELETE FROM {table.name} WHERE age < ?", [age - table.keep_s])

    def load(self, name: str) -> bytes | None:
        row = self._db.execute("SELECT value FROM documents WHERE name = ?", [name]).fetchone()
        return None if row is None else bytes(row[0])

    def save(self, name: str, value: bytes) -> None:
        # An update of the same length writes only the pages that differ; a replacement writes all.
        self._db.execute(
            "INSERT INTO documents VALUES (?, ?) "
            "ON CONFLICT (name) DO UPDATE SET value = excluded.value",
            [name, value],
        )
