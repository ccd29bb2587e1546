"""A replay's throwaway store, in which the posts before `--since` serve only as the baseline."""

from eurosent.store import Store
from eurosent.store.commit import Totals
from eurosent.store.sqlite import SqliteBackend
from eurosent.store.tables import LAST_KEY
from eurosent_core.counting.counts import bucket_start
from eurosent_core.records import Alert


class ReplayStore(Store):
    """Its totals, span and alerts begin at `since`. Its counts reach back into the baseline."""

    def __init__(self, since: int = 0) -> None:
        super().__init__(SqliteBackend(None), minutes=False)
        self.since = since
        self.reported = Totals()

    def totals(self) -> Totals:
        return self.reported

    def span(self, before: int = LAST_KEY) -> tuple[int, int] | None:
        whole, start = super().span(before), bucket_start(self.since)
        if whole is None or not self.since or whole[0] >= start:
            return whole
        later = next(self.counts_in_parts(start, whole[1]), None)
        return None if later is None else (int(later.times[0]), whole[1])

    def alerts(self, start: int = 0, end: int = LAST_KEY) -> list[Alert]:
        return [alert for alert in super().alerts(start, end) if alert.time >= self.since]

    def span_with_baseline(self, before: int = LAST_KEY) -> tuple[int, int] | None:
        return super().span(before)
