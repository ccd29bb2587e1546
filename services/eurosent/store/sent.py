"""Which alerts have been sent: no alert twice because of a rebuild, and each loss once."""

from msgspec import Struct
from msgspec.structs import replace

from eurosent.store.backend import Transaction
from eurosent.store.commit import Ledger
from eurosent.store.losses import KAFKA, Loss, describe
from eurosent.store.offsets import Offsets
from eurosent.store.outbox import Message, Outbox
from eurosent.store.tables import LAST_KEY, Tables, load, pack
from eurosent.store.watch import Position, StoredAlert
from eurosent_core.counting.scored import stable_id
from eurosent_core.records import Alert

# One loss shows on each partition in turn, so its alert waits for a pause, or until it is late.
SETTLE_S, LATEST_S = 10, 60


class SentUpTo(Struct, frozen=True, order=True):
    """A position of the watcher up to which every alert has been sent."""

    fresh_starts: int = 0
    watched_to: int = 0


def so_far(tx: Transaction) -> SentUpTo | None:
    """None while a message waits, which a rebuild would have to send."""
    position = load(tx, "position", Position)
    if load(tx, "outbox", Outbox).messages:
        return None
    return SentUpTo(position.fresh_starts, max(position.watched_to or 0, sent_before_rebuild(tx)))


def sent_before_rebuild(tx: Transaction) -> int:
    before = load(tx, "told", SentUpTo)
    started_afresh = load(tx, "position", Position).fresh_starts > before.fresh_starts
    return 0 if started_afresh else before.watched_to


def drop_sent_before(tx: Transaction, alerts: list[Alert]) -> list[Alert]:
    """Take out of the outbox what was sent of these alerts before. Returns the alerts."""
    if alerts and (until := sent_before_rebuild(tx)):
        sent = {(alert.id, "start") for alert in alerts if alert.time <= until}
        sent |= {(alert.id, "end") for alert in alerts if alert.end and alert.end < until}
        outbox = load(tx, "outbox", Outbox)
        outbox.messages = [m for m in outbox.messages if (m.alert_id, m.event) not in sent]
        tx.save("outbox", pack(outbox))
    return alerts


def unannounced_losses(tx: Transaction, now: int) -> list[Loss]:
    announced = load(tx, "losses_told", set[tuple[int, int]])
    new = [loss for loss in load(tx, "offsets", Offsets).losses if _name(loss) not in announced]
    ages = [abs(now - loss.noticed) for loss in new]
    return new if new and (min(ages) >= SETTLE_S or max(ages) >= LATEST_S) else []


def announce_losses(tx: Transaction, tables: Tables, now: int) -> Alert | None:
    """Raise one alert for the new losses. It is over as it opens, so it is one message."""
    from eurosent_core.alerts.explain import silence_alert

    if not (new := unannounced_losses(tx, now)):
        return None
    gaps = [gap for loss in new for gap in loss.gaps()]
    alert = replace(
        silence_alert(KAFKA, now, now, describe(new)),
        start=min(gap.start for gap in gaps),
        end=max(gap.end or now for gap in gaps),
    )
    outbox, age = load(tx, "outbox", Outbox), load(tx, "ledger", Ledger).age
    outbox.messages.append(Message(alert.id, alert.topic, "start"))
    tx.put(tables.alerts, {stable_id(alert.id) % LAST_KEY: pack(StoredAlert(alert, []))}, age)
    tx.save("outbox", pack(outbox))
    tx.save("losses_told", pack(list(map(_name, load(tx, "offsets", Offsets).losses))))
    return alert


def _name(loss: Loss) -> tuple[int, int]:
    return loss.partition, loss.noticed
