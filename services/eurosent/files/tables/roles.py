"""Which column of a plain table holds what: by its name if that is usual, else by its cells."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, time
from typing import Any

from eurosent.files.layouts.known import ALIASES
from eurosent.files.tables.headers import (
    are_dates_below_remarks,
    are_values,
    is_blank,
    is_number,
    mostly,
)
from eurosent.files.tables.table import Table
from eurosent.files.values.labels import class_of, plain_name, plain_value
from eurosent.files.values.numbers import bare, is_missing
from eurosent.files.values.times import CLOCK, BadTimeError, TimeReader, looks_like_time
from eurosent.files.values.zones import zone_named

Roles = dict[str, list[str]]

TIME_ROLES = ("time", "year", "day")

_NOT_A_SOURCE = re.compile(r"https?://|<a |Twitter (?:for|Web)|TweetDeck")
_SURELY_POSTS = re.compile(r"(?i)text|tweet|headline|post|message")
_TIME_WORD = re.compile(r"(?i)date|time|created|publish|posted")
_ANOTHER_TIME = re.compile(r"(?i)user|author|account|scrap|crawl|collect|retriev|fetch|updat|modif")
_CLOCK_WORD = re.compile(r"(?i)time|hour|clock|zeit|heure|ora|tijd|^\d+$")
_TRUE_LABEL = re.compile(r"(?i)gold|tru(?:e|th)|actual|manual|human|correct")
_GUESSED_LABEL = re.compile(r"(?i)pred|model|vader|blob|bert")


def guessed_roles(table: Table) -> Roles:
    sample = table.sample
    named = {role: table.named(aliases) for role, aliases in ALIASES.items() if role != "value"}
    named["time"] = _times(table, named["time"])
    named["label"] = _labels(table, named["label"], named["text"][:1])
    taken = named["time"][:1] + named["label"][:1]
    texts = [name for name in named["text"] if name not in taken and sample[name]]
    named["text"] = _holding(table, lambda cell: not is_number(cell), texts) or texts
    if not named["text"]:
        prose = _holding(table, _is_prose, [name for name in sample if name not in taken])
        named["text"] = prose if len(prose) == 1 else []
    if named["text"] and named["time"] and _are_remarks(table, named["text"][0], named["time"][0]):
        named["text"] = []
    if not named["label"] and all(name.isdecimal() for name in sample):
        named["label"] = [
            name for name in _holding(table, is_number, sample) if _are_codes(sample[name])
        ]
    named["source"] = [
        name
        for name in named["source"]
        if not any(_NOT_A_SOURCE.search(str(cell)) for cell in sample[name])
    ]
    named["author"] = [name for name in named["author"] if sample[name]]
    return {role: names[:1] for role, names in named.items() if names}


def parts_of_time(table: Table, column: str) -> Roles:
    """The columns that complete a time: its year and month, its clock, or its zone."""
    year, month, day = map(table.named, ("year jahr année", "month monat mois", "day tag jour"))
    parts = {}
    if year and month and not _holding(table, _is_time, [column]):
        parts = {"time": month, "year": year, "day": day}
    if parts or has_only_dates(table, column):
        parts["clock"] = _holding(table, _is_clock, filter(_CLOCK_WORD.search, table.sample))
    zones = table.named("timezone tz utcoffset")
    if parts.get("clock") or not has_only_dates(table, column):
        parts["offset"] = _holding(table, lambda cell: zone_named(str(cell).strip()), zones)
    return {role: names[:1] for role, names in parts.items() if names}


def series_columns(table: Table, roles: Roles) -> list[str]:
    """The columns of numbers, without the dates or a count of the rows."""

    def is_a_count(name: str) -> bool:
        cells = table.sample[name][:9]
        start = "".join(map(plain_value, cells))
        is_unnamed = plain_name(name) in ("1", "unnamed0", "index")
        return start in "0123456789" and len(start) == len(cells) > (0 if is_unnamed else 8)

    def starts_later(cells: Sequence[Any]) -> bool:
        return mostly(lambda cell: is_missing(cell) and cell != "-", cells[-25:])

    dates = [name for role in TIME_ROLES for name in roles.get(role, ())]
    names = [name for name in table.sample if name not in dates]
    found = [name for name in names if are_values(table.sample[name]) and not is_a_count(name)]
    return found and found + [n for n in names if n not in found and starts_later(table.sample[n])]


def has_only_dates(table: Table, column: str) -> bool:
    return mostly(_is_bare_date, table.sample.get(column, ()))


def _holding(table: Table, test: Callable[[Any], object], names: Iterable[str]) -> list[str]:
    return [name for name in names if mostly(test, table.sample[name])]


def _are_remarks(table: Table, texts: str, times: str) -> bool:
    """Beside daily values, a column that is mostly empty or repeats itself holds no posts."""
    cells = table.sample[texts]
    if _SURELY_POSTS.search(texts) or 2 * len(
        {str(cell) for cell in cells if not is_blank(cell)}
    ) > len(cells):
        return False
    dates = [cell for cell in table.sample[times] if _is_time(cell)]
    is_daily = mostly(_is_bare_date, dates)
    return is_daily and any(
        _are_measurements(table, name) for name in table.sample if name != times
    )


def _are_measurements(table: Table, name: str) -> bool:
    """Unlike ids and counts of likes, they have decimals or a name such as Close."""
    cells = table.sample[name]
    has_decimals = any(re.search(r"[.,]\d*[1-9]\d*$", bare(cell) or "") for cell in cells)
    return (has_decimals or name in table.named(ALIASES["value"])) and are_values(cells)


def _times(table: Table, usual: list[str]) -> list[str]:
    """When an account was made, or a page was scraped, is not the time of the post."""
    times = _holding(table, _is_time, usual)
    if times and not has_only_dates(table, times[0]):
        return times
    worded = [name for name in table.sample if _TIME_WORD.search(name)]
    if times:
        own = _holding(table, looks_like_time, (n for n in worded if not _ANOTHER_TIME.search(n)))
        return [name for name in own if _adds_clocks(table, times[0], name)] + times
    found = [name for name in list(table.sample)[:1] if are_dates_below_remarks(table.sample[name])]
    # yfinance writes "Ticker" and "Date" above the dates.
    others = (name for name in table.sample if name not in found)
    found += _holding(table, lambda c: c in ("Ticker", "Date") or looks_like_time(c), others)
    found += _holding(table, _is_time, (name for name in worded if name not in found))
    found = [name for name in found if not _ANOTHER_TIME.search(name)] or found
    if len(found) > 1 and table.is_json:
        found = []
    return found or [name for name in usual + table.named("monat mois") if table.sample[name]]


def _adds_clocks(table: Table, dates: str, other: str) -> bool:
    def agree(pair: tuple[Any, Any]) -> bool:
        day, moment = (str(cell).removesuffix(" 00:00:00") for cell in pair)
        return moment.startswith(day) and not _is_bare_date(moment)

    return mostly(agree, list(zip(table.sample[dates], table.sample[other], strict=False)))


def _labels(table: Table, usual: list[str], texts: list[str]) -> list[str]:
    """A model's output often stands beside the labels. If in doubt, there is no label column."""
    sample = table.sample
    words = _holding(table, class_of, (name for name in sample if name not in texts))
    stated = [*filter(_TRUE_LABEL.search, words), *(name for name in usual if name in words)]
    if stated:
        return stated
    words = [name for name in words if not _GUESSED_LABEL.search(name)] or ([] if usual else words)
    if codes := [name for name in _holding(table, is_number, usual) if _are_codes(sample[name])]:
        # Words may stand in for the codes only if they spell out the same classes.
        words = [name for name in words if _match_up(sample[codes[0]], sample[name])]
    return words if len(words) == 1 else usual


def _match_up(codes: Iterable[Any], words: Iterable[Any]) -> bool:
    pairs = {(plain_value(a), plain_value(b)) for a, b in zip(codes, words, strict=False)}
    return all(len(set(side)) == len(pairs) for side in zip(*pairs, strict=True))


def _are_codes(cells: Iterable[Any]) -> bool:
    return {plain_value(cell) for cell in cells if not is_blank(cell)} <= {*"012345", "-1"}


def _is_time(cell: Any) -> bool:
    try:
        return looks_like_time(cell) or TimeReader(UTC).local(cell).year > 1970
    except BadTimeError:
        return False


def _is_clock(cell: Any) -> bool:
    return isinstance(cell, time) or bool(CLOCK.fullmatch(str(cell)))


def _is_bare_date(cell: Any) -> bool:
    text = str(cell).removesuffix(" 00:00:00")
    return not re.search(r":|\d{9}|\d \d\d?[.h]\d\d|^\d{5}[.,]\d*[1-9]", text)


def _is_prose(cell: Any) -> bool:
    has_words = isinstance(cell, str) and len(cell.split()) > 1
    return has_words and not bare(cell) and not looks_like_time(cell)
