"""The one way in to what is stored. Every call blocks, and is safe from any thread."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from eurosent.store import offsets, recount, told
from eurosent.store.backend import Backend, Result, Transaction
from eurosent.store.commit import AppendToHistory, Ledger, Totals, commit
from eurosent.store.counts import as_counts
from eurosent.store.examples import read_examples
from eurosent.store.migration import migrate
from eurosent.store.outbox import Delivery, Outbox
from eurosent.store.tables import LAST_KEY, Retention, Tables, load, matrix, pack, unpack
from eurosent.store.watch import Position, is_behind, note_selections, read_alerts, watch_step
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S, Counts, bucket_start, distinct
from eurosent_core.counting.progress import Progress
from eurosent_core.counting.scored import Scored, post_keys
from eurosent_core.counting.series import TONE, StoredSeries
from eurosent_core.counting.tally import COUNT_WIDTH
from eurosent_core.records import Alert, Deletion, Example, Reject

if TYPE_CHECKING:
    from eurosent_core.alerts.watcher import WatchStatus

_PAGES_A_READ = 4000


class Store:
    def __init__(
        self, backend: Backend, retention: Retention | None = None, *, minutes: bool = True
    ) -> None:
        self.backend = backend
        self.retention = retention or Retention()
        self._tables = Tables(self.retention, minutes=minutes)
        self._is_migrated = False
        self.append_to_history: AppendToHistory | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.backend.close()

    # The pipeline's steps

    def commit(
        self,
        batches: Sequence[Scored],
        now: float,
        cursors: Mapping[str, bytes] | None = None,
        *,
        outside: bool = False,
    ) -> Totals:
        """Count what is new in one or more batches, and return what they added.

        `outside` says that some came from a producer that sends no heartbeats.
        """
        return self._write_counts(
            lambda tx: commit(
                tx, self._tables, batches, int(now), cursors or {}, outside, self.append_to_history
            )
        )

    def take(
        self, entries: Sequence[offsets.Entry], read_from: Mapping[int, offsets.Place], now: float
    ) -> offsets.Taken:
        """Commit records of the scored topic together with their offsets."""

        def work(tx: Transaction) -> offsets.Taken:
            def count(batches: list[Scored], outside: bool) -> Totals:
                return commit(
                    tx, self._tables, batches, int(now), {}, outside, self.append_to_history
                )

            return offsets.take(tx, entries, read_from, int(now), count)

        return self._write_counts(work)

    def begin_offsets(self, inherited: Mapping[int, int]) -> None:
        self.backend.write("counts", lambda tx: offsets.begin(tx, inherited))

    def audit(self, extents: Mapping[int, offsets.Extent], now: float) -> None:
        if offsets.short_partitions(self.kafka_offsets(), extents):
            self.backend.write("counts", lambda tx: offsets.audit(tx, extents, int(now)))

    def announce_losses(self, now: float) -> Alert | None:
        if not self.backend.read(lambda tx: told.untold_losses(tx, int(now))):
            return None
        return self.backend.write("alerts", lambda tx: told.announce(tx, self._tables, int(now)))

    def note_told(self, before: told.Told) -> None:
        """The alerts up to there were sent before the store went back, and are not sent again."""
        self.backend.write("alerts", lambda tx: tx.save("told", pack(before)))

    def close_archive(self, start: int, end: int, sources: Collection[str] = ()) -> None:
        def close(tx: Transaction) -> None:
            progress = load(tx, "progress", Progress)
            if not progress.archive_to:  # another aggregator may have been first
                progress.close_archive(start, end, sources)
                tx.save("progress", pack(progress))

        self.backend.write("counts", close)

    def watch(self, alerts_per_year: float) -> list[Alert]:
        """Watch every bucket that has closed; return the alerts that opened or ended."""

        def step(tx: Transaction) -> list[Alert]:
            return told.hush(tx, watch_step(tx, self._tables, alerts_per_year))

        alerts = []
        while self.backend.read(is_behind):
            alerts += self.backend.write("alerts", step)
        return alerts

    def has_selections(self) -> bool:
        return self.backend.read(lambda tx: bool(tx.load("selections")))

    def note_selections(self, selections: Mapping[str, int]) -> list[str]:
        """A source that now selects other posts is no longer judged against its past."""
        return self.backend.write("alerts", lambda tx: note_selections(tx, selections))

    # For the history

    def committed_pieces(self, numbers: Collection[int], tx: Transaction | None = None) -> set[int]:
        def find(tx: Transaction) -> set[int]:
            # A store that is still in format 1 has no such table.
            return set(tx.get(self._tables.pieces, numbers if tx.load("migrated") else ()))

        return find(tx) if tx else self.backend.read(find)

    def withdrawn(self, candidates: Sequence[Deletion]) -> list[Deletion]:
        """Those of them that have been committed lately."""
        by_key = dict(zip(post_keys(candidates).tolist(), candidates, strict=True))
        found = self.backend.read(lambda tx: tx.get(self._tables.withdrawn, by_key))
        return [by_key[key] for key in found]

    def forget_texts(self, deletions: list[Deletion]) -> None:
        nothing = Scored(recount.NO_POSTS, [], np.zeros(0, np.float32), {}, deletions=deletions)

        def forget(tx: Transaction) -> None:
            now = load(tx, "ledger", Ledger).committed_at
            commit(tx, self._tables, [nothing], now, {}, False, None)

        self._write_counts(forget)

    def lease(self, holder: str, now: float, seconds: float, *, renewing: bool = False) -> bool:
        """Let one holder at a time change a history that has no lock of its own."""

        def take(tx: Transaction) -> bool:
            lease = load(tx, "lease", dict[str, float])
            is_free = not any(now < until <= now + 2 * seconds for until in lease.values())
            if granted := holder in lease or (is_free and not renewing):
                tx.save("lease", pack({holder: now + seconds}))
            return granted

        return self.backend.write("alerts", take)

    def age_s(self) -> int:
        """How long the store has been running, on which its retention goes."""
        return self._load("ledger", Ledger).age

    def stories_remembered_from(self) -> int:
        """A time before which no arrival's story is still stored, even after a stop of a month."""
        return self.committed_at() - 2 * self._tables.stories.keep_s - 30 * DAY_S

    def begun_recounts(self) -> set[int]:
        return self.backend.read(recount.begun_days)

    def begin_recount(self, days: Collection[int]) -> None:
        self._write_counts(lambda tx: recount.note_begun(tx, {*recount.begun_days(tx), *days}))

    def replace_days(self, new: recount.Recount, late_posts: recount.LatePosts) -> None:
        def work(tx: Transaction) -> None:
            recount.replace_days(tx, self._tables, new, late_posts)
            recount.note_begun(tx, recount.begun_days(tx) - {*new.days})

        rows = len(new.stories) + len(new.outdated_stories) + len(new.forgotten)
        self.backend.write("counts", work, extra_s=rows / recount.STORIES_A_SECOND)

    def rebuild_baselines(self, alerts_per_year: float, selections: Mapping[str, int]) -> None:
        from eurosent.store.baselines import rebuild_baselines

        rebuild_baselines(self.backend, self._tables, alerts_per_year, selections)

    # Reading

    def counts(
        self,
        start: int = 0,
        end: int = LAST_KEY,
        width_s: int = BUCKET_S,
        *,
        signal: str = TONE,
        lang: str | None = None,
    ) -> Counts:
        """The buckets of 60, 300, 3,600 or 86,400 seconds that begin within the span."""
        table = self._tables.counts[width_s]
        return self.backend.read(
            lambda tx: as_counts(tx, self._tables, tx.scan(table, start, end), signal, lang)
        )

    def counts_in_parts(
        self, start: int = 0, end: int = LAST_KEY, width_s: int = BUCKET_S, lang: str | None = None
    ) -> Iterator[Counts]:
        """The same in bounded memory. No bucket is split between two parts."""

        def read(tx: Transaction) -> tuple[Counts, int] | None:
            pages = tx.scan(self._tables.counts[width_s], start, end, _PAGES_A_READ)
            return (as_counts(tx, self._tables, pages, TONE, lang), pages[-1][0]) if pages else None

        while found := self.backend.read(read):
            part, start = found[0], found[1] + 1
            if len(part):  # a language may have nothing for months
                yield part

    def languages(self, start: int = 0, end: int = LAST_KEY) -> list[str]:
        """Those that have counts on the days that the span touches."""

        def find(tx: Transaction) -> list[str]:
            pages = tx.scan(self._tables.counts[DAY_S], bucket_start(start, DAY_S), end)
            ids = distinct(matrix((page for _, page in pages), COUNT_WIDTH)[:, 1])
            names = tx.get(self._tables.names, ids.tolist()).values()
            return sorted({unpack(name, StoredSeries).lang for name in names})

        return self.backend.read(find)

    def span(self, before: int = LAST_KEY) -> tuple[int, int] | None:
        """From the first counted post to the last, as finely as they are still kept."""

        def find(tx: Transaction) -> tuple[int, int] | None:
            days = tx.scan(self._tables.counts[DAY_S], 0, before)
            if not days:
                return None
            first, last, width_s = days[0][0], days[-1][0], DAY_S
            for finer in (HOUR_S, BUCKET_S):
                table = self._tables.counts[finer]
                opening = tx.scan(table, first, first + width_s, 1)
                closing = tx.scan(table, last, last + width_s)
                first = opening[0][0] if opening else first
                if closing:
                    last, width_s = closing[-1][0], finer
            return first, last + width_s

        return self.backend.read(find)

    def examples(self, start: int, end: int) -> list[Example]:
        """The posts kept for the span, oldest first. A story can recur in later buckets."""
        return self.backend.read(lambda tx: read_examples(tx, self._tables, start, end))

    def latest(self) -> list[Example]:
        """The last posts counted, newest first."""
        return self._load("latest", list[Example])

    def alerts(self, start: int = 0, end: int = LAST_KEY) -> list[Alert]:
        return self.backend.read(lambda tx: read_alerts(tx, self._tables, start, end))

    def rejects(self) -> Iterator[Reject]:
        def page(tx: Transaction) -> list[tuple[int, bytes]]:
            return tx.scan(self._tables.rejects, start, LAST_KEY, 200)

        start = 0
        while entries := self.backend.read(page):
            yield from (unpack(value, Reject) for _, value in entries)
            start = entries[-1][0] + 1

    def totals(self) -> Totals:
        return self._load("ledger", Ledger).totals

    def committed_at(self) -> int:
        """When anything, if only a pulse, was last committed; 0 if never."""
        return self._load("ledger", Ledger).committed_at

    def cursors(self) -> dict[str, bytes]:
        return self._load("ledger", Ledger).cursors

    def kafka_offsets(self) -> offsets.Offsets:
        """How far each partition is counted, and what was lost."""
        return self._load("offsets", offsets.Offsets)

    def told_so_far(self) -> told.Told | None:
        return self.backend.read(told.so_far)

    def hushed_to(self) -> int:
        """Alerts up to this time were sent before the store was rebuilt."""
        return self.backend.read(told.hushed_to)

    def progress(self) -> Progress:
        """Each source's health, the gaps, and how far the buckets are closed."""
        return self._load("progress", Progress)

    def has_baseline(self) -> bool:
        """Whether history has been loaded, or the watcher has learnt from live stories."""
        status = self.watch_status()
        return bool(self.progress().archive_to or (status and status.topics))

    def watched_to(self) -> int | None:
        return self._load("position", Position).watched_to

    def watch_status(self) -> "WatchStatus | None":
        from eurosent_core.alerts.watcher import WatchStatus

        stored = self.backend.read(lambda tx: tx.load("status"))
        return None if stored is None else unpack(stored, WatchStatus)

    # Sending alerts

    def outbox(self) -> Outbox:
        return self._load("outbox", Outbox)

    def claim(self, channels: Collection[str], now: float) -> list[Delivery]:
        """The next message that is due on each channel, held for this caller for a while."""
        if not self.outbox().messages:
            return []
        return self._change_outbox(
            lambda tx, outbox: outbox.claim(
                channels, {a.id: a for a in read_alerts(tx, self._tables, 0, LAST_KEY)}, now
            )
        )

    def settle(self, delivery: Delivery, retry_at: float | None = None) -> None:
        """The message is done with on its channel, unless it is to be tried again."""
        self._change_outbox(lambda _, outbox: outbox.settle(delivery, retry_at))

    def mute(self, topic: str, until: int) -> None:
        """Send no new alert on the topic before `until`; 0 lifts the mute."""

        def change(_: Transaction, outbox: Outbox) -> None:
            outbox.mutes[topic] = until
            if not until:
                del outbox.mutes[topic]

        self._change_outbox(change)

    def _write_counts(self, work: Callable[[Transaction], Result]) -> Result:
        if not self._is_migrated:
            self.backend.write("counts", lambda tx: migrate(tx, self._tables))
            self._is_migrated = True
        return self.backend.write("counts", work)

    def _change_outbox(self, change: Callable[[Transaction, Outbox], Result]) -> Result:
        def work(tx: Transaction) -> Result:
            outbox = load(tx, "outbox", Outbox)
            result = change(tx, outbox)
            tx.save("outbox", pack(outbox))
            return result

        return self.backend.write("alerts", work)

    def _load(self, name: str, kind: type[Result]) -> Result:
        return self.backend.read(lambda tx: load(tx, name, kind))
