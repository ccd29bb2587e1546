"""Remember which posts have been read, so that a repeat counts nothing.

Under each post's key stands the fingerprint of the first post that had it. Other posts that
share the key are rare, and are remembered under two keys of their own: one for the time and one
for the text.
"""

import numpy as np

from eurosent.store.backend import Table, Transaction
from eurosent.store.tables import matrix
from eurosent_core.counting.counts import Ints
from eurosent_core.counting.repeats import ANY, TEXT_HALF, TIME_HALF, are_same_post


def first_sightings(
    tx: Transaction, seen: Table, keys: Ints, fingerprints: Ints, age: int
) -> np.ndarray:
    """Which of the posts are new. All of them are known from now on."""
    unique, first, group = np.unique(keys, return_index=True, return_inverse=True)
    known = tx.get(seen, unique.tolist())
    is_known = np.zeros(len(unique), dtype=bool)
    is_known[places := unique.searchsorted(list(known))] = True
    firsts = fingerprints[first]
    firsts[places] = matrix((value or bytes(8) for value in known.values()), 1).ravel()

    fresh = np.zeros(len(keys), dtype=bool)
    fresh[first[~is_known]] = True
    others = np.flatnonzero(~are_same_post(fingerprints, firsts[group]))
    fresh[others] = _new_among_others(tx, seen, keys[others], fingerprints[others], age)

    # A shared key is written again, so that it lasts as long as the latest post that has it.
    written = ~is_known
    written[group[others]] = True
    values = firsts[written].astype("<i8").view("V8").tolist() if np.any(firsts != ANY) else None
    keys_written = unique[written].tolist()
    tx.put(seen, dict(zip(keys_written, values or [b""] * len(keys_written), strict=True)), age)
    return fresh


def _new_among_others(
    tx: Transaction, seen: Table, keys: Ints, fingerprints: Ints, age: int
) -> list[bool]:
    by_time = (keys ^ (fingerprints & TIME_HALF)).tolist()
    by_text = (keys ^ (fingerprints & TEXT_HALF)).tolist()
    known = set(tx.get(seen, {*by_time, *by_text}))
    added: set[int] = set()
    fresh = []
    for pair in zip(by_time, by_text, strict=True):
        fresh.append(known.isdisjoint(pair) and added.isdisjoint(pair))
        if fresh[-1]:
            added.update(pair)
    tx.put(seen, dict.fromkeys(added, b""), age)
    return fresh
