"""What Kafka deleted before it was counted: how much, and the gaps that it leaves."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct, field

from eurosent.store.backend import Transaction
from eurosent.store.tables import load, pack
from eurosent_core.counting.counts import BUCKET_S, HOUR_S, Ints
from eurosent_core.counting.progress import Progress
from eurosent_core.records import Gap, Heartbeat, Pulse, iso_time

# The source that a loss's alert names, and its gap if no other source is known.
KAFKA = "kafka"
LOSSES_KEPT = 200
# A collector that was running when the records resume is heard within this time.
_HEARD_WITHIN_S = 60


class Loss(Struct):
    """Records of one partition, which arrived between `since` (0 if unknown) and `until`.

    No offsets are `missing` if the topic was made again, as nothing tells what it had held.
    `posts` is as many as the collectors' own counts reveal. `reached` is how far each source
    had come before; once it is heard again, its gap goes by its posts' own times.
    """

    partition: int
    topic: Literal["posts", "scored"]
    missing: list[tuple[int, int]]
    noticed: int
    since: int
    until: int
    reached: dict[str, int | None]
    posts: int = 0
    resumed: bool = False
    can_be_filled: bool = True
    heard: dict[str, Gap | None] = field(default_factory=dict)

    @property
    def records(self) -> int:
        return sum(end - start for start, end in self.missing)

    def gap_until(self, beat: Heartbeat) -> Gap | None:
        """The gap of a source whose first heartbeat after the loss this is."""
        start, end = self.reached.get(beat.source) or beat.since, beat.complete_to or 0
        if beat.status != "done" and end > self.until - HOUR_S:
            end = max(end, self.until)  # a live source sends posts before it vouches for them
        return Gap(beat.source, start, end, outage=True) if start and start < end else None

    def gaps(self) -> list[Gap]:
        start = self.since or self.until - BUCKET_S
        # A source that was far behind the clock, as an archive is, has no posts of these times.
        unheard = [
            source
            for source, reached in self.reached.items()
            if source not in self.heard and (reached is None or reached > start - HOUR_S)
        ]
        heard = [gap for gap in self.heard.values() if gap]
        sources = unheard or ([] if heard else [KAFKA])
        end = max(self.until, start + 1)
        return heard + [Gap(name, start, end, outage=True) for name in sources]


class Losses:
    """Changes the list that it is given. Stamps are Kafka's, in milliseconds."""

    def __init__(self, losses: list[Loss], now: int) -> None:
        self._losses, self._now = losses, now
        self._shown = self._gaps()

    def add(
        self,
        partition: int,
        topic: Literal["posts", "scored"],
        missing: range,
        stamp: int,
        reached: Mapping[str, int | None],
    ) -> None:
        last = self._latest(partition)
        if last is None or last.resumed or last.topic != topic:
            last = Loss(partition, topic, [], self._now, stamp // 1000, 0, dict(reached))
            self._losses.append(last)
        last.until, last.can_be_filled = self._now, topic == "posts"
        if missing:
            joins = last.missing and last.missing[-1][1] == missing.start
            last.missing.append((last.missing.pop()[0] if joins else missing.start, missing.stop))

    def start_over(self, partition: int, stamp: int, reached: Mapping[str, int | None]) -> None:
        """The posts topic uses its offsets a second time, so the old ones mean nothing now."""
        for loss in self._losses:
            if loss.partition == partition:
                loss.can_be_filled, loss.resumed = False, True
        self.add(partition, "posts", range(0), stamp, reached)

    def resume(self, partition: int, stamp: int, unseen: Mapping[str, int]) -> None:
        """Records go on at `stamp`. Each sender says that it sent so many posts more than came."""
        if loss := self._latest(partition):
            if not loss.resumed:
                loss.until, loss.resumed = stamp // 1000, True
            if stamp // 1000 <= loss.until + _HEARD_WITHIN_S:
                loss.posts += sum(max(posts, 0) for posts in unseen.values())

    def hear(self, partition: int, pulse: Pulse) -> None:
        for loss in self._losses:
            if loss.partition == partition and pulse.at <= loss.until + _HEARD_WITHIN_S:
                for beat in pulse.heartbeats:
                    loss.heard.setdefault(beat.source, loss.gap_until(beat))

    def lacks(self, partition: int, offsets: Ints) -> np.ndarray:
        """Which of these offsets of the posts topic are lost so far."""
        lacking = np.zeros(len(offsets), bool)
        for loss in self._open(partition):
            for start, end in loss.missing:
                lacking |= (start <= offsets) & (offsets < end)
        return lacking

    def fill(self, partition: int, found: range, posts: int) -> None:
        """These offsets have come after all, as when the processors' group is rewound."""
        for loss in self._open(partition) if found else ():
            left = [
                (start, end)
                for low, high in loss.missing
                for start, end in ((low, min(high, found.start)), (max(low, found.stop), high))
                if start < end
            ]
            if left != loss.missing:
                loss.missing, loss.posts = left, max(loss.posts - posts, 0)
                if not left:
                    self._losses.remove(loss)

    def show_gaps(self, tx: Transaction) -> None:
        gaps = self._gaps()
        if gaps != self._shown:
            progress = load(tx, "progress", Progress)
            progress.gaps = [gap for gap in progress.gaps if gap not in self._shown - gaps]
            new = gaps - self._shown - set(progress.gaps)
            progress.gaps += sorted(new, key=lambda gap: (gap.start, gap.source))
            tx.save("progress", pack(progress))
        del self._losses[:-LOSSES_KEPT]

    def _gaps(self) -> set[Gap]:
        return {gap for loss in self._losses for gap in loss.gaps()}

    def _latest(self, partition: int) -> Loss | None:
        return next((loss for loss in self._losses[::-1] if loss.partition == partition), None)

    def _open(self, partition: int) -> list[Loss]:
        return [loss for loss in self._losses if loss.partition == partition and loss.can_be_filled]


def describe(losses: Sequence[Loss]) -> str:
    records, posts = sum(loss.records for loss in losses), sum(loss.posts for loss in losses)
    since, until = min(loss.since for loss in losses), max(loss.until for loss in losses)
    when = f"between {iso_time(since)} and" if since else "before"
    sentences = []
    if records:
        amount = f"{records:,} record{'s' * (records != 1)}"
        amount += f", with at least {posts:,} post{'s' * (posts != 1)}," if posts else ""
        sentences.append(f"Kafka deleted {amount} that had not been counted.")
    if not all(loss.missing for loss in losses):
        sentences.append("A topic was made again or cut short, with whatever was unread in it.")
    lack = "lack" if records else "may lack"
    sentences.append(f"The counts {lack} posts that arrived {when} {iso_time(until)}.")
    return " ".join(sentences)
