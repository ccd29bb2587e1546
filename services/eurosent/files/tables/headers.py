"""Find the header in the first rows of a CSV file or a sheet, or see that there is none."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import dropwhile, filterfalse, islice
from typing import Any, NamedTuple

from eurosent.files.layouts.known import ALIASES, LAYOUTS
from eurosent.files.options import ReadOptions
from eurosent.files.values.labels import class_of, plain_name
from eurosent.files.values.numbers import bare, is_missing
from eurosent.files.values.times import looks_like_time

Row = Sequence[Any]

SAMPLE_ROWS = 200
_SEARCHED_ROWS = 40
_ROWS_ABOVE_A_LONE_NAME = 3
_FEWEST_DATES_ACROSS = 6
_MOST_REMARKS = 20  # above a series, or in place of its values
_SURE = 100
_TEXT_NAMES = set(ALIASES["text"].split())
_TIME_NAMES = set(ALIASES["time"].split())
_WEIGHTS = {name: 1 for names in ALIASES.values() for name in names.split()} | dict.fromkeys(
    _TEXT_NAMES | _TIME_NAMES, 2
)


class Header(NamedTuple):
    """`start` is the first row of data. Columns without a name go by their number.

    `certainty` grows with the usual names found. `cells` is empty if the file has no header row.
    """

    names: list[str]
    start: int
    certainty: int
    cells: Row = ()


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def is_number(cell: Any) -> bool:
    return bool(bare(cell))


def mostly(test: Callable[[Any], object], cells: Sequence[Any]) -> bool:
    """Whether over 70% of the first 25 cells that are not blank pass the test."""
    filled = list(islice(filterfalse(is_blank, cells), 25))
    needed = 7 * len(filled) // 10 + 1
    # Tests can be slow, so stop at the failure that settles it.
    spare = len(filled) - needed
    return spare >= 0 and not list(islice(filterfalse(test, filled), spare, spare + 1))


def are_values(cells: Sequence[Any]) -> bool:
    """Whether a column holds numbers, but for a few remarks such as "Bank holiday"."""
    filled = [cell for cell in cells if not is_missing(cell)]
    remarks = {str(cell) for cell in filled if not bare(cell)}
    numbers = [cell for cell in filled if bare(cell)]
    if len(remarks) > _MOST_REMARKS or len(numbers) < len(remarks):
        return False
    return bool(numbers) and not mostly(looks_like_time, numbers)


def are_dates_below_remarks(cells: Sequence[Any]) -> bool:
    """Central banks start a series with rows such as "Unit,Percent", in the same columns."""
    if (
        not cells
        or looks_like_time(cells[0])
        or not any(map(looks_like_time, cells[:_MOST_REMARKS]))
    ):
        return False
    dates = list(dropwhile(lambda cell: not looks_like_time(cell), cells))
    return len(dates) > 3 and mostly(looks_like_time, dates)


def is_row_of_dates(row: Row) -> bool:
    """The header of a table that has a series in each row, as statistics offices print them."""
    dates = [cell for cell in row if not is_blank(cell)][-_FEWEST_DATES_ACROSS:]
    return len(set(map(str, dates))) == _FEWEST_DATES_ACROSS and all(map(looks_like_time, dates))


def find_header(rows: Sequence[Row], options: ReadOptions) -> Header | None:
    """None if the rows do not look like a table at all."""
    filled = [place for place, row in enumerate(rows) if not all(map(is_blank, row))]
    for place in filled[:_SEARCHED_ROWS]:
        if is_row_of_dates(rows[place]):
            return Header(_names(rows[place]), place + 1, _SURE, rows[place])
    return _by_names(rows, filled, options) or _by_content(rows, filled)


def _by_names(rows: Sequence[Row], filled: list[int], options: ReadOptions) -> Header | None:
    flags = (options.text_column, options.time_column, options.label_column, options.value_column)
    weights = _WEIGHTS | {plain_name(flag): 2 for flag in flags if flag}
    best = None
    for rank, place in enumerate(filled[:_SEARCHED_ROWS]):
        cells = [cell for cell in rows[place] if not is_blank(cell)]
        # Without this, "date;text" would pass for a name when split at commas.
        known = {plain_name(cell) for cell in cells if not re.search("[,;|\t]", str(cell).strip())}
        score = sum(weights.get(name, 0) for name in known)
        if not score or (best and score <= best.certainty):
            continue
        below = [rows[later] for later in filled[rank + 1 :]]
        if _is_a_remark(rows[place], below):
            continue
        if len(rows[place]) == 1:
            named = known <= _TEXT_NAMES | {plain_name(options.text_column)}
            fits = named and rank <= _ROWS_ABOVE_A_LONE_NAME
            score = 1  # it may well be a title, so any table beats it
        else:
            all_known = len(known & weights.keys()) == len(cells) > 1
            fits = all_known or _may_be_a_header(rows[place], below, score)
        if fits and not (best and score <= best.certainty):
            names = _names(rows[place])
            if below and all(len(row) == len(names) + 1 and is_number(row[0]) for row in below):
                names = _names(["", *rows[place]])  # R leaves the row names without a heading
            best = Header(names, place + 1, score, rows[place])
    return best


def _is_a_remark(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row such as "Source,Bundesbank" describes a series, and is no header."""
    name = plain_name(row[0])
    return name in _WEIGHTS and name not in _TIME_NAMES and _is_series_below_remarks([row, *below])


