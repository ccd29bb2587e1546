"""The span, topic and language that a request asks for."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from eurosent.reports.names import read_language
from eurosent.reports.spans import read_time
from eurosent.store import Store
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S, STORIES, bucket_start
from eurosent_core.errors import InputError
from eurosent_core.records import ALL_TOPICS

LONGEST_S = 100 * 366 * DAY_S
ENOUGH_STORIES = 100

_LAST = re.compile(r"([1-9]\d{0,4})([hdy])", re.ASCII)
_UNIT_S = {"h": HOUR_S, "d": DAY_S, "y": 365 * DAY_S}
_DEFAULT_SPANS = (7 * DAY_S, 30 * DAY_S, 365 * DAY_S)


class Selection(NamedTuple):
    start: int
    end: int
    topic: str
    lang: str | None = None


def selection(store: Store, query: Mapping[str, str], now: int) -> Selection:
    """With no `to`, the span ends now, or at the last post if that is over a week old."""
    present = bucket_start(now) + BUCKET_S
    first, last = store.span(now + DAY_S) or store.span() or (present - DAY_S, present)
    end = present if now - last < 7 * DAY_S and first < present else last
    if "to" in query:
        end = read_time("to", query["to"], is_end=True)

    if "from" in query:
        start = read_time("from", query["from"])
    elif found := _LAST.fullmatch(query.get("last", "")):
        start = max(end - int(found[1]) * _UNIT_S[found[2]], 0)
    elif query.get("last", "all") == "all":
        earliest = first if "last" in query else _default_start(store, first, end)
        start = min(earliest, end - HOUR_S)
    else:
        raise InputError("last must be a span such as 24h, 7d or 1y, or all.")
    if not 0 < end - start <= LONGEST_S:
        raise InputError("The range must start before it ends, and last at most 100 years.")
    topic = query.get("topic", ALL_TOPICS).strip().lower() or ALL_TOPICS
    return Selection(start, end, topic, read_language("lang", query.get("lang", "")))


def _default_start(store: Store, first: int, end: int) -> int:
    """The last week, or as much more as it takes to have something to show."""
    for span_s in _DEFAULT_SPANS:
        if end - span_s <= first:
            break
        counts = store.counts(end - span_s, end, DAY_S).where(lambda s: s.topic == ALL_TOPICS)
        if counts.values[:, STORIES].sum() >= ENOUGH_STORIES:
            return end - span_s
    return first
