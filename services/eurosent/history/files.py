"""Read and write the history's Parquet files, and know them by their names.

    day=2027-01-04/0000.parquet   a part: posts of that UTC day
    _incoming/….piece             a piece: what one commit read, of any days
    _deleted/pending.piece        deletions that some part may still have to follow

Other programs pass over names that start with an underscore, and so read only the parts.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import structlog
from pyarrow import Table

from eurosent.history.folder import File, Folder
from eurosent.history.rows import SCHEMA
from eurosent_core.counting.counts import DAY_S
from eurosent_core.errors import InputError

FORMAT_VERSION = 2
INCOMING, DELETED = "_incoming", "_deleted/pending.piece"

_FORMAT_KEY = b"eurosent-format"
_PART = re.compile(r"day=(\d{4}-\d\d-\d\d)/(\d+)\.parquet")
_PIECE = re.compile(rf"{INCOMING}/(\d+)\.piece")
_REPETITIVE = ["source", "label", "topics.list.element", "signals.list.element", "lang", "model"]
_COMPACT = {
    "compression": "zstd",
    "use_dictionary": [*_REPETITIVE, "author", "stated_lang", "home", "network"],
    "write_statistics": ["time"],
    "column_encoding": dict.fromkeys(("time", "arrived"), "DELTA_BINARY_PACKED"),
}
# A piece lasts about a minute, so it is written the cheapest way.
_QUICK = {"compression": "none", "use_dictionary": False, "write_statistics": False}

log = structlog.get_logger()


class ParquetFiles:
    """`damaged` has the files that could not be read. They are passed over, and never changed."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.damaged: dict[str, str] = {}
        # Called before any file but a new piece is written or removed. It may raise.
        self.before_change: Callable[[], None] | None = None

    def parts(self, day: int | None = None) -> dict[int, list[File]]:
        """By the Unix time at which their day starts."""
        by_day = defaultdict(list)
        for file in self.folder.files("" if day is None else _day_folder(day)):
            if named := _PART.fullmatch(file.name):
                by_day[(date.fromisoformat(named[1]) - date(1970, 1, 1)).days * DAY_S].append(file)
        return by_day

    def pieces(self) -> dict[int, File]:
        """By their number, oldest first."""
        files = sorted(self.folder.files(INCOMING), key=lambda file: file.written)
        return {int(named[1]): file for file in files if (named := _PIECE.fullmatch(file.name))}

    def read(self, name: str, columns: Sequence[str] = SCHEMA.names) -> Table:
        """A file that is gone or damaged has no rows."""
        try:
            try:
                with self.folder.open(name) as file:
                    table = _parsed(file, name, columns)
            except FileNotFoundError:
                raise
            except (OSError, pa.ArrowException):
                # pyarrow reports a failing disk and a broken file alike. Reading all tells which.
                table = _parsed(pa.BufferReader(self.folder.read(name)), name, columns)
        except FileNotFoundError:
            pass
        except (OSError, pa.ArrowException, KeyError):
            self._note_damage(name)
        else:
            self.damaged.pop(name, None)
            return table
        return SCHEMA.empty_table().select(columns)

    def write(self, name: str, table: Table) -> None:
        content = pa.BufferOutputStream()
        is_piece = name.startswith(INCOMING)
        options = _QUICK if is_piece else _COMPACT
        with pq.ParquetWriter(
            content, SCHEMA, store_schema=False, write_page_checksum=True, **options
        ) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata({_FORMAT_KEY: str(FORMAT_VERSION)})
        if self.before_change and not is_piece:
            self.before_change()
        self.folder.write(name, content.getvalue())

    def remove(self, name: str) -> None:
        if self.before_change:
            self.before_change()
        self.folder.remove(name)

    def _note_damage(self, name: str) -> None:
        if name not in self.damaged:
            self.damaged[name] = (
                f"The history's file {self.folder.title}/{name} is damaged, and its posts are "
                "left out. Restore it from a backup, or delete it."
            )
            log.warning(self.damaged[name])


def is_history_file(name: str) -> bool:
    return name == DELETED or bool(_PART.fullmatch(name) or _PIECE.fullmatch(name))


def piece_name(number: int) -> str:
    return f"{INCOMING}/{number}.piece"


def next_part_name(day: int, parts: Sequence[File]) -> str:
    numbers = [int(named[2]) for part in parts if (named := _PART.fullmatch(part.name))]
    return f"{_day_folder(day)}/{max(numbers, default=-1) + 1:04}.parquet"


def _day_folder(day: int) -> str:
    return f"day={datetime.fromtimestamp(day, UTC):%Y-%m-%d}"


def _parsed(source: pa.NativeFile, name: str, columns: Sequence[str]) -> Table:
    file = pq.ParquetFile(source, page_checksum_verification=True)
    version = int((file.metadata.metadata or {}).get(_FORMAT_KEY, FORMAT_VERSION))
    if version > FORMAT_VERSION:
        raise InputError(
            f"The history's file {name} is in format {version}, written by a newer eurosent; this "
            f"one reads up to {FORMAT_VERSION}. Upgrade eurosent."
        )
    table = file.read(columns, use_threads=False).select(columns)
    return table.cast(pa.schema(map(SCHEMA.field, columns)))
