"""Excel and OpenDocument workbooks."""

import pickle
import signal
import subprocess
import sys
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import Any

from eurosent.files import limits
from eurosent.files.layouts.known import Layout, raw_bytes
from eurosent.files.layouts.rows import Chunk
from eurosent.files.limits import MIB, UnreadableError
from eurosent.files.options import ReadOptions
from eurosent.files.tables.headers import SAMPLE_ROWS, Header, find_header, is_blank
from eurosent.files.tables.table import ROWS_PER_CHUNK, FileTable, check_width, sample_of
from eurosent.files.unpacking.members import Member
from eurosent.files.values.labels import plain_name
from eurosent_core.errors import InputError

_LOADER = [sys.executable, "-P", "-m", "eurosent.files.tables.sheet_loader"]


def sheet_tables(member: Member, options: ReadOptions) -> Iterator[FileTable]:
    """One table for each sheet that is not empty."""
    names, sheets = _loaded(member, options.sheet)
    if not sheets:
        listed = ", ".join(map(repr, names))
        raise UnreadableError(f"{member.name}: has no sheet {options.sheet!r}, only {listed}.")
    for name, (rows, numbers) in sheets.items():
        if rows:
            label = f"{member.name}[{name}]" if len(sheets) > 1 else member.name
            yield _sheet_table(label, rows, numbers, options)


def _loaded(member: Member, sheet: str | None) -> Any:
    least, most = limits.WORKBOOK_MEMORY_BYTES
    memory = min(max(least, limits.MAX_UNPACK_RATIO * member.disk.size), most)
    seconds = limits.WORKBOOK_SECONDS_PER_GIB * memory // 2**30
    command = [*_LOADER, str(memory), str(seconds), *([plain_name(sheet)] if sheet else [])]
    done = subprocess.run(command, input=member.whole(), capture_output=True, check=False)
    if not done.returncode:
        return pickle.loads(done.stdout)
    if done.returncode == -signal.SIGINT:
        raise KeyboardInterrupt
    cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if done.returncode < 0 or "MemoryError" in cause or "Cell limit" in cause:
        raise InputError(
            f"{member.name}: takes over {memory // MIB:,} MiB or {seconds} seconds to open, as "
            "when a cell lies far from the rest. Delete unused rows and columns, or save it as CSV."
        )
    raise UnreadableError(
        f"{member.name}: is a damaged or protected zip file or workbook "
        f"({cause.split(': ', 1)[-1][:200]}). Save it again, without a password."
    )


def _sheet_table(
    name: str, rows: Sequence[Sequence[Any]], numbers: Sequence[int], options: ReadOptions
) -> FileTable:
    check_width(name, len(rows[0]))
    unnamed = [str(number + 1) for number in range(len(rows[0]))]
    header = find_header(rows[:SAMPLE_ROWS], options) or Header(unnamed, 0, 0)
    filled = [
        place
        for place, row in enumerate(rows[header.start :], header.start)
        if not (is_blank(row[0]) and all(map(is_blank, row))) and row != header.cells
    ]

    def origin(places: list[int], row: int) -> tuple[str, bytes]:
        return f"{name} row {numbers[places[row]]}", raw_bytes(rows[places[row]])

    def chunks(_: Layout | None, wanted: Collection[str], size: int) -> Iterator[Chunk]:
        for start in range(0, len(filled), size):
            places = filled[start : start + size]
            columns = {
                title: [rows[place][column] for place in places]
                for column, title in enumerate(header.names)
                if title in wanted
            }
            yield Chunk(len(places), columns, partial(origin, places))

    sample = sample_of(chunks(None, set(header.names), SAMPLE_ROWS), header.names)
    above = rows[: header.start - bool(header.cells)]
    titles = " ".join(str(cell) for row in above for cell in row if cell)
    return FileTable(
        name, "a workbook", sample, partial(chunks, size=ROWS_PER_CHUNK), titles=titles
    )
