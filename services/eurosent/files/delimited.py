"""CSV and its kin, and plain text with one post a line."""

import _csv
import csv
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from eurosent.files.blocks import Broken, encoding_of, line_blocks, plain_head
from eurosent.files.headers import SAMPLE_ROWS, Header, find_header, mostly
from eurosent.files.labels import class_of
from eurosent.files.layouts import Layout
from eurosent.files.limits import MAX_LINE_BYTES
from eurosent.files.members import Member
from eurosent.files.options import ReadOptions
from eurosent.files.rows import Chunk
from eurosent.files.table import Table, check_width, sample_of
from eurosent.files.writing import unguarded

_FORMATS = {
    ",": "CSV",
    ";": "CSV with semicolons",
    "\t": "tab-separated text",
    "|": "CSV with bars",
    "@": "text with @ before each label",  # the Financial PhraseBank, as published
}
_NO_DELIMITER = "\x1f"
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_SHORT_LINES = 2000  # a quote that stays open over more rows is a stray one
_MOST_OPEN_LINES = 200_000
_CELLS_PER_CHUNK = 200_000
_SAMPLED_CHUNKS = 2000


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    padded: bool = False
    quoted: bool = True

    def reader(self, lines: Iterable[str], *, strict: bool = True) -> "_csv.Reader":
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            skipinitialspace=self.padded,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=strict,
        )

    def alone(self, line: str) -> list[str]:
        """A line whose quotes break the rules: they are part of its text."""
        if self.delimiter == _NO_DELIMITER:
            return [line.rstrip("\r\n")]
        balanced = line.count('"') % 2 == 0
        dialect = _Dialect(self.delimiter, self.padded, self.quoted and balanced)
        return list(next(dialect.reader([line], strict=False), []))


@dataclass
class _Parsed:
    """Row `n` is made of `lines[edges[n]:edges[n + 1]]`."""

    rows: list[list[str]] = field(default_factory=list)
    edges: list[int] = field(default_factory=lambda: [0])


def _lines(block: bytes) -> tuple[list[str], bool]:
    """Also whether they are UTF-8. If not, bytes that the encoding lacks become surrogates."""
    lines = block.splitlines(keepends=True)
    try:
        return list(map(bytes.decode, lines)), True
    except UnicodeDecodeError:
        encoding = encoding_of(lines)
        return [line.decode(encoding, "surrogateescape") for line in lines], False


def _parse(
    lines: list[str], dialect: _Dialect, width: int, *, final: bool, most: int = sys.maxsize
) -> _Parsed:
    """Unless `final`, a last row whose quotes are still open is left for the next block."""
    if width and (simple := _one_row_a_line(lines, dialect)):
        return _Parsed(simple, list(range(len(lines) + 1)))
    parsed = _Parsed()
    rows, edges = parsed.rows, parsed.edges
    # If every line opens a quote that never closes, going back for each takes for ever.
    patience = 4 * len(lines) + _SHORT_LINES
    while (start := edges[-1]) < len(lines) and len(rows) < most:
        if patience > 0:
            reader = dialect.reader(map(lines.__getitem__, range(start, len(lines))))
            try:
                for row in islice(reader, most - len(rows)):
                    if len(row) > width > 0 and start + reader.line_num > edges[-1] + 1:
                        break  # two stray quotes have swallowed the rows between them
                    rows.append(row)
                    edges.append(start + reader.line_num)
                else:
                    break
            except csv.Error as error:
                open_for = lines[edges[-1] :] if "end of data" in str(error) and not final else []
                if open_for and _may_be_one_text(open_for, dialect, width):
                    break
            patience -= start + reader.line_num - edges[-1]
        rows.append(dialect.alone(lines[edges[-1]]))
        edges.append(edges[-1] + 1)
    return parsed


def _one_row_a_line(lines: list[str], dialect: _Dialect) -> list[list[str]] | None:
    """Splitting is three times as fast as `csv`, which only the lines with quotes need."""
    hard = [line for line in lines if '"' in line]
    try:
        rows = list(dialect.reader(hard))
    except csv.Error:
        return None
    if dialect.padded or len(rows) < len(hard):
        return None
    parsed, delimiter = iter(rows), dialect.delimiter
    return [next(parsed) if '"' in line else line.rstrip("\r\n").split(delimiter) for line in lines]


def _may_be_one_text(lines: list[str], dialect: _Dialect, width: int) -> bool:
    if len(lines) >= _SHORT_LINES and mostly(
        lambda line: line.count(dialect.delimiter) == width - 1, lines[1:_SHORT_LINES]
    ):
        return False
    return len(lines) < _MOST_OPEN_LINES and sum(map(len, lines)) < MAX_LINE_BYTES


