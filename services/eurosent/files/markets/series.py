"""Read one series of a market or survey file, as its publisher wrote it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, time
from itertools import compress, pairwise, takewhile
from pathlib import Path
from statistics import median
from typing import Any, Literal

from eurosent.files.layouts.known import ALIASES, OWN
from eurosent.files.layouts.rows import Chunk
from eurosent.files.limits import MAX_SERIES_ROWS, UnreadableError
from eurosent.files.markets.openings import opening_rows, range_columns
from eurosent.files.options import ReadOptions
from eurosent.files.tables.headers import mostly
from eurosent.files.tables.plan import Plan, plan_for
from eurosent.files.tables.recognise import OnNote, from_tables
from eurosent.files.tables.table import FileTable
from eurosent.files.tables.time_column import TIME_ROLES
from eurosent.files.unpacking.members import Disk
from eurosent.files.values.labels import plain_name, plain_value
from eurosent.files.values.numbers import bare, is_missing, mark_votes, number
from eurosent.files.values.series_dates import days_of, settle_monthly_order
from eurosent.files.values.times import looks_like_time
from eurosent_core.errors import InputError

_SERIES_KEY = re.compile(r"\b[A-Z]{2,}\.[DBM](?:\.\w+){3,}")  # as the ECB writes them
_YAHOO_CURRENCY = re.compile(r"[A-Z]{3}=X|(?<![a-z])[a-z]{6}=x")
_LOWEST_INDEX = 10
# Long tables hold many series; unless told otherwise, these are the ones meant.
_DEFAULT_ROWS = {"series": "ESI", "country": "EA"}
# Patterns for "file name | columns | chosen column | titles", and when that series is fixed.
_FIXINGS = (
    (r"\| Date USD JPY ", time(14, 15), "Europe/Berlin"),
    (r"EXR\.D\.[A-Z]{3}\.EUR", time(14, 15), "Europe/Berlin"),
    (r"\| DEX[A-Z]{4} \|[^|]*$", time(12, 0), "America/New_York"),
    (r"(?i)(?<![a-z])vix(?:cls)?(?![a-z])", time(16, 15), "America/New_York"),
    (r"\^(?:GSPC|DJI|IXIC)|\| SP500 \|[^|]*$", time(16, 0), "America/New_York"),
)


@dataclass(frozen=True)
class Market:
    """Dates are as the file gives them, oldest first, and each has a value.

    `close_time` and `close_zone` are None unless the file fixes when a day's value is set.
    `set_at_start` holds the dates whose value is of the start of the day or month.
    `countries` are those that a long table offers, if the euro area was taken by default.
    """

    name: str
    dates: list[date]
    values: list[float]
    frequency: Literal["daily", "monthly"]
    close_time: time | None = None
    close_zone: str | None = None
    column: str = ""
    rows_without_value: int = 0
    note: str = ""
    titles: str = ""  # what else the file says about the series
    set_at_start: frozenset[date] = frozenset()
    countries: tuple[str, ...] = ()


class SeveralSeriesError(InputError):
    def __init__(self, table: FileTable, choices: list[str]) -> None:
        super().__init__(
            f"{table.name}: has several series. Choose one with --value-column and its name, "
            f"a part of its name or its column number: {table.listing(choices)}."
        )
        self.choices = choices


def read_market(path: Path | str, options: ReadOptions, *, on_note: OnNote = None) -> Market:
    def read(table: FileTable, _: Disk) -> Iterator[Market]:
        yield market_of(plan_for(table, options), options)

    market, *others = from_tables(Path(path), options, read)
    if others:
        raise InputError(f"{path}: holds several tables. Give one file, or add --sheet.")
    if on_note:
        on_note(market.note)
    return market


def market_of(plan: Plan, options: ReadOptions) -> Market:
    table = plan.table
    plan.require("time")
    column = _value_column(plan, options)
    where, countries = dict(plan.where), set[str]()
    if len(table.named(" ".join(_DEFAULT_ROWS))) == 2 and _holds(table, "series", "ESI"):
        defaults = {table.named(name)[0]: value for name, value in _DEFAULT_ROWS.items()}
        where = defaults | where
        if (country := table.named("country")[0]) not in plan.where:
            countries = {str(cell) for cell in table.sample[country] if not is_missing(cell)}
    roles = {role: plan.roles[role] for role in TIME_ROLES if role in plan.roles}
    roles |= {"value": [column], **range_columns(table, column)}
    plan = replace(plan, layout=OWN, roles=roles, where=where)
    settle_monthly_order(plan.clock, table.sample.get(roles["time"][0], ()))
    rows = [
        (day, value, chunk, row)
        for chunk in _sound(plan)
        for row, (day, value) in enumerate(
            zip(chunk.columns["time"], chunk.columns["value"], strict=True)
        )
    ]
    comma = _has_decimal_comma(plan, [value for _, value, _, _ in rows], options)
    series: dict[date, float] = {}
    blanks = 0
    days = days_of(plan.clock, [written for written, *_ in rows])
    for place, (written, cell, chunk, row) in enumerate(rows):
        day, value = days[place], number(cell, comma)
        fault = None
        if day is None:
            # Titles, units and totals stand at a table's ends; elsewhere it is a slip.
            at_an_end = not series or place >= len(rows) - 5
            if value is not None and (not at_an_end or re.search(r"\d\D\d", str(written))):
                fault = f"{str(written)[:40]!r} is not a date"
        elif value is None:
            blanks += 1
            if not is_missing(cell) and any(map(str.isdigit, str(cell))):
                fault = f"{str(cell)[:40]!r} is not a number"
        elif series.setdefault(day, value) != value:
            fault = f"{day} has a second value"
            raise InputError(f"{chunk.origin(row)[0]}: {fault}. {_how_to_choose(plan)}")
        if fault:
            raise InputError(f"{chunk.origin(row)[0]}: {fault}. Correct or delete the row.")
    if not series:
        raise UnreadableError(
            f"{table.name}: column {column!r} has no dated values. "
            "Name another with --value-column."
        )
    if min(filter(None, series.values()), default=0) >= _LOWEST_INDEX:
        # An index does not fall to nought for a day: that is how some exports leave a blank.
        blanks += sum(not value for value in series.values())
        series = {day: value for day, value in series.items() if value}
    dates = sorted(series)
    frequency = _frequency(table, dates)
    titles = _titles(table, column, where)
    close_time, close_zone = (
        _fixing(table, column, titles) if frequency == "daily" else (None, None)
    )
    note = f"{plan.note().removesuffix('.')}; {len(dates):,} {frequency} values from {column!r}"
    if comma:
        note += " with decimal commas"
    if close_time:
        note += f", set at {close_time:%H:%M} {close_zone}"
    values = [series[day] for day in dates]
    name = _name(table, column, where, titles)
    if roles.get("open") == [column]:
        at_start = [True] * len(dates)
    elif "open" in roles:
        row_of = {day: (chunk, row) for day, (*_, chunk, row) in zip(days, rows, strict=True)}
        at_start = opening_rows(values, [_range_of(*row_of[day], comma) for day in dates])
    else:
        is_yahoo = bool(_YAHOO_CURRENCY.search(f"{Path(table.name).name} {name} {titles}"))
        at_start = [is_yahoo and frequency == "daily"] * len(dates)
    return Market(
        name, dates, values, frequency, close_time, close_zone, column, blanks, note + ".", titles,
        frozenset(compress(dates, at_start)), tuple(sorted(countries)),
    )  # fmt: skip


def _range_of(chunk: Chunk, row: int, comma: bool) -> list[float | None]:
    columns = map(chunk.columns.get, ("open", "high", "low"))
    return [number(cells[row], comma) if cells else None for cells in columns]


def _sound(plan: Plan) -> Iterator[Chunk]:
    for chunk in plan.chunks(MAX_SERIES_ROWS):
        for broken in chunk.broken:
            if re.match(rb"\W*\d", broken.raw) or plan.table.is_json or not broken.raw:
                raise InputError(f"{broken.where}: {broken.reason.rstrip('?')}. Correct the file.")
        if "time" in chunk.columns and "value" in chunk.columns:
            yield chunk


def _holds(table: FileTable, alias: str, value: str) -> bool:
    return plain_value(value) in map(plain_value, table.sample[table.named(alias)[0]])


def _value_column(plan: Plan, options: ReadOptions) -> str:
    table = plan.table
    if options.value_column:
        return table.column(options.value_column, "--value-column")
    usual = [name for name in table.named(ALIASES["value"]) if name not in plan.roles["time"]]
    series = plan.series
    # R's quantmod writes GDAXI.Close; the ECB's table of rates starts with the dollar.
    closes = [name for name in series if re.search(r"(?i)(?<!adj)[._ ]close$|^close\b", name)]
    for choices in (usual[:1], closes, table.named("usd"), series):
        if len(choices) == 1:
            if any(
                re.fullmatch(rf"{re.escape(choices[0])} \(\d+\)", name) for name in table.sample
            ):
                # Several tickers, each with a column of this name.
                raise SeveralSeriesError(
                    table, [n for n in table.sample if n.startswith(choices[0])]
                )
            return choices[0]
    if not series:
        raise UnreadableError(
            f"{table.name}: found no column of numbers among {table.listing()}. "
            "Name it with --value-column."
        )
    raise SeveralSeriesError(table, series)


def _has_decimal_comma(plan: Plan, cells: list[Any], options: ReadOptions) -> bool:
    if options.decimal_comma is not None:
        return options.decimal_comma
    commas, points, in_doubt = mark_votes(cells)
    if not commas + points and in_doubt:
        others = (cell for name in plan.series for cell in plan.table.sample[name])
        commas, points, _ = mark_votes(others)
        if not commas + points and ("," in in_doubt or "semicolon" in plan.table.format):
            raise InputError(
                f"{plan.table.name}: cannot tell whether {in_doubt!r} has decimals or thousands. "
                "Add --decimal-comma or --decimal-point."
            )
    return commas > points


def _how_to_choose(plan: Plan) -> str:
    taken = {*plan.roles["time"], *plan.where, *plan.series}
    keys = [
        f"--where '{name}={cells[0]}'"
        for name, cells in plan.table.sample.items()
        if name not in taken
        and cells
        and not mostly(looks_like_time, cells)
        and not is_missing(cells[0])
    ]
    if keys:
        return f"If the file holds several series, choose one, as in {' '.join(keys[:3])}."
    return "Keep one value for each day."


def _frequency(table: FileTable, dates: list[date]) -> Literal["daily", "monthly"]:
    gap = median([(later - earlier).days for earlier, later in pairwise(dates)] or [1])
    if gap <= 4:
        return "daily"
    if 27 <= gap <= 33:
        return "monthly"
    raise InputError(
        f"{table.name}: has a value every {gap:g} days. Download it as a daily or monthly series."
    )


def _ticker(table: FileTable, column: str) -> str:
    """yfinance puts it in a second header row."""
    first_cells = next(iter(table.sample.values()))
    return str(table.sample[column][0]) if "Ticker" in first_cells[:1] else ""


def _titles(table: FileTable, column: str, where: dict[str, str]) -> str:
    """Words above the data, and those that a long table repeats in every row."""
    cells = table.sample.items()
    repeated = [
        each[0] for name, each in cells if name not in where and len({*map(str, each)}) == 1
    ]
    above = takewhile(lambda cell: not bare(cell), table.sample.get(column, ()))
    words = [table.titles, *repeated, *above, *where.values()]
    return " ".join(map(str, words)).replace("|", " ")


def _fixing(table: FileTable, column: str, titles: str) -> tuple[time | None, str | None]:
    clues = " | ".join([Path(table.name).name, " ".join(table.sample), column, titles])
    for pattern, close_time, zone in _FIXINGS:
        if re.search(pattern, clues):
            return close_time, zone
    return None, None


def _name(table: FileTable, column: str, where: dict[str, str], titles: str) -> str:
    if where:
        return " ".join(where.values())
    if len(keys := set(_SERIES_KEY.findall(titles))) == 1 and not _SERIES_KEY.search(column):
        return str(keys.pop())
    if re.fullmatch("[A-Z]{3}", column) and "JPY" in table.sample:
        return f"EUR/{column}"
    if plain_name(column) not in ALIASES["value"].split() and not column.isdecimal():
        return column
    return _ticker(table, column) or re.sub(r"(\.\w{2,7})+$", "", Path(table.name).name)
