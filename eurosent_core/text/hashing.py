"""The hash of a run of bytes. Stories are stored under it, so it must never change."""

import numpy as np

from eurosent_core.kernels.arrays import Bytes, inlined
from eurosent_core.kernels.instructions import load8

_MULTIPLIER = 0x2545F4914F6CDD1D
_SEED = 0x4BF29CE484222325
_FIRST_BYTES = np.array([(1 << 8 * min(size, 8)) - 1 for size in range(17)], np.uint64).view(
    np.int64
)
_SECOND_BYTES = np.r_[np.zeros(8, np.int64), _FIRST_BYTES[:9]]


def word_hash(word: str) -> int:
    """What `span_hash` gives, for use before any kernel is compiled."""
    value, data = _SEED, word.encode()
    for at in range(0, max(16, -(-len(data) // 16) * 16), 8):
        value = (value ^ int.from_bytes(data[at : at + 8], "little")) * _MULTIPLIER % 2**64
        value ^= value >> 32
    return value - 2**64 * (value >= 2**63)


@inlined
def mixed(value: int) -> int:
    # Unsigned, because a signed product that overflows is undefined and does miscompile.
    product = np.uint64(value) * np.uint64(_MULTIPLIER)
    return int(np.int64(product ^ product >> np.uint64(32)))


@inlined
def _mix_sixteen(value: int, text: Bytes, start: int, size: int) -> int:
    value = mixed(value ^ load8(text, start) & _FIRST_BYTES[np.uint64(size)])
    return mixed(value ^ load8(text, start + 8) & _SECOND_BYTES[np.uint64(size)])


@inlined
def span_hash(text: Bytes, start: int, end: int) -> int:
    """Reads up to 16 bytes past `end`."""
    value = _SEED
    while end - start > 16:
        value = _mix_sixteen(value, text, start, 16)
        start += 16
    return _mix_sixteen(value, text, start, end - start)
