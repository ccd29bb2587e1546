"""Look many keys or words up at once, which in Python costs more than the rest of reading."""

from collections.abc import Sequence

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Ids, Ints, inlined, kernel
from eurosent_core.text.hashing import mixed, span_hash

NEWLINE = ord("\n")
ABSENT = -1
_PADDING = " " * 16  # `span_hash` reads this far ahead


class KeyTable:
    """Finds a key's place in the list that it was made from. An empty slot has the key 0."""

    def __init__(self, keys: Ints) -> None:
        self.keys = np.zeros(1 << (3 * len(keys)).bit_length(), np.int64)
        self.places = np.full(len(self.keys), ABSENT, np.int32)
        _place(keys, self.keys, self.places)

    def find(self, keys: Ints) -> Ids:
        """Each key's place, or ABSENT."""
        found = np.empty(len(keys), np.int32)
        _find(keys, self.keys, self.places, found)
        return found


def as_lines(words: Sequence[str]) -> Bytes:
    """Each word and a newline, in UTF-8."""
    text = "\n".join([*words, _PADDING])
    if text.count("\n") != len(words):  # only in a model file that training did not write
        text = "\n".join([*(word.replace("\n", " ") for word in words), _PADDING])
    return np.frombuffer(text.encode(errors="replace"), np.uint8)


def word_keys(words: Sequence[str]) -> Ints:
    keys = np.empty(len(words), np.int64)
    _hash_lines(as_lines(words), keys)
    return keys


@inlined
def slot_of(key: int, table: Ints) -> np.uint64:
    """The slot that holds this key, or the free one that would."""
    slot = mixed(key) & len(table) - 1
    # One test, since the processor could not predict which of the two ends the search.
    while min(np.uint64(table[np.uint64(slot)]), np.uint64(table[np.uint64(slot)] ^ key)):
        slot = slot + 1 & len(table) - 1
    return np.uint64(slot)


@kernel
def _place(keys: Ints, table: Ints, places: Ids) -> None:
    for place in range(len(keys)):
        slot = slot_of(keys[place], table)
        table[slot], places[slot] = keys[place], place


@kernel
def _find(keys: Ints, table: Ints, places: Ids, found: Ids) -> None:
    for at in range(len(keys)):
        found[at] = places[slot_of(keys[at], table)]


@kernel
def _hash_lines(lines: Bytes, keys: Ints) -> None:
    start = count = 0
    for end in range(len(lines)):
        if lines[end] == NEWLINE:
            keys[count] = span_hash(lines, start, end)
            start, count = end + 1, count + 1
