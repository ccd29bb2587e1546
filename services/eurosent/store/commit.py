"""The commit step: drop repeats, add counts, hear pulses and save cursors, all or nothing."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from msgspec import Struct, field
from msgspec.structs import astuple

from eurosent.store.backend import Transaction
from eurosent.store.counts import add_posts
from eurosent.store.examples import Texts, keep_examples
from eurosent.store.progress import hear_pulses
from eurosent.store.seen import first_sightings
from eurosent.store.tables import Tables, load, pack
from eurosent.store.text_limits import set_deadlines, take_overdue
from eurosent_core.counting.counts import HOUR_S, Ints
from eurosent_core.counting.repeats import ANY, history_keys
from eurosent_core.counting.scored import (
    IRRELEVANT,
    KEY,
    OUTCOME,
    TIME,
    Scored,
    stable_id,
)
from eurosent_core.records import UNDECIDED, Deletion

# Takes the new posts, the deletions and the time, and returns the number of the piece it wrote.
AppendToHistory = Callable[[Sequence[Scored], Sequence[Deletion], int], int]


class Totals(Struct, frozen=True):
    """Every post read is in exactly one of the other five."""

    read: int = 0
    counted: int = 0
    repeated: int = 0
    irrelevant: int = 0
    undecided: int = 0
    rejected: int = 0

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(*map(sum, zip(astuple(self), astuple(other), strict=True)))


class Ledger(Struct):
    totals: Totals = Totals()
    cursors: dict[str, bytes] = field(default_factory=dict)
    committed_at: int = 0
    age: int = 0
    swept_age: int = 0


def commit(
    tx: Transaction,
    tables: Tables,
    batches: Sequence[Scored],
    now: int,
    cursors: Mapping[str, bytes],
    outside: bool,
    append_to_history: AppendToHistory | None,
) -> Totals:
    ledger = load(tx, "ledger", Ledger)
    if ledger.committed_at:
        ledger.age += min(max(now - ledger.committed_at, 0), HOUR_S)
    if ledger.age - ledger.swept_age >= HOUR_S:
        ledger.swept_age = ledger.age
        for table in tables.all():
            tx.expire(table, ledger.age)

    rows = np.concatenate([batch.rows for batch in batches])
    rejects = [reject for batch in batches for reject in batch.rejects]
    reject_keys = np.array([stable_id(reject) for reject in rejects], dtype=np.int64)
    fingerprints = np.concatenate([*map(_fingerprints, batches), np.full_like(reject_keys, ANY)])
    keys = np.append(rows[:, KEY], reject_keys)
    fresh = first_sightings(tx, tables.seen, keys, fingerprints, ledger.age)
    rows[:, KEY] ^= fingerprints[: len(rows)]  # posts that share an id need keys of their own
    fresh_rejects = [rejects[index] for index in np.flatnonzero(fresh[len(rows) :])]
    numbered = dict(enumerate(fresh_rejects, start=ledger.totals.rejected))
    tx.put(tables.rejects, {number: pack(each) for number, each in numbered.items()}, ledger.age)
    oldest = ledger.totals.rejected - tables.most_rejects
    if crowded_out := range(max(oldest, 0), oldest + len(fresh_rejects)):
        tx.delete(tables.rejects, crowded_out)

    outcomes = np.bincount(rows[fresh[: len(rows)], OUTCOME], minlength=IRRELEVANT + 1).tolist()
    places = np.flatnonzero(fresh[: len(rows)] & (rows[:, OUTCOME] < UNDECIDED))
    counted = rows[places]
    cells = {key: cell for batch in batches for key, cell in batch.cells.items()}
    if len(counted):
        # Of copies in one second, the lowest key leads the story, here and in the history alike.
        posts = [post for batch in batches for post in batch.posts]
        ranked = counted.copy()
        ranked[:, KEY] = history_keys(keys[places], [posts[place] for place in places.tolist()])
        add_posts(tx, tables, ranked, cells, ledger.age)
    overdue = take_overdue(tx, tables, now)
    tx.delete(tables.rejects, overdue)
    kept = keep_examples(tx, tables, Texts(batches, counted, places, cells), overdue, ledger.age)
    with_text = {(each.source, each.key) for each in kept}
    with_text |= {(each.source, number) for number, each in numbered.items()}
    set_deadlines(tx, tables, with_text, now, ledger.age)
    hear_pulses(tx, batches, outside)
    if append_to_history:
        # The piece is durable before the transaction, and so before any cursor or offset moves.
        new, deletions = _for_history(tx, tables, batches, fresh)
        if new or deletions:
            tx.put(tables.pieces, {append_to_history(new, deletions, now): b""}, ledger.age)

    added = Totals(
        read=len(fresh),
        counted=len(counted),
        repeated=len(fresh) - int(fresh.sum()),
        irrelevant=outcomes[IRRELEVANT],
        undecided=outcomes[UNDECIDED],
        rejected=len(fresh_rejects),
    )
    ledger.totals += added
    ledger.cursors.update(cursors)
    ledger.committed_at = now
    tx.save("ledger", pack(ledger))
    return added


def _for_history(
    tx: Transaction, tables: Tables, batches: Sequence[Scored], fresh: np.ndarray
) -> tuple[list[Scored], list[Deletion]]:
    deletions = [deletion for batch in batches for deletion in batch.deletions]
    new, start = [], 0
    for batch in batches:
        start, is_new = start + len(batch.rows), fresh[start : start + len(batch.rows)]
        # A record of format 1 has no time or text for the posts that were not counted.
        if (chosen := is_new & (batch.rows[:, TIME] != 0)).any():
            new.append(batch := batch.only(chosen))
            # A deletion can overtake its post, on another partition.
            keys = batch.rows[:, KEY]
            if withdrawn := tx.get(tables.withdrawn, keys[_fingerprints(batch) == ANY].tolist()):
                overtaken = batch.only(np.isin(keys, list(withdrawn))).posts
                deletions += [Deletion(post.source, post.id) for post in overtaken]
    return new, deletions


def _fingerprints(batch: Scored) -> Ints:
    return np.full(len(batch.rows), ANY) if batch.fingerprints is None else batch.fingerprints
