"""Read a CSV file of known dialect a block at a time, keeping track of each row's line."""

from collections.abc import Iterator
from typing import NamedTuple

from eurosent.files.layouts.rows import Chunk
from eurosent.files.tables.csv_lines import Dialect, Parsed, parse
from eurosent.files.tables.headers import Header
from eurosent.files.unpacking.blocks import Broken, decoded_lines, line_blocks
from eurosent.files.unpacking.members import Member


class CsvRows(NamedTuple):
    """The rows parsed from `lines`, which start at line `first_line` of the file."""

    file: str
    first_line: int
    lines: list[str]
    parsed: Parsed

    def origin(self, row: int) -> tuple[str, bytes]:
        start, end = self.parsed.edges[row : row + 2]
        raw = "".join(self.lines[start:end]).rstrip("\r\n")
        return f"{self.file}:{self.first_line + start}", raw.encode()

    def chunk(self, span: range, header: Header, wanted: dict[str, int]) -> Chunk:
        """The `wanted` columns of the rows in `span`, without empty rows and repeated headers."""
        width = len(header.names)
        rows: list[list[str]] = []
        places, broken = [], []
        for place, row in zip(span, self.parsed.rows[span.start : span.stop], strict=False):
            if len(row) > width and "".join(row[width:]).strip():
                where, raw = self.origin(place)
                fault = f"{len(row)} cells under {width} columns; is a text missing its quotes?"
                broken.append(Broken(where, fault, raw, rows_before=len(rows)))
            elif "".join(row).strip() and row != header.cells:
                rows.append(row)
                places.append(place)
        columns = {
            name: [row[at] if at < len(row) else "" for row in rows] for name, at in wanted.items()
        }
        return Chunk(len(rows), columns, lambda row: self.origin(places[row]), broken)


def csv_rows(member: Member, dialect: Dialect, width: int, skip: int) -> Iterator[CsvRows | Broken]:
    """All that follows the first `skip` lines."""
    lines: list[str] = []  # read, but not yet part of a whole row
    lines_done = bytes_to_wait = 0

    def take(*, final: bool) -> CsvRows:
        nonlocal lines, lines_done, bytes_to_wait
        parsed = parse(lines, dialect, width, final=final)
        rows = CsvRows(member.name, lines_done + 1, lines, parsed)
        lines, lines_done = lines[parsed.edges[-1] :], lines_done + parsed.edges[-1]
        # Parsing an open quote again after every block would take quadratic time.
        bytes_to_wait = sum(map(len, lines))
        return rows

    for block in line_blocks(member):
        if isinstance(block, Broken):
            yield take(final=True)
            lines_done += 1
            yield block._replace(where=f"{member.name}:{lines_done}")
        elif not lines and block.isspace():
            lines_done += block.count(b"\n") or block.count(b"\r")
        else:
            more = decoded_lines(block)
            skipped = min(max(skip - lines_done, 0), len(more))
            lines, lines_done = lines + more[skipped:], lines_done + skipped
            if (bytes_to_wait := bytes_to_wait - len(block)) <= 0:
                yield take(final=False)
    yield take(final=True)
