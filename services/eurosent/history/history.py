"""The one way in to the history: add what a commit read, and read days back.

A piece is written inside the store's transaction, which then records its number. A piece whose
number the store lacks belongs to a commit that failed, and its posts will be read again.
"""

import errno
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import structlog
from pyarrow import Table
from xxhash import xxh3_64_intdigest

from eurosent.history import rows
from eurosent.history.files import INCOMING, ParquetFiles, piece_name
from eurosent.history.folder import File, Folder
from eurosent.history.rows import SCHEMA
from eurosent.history.snapshot import Snapshot
from eurosent.store import Store
from eurosent.store.for_history import HistoryRecords
from eurosent.store.tables import LAST_KEY, pack
from eurosent_core.counting.scored import Scored
from eurosent_core.records import Deletion

if TYPE_CHECKING:
    from eurosent.settings import Settings

FOLDER_NAME = "history"

log = structlog.get_logger()


class History:
    def __init__(self, store: Store, folder: Folder) -> None:
        self.store, self.folder, self.files = store, folder, ParquetFiles(folder)
        self.records = HistoryRecords(store)
        self.appended = 0  # rows, by this process

    def append(self, batches: Sequence[Scored], deletions: Sequence[Deletion], now: int) -> int:
        """Write a piece, and return its number. A commit that is tried again replaces its own."""
        tables = [rows.from_scored(batch, now) for batch in batches]
        tables += [rows.from_deletions(deletions, now)] if deletions else []
        piece = pa.concat_tables(tables)
        # From the keys, which hash the texts too: two files may number their rows alike.
        keys = piece["key"].drop_null().to_numpy().tobytes()
        number = xxh3_64_intdigest(keys + pack(deletions)) % LAST_KEY
        self.files.write(piece_name(number), piece)
        self.appended += len(piece)
        return number

    def committed_pieces(self) -> dict[int, File]:
        pieces = self.files.pieces()
        committed = self.records.committed_pieces(pieces)
        return {number: file for number, file in pieces.items() if number in committed}

    def read_pieces(self, pieces: Sequence[File]) -> tuple[Table, Table]:
        """Their posts, and their deletions."""
        tables = [self.files.read(piece.name) for piece in pieces]
        table = pa.concat_tables([SCHEMA.empty_table(), *tables])
        is_post = pc.is_valid(table["time"])
        return table.filter(is_post), table.filter(pc.invert(is_post))

    def withdrawn(self, posts: Table) -> Table:
        """The deletions of these posts that the store remembers, as it does for some days."""
        named = posts.select(["source", "id"]).drop_null().to_pylist()
        return rows.from_deletions(self.records.withdrawn([Deletion(**each) for each in named]), 0)

    def snapshot(self) -> Snapshot:
        return Snapshot(self.files, *self.read_pieces([*self.committed_pieces().values()]))


def open_history(store: Store, settings: "Settings") -> History:
    return History(store, history_folder(settings))


def history_folder(settings: "Settings") -> Folder:
    if settings.history_url:
        return Folder(settings.history_url.get_secret_value())
    return Folder(str(settings.data_dir / FOLDER_NAME))


def keep_history(store: Store, settings: "Settings") -> History | None:
    """Have the store's commits write to the history from now on.

    An aggregator that has no disk, and was given no history_url, counts without a history.
    """
    folder = history_folder(settings)
    if settings.redis_url and not settings.history_url and not _is_writable(folder):
        log.warning(
            f"No history is kept, because {folder.title} cannot be written. To keep one, set "
            "history_url to a folder or an S3 address that all aggregators share."
        )
        return None
    history = History(store, folder)
    store.append_to_history = history.append
    return history


def _is_writable(folder: Folder) -> bool:
    assert folder.local
    try:
        (folder.local / INCOMING).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        return error.errno == errno.ENOSPC  # a full disk stops the counting until it has room
    return os.access(folder.local / INCOMING, os.W_OK)
