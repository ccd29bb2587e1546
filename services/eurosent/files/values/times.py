"""Read times, however they are spelled. Nothing is ever taken from today's date.

>>> TimeReader(UTC, day_first=True).one("03/04/2012 2:30 pm CEST").isoformat()
'2012-04-03T12:30:00+00:00'
"""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Any

from eurosent.files.values.months import MONTHS, in_english
from eurosent.files.values.zones import zone_named

EARLIEST = datetime(1970, 1, 2, tzinfo=UTC)
TOO_LATE = datetime(2100, 1, 1, tzinfo=UTC)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SPREADSHEET_EPOCH = datetime.fromisoformat("1899-12-30")
_NO_DATE = datetime.fromisoformat("0004-01-01")
_LONGEST = 80

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]{0,20}(?:Z|[+-][\d:]{2,5})?)?")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE]\+?\d+)?")
_ROUNDED = re.compile(r"\d(?:[.,]\d{1,5})?E\+\d+")
_COMPACT = re.compile(r"((?:19|20)\d{6})(\d{4}|\d{6})?")
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?: ?[A-Z]{1,5})?"
# A weekday and a clock may stand before the date.
_YEAR_LAST = re.compile(
    rf"\s*(?:[^\W\d]+\.?,? )?(?:(?P<before>{_CLOCK})[,·\- ]+)?(?P<first>\d\d?)(?P<mark>[./ -]) ?"
    r"(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4}|\d\d)(?![\d:])[,T ]*(?P<after>.*)"
)
_DOTTED_CLOCK = re.compile(r"([ T]\d\d?)\.(\d\d)(?:\.(\d\d))?(?![\d.])")
_FILLER = re.compile(r" Uhr\b| ·| (?:à|às|um|om|alle|a las)(?= \d)")
_PERIOD = re.compile(r"(\d{4})(?:-?M|[-/.])(\d\d?)|(\d\d?)[-/.](\d{4})")
MONTH_AND_YEAR = re.compile(rf"({'|'.join(MONTHS)})[- ](\d\d)")
_ONE_ORDER = re.compile(rf"(?i:{'|'.join(MONTHS)})|^\D*(?:\d{{4}}\D ?(?:0?\d|1[0-2])\D|\d{{8}}\D)")
_X_TIME = re.compile(r"\w{3} (\w{3}) (\d\d) (\d\d:\d\d:\d\d) (\S+) (\d{4})")
_GMT_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)| \([A-Za-z ]+\)$")
_ZONE_NAME = re.compile(
    r"(.*\d(?: ?[AP]M)?)[ \[]\(?(?![AP]M)([A-Z]{2,5}|[A-Z]\w+/[\w/]+|(?:GMT|UTC)[+-][\d:]+)[)\]]?"
)
CLOCK = re.compile(rf"\s*(?:{_CLOCK}|\d\d?[.h:]\d\d(?:\.\d\d)?)(?: Uhr)?\s*")


class BadTimeError(ValueError):
    """Its text is the reason for a reject."""


def day_order_votes(values: Sequence[Any]) -> tuple[int, int, str | None]:
    """How many values must start with the day, how many with the month, and one in doubt."""
    days = months = 0
    in_doubt = None
    for value in values:
        if type(value) is str and not value[:4].isdigit() and (match := _YEAR_LAST.match(value)):
            first, second = int(match["first"]), int(match["second"])
            days += second <= 12 < first <= 31
            months += first <= 12 < second <= 31
            if first != second and max(first, second) <= 12:
                in_doubt = in_doubt or value
    return days, months, in_doubt


def has_dotted_date(text: str) -> bool:
    return bool((match := _YEAR_LAST.match(text)) and match["mark"] == ".")


def looks_like_time(value: Any) -> bool:
    """For telling columns apart. Bare numbers do not count: ids and prices are numbers too."""
    if isinstance(value, date):
        return True
    if not isinstance(value, str) or _NUMBER.fullmatch(value.strip()):
        return False
    if not any(map(str.isdigit, value[:_LONGEST])):
        return False
    if len(value) <= _LONGEST and MONTH_AND_YEAR.fullmatch(in_english(value)):
        return True
    for day_first in (True, False):
        try:
            return bool(TimeReader(UTC, day_first, zone_is_given=True).local(value))
        except BadTimeError:
            pass
    return False


