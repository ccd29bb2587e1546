"""Learn the alert baselines again from the stored counts, after a rescore has replaced them."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from eurosent.store.backend import Backend, Transaction
from eurosent.store.counts import as_counts
from eurosent.store.outbox import Outbox, enqueue
from eurosent.store.tables import Tables, load, pack
from eurosent.store.watch import BUCKETS_A_STEP, Position, alert_key, load_watcher, save_alerts
from eurosent_core.alerts.watcher import Watcher
from eurosent_core.counting.counts import BUCKET_S, DAY_S, POSTS, Counts, bucket_start
from eurosent_core.counting.progress import Progress

_STRAY_SHARE = 0.2


def rebuild_baselines(
    backend: Backend, tables: Tables, alerts_per_year: float, selections: Mapping[str, int]
) -> None:
    """The new watcher catches up beside the old one, and then takes its place.

    `selections` are those that the new counts were made with.
    """

    def first_bucket(tx: Transaction) -> int | None:
        start, end = load(tx, "progress", Progress).start, _watched_to(tx)
        pages = tx.scan(tables.counts[BUCKET_S], start or 0, end, 1)
        return pages[0][0] if pages else None

    def take_over(tx: Transaction) -> None:
        successor = Watcher.load(watcher.dump(), alerts_per_year)  # this may run more than once
        while _step(tx, tables, successor):
            pass
        state = tx.load("watcher")
        if state and successor.position == _watched_to(tx):
            _replace(tx, tables, load_watcher(state, alerts_per_year), successor)
            tx.save("selections", pack(load(tx, "selections", dict[str, int]) | {**selections}))

    if (start := backend.read(first_bucket)) is not None:
        watcher = Watcher(start, alerts_per_year)
        while backend.read(lambda tx: _step(tx, tables, watcher)):
            pass
        backend.write("alerts", take_over)


def _watched_to(tx: Transaction) -> int:
    return load(tx, "position", Position).watched_to or 0


def _step(tx: Transaction, tables: Tables, watcher: Watcher) -> bool:
    """Fold some buckets, and drop the alerts: the past ones stay as they were raised."""
    end = _watched_to(tx)
    if watcher.position >= end:
        return False
    pages = tx.scan(tables.counts[BUCKET_S], watcher.position, end, BUCKETS_A_STEP)
    until = pages[-1][0] + BUCKET_S if len(pages) == BUCKETS_A_STEP else end
    days = tx.scan(tables.counts[DAY_S], bucket_start(watcher.position, DAY_S), until)
    counts = _without_strays(as_counts(tx, tables, pages), as_counts(tx, tables, days))
    watcher.advance(counts, until, load(tx, "progress", Progress).gaps, lambda start, end: [])
    return True


def _without_strays(counts: Counts, daily: Counts) -> Counts:
    """A deleted post keeps its old model, which the watcher would take for a change of model."""
    by_model: Counter[tuple[int, str, str]] = Counter()
    by_source: Counter[tuple[int, str]] = Counter()
    sizes = daily.values[:, POSTS].sum(axis=1).tolist()
    for day, series, posts in zip(daily.times.tolist(), daily.series.tolist(), sizes, strict=True):
        source, model, _ = daily.names[series]
        by_model[day, source, model] += posts
        by_source[day, source] += posts
    kept, days = np.ones(len(counts), dtype=bool), bucket_start(counts.times, DAY_S)
    for (day, source, model), posts in by_model.items():
        if posts < _STRAY_SHARE * by_source[day, source]:
            is_stray = np.array([name[:2] == (source, model) for name in counts.names], dtype=bool)
            kept &= ~(is_stray[counts.series] & (days == day))
    return Counts(counts.times[kept], counts.series[kept], counts.values[kept], counts.names)


def _replace(tx: Transaction, tables: Tables, old: Watcher, new: Watcher) -> None:
    ended, opened = new.succeed(old)
    known = tx.get(tables.alerts, {alert_key(alert.id) for alert in (*ended, *opened)})
    opened = [alert for alert in opened if alert_key(alert.id) not in known]
    # An episode that only the new counts show is listed, and neither its start nor its end is sent.
    outbox = load(tx, "outbox", Outbox)
    outbox.unannounced |= {alert.id for alert in opened}
    tx.save("outbox", pack(outbox))
    loaded_to = load(tx, "progress", Progress).archive_to
    enqueue(tx, [each for each in ended if each.time > loaded_to], {each.id for each in ended})
    save_alerts(tx, tables, ended + opened, known)
    tx.save("watcher", new.dump())
    tx.save("status", pack(new.status()))
