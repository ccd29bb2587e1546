"""Count records from Kafka, and save in the same transaction how far they go.

The counts and the offsets are thus rolled back or flushed together, and whatever they lack is
read again. Each partition has two offsets. The one in the scored topic says where to read. The
one in the posts topic says what is counted, and holds even when posts are scored a second time.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from eurosent.store.backend import Transaction
from eurosent.store.commit import Ledger, Totals
from eurosent.store.losses import Loss, Losses
from eurosent.store.tables import load, pack
from eurosent_core.counting.progress import Progress
from eurosent_core.counting.scored import Scored

_SENDERS_KEPT = 16


class Bookmark(Struct, frozen=True):
    """The next offset to read in a partition of the scored topic.

    `stamp` is that of the record before it, and tells this topic from one that was made again.
    """

    next: int = 0
    stamp: int | None = None


class Origin(Struct, frozen=True):
    """The part of the posts topic, from `start` up to `end`, that a scored record stands for.

    `expected` is below `start` if Kafka had deleted the records between. `offsets` and `stamps`
    list the records that were read; `posts` and `rejects` give the offset of each row and reject.
    `sent` is each sender's own count of its posts in this partition, before and after.
    """

    topic_id: str
    expected: int
    start: int
    end: int
    offsets: list[int]
    stamps: list[int]
    posts: list[int]
    rejects: list[int]
    sent: dict[str, tuple[int, int]]


class ScoredRecord(NamedTuple):
    """A record of the scored topic. One in format 1 has no origin."""

    partition: int
    offset: int
    stamp: int
    scored: Scored
    outside: bool
    origin: Origin | None


class Extent(NamedTuple):
    """What Kafka says of one partition. The posts before `posts_passed` will not be scored now."""

    topic_id: str
    posts_passed: int
    scored_start: int
    scored_end: int


class Partition(Struct):
    """Posts before `counted_to` are counted or lost. After format 1 it is not `exact`, but low.

    `newest` is the latest stamp counted, and `reached` each source's latest `complete_to`.
    """

    bookmark: Bookmark = Bookmark()
    topic_id: str = ""
    counted_to: int = 0
    exact: bool = True
    newest: int = 0
    reached: dict[str, int | None] = field(default_factory=dict)
    sent: dict[str, int] = field(default_factory=dict)


class Offsets(Struct):
    """It has not `begun` in a store that is new, flushed, or from format 1."""

    begun: bool = False
    partitions: dict[int, Partition] = field(default_factory=dict)
    losses: list[Loss] = field(default_factory=list)

    def bookmark(self, number: int) -> Bookmark:
        return self.partitions.get(number, Partition()).bookmark

    def behind(self, group: Mapping[int, int]) -> int:
        """How many records a consumer group has passed that the store has not."""
        return sum(max(at - self.bookmark(number).next, 0) for number, at in group.items())


class Taken(NamedTuple):
    """`bookmarks` has the partitions that were read from the right one, as they now stand."""

    added: Totals
    bookmarks: dict[int, Bookmark]


def begin(tx: Transaction, inherited: Mapping[int, int]) -> None:
    """A store that counted records in format 1 goes on from the `inherited` offsets."""
    if not load(tx, "offsets", Offsets).begun:
        progress = load(tx, "progress", Progress)
        has_read = progress.pulses or progress.outside_seen is not None
        partitions = {n: Partition(Bookmark(at), exact=False) for n, at in inherited.items()}
        tx.save("offsets", pack(Offsets(True, partitions if has_read else {})))


def take(
    tx: Transaction,
    records: Sequence[ScoredRecord],
    read_from: Mapping[int, Bookmark],
    now: int,
    commit: Callable[[list[Scored], bool], Totals],
) -> Taken:
    """Commit what is new in the records.

    A partition is left out unless the store still stands where it was `read_from`: another
    aggregator may have gone on, or the store may have gone back.
    """
    offsets = load(tx, "offsets", Offsets)
    ours = {
        n for n, bookmark in read_from.items() if offsets.begun and offsets.bookmark(n) == bookmark
    }
    losses = Losses(offsets.losses, now)
    batches, outside, repeats = [], False, 0
    for record in records:
        if record.partition not in ours:
            continue
        partition = offsets.partitions.setdefault(record.partition, Partition())
        if record.offset >= partition.bookmark.next:
            batches.append(_new_part(record, partition, losses))
            repeats += _size(record.scored) - _size(batches[-1])
            outside |= record.outside and len(batches[-1].rows) > 0
            partition.bookmark = Bookmark(record.offset + 1, record.stamp)
        elif Bookmark(record.offset + 1, record.stamp) != partition.bookmark:
            # Not the record that was counted last, so the topic was made again or cut short.
            partition.bookmark = Bookmark()
            ours.remove(record.partition)
            if not partition.exact:
                losses.add(record.partition, "scored", range(0), partition.newest, {})

    losses.show_gaps(tx)  # first, so that the buckets do not close without them
    added = commit(batches, outside) if batches else Totals()
    losses.show_gaps(tx)  # a pulse that starts the buckets afresh drops every gap
    if repeats:
        ledger, more = load(tx, "ledger", Ledger), Totals(read=repeats, repeated=repeats)
        ledger.totals, added = ledger.totals + more, added + more
        tx.save("ledger", pack(ledger))
    tx.save("offsets", pack(offsets))
    return Taken(added, {number: offsets.bookmark(number) for number in ours})


def audit(tx: Transaction, extents: Mapping[int, Extent], now: int) -> None:
    """Note the losses that no later record has come to reveal."""
    offsets = load(tx, "offsets", Offsets)
    losses = Losses(offsets.losses, now)
    for number in short_partitions(offsets, extents):
        partition, extent = offsets.partitions.setdefault(number, Partition()), extents[number]
        if partition.exact:
            missing = range(partition.counted_to, extent.posts_passed)
            losses.add(number, "posts", missing, partition.newest, partition.reached)
            partition.counted_to = missing.stop
        else:
            missing = range(partition.bookmark.next, extent.scored_end)
            losses.add(number, "scored", missing, partition.newest, partition.reached)
            partition.bookmark = Bookmark(missing.stop)
    losses.show_gaps(tx)
    tx.save("offsets", pack(offsets))


def short_partitions(offsets: Offsets, extents: Mapping[int, Extent]) -> list[int]:
    """Those with nothing left to read, although not everything has been counted."""

    def is_short(partition: Partition, extent: Extent) -> bool:
        emptied = extent.scored_start == extent.scored_end
        if not partition.exact:
            return emptied and partition.bookmark.next < extent.scored_end
        return (
            (emptied or partition.bookmark.next == extent.scored_end)
            and partition.topic_id in ("", extent.topic_id)
            and partition.counted_to < extent.posts_passed
        )

    return [
        number
        for number, extent in extents.items()
        if offsets.begun and is_short(offsets.partitions.get(number, Partition()), extent)
    ]


def _new_part(record: ScoredRecord, partition: Partition, losses: Losses) -> Scored:
    number, origin, scored = record.partition, record.origin, record.scored
    skipped = range(partition.bookmark.next, record.offset)
    # Between two origins, the posts topic's offsets tell better whether anything is missing.
    if skipped and not (origin and partition.exact):
        losses.add(number, "scored", skipped, partition.newest, partition.reached)
    if origin is None:
        partition.exact = False
        losses.resume(number, record.stamp, {})
    else:
        scored = _follow(number, origin, scored, partition, losses)
    for pulse in scored.pulses:
        losses.hear(number, pulse)
        for beat in pulse.heartbeats:
            partition.reached[beat.source] = beat.complete_to
    if record.outside:
        for cell in scored.cells.values():
            partition.reached.setdefault(cell.source, None)
    return scored


def _follow(
    number: int, origin: Origin, scored: Scored, partition: Partition, losses: Losses
) -> Scored:
    """Move along the posts topic, and return the part of `scored` that was not counted before."""
    offsets = np.array(origin.offsets)
    if not partition.exact:
        partition.counted_to, partition.exact = max(partition.counted_to, origin.expected), True
        partition.newest = partition.newest or max(origin.stamps)
    # A record that is younger than any counted is new, even if its offset has been used before.
    reused = offsets[np.array(origin.stamps) > partition.newest]
    reused = reused[(reused < partition.counted_to) & ~losses.lacks(number, reused)]
    made_again = partition.topic_id not in ("", origin.topic_id)
    if made_again or len(reused):
        losses.start_over(number, partition.newest, partition.reached)
        partition.counted_to = 0 if made_again else int(reused[0])
    if missing := range(partition.counted_to, origin.start):
        losses.add(number, "posts", missing, partition.newest, partition.reached)

    def is_new(places: list[int]) -> np.ndarray:
        found = np.array(places, np.int64)
        return np.asarray((found >= partition.counted_to) | losses.lacks(number, found))

    rows, rejects = is_new(origin.posts), is_new(origin.rejects)
    goes_on = origin.offsets[-1] >= partition.counted_to
    losses.fill(number, range(origin.start, origin.end), int(rows.sum()))
    partition.topic_id = origin.topic_id
    partition.counted_to = max(partition.counted_to, origin.end)
    if origin.end > origin.start:
        partition.newest = max(partition.newest, *origin.stamps)
    if goes_on:
        unseen = {s: first - partition.sent.pop(s, 0) for s, (first, _) in origin.sent.items()}
        losses.resume(number, origin.stamps[0], unseen)
        latest = partition.sent | {sender: last for sender, (_, last) in origin.sent.items()}
        partition.sent = dict(list(latest.items())[-_SENDERS_KEPT:])
    if goes_on and rows.all() and rejects.all():
        return scored
    return dataclasses.replace(
        scored.only(rows),
        rejects=list(compress(scored.rejects, rejects)),
        pulses=scored.pulses if goes_on else [],
    )


def _size(scored: Scored) -> int:
    return len(scored.rows) + len(scored.rejects)
