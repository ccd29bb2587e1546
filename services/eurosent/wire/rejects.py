"""The rejects topic. A record's value is the bytes that were refused; its headers say why."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from eurosent.settings import Settings
from eurosent.wire.archive import read_to_end
from eurosent.wire.posts import PACKED_BYTES, POSTS_A_RECORD, read_plain
from eurosent.wire.records import Outgoing, header, headers_for, kind_of
from eurosent.wire.sender import Sender
from eurosent.wire.topics import names
from eurosent_core.counting.scored import stable_id
from eurosent_core.records import Batch, Reject

_FIELDS = ("source", "where", "reason")


class Listed(NamedTuple):
    id: str
    arrived: float
    reject: Reject


def pack_reject(topic: str, reject: Reject) -> Outgoing:
    details = [(name, getattr(reject, name).encode()) for name in _FIELDS]
    key = b"%016x" % stable_id(reject)
    return Outgoing(topic, 0, reject.raw, headers_for("reject") + details, key)


def list_rejects(settings: Settings) -> Iterator[Listed]:
    """Each reject once, oldest first, less those that have been sent again."""
    topic = names(settings).rejects
    # A first pass for the marks, so that no reject's bytes have to be held.
    sent_at = {
        record.key: record.offset
        for records in read_to_end(settings, topic)
        for record in records
        if kind_of(record) == "resent"
    }
    passed = set()
    for records in read_to_end(settings, topic):
        for record in records:
            # One that was sent again and refused again comes after its mark, under the same id.
            stands = record.offset > sent_at.get(record.key, -1) and record.key not in passed
            if kind_of(record) == "reject" and record.key and stands:
                passed.add(record.key)
                source, where, reason = (
                    header(record, n).decode(errors="replace") for n in _FIELDS
                )
                reject = Reject(source, where, reason, record.value or b"")
                yield Listed(record.key.decode(errors="replace"), record.timestamp / 1000, reject)


def resend(settings: Settings, chosen: Iterable[Listed], now: float) -> Iterator[tuple[str, str]]:
    """Send those whose bytes now read as posts. Yields each id, with why not if it was not sent.

    The others stay where they are: sent as they stand, they would be rejected a second time.
    """
    topic = names(settings).rejects
    with Sender(settings) as sender:
        for run in _runs(chosen):
            mended, ids = Batch(), []
            for id, _, reject in run:
                batch = read_plain(reject.raw, reject.source, reject.where)
                if batch.rejects or not batch.posts:
                    yield id, batch.rejects[0].reason if batch.rejects else "it holds no post"
                else:
                    mended.extend(batch)
                    ids.append(id)
            if ids:
                # The marks go last: dying before them leaves the rejects listed.
                sender.send_batch(mended, now)
                sender.send(Outgoing(topic, 0, b"", headers_for("resent"), i.encode()) for i in ids)
                yield from ((id, "") for id in ids)


def _runs(chosen: Iterable[Listed]) -> Iterator[list[Listed]]:
    """Each send waits for the broker's disk, so many share one."""
    run, size = [], 0
    for listed in chosen:
        run.append(listed)
        size += len(listed.reject.raw)
        if len(run) == POSTS_A_RECORD or size >= PACKED_BYTES:
            yield run
            run, size = [], 0
    yield run
