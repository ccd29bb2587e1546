"""The watch step: show closed buckets to the watcher, and keep what it says.

Its state, its position, the alerts and the outbox are saved together, so a restart or a
second aggregator repeats nothing.
"""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from eurosent.settings.selections import EVERY_SOURCE, TOPIC_PREFIX
from eurosent.store.backend import Transaction, damaged
from eurosent.store.commit import Ledger
from eurosent.store.counts import as_counts
from eurosent.store.examples import read_examples
from eurosent.store.outbox import enqueue
from eurosent.store.tables import LAST_KEY, Tables, load, pack, unpack
from eurosent_core.counting.counts import BUCKET_S
from eurosent_core.counting.progress import Progress
from eurosent_core.counting.scored import stable_id
from eurosent_core.records import Alert, Example

if TYPE_CHECKING:
    from eurosent_core.alerts.watcher import Watcher

BUCKETS_A_STEP = 4000


class StoredAlert(Struct):
    """The examples stand apart, by key, so that a deleted post's text can be removed."""

    alert: Alert
    quoted: list[int]


class Position(Struct):
    watched_to: int | None = None
    fresh_starts: int = 0
    in_outage: list[str] = []


def is_behind(tx: Transaction) -> bool:
    progress, position = load(tx, "progress", Progress), load(tx, "position", Position)
    return progress.closed_to is not None and (
        progress.closed_to > (position.watched_to or 0)
        or progress.fresh_starts != position.fresh_starts
        or _in_outage(progress) != position.in_outage
    )


def watch_step(tx: Transaction, tables: Tables, alerts_per_year: float) -> list[Alert]:
    # Loading the compiled detectors takes a moment that `export` and `alerts` need not pay.
    from eurosent_core.alerts.watcher import Watcher

    progress = load(tx, "progress", Progress)
    if progress.start is None or progress.closed_to is None:
        return []
    state = tx.load("watcher")
    watcher = load_watcher(state, alerts_per_year) if state else None
    abandoned = []
    if watcher and progress.fresh_starts != load(tx, "position", Position).fresh_starts:
        abandoned, watcher = watcher.abandon(), None
    watcher = watcher or Watcher(progress.start, alerts_per_year)
    pages = tx.scan(tables.counts[BUCKET_S], watcher.position, progress.closed_to, BUCKETS_A_STEP)
    until = pages[-1][0] + BUCKET_S if len(pages) == BUCKETS_A_STEP else progress.closed_to
    alerts = watcher.advance(
        as_counts(tx, tables, pages), until, progress.gaps, partial(read_examples, tx, tables)
    )
    if until == progress.closed_to:
        alerts += watcher.end_recovered(progress.gaps)
    for_sending = abandoned + [alert for alert in alerts if alert.time > progress.archive_to]
    if alerts := abandoned + alerts:
        known = tx.get(tables.alerts, {alert_key(alert.id) for alert in alerts})
        enqueue(tx, for_sending, {alert.id for alert in alerts if alert_key(alert.id) in known})
        save_alerts(tx, tables, alerts, known)
    tx.save("watcher", watcher.dump())
    tx.save(
        "position", pack(Position(watcher.position, progress.fresh_starts, _in_outage(progress)))
    )
    if until == progress.closed_to:
        tx.save("status", pack(watcher.status()))
    return alerts


def note_selections(tx: Transaction, selections: Mapping[str, int]) -> list[str]:
    """Keep a hash of what each source or own topic selects; return those that have changed."""
    before = load(tx, "selections", dict[str, int])
    # A topic that comes back after a pause has an outdated baseline, so a new one counts too.
    before = {name: 0 for name in selections if name.startswith(TOPIC_PREFIX)} | before
    changed = [name for name, now in selections.items() if before.get(name, now) != now]
    state = tx.load("watcher")
    tx.save("selections", pack(selections))
    if not (changed and state):
        return []
    watcher = load_watcher(state, alerts_per_year=1)
    watcher.relearn(lambda source: source in changed or EVERY_SOURCE in changed)
    watcher.relearn_topics(lambda topic: TOPIC_PREFIX + topic in changed)
    tx.save("watcher", watcher.dump())
    return changed


def read_alerts(tx: Transaction, tables: Tables, start: int, end: int) -> list[Alert]:
    """The episodes that touch the span, oldest first."""
    stored = [unpack(value, StoredAlert) for _, value in tx.scan(tables.alerts, 0, LAST_KEY)]
    stored = [s for s in stored if s.alert.start < end and (s.alert.end or LAST_KEY) > start]
    texts = tx.get(tables.quoted, {key for each in stored for key in each.quoted})
    quoted = {key: unpack(value, Example) for key, value in texts.items()}
    alerts = [
        replace(each.alert, examples=tuple(quoted[key] for key in each.quoted if key in quoted))
        for each in stored
    ]
    return sorted(alerts, key=lambda alert: (alert.time, alert.id))


def _in_outage(progress: Progress) -> list[str]:
    return sorted(gap.source for gap in progress.gaps if gap.outage and gap.end is None)


def load_watcher(state: bytes, alerts_per_year: float) -> "Watcher":
    from eurosent_core.alerts.memory import DamagedStateError
    from eurosent_core.alerts.watcher import Watcher

    try:
        return Watcher.load(state, alerts_per_year)
    except DamagedStateError as error:
        raise damaged(f"the alert baselines: {error.__cause__}") from None


def alert_key(alert_id: str) -> int:
    return stable_id(alert_id) % LAST_KEY


def save_alerts(
    tx: Transaction, tables: Tables, alerts: list[Alert], known: dict[int, bytes]
) -> None:
    age = load(tx, "ledger", Ledger).age
    stored = {key: unpack(value, StoredAlert) for key, value in known.items()}
    for alert in alerts:
        key = alert_key(alert.id)
        if key in stored:
            quoted = stored[key].quoted
        else:
            quoted = [example.key for example in alert.examples]
            tx.put(tables.quoted, {example.key: pack(example) for example in alert.examples}, age)
        stored[key] = StoredAlert(replace(alert, examples=()), quoted)
    tx.put(tables.alerts, {key: pack(each) for key, each in stored.items()}, age)
