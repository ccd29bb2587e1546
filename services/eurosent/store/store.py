"""The pipeline's writes to the store. Every call blocks, and is safe from any thread."""

from collections.abc import Callable, Collection, Mapping, Sequence

from eurosent.store import offsets, sent
from eurosent.store.backend import Result, Transaction
from eurosent.store.commit import AppendToHistory, Totals, commit
from eurosent.store.migration import migrate
from eurosent.store.outbox import Delivery, Outbox
from eurosent.store.reading import StoreReader
from eurosent.store.tables import LAST_KEY, load, pack
from eurosent.store.watch import is_behind, note_selections, read_alerts, watch_step
from eurosent_core.counting.progress import Progress
from eurosent_core.counting.scored import Scored
from eurosent_core.records import Alert


class Store(StoreReader):
    append_to_history: AppendToHistory | None = None
    _is_migrated = False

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
        return self.write_counts(
            lambda tx: commit(
                tx, self.tables, batches, int(now), cursors or {}, outside, self.append_to_history
            )
        )

    def take(
        self,
        records: Sequence[offsets.ScoredRecord],
        read_from: Mapping[int, offsets.Bookmark],
        now: float,
    ) -> offsets.Taken:
        """Commit records of the scored topic together with their offsets."""

        def work(tx: Transaction) -> offsets.Taken:
            def count(batches: list[Scored], outside: bool) -> Totals:
                return commit(
                    tx, self.tables, batches, int(now), {}, outside, self.append_to_history
                )

            return offsets.take(tx, records, read_from, int(now), count)

        return self.write_counts(work)

    def begin_offsets(self, inherited: Mapping[int, int]) -> None:
        self.backend.write("counts", lambda tx: offsets.begin(tx, inherited))

    def audit(self, extents: Mapping[int, offsets.Extent], now: float) -> None:
        if offsets.short_partitions(self.kafka_offsets(), extents):
            self.backend.write("counts", lambda tx: offsets.audit(tx, extents, int(now)))

    def announce_losses(self, now: float) -> Alert | None:
        if not self.backend.read(lambda tx: sent.unannounced_losses(tx, int(now))):
            return None
        return self.backend.write(
            "alerts", lambda tx: sent.announce_losses(tx, self.tables, int(now))
        )

    def note_sent(self, before: sent.SentUpTo) -> None:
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
            return sent.drop_sent_before(tx, watch_step(tx, self.tables, alerts_per_year))

        alerts = []
        while self.backend.read(is_behind):
            alerts += self.backend.write("alerts", step)
        return alerts

    def has_selections(self) -> bool:
        return self.backend.read(lambda tx: bool(tx.load("selections")))

    def note_selections(self, selections: Mapping[str, int]) -> list[str]:
        """A source that now selects other posts is no longer judged against its past."""
        return self.backend.write("alerts", lambda tx: note_selections(tx, selections))

    def rebuild_baselines(self, alerts_per_year: float, selections: Mapping[str, int]) -> None:
        from eurosent.store.baselines import rebuild_baselines

        rebuild_baselines(self.backend, self.tables, alerts_per_year, selections)

    # Sending alerts

    def outbox(self) -> Outbox:
        return self._load("outbox", Outbox)

    def claim(self, channels: Collection[str], now: float) -> list[Delivery]:
        """The next message that is due on each channel, held for this caller for a while."""
        if not self.outbox().messages:
            return []
        return self._change_outbox(
            lambda tx, outbox: outbox.claim(
                channels, {a.id: a for a in read_alerts(tx, self.tables, 0, LAST_KEY)}, now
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

    def write_counts(self, work: Callable[[Transaction], Result]) -> Result:
        if not self._is_migrated:
            self.backend.write("counts", lambda tx: migrate(tx, self.tables))
            self._is_migrated = True
        return self.backend.write("counts", work)

    def _change_outbox(self, change: Callable[[Transaction, Outbox], Result]) -> Result:
        def work(tx: Transaction) -> Result:
            outbox = load(tx, "outbox", Outbox)
            result = change(tx, outbox)
            tx.save("outbox", pack(outbox))
            return result

        return self.backend.write("alerts", work)
