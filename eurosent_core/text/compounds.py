"""Cut compounds into the parts that a lexicon knows.

>>> from eurosent_core.text.tables import word_keys
>>> parts = KeyTable(word_keys(["gewinn", "einbruch", "krise", "gas", "preis"]))
>>> cut_compounds(["gewinneinbruch", "chipkrise", "anpreis", "gaspreis"], parts)
([0, 1, 3], ['gewinn', 'chip', 'gas'], ['einbruch', 'krise', 'preis'])
"""

from collections.abc import Sequence

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Flags, Ints, inlined, kernel
from eurosent_core.text.hashing import span_hash
from eurosent_core.text.tables import NEWLINE, KeyTable, as_lines, slot_of

# Shorter parts turn up inside other words by chance.
SHORTEST_PART = 4


def cut_compounds(words: Sequence[str], parts: KeyTable) -> tuple[list[int], list[str], list[str]]:
    """The places of the words that hold a part, and the first and last part of each."""
    lines, is_cut = as_lines(words), np.zeros(len(words), np.bool_)
    out = np.empty(len(lines) + len(words), np.uint8)
    pieces = out[: _cut(lines, parts.keys, is_cut, out)].tobytes().decode().split("\n")
    return np.flatnonzero(is_cut).tolist(), pieces[:-1:2], pieces[1::2]


@inlined
def _is_part(lines: Bytes, start: int, end: int, parts: Ints) -> bool:
    return bool(parts[slot_of(span_hash(lines, start, end), parts)])


@inlined
def _first_part_end(lines: Bytes, start: int, end: int, parts: Ints) -> int:
    """Where the longest part that begins at `start` ends, or 0."""
    for at in range(end, start + SHORTEST_PART - 1, -1):
        if _is_part(lines, start, at, parts):
            return at
    return 0


@inlined
def _cuts(lines: Bytes, start: int, end: int, parts: Ints) -> tuple[int, int]:
    """Where the first part ends and the last begins, or zeros. Letters between only link them."""
    for last in range(start + 2, end - SHORTEST_PART + 1):
        if _is_part(lines, last, end, parts) and (
            last - start >= SHORTEST_PART or _is_part(lines, start, last, parts)
        ):
            return _first_part_end(lines, start, last, parts) or last, last
    first_end = _first_part_end(lines, start, end, parts)
    return (first_end, first_end) if end - first_end >= SHORTEST_PART - 1 else (0, 0)


@inlined
def _write_line(lines: Bytes, start: int, end: int, out: Bytes, size: int) -> int:
    for at in range(start, end):
        out[size + at - start] = lines[at]
    out[size + end - start] = NEWLINE
    return size + end - start + 1


@kernel
def _cut(lines: Bytes, parts: Ints, is_cut: Flags, out: Bytes) -> int:
    start = word = size = 0
    for end in range(len(lines)):
        if lines[end] != NEWLINE:
            continue
        first_end, last = _cuts(lines, start, end, parts)
        if first_end:
            size = _write_line(lines, start, first_end, out, size)
            size = _write_line(lines, last, end, out, size)
            is_cut[word] = True
        start, word = end + 1, word + 1
    return size
