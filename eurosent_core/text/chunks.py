"""Cut a list of texts into chunks, each packed into one buffer for the kernels."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Bytes, inlined
from eurosent_core.kernels.instructions import PADDING

# Large enough that each kernel repays loading its tables; small enough to bound memory.
CHUNK_POSTS, CHUNK_BYTES = 4096, 1 << 20
MAX_TEXT_BYTES = 16 << 20

_SURROGATE = re.compile("[\ud800-\udfff]")
_MARGIN = " " * PADDING
# MessagePack is the quickest way to get many strings' UTF-8 into one buffer.
_encode = msgspec.msgpack.Encoder(enc_hook=str.__str__).encode


class Chunk(NamedTuple):
    """`span` is the texts' place in the whole list."""

    span: slice
    texts: list[str]
    data: Bytes


def pack(texts: Sequence[str], start: int = 0) -> Chunk:
    """All the texts as one chunk."""
    texts = texts if isinstance(texts, list) else list(texts)
    try:
        data = _encode((texts, _MARGIN))
    except UnicodeEncodeError:
        data = _encode(([_SURROGATE.sub(" ", text) for text in texts], _MARGIN))
    if len(texts) == 1 and len(data) > MAX_TEXT_BYTES:
        raise InputError(f"Text {start + 1} is over {MAX_TEXT_BYTES >> 20} MiB. Split it.")
    return Chunk(slice(start, start + len(texts)), texts, np.frombuffer(data, np.uint8))


def chunks(texts: Sequence[str], start: int = 0, posts: int = CHUNK_POSTS) -> Iterator[Chunk]:
    for at in range(0, len(texts), posts):
        chunk = pack(texts[at : at + posts], start + at)
        if len(chunk.data) <= CHUNK_BYTES or len(chunk.texts) == 1:
            yield chunk
        else:
            fitting = len(chunk.texts) * CHUNK_BYTES // len(chunk.data)
            yield from chunks(chunk.texts, start + at, max(1, fitting * 3 // 4))


@inlined
def first_header(texts: int) -> int:
    """Where the first text's header is, behind those of two arrays."""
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
