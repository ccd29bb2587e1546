"""Tell a file's format from its content, never from its name."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from eurosent.files import limits
from eurosent.files.limits import UnreadableError
from eurosent.files.options import ReadOptions
from eurosent.files.tables.delimited import delimited_table
from eurosent.files.tables.feeds import feed_chunk
from eurosent.files.tables.json_tables import json_table
from eurosent.files.tables.parquet import parquet_table
from eurosent.files.tables.table import FileTable
from eurosent.files.tables.workbooks import sheet_tables
from eurosent.files.unpacking.blocks import without_bom
from eurosent.files.unpacking.members import Disk, Member, files_under, members, opened
from eurosent_core.errors import InputError

T = TypeVar("T")
OnNote = Callable[[str], object] | None

FEED = "a feed"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(rb"\s*<(?:\?xml|!doctype|!--|html|rss|feed|rdf)", re.IGNORECASE)
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_BLANK = b" \t\r\n\xef\xbb\xbf\xff\xfe"  # with the byte order marks
_PASSED_OVER_SHOWN = 5


def tables_in(member: Member, options: ReadOptions) -> Iterator[FileTable]:
    head = without_bom(member.head)
    if member.early_damage and b"\n" not in head:
        raise member.early_damage
    if not head.strip() and all(not block.strip(_BLANK) for block in member.blocks()):
        raise UnreadableError(f"{member.name}: is empty.")
    if head.startswith(_WORKBOOKS):
        yield from sheet_tables(member, options)
    elif head.startswith(b"PAR1"):
        yield parquet_table(member)
    elif head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        raise UnreadableError(f"{member.name}: is a tar file. Unpack it, and give the folder.")
    elif _MARKUP.match(head):
        chunk = feed_chunk(member.whole(limits.MAX_FEED_BYTES), member.name, None)
        yield FileTable(member.name, FEED, chunk.columns, lambda *_: iter([chunk]))
    elif table := json_table(member):
        yield table
    elif head.startswith(b"%PDF") or len(_CONTROL.findall(head[:4096])) > 2 + len(head[:4096]) / 50:
        raise UnreadableError(
            f"{member.name}: is not text, a workbook or Parquet. Save it as CSV in UTF-8."
        )
    else:
        yield delimited_table(member, options)


def from_tables(
    path: Path,
    options: ReadOptions,
    read: Callable[[FileTable, Disk], Iterator[T]],
    on_note: OnNote = None,
    on_done: Callable[[Disk], object] | None = None,
) -> Iterator[T]:
    """Call `read` on every table under a path.

    Tables of the wrong kind are passed over with a note. It is an error if none could be read.
    """
    refusals: list[str] = []  # as text, since an exception keeps the whole file in memory
    any_read = False
    for file in files_under(path):
        with opened(file) as disk, _within_memory(disk):
            for member in members(disk):
                try:
                    for table in tables_in(member, options):
                        try:
                            yield from read(table, disk)
                            any_read = True
                        except UnreadableError as refusal:
                            refusals.append(str(refusal))
                except UnreadableError as refusal:
                    refusals.append(str(refusal))
            if on_done:
                on_done(disk)
    if not any_read:
        raise UnreadableError(refusals[0] if refusals else f"{path}: is empty.")
    if on_note:
        for each in refusals[:_PASSED_OVER_SHOWN]:
            on_note(f"Passed over {each}")
        if more := len(refusals[_PASSED_OVER_SHOWN:]):
            on_note(f"Passed over {more:,} more files in {path}.")


@contextmanager
def _within_memory(disk: Disk) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise InputError(
            f"{disk.name}: needs more memory than there is. Split it, or save it as JSON Lines "
            "or CSV, which are read a block at a time."
        ) from None


def existing(paths: Sequence[Path | str]) -> list[Path]:
    """Check all paths first, so that a mistyped one is not found after an hour's work."""
    for path in paths:
        files_under(Path(path))
    return [Path(path) for path in paths]
