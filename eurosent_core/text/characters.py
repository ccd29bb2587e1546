"""Simplify a batch's bytes to the small alphabet that the scanner reads.

Letters lose case and accents, typographic marks become their ASCII kin, HTML entities are
decoded, and a hashtag is cut at its capitals. What is left beyond ASCII is a letter, or a
symbol behind the byte SYMBOL_MARK.

>>> from eurosent_core.text.packing import pack
>>> bytes(simplify(pack(["Écofin won’t &amp; #EuroCrisis "]), Scratch())).split()[:5]
[b'ecofin', b"won't", b'&', b'#euro', b'crisis']
"""

import unicodedata
from html.entities import name2codepoint

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Ids, Ints, Scratch, inlined, kernel
from eurosent_core.kernels.instructions import (
    LANES,
    PADDING,
    bytes_between,
    copy_lowered,
    trailing_zeros,
)
from eurosent_core.text.packing import PackedTexts, first_header, text_span

END_OF_POST = 0xFF  # never occurs in UTF-8
SYMBOL_MARK = 0x01

_BLOCK = 128
_UNSEEN, _SKIPPED = 0, -1
_SYMBOL = 1 << 24
_INCOMPLETE, _NOT_TEXT = -1, -2
_SPACE, _HASH, _AMPERSAND, _SEMICOLON, _X, _BACKTICK = b" #&;x`"
_KIN = dict.fromkeys("‘’‛ʼ`´′", "'") | dict.fromkeys("‐‑‒–−", "-") | dict.fromkeys("—―•·\n", "|")
_KIN |= {"…": ".", "。": ".", "\u200b": " "}


def simplify_character(character: str) -> str:
    """What stands for this character: one character, or none."""
    if character in _KIN:
        return _KIN[character]
    category = unicodedata.category(character)
    if category[0] == "M" or category == "Cf" or "🏻" <= character <= "🏿":
        return ""
    plain = unicodedata.normalize("NFKD", character)
    plain = "".join(part for part in plain if not unicodedata.combining(part)).lower()
    if len(plain) != 1:
        plain = character.lower()[0]
    if plain.isascii():
        return plain if plain.isprintable() else " "
    return plain if plain.isalpha() or category in ("So", "Sc") or plain in "↔◼◻" else " "


# Filled a block at a time as characters turn up: all of Unicode would take seconds.
_simplified = np.zeros(0x110000, np.int32)


def _fill_block(block: int) -> None:
    for point in range(block * _BLOCK, (block + 1) * _BLOCK):
        plain = simplify_character(chr(point))
        is_symbol = not plain.isascii() and not plain.isalpha()
        _simplified[point] = ord(plain) + _SYMBOL * is_symbol if plain else _SKIPPED


_fill_block(0)
_entities = np.array(
    sorted(
        (int.from_bytes(name.encode()), point)
        for name, point in (name2codepoint | {"apos": ord("'"), "AMP": ord("&")}).items()
    )
)


