"""Read the history's counted posts for a page that asks again every few seconds."""

from collections import OrderedDict
from concurrent.futures import Executor
from threading import Lock

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import Table

from eurosent.history import rows
from eurosent.history.files import DELETED, ParquetFiles
from eurosent.history.folder import File
from eurosent.history.history import History
from eurosent.history.snapshot import Snapshot

COLUMNS = (
    *("time", "story", "key", "label", "score", "relevant", "topics", "signals", "lang"),
    *("source", "home", *rows.PERSONAL),
)
NO_POSTS = rows.SCHEMA.empty_table().select(COLUMNS)
CACHE_BYTES = 48 << 20
_BYTES_A_TABLE = 8 << 10  # what even an empty one takes


class CachingReader:
    """It remembers the files read last, so that a poll reads only those that have changed."""

    def __init__(self, history: History) -> None:
        self._history = history
        # Not the history's own: upkeep decides by its list of damaged files what it may remove.
        self.files = ParquetFiles(history.folder)
        self._cache: OrderedDict[File, Table] = OrderedDict()
        self._cached_bytes = 0
        self._lock = Lock()
        self._pieces: list[File] = []

    def snapshot(self, threads: Executor) -> Snapshot:
        self._pieces = pieces = [*self._history.committed_pieces().values()]
        table = pa.concat_tables([NO_POSTS, *threads.map(self.counted, pieces)]).combine_chunks()
        is_post = pc.is_valid(table["time"])
        return Snapshot(self.files, table.filter(is_post), table.filter(pc.invert(is_post)))

    def counted(self, file: File) -> Table:
        """A file's counted posts, and a piece's deletions. No deletion is applied yet."""
        with self._lock:
            if file in self._cache:
                self._cache.move_to_end(file)
                return self._cache[file]
        table = self.files.read(file.name, COLUMNS)
        if not len(table):  # gone or damaged, which may be mended
            return table
        table = table.filter(pc.or_(rows.is_counted(table), pc.is_null(table["time"])))
        with self._lock:
            if self._cache.setdefault(file, table) is table:
                self._cached_bytes += _size(table)
            while self._cached_bytes > CACHE_BYTES:
                self._cached_bytes -= _size(self._cache.popitem(last=False)[1])
        return table

    def damage(self, snapshot: Snapshot) -> list[str]:
        """A sentence for each file that was found damaged and is still there."""
        files = [*self._pieces, *(part for day in snapshot.parts.values() for part in day)]
        names = {DELETED, *(file.name for file in files)}
        return [text for name, text in sorted(self.files.damaged.copy().items()) if name in names]


def _size(table: Table) -> int:
    return int(table.get_total_buffer_size()) + _BYTES_A_TABLE
