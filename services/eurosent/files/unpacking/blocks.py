"""Cut a stream of bytes at line ends, so that memory does not grow with the file."""

import codecs
from collections.abc import Iterator
from itertools import filterfalse, islice
from statistics import mode
from typing import NamedTuple

from eurosent.files.limits import MAX_LINE_BYTES, MIB
from eurosent.files.unpacking.members import DamagedError, Member
from eurosent_core.records import MAX_TEXT_BYTES

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_ENCODINGS = ["utf-8", "cp1252"]
_TOO_LONG = f"the line is over {MAX_LINE_BYTES // MIB} MiB long; only its start is kept"


class Broken(NamedTuple):
    """Input that is not even a row."""

    where: str
    reason: str
    raw: bytes


def plain_head(member: Member) -> bytes:
    """The start of a text file, as `line_blocks` will deliver it."""
    return plain(member.head)


def plain(content: bytes) -> bytes:
    if content.startswith(_UTF16_MARKS):
        return content.decode("utf-16", "replace").encode()
    return content.removeprefix(codecs.BOM_UTF8)


def line_blocks(member: Member) -> Iterator[bytes | Broken]:
    """Blocks of whole lines. Each `Broken` stands for one line."""
    blocks = member.blocks()
    if member.head.startswith(_UTF16_MARKS):
        blocks = map(str.encode, codecs.iterdecode(blocks, "utf-16", "replace"))
    rest, skipping, mark = bytearray(), False, codecs.BOM_UTF8
    try:
        for block in blocks:
            block, mark = block.removeprefix(mark), b""
            first_length = min((block.find(end) % (len(block) + 1)) for end in b"\r\n")
            if not skipping and len(rest) + first_length > MAX_LINE_BYTES:
                yield Broken(member.name, _TOO_LONG, bytes(rest[:MAX_TEXT_BYTES]))
                rest, skipping = bytearray(), True
            if skipping:
                skipping = first_length == len(block)
                block = block[first_length:].removeprefix(b"\r").removeprefix(b"\n")
            # A final CR waits, since the next block may start with its LF.
            cut = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
            if cut:
                yield b"".join((rest, memoryview(block)[:cut]))
                rest.clear()
            rest += block[cut:]
    except DamagedError as error:
        yield Broken(
            member.name, str(error).removeprefix(f"{member.name}: ").rstrip("."), bytes(rest)
        )
    else:
        if rest:
            yield bytes(rest)


def encoding_of(lines: list[bytes]) -> str:
    import chardet

    # Asked about all at once, chardet would let one stray byte garble every other line.
    asked = islice(filterfalse(bytes.isascii, lines), 7)
    answers = [chardet.detect(line, include_encodings=_ENCODINGS)["encoding"] for line in asked]
    return mode(sorted(answers, key=lambda answer: answer != "utf-8")) or "cp1252"
