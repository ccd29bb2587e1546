"""Time zones as files name them: beside a time, in a column of their own, or in a heading."""

import re
from datetime import timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

# IST is missing on purpose: India, Ireland and Israel all use it.
_HOURS = {
    "UTC": 0, "GMT": 0, "UT": 0, "Z": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MEZ": 1,
    "MET": 1, "MEST": 2,
    "CEST": 2, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8, "JST": 9, "KST": 9,
    "AEST": 10, "AEDT": 11, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6,
    "PST": -8, "PDT": -7,
}  # fmt: skip
_PLACES = {"ET": "America/New_York", "CT": "America/Chicago", "PT": "America/Los_Angeles"}
# Over a whole column, "CET" stands for the clock on the wall, which has summer time.
_WALL_CLOCKS = {
    **dict.fromkeys(("CET", "CEST", "MEZ", "MESZ"), "Europe/Berlin"),
    **dict.fromkeys(("EET", "EEST"), "Europe/Athens"),
    **dict.fromkeys(("EST", "EDT"), _PLACES["ET"]),
    **dict.fromkeys(("PST", "PDT"), _PLACES["PT"]),
    "BST": "Europe/London",
}
_OFFSET = re.compile(r"(?:(?:GMT|UTC) ?)?(?:([+-])(\d\d?)(?::?(\d\d))?|(\d\d?):?(\d\d))")
_LAST_WORD = re.compile(r"[ _(\[]([A-Za-z]+/[\w/]+|[A-Za-z]+(?:[+-][\d:]+)?)[)\]]?$")


@lru_cache(maxsize=256)
def zone_named(name: str) -> tzinfo | None:
    """
    >>> [str(zone_named(each)) for each in ("CEST", "+0530", "530", "Europe/Rome", "IST")]
    ['UTC+02:00', 'UTC+05:30', 'UTC+05:30', 'Europe/Rome', 'None']
    """
    if name in _HOURS:
        return timezone(timedelta(hours=_HOURS[name]))
    try:
        if match := _OFFSET.fullmatch(name):
            hours, minutes = int(match[2] or match[4]), int(match[3] or match[5] or 0)
            span = timedelta(hours=hours, minutes=minutes)
            return timezone(-span if match[1] == "-" else span)
        return ZoneInfo(_PLACES.get(name, name)) if "/" in name or name in _PLACES else None
    except (KeyError, ValueError, OSError):
        return None


def zone_in_heading(heading: str) -> tzinfo | None:
    """
    >>> [str(zone_in_heading(each)) for each in ("Time (CET)", "time_et", "Time", "posted_at")]
    ['Europe/Berlin', 'America/New_York', 'None', 'None']
    """
    match = _LAST_WORD.search(heading[-80:])
    if not match:
        return None
    name = match[1] if "/" in match[1] else match[1].upper()
    return zone_named(_WALL_CLOCKS.get(name, name))
