"""Find the columns that hold a plain table's times, by their names and their cells."""

import re
from datetime import UTC, datetime, time, timedelta
from typing import Any

from eurosent.files.layouts.known import ALIASES
from eurosent.files.tables.headers import are_dates_below_remarks, mostly
from eurosent.files.tables.names import names_a_time, names_another_time
from eurosent.files.tables.table import FileTable, Guess, Roles
from eurosent.files.values.times import CLOCK, BadTimeError, TimeReader, looks_like_time
from eurosent.files.values.zones import zone_in_heading, zone_named

TIME_ROLES = ("time", "year", "day")

_WRITING = re.compile(r"(?i)creat|publi|posted")
_CLOCK_WORD = re.compile(r"(?i)time|hour|clock|zeit|heure|ora|tijd|^\d+$")
_WIDEST_ZONE = timedelta(hours=14)
_ZONE_STEP = timedelta(minutes=15)
_DAY = timedelta(days=1)


def time_column(table: FileTable) -> Guess:
    """`rivals` are other columns that are as likely, but give other days."""
    usual = table.named(ALIASES["time"])
    best, *equals = table.holding(is_time, usual)[:1] or _likeliest(table) or [""]
    if not best:
        return Guess([n for n in usual + table.named("monat mois") if table.sample[n]][:1])
    rivals = [name for name in equals if not _are_within_a_day(table, best, name)]
    others = (name for name in table.sample if names_a_time(name) and not names_another_time(name))
    exact = next((name for name in others if _is_more_exact(table, name, best)), best)
    return Guess([exact], rivals and [best, *rivals])


def _likeliest(table: FileTable) -> list[str]:
    """Of the columns of times that have no usual name."""
    first = next(iter(table.sample), "")
    if are_dates_below_remarks(table.sample.get(first, ())):
        return [first]
    found = [
        name
        for name, cells in table.sample.items()
        if mostly(is_time if names_a_time(name) else _is_in_a_column_of_times, cells)
    ]

    def unlikeliness(name: str) -> tuple[bool, bool, int]:
        return names_another_time(name), not _WRITING.search(name), name.count(".")

    least = min(map(unlikeliness, found), default=None)
    found = [name for name in found if unlikeliness(name) == least]
    # Reddit's "created" is a Unix time, but shifted to a zone that it does not name.
    return sorted(found, key=lambda name: "utc" not in name.lower())


def _is_in_a_column_of_times(cell: Any) -> bool:
    return cell in ("Ticker", "Date") or looks_like_time(cell)  # yfinance writes these above them


def _is_more_exact(table: FileTable, name: str, than: str) -> bool:
    """Whether a column gives the other's times, and adds the clock or zone that these lack."""

    def is_more_exact(pair: tuple[Any, Any]) -> bool:
        exact, rough = map(_as_written, pair)
        if not (exact and rough) or rough.tzinfo or is_bare_date(pair[0]):
            return False
        gap = exact.replace(tzinfo=None) - rough
        if is_bare_date(pair[1]):
            return -_WIDEST_ZONE <= gap < _DAY + _WIDEST_ZONE
        has_zone = bool(exact.tzinfo or zone_in_heading(name)) and not zone_in_heading(than)
        return has_zone and abs(gap) <= _WIDEST_ZONE and gap % _ZONE_STEP < timedelta(minutes=1)

    return mostly(is_more_exact, _pairs(table, name, than))


def _are_within_a_day(table: FileTable, one: str, other: str) -> bool:
    def are_close(pair: tuple[Any, Any]) -> bool:
        a, b = map(_as_written, pair)
        return not (a and b) or abs(a.date() - b.date()) <= _DAY

    return mostly(are_close, _pairs(table, one, other))


def _pairs(table: FileTable, one: str, other: str) -> list[tuple[Any, Any]]:
    return list(zip(table.sample[one], table.sample[other], strict=False))


def parts_of_time(table: FileTable, column: str) -> Roles:
    """The columns that complete a time: its year and month, its clock, or its zone."""
    year, month, day = map(table.named, ("year jahr année", "month monat mois", "day tag jour"))
    parts = {}
    if year and month and not table.holding(is_time, [column]):
        parts = {"time": month, "year": year, "day": day}
    if parts or has_only_dates(table, column):
        parts["clock"] = table.holding(_is_clock, filter(_CLOCK_WORD.search, table.sample))
    zones = table.named("timezone tz utcoffset")
    if parts.get("clock") or not has_only_dates(table, column):
        parts["offset"] = table.holding(lambda cell: zone_named(str(cell).strip()), zones)
    return {role: names[:1] for role, names in parts.items() if names}


def has_only_dates(table: FileTable, column: str) -> bool:
    return mostly(is_bare_date, table.sample.get(column, ()))


def is_time(cell: Any) -> bool:
    """Unlike `looks_like_time`, also of a number: for columns whose name speaks of a time."""
    return looks_like_time(cell) or (
        (moment := _as_written(cell)) is not None and moment.year > 1970
    )


def is_bare_date(cell: Any) -> bool:
    text = str(cell).removesuffix(" 00:00:00")
    return not re.search(r":|\d{9}|\dT\d|\d \d\d?[.h]\d\d|^\d{5}[.,]\d*[1-9]", text)


def _as_written(cell: Any) -> datetime | None:
    try:
        return TimeReader(UTC).local(cell)
    except BadTimeError:
        return None


def _is_clock(cell: Any) -> bool:
    return isinstance(cell, time) or bool(CLOCK.fullmatch(str(cell)))
