"""What the history keeps in the store, and changes there: pieces, deletions, a lease, recounts."""

from collections.abc import Collection, Sequence

import numpy as np

from eurosent.store import recount
from eurosent.store.backend import Transaction
from eurosent.store.commit import Ledger, commit
from eurosent.store.store import Store
from eurosent.store.tables import load, pack
from eurosent_core.counting.counts import DAY_S
from eurosent_core.counting.scored import Scored, post_keys
from eurosent_core.records import Deletion


class HistoryRecords:
    def __init__(self, store: Store) -> None:
        self._store = store

    def committed_pieces(self, numbers: Collection[int], tx: Transaction | None = None) -> set[int]:
        def find(tx: Transaction) -> set[int]:
            # A store that is still in format 1 has no such table.
            return set(tx.get(self._store.tables.pieces, numbers if tx.load("migrated") else ()))

        return find(tx) if tx else self._store.backend.read(find)

    def withdrawn(self, candidates: Sequence[Deletion]) -> list[Deletion]:
        """Those of them that have been committed lately."""
        by_key = dict(zip(post_keys(candidates).tolist(), candidates, strict=True))
        found = self._store.backend.read(lambda tx: tx.get(self._store.tables.withdrawn, by_key))
        return [by_key[key] for key in found]

    def forget_texts(self, deletions: list[Deletion]) -> None:
        nothing = Scored(recount.NO_POSTS, [], np.zeros(0, np.float32), {}, deletions=deletions)

        def forget(tx: Transaction) -> None:
            now = load(tx, "ledger", Ledger).committed_at
            commit(tx, self._store.tables, [nothing], now, {}, False, None)

        self._store.write_counts(forget)

    def lease(self, holder: str, now: float, seconds: float, *, renewing: bool = False) -> bool:
        """Let one holder at a time change a history that has no lock of its own."""

        def take(tx: Transaction) -> bool:
            lease = load(tx, "lease", dict[str, float])
            is_free = not any(now < until <= now + 2 * seconds for until in lease.values())
            if granted := holder in lease or (is_free and not renewing):
                tx.save("lease", pack({holder: now + seconds}))
            return granted

        return self._store.backend.write("alerts", take)

    def stories_remembered_from(self) -> int:
        """A time before which no arrival's story is still stored, even after a stop of a month."""
        return self._store.committed_at() - 2 * self._store.tables.stories.keep_s - 30 * DAY_S

    def begun_recounts(self) -> set[int]:
        return self._store.backend.read(recount.begun_days)

    def begin_recount(self, days: Collection[int]) -> None:
        self._store.write_counts(
            lambda tx: recount.note_begun(tx, {*recount.begun_days(tx), *days})
        )

    def replace_days(self, new: recount.Recount, late_posts: recount.LatePosts) -> None:
        def work(tx: Transaction) -> None:
            recount.replace_days(tx, self._store.tables, new, late_posts)
            recount.note_begun(tx, recount.begun_days(tx) - {*new.days})

        rows = len(new.stories) + len(new.outdated_stories) + len(new.forgotten)
        self._store.backend.write("counts", work, extra_s=rows / recount.STORIES_A_SECOND)
