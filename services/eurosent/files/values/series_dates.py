"""Read a series' dates together, since their pattern settles what one date leaves open."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

from eurosent.files.values.months import in_english
from eurosent.files.values.times import MONTH_AND_YEAR, BadTimeError, TimeReader, day_order_votes

_YEAR_AND_MONTH = re.compile(r"((?:19|20)\d\d)(\d\d|[A-Za-z]{3})")
_FRIDAY, _SUNDAY = 4, 6
_DAY = timedelta(days=1)


def settle_monthly_order(clock: TimeReader, cells: Sequence[Any]) -> None:
    """Decide between day first and month first for dates such as 01/02/2012, 01/03/2012.

    No part is above 12, but only one of the two orders gives over a year of consecutive months.
    """
    days, months, in_doubt = day_order_votes(cells)
    if clock.day_first is None and in_doubt and not days + months:
        for day_first in (True, False):
            found = filter(None, days_of(TimeReader(UTC, day_first), cells))
            numbers = {12 * day.year + day.month for day in found}
            if len(numbers) > 12 and max(numbers) - min(numbers) < len(numbers):
                clock.day_first = day_first


def days_of(clock: TimeReader, cells: Sequence[Any]) -> list[date | None]:
    """None where a cell is no date."""
    moments = [_moment(clock, cell) for cell in cells]
    late = _DAY * _are_a_day_early([each for each in moments if each])
    return [(each + late).date() if each else None for each in moments]


def _are_a_day_early(moments: list[datetime]) -> bool:
    """Whether these are midnights in Europe or Asia that were written in UTC, as pandas does.

    They then fall on the day before: on Sundays but no Fridays, or on the last of each month.
    """
    if not all(each.hour >= 12 and not each.utcoffset() for each in moments):
        return False
    weekdays = {each.weekday() for each in moments}
    ends_months = all(
        each.hour >= 22 and (each + _DAY).day == 1 and not each.minute for each in moments
    )
    return ends_months or (_SUNDAY in weekdays and _FRIDAY not in weekdays)


def _moment(clock: TimeReader, written: Any) -> datetime | None:
    # "Feb-12" and "201202" are ambiguous on a post, but in a series they can only be months.
    text = str(written).strip().removesuffix(".0")[:40]
    if month := MONTH_AND_YEAR.fullmatch(in_english(text)):
        written = f"{month[1]} {'19' if month[2] >= '70' else '20'}{month[2]}"
    elif month := _YEAR_AND_MONTH.fullmatch(text):
        written = f"{month[2]} {month[1]}" if month[2].isalpha() else f"{month[1]}-{month[2]}"
    try:
        moment = clock.local(written)
    except BadTimeError:
        return None
    return moment if 1800 < moment.year < 2100 else None