class TimeReader:
    def __init__(
        self, zone: tzinfo, day_first: bool | None = None, *, zone_is_given: bool = False
    ) -> None:
        self.zone = zone
        self.day_first = day_first
        self.assumed_zone = False
        self._zone_is_given = zone_is_given

    def one(self, value: Any, offset: Any = None) -> datetime:
        """A post's time in UTC. `offset`, such as +0530, is used if the value has no known zone."""
        moment = self.local(value, offset)
        if moment.tzinfo is None:
            self.assumed_zone = True
            moment = datetime.combine(moment, moment.time(), self.zone)
        if not EARLIEST <= moment < TOO_LATE:
            raise BadTimeError(f"impossible time {_shown(value)}")
        return moment.astimezone(UTC)

    def local(self, value: Any, offset: Any = None) -> datetime:
        """The time as written, with a zone only if it names one."""
        try:
            if type(value) is str and not offset and _ISO.fullmatch(value):
                return datetime.fromisoformat(value)
            moment, name = self._parsed(value)
            if not moment.tzinfo and (name or offset):
                zone = zone_named(name or "") or zone_named(str(offset).strip()[:_LONGEST])
                if zone:
                    return moment.replace(tzinfo=zone)
            moment.utcoffset()  # dateutil accepts offsets of over a day
        except BadTimeError:
            raise
        except (ValueError, ArithmeticError):
            raise BadTimeError(f"unreadable time {_shown(value)}") from None
        if name and not self._zone_is_given:
            raise BadTimeError(f"unknown zone in {_shown(value)}; name it with --time-zone")
        return moment

    def _parsed(self, value: Any) -> tuple[datetime, str | None]:
        if isinstance(value, str) and (text := value.strip()):
            if len(text) > _LONGEST:
                raise ValueError
            if _NUMBER.fullmatch(text) and not _PERIOD.fullmatch(text):
                if _ROUNDED.fullmatch(text):
                    raise BadTimeError(f"a spreadsheet has rounded the time {text!r}")
                return _from_number(float(text.replace(",", "."))), None
            return self._from_text(text)
        if isinstance(value, datetime):
            return value, None
        if isinstance(value, date):
            return datetime.combine(value, time()), None
        if type(value) in (int, float):
            return _from_number(value), None
        if value is None or isinstance(value, str):
            raise BadTimeError("no time")
        raise ValueError

    def _from_text(self, text: str) -> tuple[datetime, str | None]:
        if match := _YEAR_LAST.match(text):
            before, first, _, second, year, after = match.groups("")
            clock = f"{before} {after}".strip()
            if self.day_first is None and day_order_votes([text])[2]:
                raise BadTimeError(f"{text!r} may start with the day or the month")
            day_first = int(first) > 12 if self.day_first is None else self.day_first
            day, month = (first, second) if day_first else (second, first)
            century = "" if len(year) == 4 else "19" if year >= "70" else "20"
            text = f"{century}{year}-{month:0>2}-{day:0>2} {clock}".rstrip()
            if int(month) > 12:
                raise ValueError
        elif (match := _X_TIME.fullmatch(text)) and match[1] in MONTHS:
            month, day, clock, zone, year = match.groups()
            text = f"{year}-{MONTHS[month]}-{day} {clock}{' ' * zone.isalpha()}{zone}"
        name = None
        text = _DOTTED_CLOCK.sub(_with_colons, _FILLER.sub("", text))
        if (match := _ZONE_NAME.fullmatch(text)) and match[2].title() not in MONTHS:
            text, name = match.groups()
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            moment = _from_words(in_english(text))
        return moment, None if moment.tzinfo else name


def _with_colons(clock: re.Match[str]) -> str:
    return ":".join(filter(None, clock.groups()))


def _from_number(number: float) -> datetime:
    if 1e7 < number < 1e14 and (match := _COMPACT.fullmatch(str(int(number)))):
        return datetime.fromisoformat(f"{match[1]}T{match[2] or '00'}")
    if 20_000 < number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 1e8:
        raise BadTimeError(f"impossible time {number:g}")
    for per_second in (1, 10**3, 10**6, 10**9):
        if number < 1e11 * per_second:
            return _EPOCH + timedelta(microseconds=round(number * 10**6 / per_second))
    raise ValueError


@lru_cache(maxsize=8192)
def _from_words(text: str) -> datetime:
    if match := _PERIOD.fullmatch(text):
        return datetime.fromisoformat(f"{match[1] or match[4]}-{match[2] or match[3]:0>2}-01")
    if MONTH_AND_YEAR.fullmatch(text):
        raise BadTimeError(f"{text!r} may be a day or a year; write the year with four digits")
    if not _ONE_ORDER.search(text):
        raise ValueError  # dateutil would guess, value by value, which number is the month
    from dateutil import parser

    # dateutil reads GMT+2 as two hours behind, as POSIX does; people mean the opposite.
    moment = parser.parse(_GMT_OFFSET.sub("", text), default=_NO_DATE, tzinfos=_named_zone)
    if moment.year == _NO_DATE.year:
        raise ValueError
    return moment


def _named_zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name is None:
        return None
    if (zone := zone_named(name)) is None:
        raise ValueError
    return zone


def _shown(value: Any) -> str:
    return repr(str(value)[:_LONGEST]) if not isinstance(value, dict | list) else "(not a value)"
