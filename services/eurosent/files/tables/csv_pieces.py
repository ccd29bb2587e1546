"""Read a CSV file of known dialect a block at a time, keeping track of each row's line."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from eurosent.files.layouts.rows import Chunk
from eurosent.files.tables.csv_lines import STRAY_BYTE, Dialect, decoded_lines, parse
from eurosent.files.tables.csv_regular import regular_columns
from eurosent.files.tables.headers import Header
from eurosent.files.unpacking.blocks import Broken, line_blocks
from eurosent.files.unpacking.members import Member


class _Lines(NamedTuple):
    """Row `n` is made of `lines[edges[n]:edges[n + 1]]`."""

    file: str
    first_line: int
    lines: list[str]
    edges: list[int]

    def origin(self, row: int) -> tuple[str, bytes]:
        start, end = self.edges[row : row + 2]
        raw = "".join(self.lines[start:end]).rstrip("\r\n")
        return f"{self.file}:{self.first_line + start}", raw.encode(errors="surrogateescape")


class _Rows(NamedTuple):
    """Lines that `csv` has read, any of which may be at fault."""

    rows: list[list[str]]
    lines: _Lines
    header: Header
    is_utf8: bool

    @property
    def size(self) -> int:
        return len(self.rows)

    def chunk(self, span: range, wanted: dict[str, int]) -> Chunk:
        rows, width = self.rows[span.start : span.stop], len(self.header.names)
        kept: Sequence[int] = span
        broken = []
        is_even = self.is_utf8 and set(map(len, rows)) == {width}
        if not (is_even and _are_data([row[0] for row in rows], self.header)):
            kept = []
            for place, row in zip(span, rows, strict=False):
                fault, content = None, "".join(row)
                if not (self.is_utf8 or content.isascii()) and STRAY_BYTE.search(content):
                    fault = "bytes that are not in the file's encoding"
                elif len(row) > width and "".join(row[width:]).strip():
                    fault = f"{len(row)} cells under {width} columns; is a text missing its quotes?"
                if fault:
                    where, raw = self.lines.origin(place)
                    broken.append(Broken(where, fault, raw))
                elif content.strip() and row != self.header.cells:  # joined files repeat it
                    kept.append(place)
            rows = list(map(self.rows.__getitem__, kept))
        columns = {}
        for name, place in wanted.items():
            try:
                columns[name] = [row[place] for row in rows]
            except IndexError:
                columns[name] = [row[place] if place < len(row) else "" for row in rows]
        return Chunk(len(rows), columns, lambda row: self.lines.origin(kept[row]), broken)


class _Columns(NamedTuple):
    """Regular lines. `lines` are worked out only if a reject needs its own."""

    columns: list[list[str]]
    lines: Callable[[], _Lines]

    @property
    def size(self) -> int:
        return len(self.columns[0])

    def chunk(self, span: range, wanted: dict[str, int]) -> Chunk:
        columns = {name: self.columns[at][span.start : span.stop] for name, at in wanted.items()}
        size = min(span.stop, self.size) - span.start
        return Chunk(size, columns, lambda row: self.lines().origin(span[row]))


def pieces(
    member: Member, dialect: Dialect, header: Header, skip: int
) -> Iterator[_Columns | _Rows | Broken]:
    lines: list[str] = []
    passed = wait = 0
    all_utf8, width = True, len(header.names)

    def advance(taken: int, rest: list[str]) -> None:
        nonlocal lines, passed, wait
        lines, passed = rest, passed + taken
        # A quote that is still open gets another look once there is twice as much to see.
        wait = sum(map(len, lines))

    def take(*, final: bool) -> _Rows:
        parsed = parse(lines, dialect, width, final=final)
        read, taken = _Lines(member.name, passed + 1, lines, parsed.edges), parsed.edges[-1]
        advance(taken, lines[taken:])
        return _Rows(parsed.rows, read, header, all_utf8)

    def take_regular(block: bytes) -> _Columns | None:
        try:
            text, first_line = "".join([*lines, block.decode()]), passed + 1
        except UnicodeDecodeError:
            return None
        found = regular_columns(text, dialect.delimiter, width, dialect.quoted)
        if not (found and _are_data(found.columns[0], header)):
            return None
        advance(found.lines, decoded_lines(found.rest.encode())[0])

        @cache
        def read() -> _Lines:
            return _Lines(member.name, first_line, decoded_lines(text.encode())[0], found.edges())

        return _Columns(found.columns, read)

    for block in line_blocks(member):
        if isinstance(block, Broken):
            yield take(final=True)
            passed += 1
            yield block._replace(where=f"{member.name}:{passed}")
            continue
        if not lines and block.isspace():
            passed += block.count(b"\n") or block.count(b"\r")
            continue
        titles = block.splitlines(keepends=True)[: skip - passed] if passed < skip else []
        data, passed, wait = block[sum(map(len, titles)) :], passed + len(titles), wait - len(block)
        if wait <= 0 and all_utf8 and not dialect.padded and (piece := take_regular(data)):
            yield piece
        else:
            more, is_utf8 = decoded_lines(block)
            lines, all_utf8 = lines + more[len(titles) :], all_utf8 and is_utf8
            if wait <= 0:
                yield take(final=False)
    yield take(final=True)


def _are_data(firsts: list[str], header: Header) -> bool:
    """Whether their first cells make it plain that no row is empty or a header."""
    return all(map(str.strip, firsts)) and not (header.cells and header.cells[0] in firsts)
