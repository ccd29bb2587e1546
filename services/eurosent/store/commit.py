"""The commit step: drop repeats, add counts, hear pulses and save cursors, all or nothing."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
from msgspec import Struct, field
from msgspec.structs import astuple

from eurosent.store.backend import Transaction
from eurosent.store.examples import Texts, keep_examples
from eurosent.store.progress import hear_pulses
from eurosent.store.seen import first_sightings
from eurosent.store.tables import Tables, load, matrix, pack, paginate, unpack
from eurosent.store.text_limits import set_deadlines, take_overdue
from eurosent_core.counting import tally
from eurosent_core.counting.counts import HOUR_S, Ints, Series, bucket_start, distinct
from eurosent_core.counting.repeats import ANY
from eurosent_core.counting.scored import (
    CELL,
    IRRELEVANT,
    KEY,
    OUTCOME,
    ROW_WIDTH,
    Cell,
    Scored,
    stable_id,
)
from eurosent_core.records import UNDECIDED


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
    is_counted = rows[:, OUTCOME] < UNDECIDED
    places = np.flatnonzero(fresh[: len(rows)][is_counted])
    counted = rows[is_counted][places]
    cells = {key: cell for batch in batches for key, cell in batch.cells.items()}
    if len(counted):
        _add_counts(tx, tables, counted, cells, ledger.age)
    overdue = take_overdue(tx, tables, now)
    tx.delete(tables.rejects, overdue)
    kept = keep_examples(tx, tables, Texts(batches, counted, places, cells), overdue, ledger.age)
    with_text = {(each.source, each.key) for each in kept}
    with_text |= {(each.source, number) for number, each in numbered.items()}
    set_deadlines(tx, tables, with_text, now, ledger.age)
    hear_pulses(tx, batches, outside)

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


def _fingerprints(batch: Scored) -> Ints:
    return np.full(len(batch.rows), ANY) if batch.fingerprints is None else batch.fingerprints


def _add_counts(
    tx: Transaction, tables: Tables, posts: Ints, cells: Mapping[int, Cell], age: int
) -> None:
    held = tx.get(tables.stories, distinct(tally.story_keys(posts)).tolist())
    stories, displaced = tally.earliest_copies(posts, matrix(held.values(), ROW_WIDTH))
    story_keys = tally.story_keys(stories)
    order = np.argsort(story_keys)
    tx.put(tables.stories, paginate(story_keys[order], stories[order]), age)

    # A displaced story may have been scored by an earlier model, into another cell.
    earlier = tx.get(tables.names, set(displaced[:, CELL].tolist()) - cells.keys())
    cells = {**cells, **{key: unpack(value, Cell) for key, value in earlier.items()}}
    series = {key: _series_of(cell) for key, cell in cells.items()}
    names: dict[int, Cell | Series] = {**cells}
    for named in series.values():
        names.update(named)
    unnamed = names.keys() - tx.get(tables.names, names).keys()
    tx.put(tables.names, {key: pack(names[key]) for key in unnamed}, age)

    ids = {key: list(named) for key, named in series.items()}
    changes = tally.count_changes(posts, stories, displaced, ids, min(tables.counts))
    for width_s, table in tables.counts.items():
        pages = tx.get(table, distinct(bucket_start(changes[:, 0], width_s)).tolist())
        before = matrix(pages.values(), tally.COUNT_WIDTH)
        after = tally.add_counts(np.concatenate([before, changes]), width_s)
        tx.put(table, paginate(after[:, 0], after), age)


@lru_cache(maxsize=16_384)
def _series_of(cell: Cell) -> dict[int, Series]:
    series = [Series(cell.source, cell.model, topic) for topic in cell.counted_topics]
    return {stable_id(name): name for name in series}
