"""Cut a list of texts into packs, each of which is one buffer that the kernels can read."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Bytes, inlined
from eurosent_core.kernels.instructions import PADDING

# Large enough that a kernel's tables stay in the processor's cache; small enough to bound memory.
PACK_TEXTS, PACK_BYTES = 4096, 1 << 20
MAX_CLASSIFIED_BYTES = 16 << 20

_SURROGATE = re.compile("[\ud800-\udfff]")
_MARGIN = " " * PADDING
# MessagePack is the quickest way to get many strings' UTF-8 into one buffer.
_encode = msgspec.msgpack.Encoder(enc_hook=str.__str__).encode


class PackedTexts(NamedTuple):
    """`span` is the texts' place in the whole list."""

    span: slice
    texts: list[str]
    data: Bytes


def pack(texts: Sequence[str], start: int = 0) -> PackedTexts:
    """All the texts as one pack."""
    texts = texts if isinstance(texts, list) else list(texts)
    try:
        data = _encode((texts, _MARGIN))
    except UnicodeEncodeError:
        data = _encode(([_SURROGATE.sub(" ", text) for text in texts], _MARGIN))
    if len(texts) == 1 and len(data) > MAX_CLASSIFIED_BYTES:
        raise InputError(f"Text {start + 1} is over {MAX_CLASSIFIED_BYTES >> 20} MiB. Split it.")
    return PackedTexts(slice(start, start + len(texts)), texts, np.frombuffer(data, np.uint8))


def packs(texts: Sequence[str], start: int = 0, size: int = PACK_TEXTS) -> Iterator[PackedTexts]:
    for at in range(0, len(texts), size):
        packed = pack(texts[at : at + size], start + at)
        if len(packed.data) <= PACK_BYTES or len(packed.texts) == 1:
            yield packed
        else:
            fitting = len(packed.texts) * PACK_BYTES // len(packed.data)
            yield from packs(packed.texts, start + at, max(1, fitting * 3 // 4))


@inlined
def first_header(texts: int) -> int:
    """Where the first text's MessagePack header is: after those of the pair and of the list."""
    return 2 if texts < 1 << 4 else 4 if texts < 1 << 16 else 6


@inlined
def text_span(data: Bytes, at: int) -> tuple[int, int]:
    """Where the text with its header at `at` starts and ends; zeros if it is no string."""
    header = data[np.uint64(at)]
    if header == 0xD9:
        return at + 2, at + 2 + data[np.uint64(at + 1)]
    if 0xA0 <= header <= 0xBF:
        return at + 1, at + 1 + (header & 31)
    if header != 0xDA and header != 0xDB:
        return 0, 0
    start, length = at + (3 if header == 0xDA else 5), 0
    for place in range(at + 1, start):
        length = length << 8 | data[place]
    return start, start + length
