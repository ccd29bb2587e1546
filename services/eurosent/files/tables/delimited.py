"""CSV and its kin, and plain text with one post a line."""

import csv
import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from eurosent.files.layouts.known import Layout
from eurosent.files.layouts.rows import Chunk, Column
from eurosent.files.limits import MAX_LINE_BYTES, UnreadableError
from eurosent.files.options import ReadOptions
from eurosent.files.tables.csv_lines import NO_DELIMITER, Dialect, parse
from eurosent.files.tables.csv_rows import csv_rows
from eurosent.files.tables.headers import SAMPLE_ROWS, Header, find_header, mostly
from eurosent.files.tables.table import FileTable, check_width, sample_of
from eurosent.files.unpacking.blocks import Broken, decoded_lines, without_bom
from eurosent.files.unpacking.members import Member
from eurosent.files.values.labels import class_of
from eurosent.files.writing import unguarded

_FORMATS = {
    ",": "CSV",
    ";": "CSV with semicolons",
    "\t": "tab-separated text",
    "|": "CSV with bars",
    "@": "text with @ before each label",  # the Financial PhraseBank, as published
}
# A line of a program, of a printed Python dictionary, of XML or of RTF.
_CODE = re.compile(
    r"""^(?:[\[\]{}(),;]+$|\{?['"]?\w+['"]?: .*[,}]$|\{['"]|</?\w+[^<>]*>|\{?\\\w)|[{;]$"""
)
_LONGEST_CODE = 1000
_CELLS_PER_CHUNK = 200_000
_SAMPLED_CHUNKS = 2000


def delimited_table(member: Member, options: ReadOptions) -> FileTable:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
    head = b"".join(without_bom(member.head).splitlines(keepends=True)[: 5 * SAMPLE_ROWS])
    lines = decoded_lines(head)
    first_rows = partial(parse, lines, width=0, final=True, most=SAMPLE_ROWS)
    candidates = []
    for delimiter in _FORMATS:
        if delimiter == "," or delimiter.encode() in head:
            parsed = first_rows(dialect := Dialect(delimiter))
            header = find_header(parsed.rows, options)
            if header and (delimiter != "@" or _ends_in_labels(parsed.rows)):
                candidates.append((header, dialect, parsed))
    if not candidates:
        if mostly(_CODE.search, [line[:_LONGEST_CODE].strip() for line in lines]):
            raise UnreadableError(
                f"{member.name}: looks like code or markup, not like a text on each line. "
                "Save the posts as CSV or JSON."
            )
        header, dialect = Header(["text"], 0, 0), Dialect(NO_DELIMITER, quoted=False)
        return _table(member, "plain text, one post a line", header, dialect, 0)
    # Commas also part decimals and clauses, so in a tie they are the least likely delimiter.
    header, dialect, parsed = max(
        candidates,
        key=lambda each: (each[0].certainty, len(each[0].names) > 1, each[1].delimiter != ","),
    )
    format = _FORMATS[dialect.delimiter]
    if len(header.names) == 1:
        dialect = Dialect(NO_DELIMITER)
    elif all(cell[:1] == " " for cell in (header.cells or parsed.rows[header.start])[1:]):
        dialect = Dialect(dialect.delimiter, padded=True)
        header = find_header(first_rows(dialect).rows, options) or header
    skip = parsed.edges[header.start]
    titles = "".join(lines[: parsed.edges[header.start - bool(header.cells)]])
    return replace(_table(member, format, header, dialect, skip), titles=titles)


def _ends_in_labels(rows: list[list[str]]) -> bool:
    return mostly(class_of, [row[-1] for row in rows if row])


def _table(member: Member, format: str, header: Header, dialect: Dialect, skip: int) -> FileTable:
    check_width(member.name, len(header.names))

    def chunks(
        _: Layout | None, wanted: Collection[str], most: int = sys.maxsize
    ) -> Iterator[Chunk]:
        places = {name: place for place, name in enumerate(header.names) if name in wanted}
        size = min(most, _CELLS_PER_CHUNK // max(len(places), 1))
        for rows in csv_rows(member, dialect, len(header.names), skip):
            if isinstance(rows, Broken):
                yield Chunk(broken=[rows])
            else:
                for start in range(0, len(rows.parsed.rows), size):
                    chunk = rows.chunk(range(start, start + size), header, places)
                    if header.cells:
                        chunk.columns = {n: _unguarded(c) for n, c in chunk.columns.items()}
                    yield chunk

    first = islice(chunks(None, set(header.names), SAMPLE_ROWS), _SAMPLED_CHUNKS)
    remark = f"data from line {skip + 1}" if skip > bool(header.cells) else ""
    return FileTable(member.name, format, sample_of(first, header.names), chunks, remark=remark)


def _unguarded(column: Column) -> Column:
    if "'" not in "".join(column):
        return column
    return [unguarded(cell) if cell[:1] == "'" else cell for cell in column]