def _is_series_below_remarks(rows: Sequence[Row]) -> bool:
    dates, values = [row[0] for row in rows], [row[1] for row in rows if row[1:]]
    return are_dates_below_remarks(dates) and are_values(values)


def _has_several_cells(row: Row) -> bool:
    return sum(not is_blank(cell) for cell in row) > 1


def _may_be_a_header(row: Row, below: Sequence[Row], score: int) -> bool:
    """A row with known and unknown names may also be a title, data, or a sentence with commas."""
    cells = [cell for cell in row if not is_blank(cell)]
    if any(isinstance(cell, str) and cell[0] == " " for cell in cells):
        return score > 2 and sum(len(each) == len(row) for each in below) > len(below) / 2
    if score > 3:
        return True
    if len(cells) == 1 and not is_blank(row[0]):
        return sum(map(_has_several_cells, below)) < len(below) / 2
    return sum(len(each) > 1 for each in below) >= len(below) / 2 and not any(map(_is_data, cells))


def _is_data(cell: Any) -> bool:
    return bool(class_of(cell)) or looks_like_time(cell)


def _by_content(rows: Sequence[Row], filled: list[int]) -> Header | None:
    """Prose has commas too, so a table must have a column of times, labels or numbers."""
    wide = [place for place in filled if _has_several_cells(rows[place])]
    if len(wide) < 2:
        return None
    width = Counter(len(rows[place]) for place in wide).most_common(1)[0][0]
    even = [place for place in wide if len(rows[place]) == width]
    if len(even) < max(2, 0.7 * (len(filled) - min(filled.index(even[0]), 5))):
        return None
    first, *others = (rows[place] for place in even)
    if _is_series_below_remarks(others):
        return Header(_names(first), even[0] + 1, 1, first)
    typed = [
        (column, test)
        for column in range(width)
        for test in (looks_like_time, class_of, is_number)
        if mostly(test, [row[column] for row in others])
        and not (test is is_number and all(_splits_a_number(row, column) for row in others))
    ]
    if not typed:
        return None
    if not any(test(first[column]) for column, test in typed):
        return Header(_names(first), even[0] + 1, 1, first) if len(others) > 1 else None
    names = _names([""] * width)
    if width == 6 and mostly(lambda cell: cell in ("0", "2", "4"), [row[0] for row in others]):
        times = [row[2] for row in others]
        if mostly(lambda cell: re.match(r"\w{3} \w{3} \d\d ", str(cell)), times):
            names = LAYOUTS["sentiment140"].marks[0].split()
    return Header(names, next(place for place in wide if _like(rows[place], typed)), 1)


def _splits_a_number(row: Row, column: int) -> bool:
    """Whether the comma before this cell only marks thousands, as in "DAX falls to 7,500"."""
    before = str(row[column - 1]) if column else ""
    return bool(re.search(r"[^\W\d] \W?\d+$", before)) and not looks_like_time(before)


def _like(row: Row, typed: list[tuple[int, Any]]) -> bool:
    return any(column < len(row) and test(row[column]) for column, test in typed)


def _names(cells: Row) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = str(number) if is_blank(cell) else str(cell).strip().lstrip("\ufeff")
        name = name.encode(errors="replace").decode()
        names[f"{name} ({number})" if name in names else name] = None
    return list(names)
