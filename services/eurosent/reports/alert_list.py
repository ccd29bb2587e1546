"""The alerts of a span and a topic, chosen alike for the page, the API and the CSV."""

from collections.abc import Collection

from msgspec.structs import replace

from eurosent.store import Store
from eurosent_core.counting.counts import DAY_S
from eurosent_core.records import ALL_TOPICS, Alert


def list_alerts(store: Store, start: int, end: int, topics: Collection[str] = ()) -> list[Alert]:
    """Those that touch the span, oldest first. No `topics` means all of them."""
    alerts = [
        _ended_if_source_is_back(store, alert)
        for alert in store.alerts(start, end)
        if not topics or any(_concerns(alert, topic) for topic in topics)
    ]
    return [alert for alert in alerts if alert.end is None or alert.end > start]


def _concerns(alert: Alert, topic: str) -> bool:
    """A silent source leaves a hole in every topic."""
    return alert.kind == "silence" or topic in (ALL_TOPICS, alert.topic, *alert.topics)


def _ended_if_source_is_back(store: Store, alert: Alert) -> Alert:
    """The watcher sees a quiet source's first posts only when their bucket closes, minutes on."""
    if alert.kind != "silence" or alert.end is not None:
        return alert
    if any(gap.source == alert.source and gap.end is None for gap in store.progress().gaps):
        return alert
    watched_to = store.watched_to() or alert.time
    unwatched = store.counts(watched_to, watched_to + DAY_S)
    times = unwatched.where(lambda name: name.source == alert.source).times
    return replace(alert, end=max(int(times[0]), alert.time)) if len(times) else alert
