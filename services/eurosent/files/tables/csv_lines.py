"""Rows from lines of CSV. A stray quote costs its own line, not those that follow."""

import _csv
import csv
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice

from eurosent.files.limits import MAX_LINE_BYTES
from eurosent.files.tables.headers import mostly

NO_DELIMITER = "\x1f"
_LINES_OF_A_LONG_TEXT = (
    2000  # a quote is a stray one if it stays open over this many lines like rows
)
_MOST_OPEN_LINES = 200_000


@dataclass(frozen=True)
class Dialect:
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

    def with_stray_quotes(self, line: str) -> list[str]:
        """The cells of a line whose quotes break the rules, and so are part of its text."""
        if self.delimiter == NO_DELIMITER:
            return [line.rstrip("\r\n")]
        balanced = line.count('"') % 2 == 0
        dialect = Dialect(self.delimiter, self.padded, self.quoted and balanced)
        return list(next(dialect.reader([line], strict=False), []))


@dataclass
class Parsed:
    """Row `n` is made of `lines[edges[n]:edges[n + 1]]`."""

    rows: list[list[str]] = field(default_factory=list)
    edges: list[int] = field(default_factory=lambda: [0])


def parse(
    lines: list[str], dialect: Dialect, width: int, *, final: bool, most: int = sys.maxsize
) -> Parsed:
    """Unless `final`, a last row whose quotes are still open is left for the next block."""
    parsed = Parsed()
    rows, edges = parsed.rows, parsed.edges
    # After a stray quote, parsing starts again at the next line. If every line had one, that
    # would take quadratic time, so after this many lines read twice each is parsed on its own.
    retries_left = 4 * len(lines) + _LINES_OF_A_LONG_TEXT
    while (start := edges[-1]) < len(lines) and len(rows) < most:
        if retries_left > 0:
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
            retries_left -= start + reader.line_num - edges[-1]
        rows.append(dialect.with_stray_quotes(lines[edges[-1]]))
        edges.append(edges[-1] + 1)
    return parsed


def _may_be_one_text(lines: list[str], dialect: Dialect, width: int) -> bool:
    if len(lines) >= _LINES_OF_A_LONG_TEXT and mostly(
        lambda line: line.count(dialect.delimiter) == width - 1, lines[1:_LINES_OF_A_LONG_TEXT]
    ):
        return False
    return len(lines) < _MOST_OPEN_LINES and sum(map(len, lines)) < MAX_LINE_BYTES
