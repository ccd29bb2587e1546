"""What can be asked of a store without changing it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Self

from eurosent.store import offsets, sent
from eurosent.store.backend import Backend, Result, Transaction
from eurosent.store.commit import Ledger, Totals
from eurosent.store.counts import as_counts
from eurosent.store.examples import read_examples
from eurosent.store.tables import LAST_KEY, Retention, Tables, load, matrix, unpack
from eurosent.store.watch import Position, read_alerts
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S, Counts, bucket_start, distinct
from eurosent_core.counting.progress import Progress
from eurosent_core.counting.series import TONE, StoredSeries
from eurosent_core.counting.tally import COUNT_WIDTH
from eurosent_core.records import Alert, Example, Reject

if TYPE_CHECKING:
    from eurosent_core.alerts.watcher import WatchStatus

_PAGES_A_READ = 4000


class StoreReader:
    def __init__(
        self, backend: Backend, retention: Retention | None = None, *, minutes: bool = True
    ) -> None:
        self.backend = backend
        self.retention = retention or Retention()
        self.tables = Tables(self.retention, minutes=minutes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.backend.close()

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
        table = self.tables.counts[width_s]
        return self.backend.read(
            lambda tx: as_counts(tx, self.tables, tx.scan(table, start, end), signal, lang)
        )

    def counts_in_parts(
        self, start: int = 0, end: int = LAST_KEY, width_s: int = BUCKET_S, lang: str | None = None
    ) -> Iterator[Counts]:
        """The same in bounded memory. No bucket is split between two parts."""

        def read(tx: Transaction) -> tuple[Counts, int] | None:
            pages = tx.scan(self.tables.counts[width_s], start, end, _PAGES_A_READ)
            return (as_counts(tx, self.tables, pages, TONE, lang), pages[-1][0]) if pages else None

        while found := self.backend.read(read):
            part, start = found[0], found[1] + 1
            if len(part):  # a language may have nothing for months
                yield part

    def languages(self, start: int = 0, end: int = LAST_KEY) -> list[str]:
        """Those that have counts on the days that the span touches."""

        def find(tx: Transaction) -> list[str]:
            pages = tx.scan(self.tables.counts[DAY_S], bucket_start(start, DAY_S), end)
            ids = distinct(matrix((page for _, page in pages), COUNT_WIDTH)[:, 1])
            names = tx.get(self.tables.names, ids.tolist()).values()
            return sorted({unpack(name, StoredSeries).lang for name in names})

        return self.backend.read(find)

    def span(self, before: int = LAST_KEY) -> tuple[int, int] | None:
        """From the first counted post to the last, as finely as they are still kept."""

        def find(tx: Transaction) -> tuple[int, int] | None:
            days = tx.scan(self.tables.counts[DAY_S], 0, before)
            if not days:
                return None
            first, last, width_s = days[0][0], days[-1][0], DAY_S
            for finer in (HOUR_S, BUCKET_S):
                table = self.tables.counts[finer]
                opening = tx.scan(table, first, first + width_s, 1)
                closing = tx.scan(table, last, last + width_s)
                first = opening[0][0] if opening else first
                if closing:
                    last, width_s = closing[-1][0], finer
            return first, last + width_s

        return self.backend.read(find)

    def examples(self, start: int, end: int) -> list[Example]:
        """The posts kept for the span, oldest first. A story can recur in later buckets."""
        return self.backend.read(lambda tx: read_examples(tx, self.tables, start, end))

    def latest(self) -> list[Example]:
        """The last posts counted, newest first."""
        return self._load("latest", list[Example])

    def alerts(self, start: int = 0, end: int = LAST_KEY) -> list[Alert]:
        return self.backend.read(lambda tx: read_alerts(tx, self.tables, start, end))

    def rejects(self) -> Iterator[Reject]:
        def page(tx: Transaction) -> list[tuple[int, bytes]]:
            return tx.scan(self.tables.rejects, start, LAST_KEY, 200)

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

    def sent_so_far(self) -> sent.SentUpTo | None:
        return self.backend.read(sent.so_far)

    def sent_before_rebuild(self) -> int:
        """Alerts up to this time were sent before the store was rebuilt."""
        return self.backend.read(sent.sent_before_rebuild)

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

    def age_s(self) -> int:
        """How long the store has been running, on which its retention goes."""
        return self._load("ledger", Ledger).age

    def _load(self, name: str, kind: type[Result]) -> Result:
        return self.backend.read(lambda tx: load(tx, name, kind))