def simplify(packed: PackedTexts, scratch: Scratch) -> Bytes:
    """The simplified texts, each followed by END_OF_POST, and then PADDING spaces."""
    _, texts, data = packed
    out = scratch("simplified", 2 * len(data), np.uint8)
    unseen = scratch("unseen", len(_simplified) // _BLOCK, np.uint8)
    while (size := _simplify(data, len(texts), _simplified, _entities, out, unseen)) == _INCOMPLETE:
        for block in np.flatnonzero(unseen).tolist():
            _fill_block(block)
        unseen[:] = 0
    if size == _NOT_TEXT:
        other = next(text for text in texts if not isinstance(text, str))
        raise TypeError(f"every text must be a string, but one is {other!r:.40}")
    return out[:size]


@kernel
def _entity(data: Bytes, start: int, entities: Ints) -> tuple[int, int]:
    """The code point of the entity whose name begins at `start`, and its end; or 0."""
    at, value = start, 0
    if data[at] == _HASH:
        base = 16 if data[at + 1] | 32 == _X else 10
        at += 2 if base == 16 else 1
        while at < start + 9:
            if 48 <= data[at] <= 57:
                value = value * base + data[at] - 48
            elif base == 16 and 97 <= data[at] | 32 <= 102:
                value = value * base + (data[at] | 32) - 87
            else:
                break
            at += 1
        return (value if data[at] == _SEMICOLON and value < 0x110000 else 0), at + 1
    while at < start + 8 and (97 <= data[at] | 32 <= 122 or 48 <= data[at] <= 57):
        value = value << 8 | data[at]
        at += 1
    if data[at] == _SEMICOLON:
        for row in range(len(entities)):
            if entities[row, 0] == value:
                return entities[row, 1], at + 1
    return 0, at


@inlined
def _copy_ordinary(data: Bytes, at: int, out: Bytes, size: int) -> tuple[int, int]:
    """Copy printable ASCII in lower case, cutting hashtags, up to any other byte, & or `.

    The next text's MessagePack header is never printable ASCII, so the copy stops there too.
    """
    in_tag = 0
    while True:
        copy_lowered(data, at, out, size)
        ordinary = bytes_between(data, at, _SPACE, 126) & ~(
            bytes_between(data, at, _AMPERSAND, _AMPERSAND)
            | bytes_between(data, at, _BACKTICK, _BACKTICK)
        )
        capitals, hashes = bytes_between(data, at, 65, 90), bytes_between(data, at, _HASH, _HASH)
        letters = capitals | bytes_between(data, at, 97, 122)
        # Adding 1 at a hashtag's first letter carries through, and clears, all its letters' bits.
        carried = np.uint64((hashes << 1 | in_tag) & letters) + np.uint64(letters)
        tags = letters & ~int(np.int64(carried))
        cuts = tags & capitals & (letters & ~capitals) << 1
        # The last byte is read again, so that no cut falls between two reads.
        run = trailing_zeros(~ordinary | cuts | -1 << LANES - 1)
        is_cut = cuts >> run & 1
        at += run
        size += run
        out[np.uint64(size)] = _SPACE
        size += is_cut
        in_tag = tags >> run & 1
        if not ordinary >> run & 1:
            return at, size


@inlined
def _character(data: Bytes, at: int, entities: Ints) -> tuple[int, int]:
    """The code point at `at`, and where the next begins."""
    point = int(data[np.uint64(at)])
    at += 1
    if point >= 128:
        more = 1 if point < 0xE0 else 2 if point < 0xF0 else 3
        point &= 0x3F >> more
        for _ in range(more):
            point = point << 6 | data[np.uint64(at)] & 0x3F
            at += 1
    while point == _AMPERSAND:  # feeds often escape twice
        decoded, end = _entity(data, at, entities)
        if not decoded:
            break
        point, at = decoded, end
    return point, at


@inlined
def _write(plain: int, out: Bytes, size: int) -> int:
    if plain < 128:
        out[np.uint64(size)] = plain
        return size + (plain > 0)
    out[np.uint64(size)] = SYMBOL_MARK
    size += plain >= _SYMBOL
    plain &= _SYMBOL - 1
    more = 1 if plain < 0x800 else 2 if plain < 0x10000 else 3
    out[np.uint64(size)] = (0xFF80 >> more) & 0xFF | plain >> 6 * more
    for place in range(1, more + 1):
        out[np.uint64(size + place)] = 0x80 | (plain >> 6 * (more - place)) & 0x3F
    return size + more + 1


@kernel
def _simplify(
    data: Bytes, texts: int, simplified: Ids, entities: Ints, out: Bytes, unseen: Bytes
) -> int:
    """Returns the size written, or _INCOMPLETE after marking the blocks that `simplified` lacks."""
    end, size, complete = first_header(texts), 0, True
    for _ in range(texts):
        # Go on from `end`, since the copy can run past it: if the next item is a small integer
        # and no text, it is packed as one byte that looks like a letter.
        at, end = text_span(data, end)
        if not end:
            return _NOT_TEXT
        while True:
            if data[np.uint64(at)] < 128 and at < end:
                at, size = _copy_ordinary(data, at, out, size)
            if at >= end:
                break
            point, at = _character(data, at, entities)
            plain = int(simplified[np.uint64(point)])
            if plain == _UNSEEN:
                unseen[point // _BLOCK] = 1
                complete = False
            size = _write(plain, out, size)
        out[np.uint64(size)] = END_OF_POST
        size += 1
    for place in range(size, size + PADDING):
        out[np.uint64(place)] = _SPACE
    return size + PADDING if complete else _INCOMPLETE