def delimited_table(member: Member, options: ReadOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_BYTES))
    head = b"".join(plain_head(member).splitlines(keepends=True)[: 5 * SAMPLE_ROWS])
    first_rows = partial(_parse, lines := _lines(head)[0], width=0, final=True, most=SAMPLE_ROWS)
    candidates = []
    for delimiter in _FORMATS:
        if delimiter == "," or delimiter.encode() in head:
            parsed = first_rows(dialect := _Dialect(delimiter))
            header = find_header(parsed.rows, options)
            if header and (delimiter != "@" or _ends_in_labels(parsed.rows)):
                candidates.append((header, dialect, parsed))
    if not candidates:
        header, dialect = Header(["text"], 0, 0), _Dialect(_NO_DELIMITER, quoted=False)
        return _table(member, "plain text, one post a line", header, dialect, 0)
    # Commas also part decimals and clauses, so in a tie they are the least likely delimiter.
    header, dialect, parsed = max(
        candidates,
        key=lambda each: (each[0].certainty, len(each[0].names) > 1, each[1].delimiter != ","),
    )
    format = _FORMATS[dialect.delimiter]
    if len(header.names) == 1:
        dialect = _Dialect(_NO_DELIMITER)
    elif all(cell[:1] == " " for cell in (header.cells or parsed.rows[header.start])[1:]):
        dialect = _Dialect(dialect.delimiter, padded=True)
        header = find_header(first_rows(dialect).rows, options) or header
    skip = parsed.edges[header.start]
    titles = "".join(lines[: parsed.edges[header.start - bool(header.cells)]])
    titles = _STRAY_BYTE.sub("?", titles)
    return replace(_table(member, format, header, dialect, skip), titles=titles)


def _ends_in_labels(rows: list[list[str]]) -> bool:
    return mostly(class_of, [row[-1] for row in rows if row])


def _table(member: Member, format: str, header: Header, dialect: _Dialect, skip: int) -> Table:
    check_width(member.name, len(header.names))

    def chunks(
        _: Layout | None, wanted: Collection[str], most: int = sys.maxsize
    ) -> Iterator[Chunk]:
        places = {name: place for place, name in enumerate(header.names) if name in wanted}
        size = min(most, _CELLS_PER_CHUNK // max(len(places), 1))
        for piece in _pieces(member, dialect, len(header.names), skip):
            if isinstance(piece, Broken):
                yield Chunk(broken=[piece])
            else:
                for start in range(0, len(piece.parsed.rows), size):
                    yield _chunk(piece, range(start, start + size), header, places)

    first = islice(chunks(None, set(header.names), SAMPLE_ROWS), _SAMPLED_CHUNKS)
    remark = f"data from line {skip + 1}" if skip > bool(header.cells) else ""
    return Table(member.name, format, sample_of(first, header.names), chunks, remark=remark)


class _Piece(NamedTuple):
    file: str
    first_line: int
    lines: list[str]
    parsed: _Parsed
    is_utf8: bool

    def origin(self, row: int) -> tuple[str, bytes]:
        start, end = self.parsed.edges[row : row + 2]
        raw = "".join(self.lines[start:end]).rstrip("\r\n")
        return f"{self.file}:{self.first_line + start}", raw.encode(errors="surrogateescape")


def _pieces(member: Member, dialect: _Dialect, width: int, skip: int) -> Iterator[_Piece | Broken]:
    lines: list[str] = []
    passed = wait = 0
    all_utf8 = True

    def take(*, final: bool) -> _Piece:
        nonlocal lines, passed, wait
        parsed = _parse(lines, dialect, width, final=final)
        piece = _Piece(member.name, passed + 1, lines, parsed, all_utf8)
        lines, passed = lines[parsed.edges[-1] :], passed + parsed.edges[-1]
        # A quote that is still open gets another look once there is twice as much to see.
        wait = sum(map(len, lines))
        return piece

    for block in line_blocks(member):
        if isinstance(block, Broken):
            yield take(final=True)
            passed += 1
            yield block._replace(where=f"{member.name}:{passed}")
        elif not lines and block.isspace():
            passed += block.count(b"\n") or block.count(b"\r")
        else:
            more, is_utf8 = _lines(block)
            above = min(len(more), max(0, skip - passed))
            lines, passed, all_utf8 = lines + more[above:], passed + above, all_utf8 and is_utf8
            if (wait := wait - len(block)) <= 0:
                yield take(final=False)
    yield take(final=True)


def _chunk(piece: _Piece, span: range, header: Header, wanted: dict[str, int]) -> Chunk:
    rows, width = piece.parsed.rows[span.start : span.stop], len(header.names)
    kept: Sequence[int] = span
    broken = []
    if not (piece.is_utf8 and _are_regular(rows, header)):
        kept = []
        for place, row in zip(span, rows, strict=False):
            fault, content = None, "".join(row)
            if not (piece.is_utf8 or content.isascii()) and _STRAY_BYTE.search(content):
                fault = "bytes that are not in the file's encoding"
            elif len(row) > width and "".join(row[width:]).strip():
                fault = f"{len(row)} cells under {width} columns; is a text missing its quotes?"
            if fault:
                where, raw = piece.origin(place)
                broken.append(Broken(where, fault, raw))
            elif content.strip() and row != header.cells:  # joined files repeat their header
                kept.append(place)
        rows = list(map(piece.parsed.rows.__getitem__, kept))
    columns = {}
    for name, place in wanted.items():
        try:
            column = [row[place] for row in rows]
        except IndexError:
            column = [row[place] if place < len(row) else "" for row in rows]
        if header.cells and "'" in "".join(column):
            column = [unguarded(cell) if cell[:1] == "'" else cell for cell in column]
        columns[name] = column
    return Chunk(len(rows), columns, lambda row: piece.origin(kept[row]), broken)


def _are_regular(rows: list[list[str]], header: Header) -> bool:
    """Whether it is plain at a glance that none is ragged, empty or a header."""
    if set(map(len, rows)) != {len(header.names)}:
        return False
    firsts = [row[0] for row in rows]
    return all(map(str.strip, firsts)) and not (header.cells and header.cells[0] in firsts)
