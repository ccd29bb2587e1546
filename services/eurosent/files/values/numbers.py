"""Numbers as people and spreadsheets write them. The decimal mark is settled for a whole column."""

import math
import re
from collections.abc import Iterable
from typing import Any

# Eurostat puts a letter after a value that is provisional, estimated or the like.
_DECORATION = re.compile(r" [bdeprsu]{1,3} *$|[\s'’%€$£]|EUR|USD|GBP")
_DIGITS = re.compile(r"[+-]?[\d.,]*\d[.,]?(?:[eE][+-]?\d+)?")
_WITH_POINT = re.compile(r"[+-]?(?:\d{1,3}(?:,\d{2,3})*,\d{3}|\d*)(?:\.\d*)?(?:[eE][+-]?\d+)?")
_SWAP_MARKS = str.maketrans(",.", ".,")
_BLANKS = {"null", "none", "na", "n/a", "n.a.", "nan", "nd"}


def is_missing(cell: Any) -> bool:
    """Empty, a mark such as "." or "_", a word such as "null", or a spreadsheet's error."""
    text = str(cell).strip().casefold()
    is_word = text in _BLANKS or text.startswith(("#n", "#value", "#div"))
    return is_word or not any(map(str.isalnum, text))


def bare(cell: Any) -> str | None:
    """The sign, digits and marks of a cell that holds a number."""
    text = _DECORATION.sub("", str(cell)).replace("−", "-").replace("–", "-")
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    elif text.endswith("-"):
        text = f"-{text[:-1]}"
    return text if len(text) < 40 and _DIGITS.fullmatch(text) else None


def number(cell: Any, decimal_comma: bool) -> float | None:
    """
    >>> number("11.315,63", True), number("(1,234.5)", False), number("1,5", False)
    (11315.63, -1234.5, None)
    """
    if type(cell) in (int, float):
        return float(cell) if abs(cell) < 1e300 else None
    text = bare(cell) or "?"
    if decimal_comma:
        text = text.translate(_SWAP_MARKS)
    if not _WITH_POINT.fullmatch(text) or re.match(r"[+-]?0\d*,", text):
        return None
    value = float(text.replace(",", ""))
    return value if math.isfinite(value) else None


def mark_votes(cells: Iterable[Any]) -> tuple[int, int, str | None]:
    """How many cells need a decimal comma, how many a point, and one that reads both ways."""
    commas = points = 0
    in_doubt = None
    for cell in cells:
        if isinstance(cell, str) and ("," in cell or "." in cell):
            with_comma, with_point = (number(cell, mark) is not None for mark in (True, False))
            commas += with_comma and not with_point
            points += with_point and not with_comma
            if with_comma and with_point:
                in_doubt = in_doubt or cell
    return commas, points, in_doubt
