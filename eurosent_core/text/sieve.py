"""Rule out, without a stemmer, most of the words whose stem cannot be in a vocabulary.

Stemming a new word costs as much as all other work on ten posts' words. Both stemmers only take
endings off, and may then add e, i, l or y. So a word can have a stem only if it is that stem's
head (the stem less those letters) and then a chain of endings. The sieve lets through every
such word and a few others; no result depends on it.

>>> sieve = build_sieve(["happi", "nation"])
>>> words = ["happy", "happiness", "nationalisms", "happen", "nationwide"]
>>> [word for word in words if may_be_known(as_bytes(word), 0, len(word), sieve)]
['happy', 'happiness', 'nationalisms']
"""

from collections.abc import Iterable

import numpy as np

from eurosent_core.kernels.arrays import Bytes, kernel
from eurosent_core.text.hashing import span_hash

NO_SIEVE = np.zeros(0, np.uint8)

_ADDED_LETTERS = "eily"
_ENDINGS = """e i l y s ed ing nes fu al ic at ion or er anc enc ant ent ment ism ist it iv iz
    ou ab ib""".split()  # noqa: SIM905
_BITS = 1 << 18
_NEWLINE = ord("\n")

# A shift-and automaton (Baeza-Yates and Gonnet 1992) that reads endings backwards. It has a bit
# for each of their letters, after bit 0, which stands for the end of the word.
_LETTERS = "".join(ending[::-1] for ending in _ENDINGS)
_BOUNDS = np.cumsum([1, *map(len, _ENDINGS)]).tolist()
_ENDING_BEGUN = sum(1 << bound for bound in _BOUNDS[:-1])
_ENDING_READ = sum(1 << bound - 1 for bound in _BOUNDS)
_BITS_OF_BYTE = np.array(
    [sum(2 << bit for bit, c in enumerate(_LETTERS) if ord(c) == byte) for byte in range(256)],
    np.int64,
)


def as_bytes(text: str) -> Bytes:
    return np.frombuffer(bytearray(text + " " * 16, "utf-8"), np.uint8)


def build_sieve(stems: Iterable[str]) -> Bytes:
    """A bit for the hash of each stem's head."""
    sieve = np.zeros(_BITS // 8, np.uint8)
    _mark_lines(as_bytes("".join(stem.rstrip(_ADDED_LETTERS) + "\n" for stem in stems)), sieve)
    return sieve


@kernel
def _mark_lines(lines: Bytes, sieve: Bytes) -> None:
    start = 0
    for end in range(len(lines)):
        if lines[end] == _NEWLINE:
            bit = span_hash(lines, start, end) & _BITS - 1
            sieve[bit >> 3] |= 1 << (bit & 7)
            start = end + 1


@kernel
def may_be_known(text: Bytes, start: int, end: int, sieve: Bytes) -> bool:
    if not len(sieve):
        return True
    state = 1
    while state:
        if state & _ENDING_READ:
            bit = span_hash(text, start, end) & _BITS - 1
            if sieve[np.uint64(bit >> 3)] >> (bit & 7) & 1:
                return True
        if end == start:
            break
        end -= 1
        byte = text[np.uint64(end)]
        is_doubled = (end > start) & (byte == text[np.uint64(max(end - 1, start))])  # "stopped"
        reached = state << 1 | _ENDING_BEGUN * (state & _ENDING_READ != 0)
        state = reached & _BITS_OF_BYTE[byte] | state * is_doubled
    return False
