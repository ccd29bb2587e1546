"""Split well-formed CSV straight into columns, with no list for each row.

Whatever this declines is left to `csv`, with which it otherwise agrees cell for cell.

>>> regular_columns('1,"Up, ""at last""\\nthey say"\\n2,Down\\n3,"Still op', ",", 2)
Regular(columns=[['1', '2'], ['Up, "at last"\\nthey say', 'Down']], lines=3, rest='3,"Still op')
"""

from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

_QUOTE = '"'
_LONGEST = 1 << 20  # a text of nothing but quotes or commas takes many times its size


class Regular(NamedTuple):
    """The whole rows took `lines` lines, and `rest` follows them."""

    columns: list[list[str]]
    lines: int
    rest: str

    def edges(self) -> list[int]:
        """The line on which each row starts, and that after the last."""
        rows = map(_QUOTE.join, zip(*self.columns, strict=True))
        return list(accumulate([1 + _line_ends(row) for row in rows], initial=0))


def regular_columns(text: str, delimiter: str, width: int, quoted: bool = True) -> Regular | None:
    """None unless there are whole rows, each of `width` cells and with its quotes in order."""
    if len(text) > _LONGEST:
        return None
    parts = text.split(_QUOTE) if quoted else [text]
    # In the outline, one quote stands for each pair of quotes and what lies between them.
    outsides = parts[::2]
    outline = _QUOTE.join(outsides)
    end = max(outline.rfind("\n"), outline.rfind("\r")) + 1
    outline, unfinished = outline[:end], outline[end:]
    pairs = len(outsides) - 1 - unfinished.count(_QUOTE)
    rest = _QUOTE.join([unfinished.partition(_QUOTE)[0], *parts[2 * pairs + 1 :]])
    insides = parts[1 : 2 * pairs : 2]

    # Each line end becomes a cell, which shows where a row ends. Searching for single characters
    # is many times as fast as for two.
    ending = "".join(each for each in "\r\n" if each in outline) or "\n"
    marked = outline.replace(ending[0], delimiter + ending[0])
    marked = marked.replace(ending[-1], ending[-1] + delimiter)
    cells, step = marked.split(delimiter), width + 1
    rows = cells[width::step].count(ending)
    if not rows or len(cells) != rows * step + 1 or len(marked) != len(outline) + 2 * rows:
        return None
    if insides:
        left = iter(insides)
        try:
            cells = [
                cell if _QUOTE not in cell
                else next(left) if cell == _QUOTE
                else _with_quotes(cell, left, delimiter)
                for cell in cells
            ]  # fmt: skip
        except ValueError:
            return None
    columns = [cells[place:-1:step] for place in range(width)]
    return Regular(columns, rows + _line_ends(_QUOTE.join(insides)), rest)


def _with_quotes(cell: str, insides: Iterator[str], delimiter: str) -> str:
    """They are doubled in a quoted cell, and plain text in one that starts otherwise."""
    if not cell.strip(_QUOTE):
        return _QUOTE.join(islice(insides, len(cell)))
    first, *others = cell.split(_QUOTE)
    text = first + "".join([f'"{next(insides)}"{other}' for other in others])
    if not first or delimiter in text or "\n" in text or "\r" in text:
        raise ValueError
    return text


def _line_ends(text: str) -> int:
    lone_returns = text.count("\r") - text.count("\r\n") if "\r" in text else 0
    return lone_returns + (text.count("\n") if "\n" in text else 0)
