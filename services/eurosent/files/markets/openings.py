"""Find the values that were set at the start of their day, whatever their column is called.

Since August 2010, Close in Yahoo's currency files is within a few ticks of Open, and the day's
move shows only in the next row. Taken for a close, it makes reports of that move look like
forecasts.
"""

import re
from collections.abc import Sequence

import numpy as np

from eurosent.files.tables.table import FileTable
from eurosent.files.values.labels import plain_name

_NAMES = {
    "open": "open openingprice openprice pxopen eröffn eröffnung ouverture apertura otwarcie",
    "high": "high pxhigh hoch plushaut máximo massimo najwyzszy",
    "low": "low pxlow tief plusbas mínimo minimo najnizszy",
}
_NEARER = 4  # times nearer to the day's opening price than to the next day's
_ROWS_EACH_WAY = 10


def range_columns(table: FileTable, column: str) -> dict[str, list[str]]:
    """The open, high and low that belong to this column, by role; GDAXI.Close has GDAXI.Open."""
    found = {}
    for role, aliases in _NAMES.items():
        sibling, changed = re.subn(r"(?i)(adj\W?)?close|open", role, column)
        if names := table.named(f"{plain_name(sibling) * changed} {aliases}")[:1]:
            found[role] = names
    return found


def opening_rows(values: Sequence[float], ranges: Sequence[Sequence[float | None]]) -> list[bool]:
    """`ranges` has each row's open, high and low. A row goes with most of the rows around it."""
    opens, highs, lows = np.array(ranges, dtype=float).T
    from_open, to_next = abs(values - opens), abs(np.r_[opens[1:], np.nan] - values)
    # Old rows often repeat the close in all four columns, which says nothing of its time.
    telling = (highs != lows) & (from_open + to_next > 0)
    votes = np.where(_NEARER * from_open < to_next, 1, -1) * telling
    sums = np.convolve(votes, np.ones(2 * _ROWS_EACH_WAY + 1))[_ROWS_EACH_WAY:-_ROWS_EACH_WAY]
    return list(map(bool, sums > 0))
