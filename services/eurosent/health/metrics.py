"""The store as Prometheus series, read at scrape time so that there is no second copy.

When the store does not answer, only `eurosent_store_up 0` is exported: stale numbers must
not look fresh.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import asdict
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from eurosent.health.sources import source_health
from eurosent.runtime.clock import Clock
from eurosent.store import Store, StoreError
from eurosent.store.losses import KAFKA
from eurosent.store.outbox import Outbox, is_muted
from eurosent.store.tables import MINUTE_S
from eurosent_core.counting.counts import (
    COLUMNS,
    DAY_S,
    HOUR_S,
    POSTS,
    STORIES,
    Ints,
    bucket_start,
    tone,
)
from eurosent_core.records import ALL_TOPICS, CLASSES, Alert

WINDOWS = {"5m": 5 * MINUTE_S, "1h": HOUR_S, "24h": DAY_S}
# An episode can open and end between two scrapes, above all while catching up.
ALERT_HOLD_S = 600

_FAMILIES: dict[str, tuple[str, Sequence[str]]] = {
    "posts": ("Posts counted in the window.", ("window", "topic", "label")),
    "stories": ("Distinct stories in the window.", ("window", "topic", "label")),
    "tone": ("(positive - negative) / all stories in the window.", ("window", "topic")),
    "posts_read_total": ("Posts read from all sources.", ()),
    "posts_accounted_total": ("Posts read, by what became of them.", ("outcome",)),
    "alert_active": ("1 for each alert that is on.", ("kind", "topic", "direction", "source")),
    "alerts_total": ("Alerts raised.", ("kind",)),
    "source_up": ("1 unless the source is down or silent.", ("source",)),
    "source_complete_to_seconds": ("The time up to which a source is read.", ("source",)),
    "closed_to_seconds": ("The time up to which buckets are closed.", ()),
    "last_commit_seconds": ("When the store was last written to.", ()),
    "lost_records": ("Records that Kafka deleted before they were counted.", ()),
    "lost_posts": ("Posts that those records are known to have held.", ()),
    "last_loss_seconds": ("When a loss was last noticed.", ()),
    "outbox_messages": ("Alert messages waiting to be sent.", ()),
    "learning": ("1 while the baseline is still being learnt.", ()),
    "store_up": ("1 if the store answered this scrape.", ()),
}

Sample = tuple[str, Sequence[str], float]


class StoreCollector(Collector):
    def __init__(self, store: Store, clock: Clock) -> None:
        self._store, self._clock = store, clock
        self._first_seen: dict[str, float] | None = None

    def describe(self) -> Iterable[Metric]:
        return _families().values()

    def collect(self) -> Iterable[Metric]:
        now = self._clock.now()
        samples: list[Sample]
        try:
            samples = [*self._windows(int(now)), *self._pipeline(now), ("store_up", (), 1)]
        except StoreError:
            samples = [("store_up", (), 0)]
        families = _families()
        for name, labels, value in samples:
            families[name].add_metric(labels, value)
        return [family for family in families.values() if family.samples]

    def _windows(self, now: int) -> Iterator[Sample]:
        end = bucket_start(now, MINUTE_S) + MINUTE_S
        sums = {window: self._sum(end - span_s, end) for window, span_s in WINDOWS.items()}
        topics = sorted({ALL_TOPICS}.union(*sums.values()))
        for window, by_topic in sums.items():
            values = np.array([by_topic[topic] for topic in topics])
            tones = tone(values[:, STORIES]).tolist()
            for topic, row, mood in zip(topics, values.tolist(), tones, strict=True):
                for label, posts, stories in zip(CLASSES, row[POSTS], row[STORIES], strict=True):
                    yield "posts", (window, topic, label), posts
                    yield "stories", (window, topic, label), stories
                if not math.isnan(mood) or topic == ALL_TOPICS:
                    yield "tone", (window, topic), 0 if math.isnan(mood) else mood

    def _sum(self, start: int, end: int) -> Mapping[str, Ints]:
        """Whole hours come from the hourly counts, and only the edges from the minutes."""
        first = min(bucket_start(start + HOUR_S - 1, HOUR_S), end)
        last = max(bucket_start(end, HOUR_S), first)
        sums: dict[str, Ints] = defaultdict(lambda: np.zeros(len(COLUMNS), np.int64))
        for piece in (start, first, MINUTE_S), (first, last, HOUR_S), (last, end, MINUTE_S):
            if piece[0] < piece[1]:
                counts = self._store.counts(*piece)
                summed = counts.by_topic(np.zeros_like(counts.times))
                for series, values in zip(summed.series.tolist(), summed.values, strict=True):
                    sums[summed.names[series].topic] += values
        return sums

    def _pipeline(self, now: float) -> Iterator[Sample]:
        store = self._store
        totals, progress, outbox = asdict(store.totals()), store.progress(), store.outbox()
        yield "posts_read_total", (), totals.pop("read")
        yield from (("posts_accounted_total", (name,), count) for name, count in totals.items())

        alerts = [alert for alert in store.alerts() if alert.time > progress.archive_to]
        alerts = [alert for alert in alerts if alert.source != KAFKA]  # losses have their series
        kinds = Counter(alert.kind for alert in alerts)
        yield from (("alerts_total", (k,), kinds[k]) for k in ("tone", "surge", "silence"))
        yield from (("alert_active", labels, 1) for labels in self._active(alerts, outbox, now))
        yield "outbox_messages", (), len(outbox.messages)

        losses = store.kafka_offsets().losses
        yield "lost_records", (), sum(loss.records for loss in losses)
        yield "lost_posts", (), sum(loss.posts for loss in losses)
        yield "last_loss_seconds", (), max((loss.noticed for loss in losses), default=0)

        for source in source_health(progress, now):
            yield "source_up", (source.name,), source.up
            if source.complete_to is not None:
                yield "source_complete_to_seconds", (source.name,), source.complete_to
        if progress.closed_to is not None:
            yield "closed_to_seconds", (), progress.closed_to
        if committed_at := store.committed_at():
            yield "last_commit_seconds", (), committed_at
        status = store.watch_status()
        yield "learning", (), status is None or status.learning

    def _active(self, alerts: list[Alert], outbox: Outbox, now: float) -> list[tuple[str, ...]]:
        before, sent_before_rebuild = self._first_seen, self._store.sent_before_rebuild()
        if sent_before_rebuild > (self._store.watched_to() or 0):
            alerts = []  # a rebuild is going through old ones
        self._first_seen = seen = {
            alert.id: (
                alert.time
                if before is None or alert.time <= sent_before_rebuild
                else before.get(alert.id, now)
            )
            for alert in alerts
        }
        return sorted(
            {
                (alert.kind, alert.topic, alert.direction or "", alert.source or "")
                for alert in alerts
                if (alert.end is None or abs(now - seen[alert.id]) < ALERT_HOLD_S)
                and not is_muted(alert.topic, outbox.mutes, now)
            }
        )


def _families() -> dict[str, GaugeMetricFamily | CounterMetricFamily]:
    return {
        name: (CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily)(
            f"eurosent_{name}", meaning, labels=labels
        )
        for name, (meaning, labels) in _FAMILIES.items()
    }
