"""Counts and alerts as CSV. Sources are added up, and an empty period has no row."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, tzinfo
from itertools import groupby
from operator import itemgetter
from typing import TextIO

import numpy as np

from eurosent.files.writing import CsvWriter
from eurosent.reports.model_changes import Era, model_eras
from eurosent.store import Store
from eurosent.store.tables import LAST_KEY
from eurosent_core.counting.counts import BUCKET_S, COLUMNS, DAY_S, HOUR_S, Counts
from eurosent_core.errors import InputError
from eurosent_core.records import Alert

PERIODS = {"5m": BUCKET_S, "hour": HOUR_S, "day": DAY_S}
ALERT_COLUMNS = (
    *("id", "time", "start", "end", "kind", "topic", "direction", "source"),
    *("summary", "terms", "stories"),
)
_READ_SPAN_S = 100 * DAY_S


def write_counts(
    file: TextIO,
    store: Store,
    *,
    start: int = 0,
    end: int = LAST_KEY,
    width_s: int = BUCKET_S,
    zone: tzinfo = UTC,
    topics: Collection[str] = (),
    lang: str | None = None,
) -> int:
    """Write every period that the span touches, whole, and return the number of rows.

    Open a file for it with `newline=""`. No `topics` means all of them, as does no `lang`.
    """
    parts = _counts_by_period(store, start, end, width_s, zone, lang)
    eras = model_eras(store, start, end)
    writer = CsvWriter(file, ("time", "topic", *COLUMNS, "model"))
    rows = 0
    for part in parts:
        if len(part := part.where(lambda name: not topics or name.topic in topics)):
            writer.write_rows(_rows(part, width_s, zone, eras))
            rows += len(part)
    return rows


def write_alerts(file: TextIO, alerts: Iterable[Alert], zone: tzinfo = UTC) -> int:
    rows = [
        (
            alert.id,
            *(time and _spelled(time, zone) for time in (alert.time, alert.start, alert.end)),
            *(alert.kind, alert.topic, alert.direction, alert.source, alert.summary),
            ", ".join(alert.terms),
            "\n".join(" ".join(example.text.split()) for example in alert.examples),
        )
        for alert in alerts
    ]
    CsvWriter(file, ALERT_COLUMNS).write_rows(rows)
    return len(rows)


def has_buckets(store: Store, start: int, end: int) -> bool:
    """Whether the span's first hour with posts still has five-minute counts, which expire first."""
    hours = next(store.counts_in_parts(start, end, HOUR_S), None)
    return hours is None or bool(len(store.counts(first := int(hours.times[0]), first + HOUR_S)))


def _counts_by_period(
    store: Store, start: int, end: int, width_s: int, zone: tzinfo, lang: str | None
) -> Iterator[Counts]:
    """Not a generator, so that a refusal comes before the header is written."""
    span = store.span()
    if span is None or max(start, span[0]) >= min(end, span[1]):
        return iter(())
    start = _period(max(start, span[0]), width_s, zone)
    end = _next_period(min(end, span[1]) - 1, width_s, zone)
    if width_s == BUCKET_S:
        return (part.by_topic() for part in store.counts_in_parts(start, end, lang=lang))

    edges = [_period(time, width_s, zone) for time in range(start, end, _READ_SPAN_S)] + [end]
    stored_s = width_s if zone is UTC else BUCKET_S if any(e % HOUR_S for e in edges) else HOUR_S
    if stored_s == BUCKET_S and not has_buckets(store, start, end):
        raise InputError(
            f"{zone} is not a whole number of hours from UTC, which needs five-minute counts, "
            "and those of this span have expired. Choose a later start or another zone."
        )

    def summed(first: int, last: int) -> Counts:
        counts = store.counts(first, last, stored_s, lang=lang)
        times, place = np.unique(counts.times, return_inverse=True)
        periods = np.array([_period(time, width_s, zone) for time in times.tolist()], np.int64)
        return counts.by_topic(periods[place])

    return map(summed, edges, edges[1:])


def _period(time: int, width_s: int, zone: tzinfo) -> int:
    local = datetime.fromtimestamp(time, zone)
    if width_s == DAY_S:
        return int(local.replace(hour=0, minute=0, second=0, fold=0).timestamp())
    return time - (local.minute * 60 + local.second) % width_s


def _next_period(time: int, width_s: int, zone: tzinfo) -> int:
    # Half a period more, because a day has 23 to 25 hours.
    return _period(_period(time, width_s, zone) + width_s * 3 // 2, width_s, zone)


def _spelled(time: int, zone: tzinfo) -> str:
    return datetime.fromtimestamp(time, zone).isoformat().replace("+00:00", "Z")


def _rows(
    counts: Counts, width_s: int, zone: tzinfo, eras: Sequence[Era]
) -> Iterator[tuple[object, ...]]:
    """A period in which the model changes has both models, joined by a plus."""
    starts = [era.start for era in eras[1:]]
    rows = zip(counts.times.tolist(), counts.series.tolist(), counts.values.tolist(), strict=True)
    for time, own in groupby(rows, itemgetter(0)):
        end = _next_period(time, width_s, zone) if width_s == DAY_S else time + width_s
        touched = eras[bisect_right(starts, time) : bisect_left(starts, end) + 1]
        models = "+".join(dict.fromkeys(model for era in touched for model in era.models))
        spelled = _spelled(time, zone)
        yield from ((spelled, counts.names[at].topic, *values, models) for _, at, values in own)
