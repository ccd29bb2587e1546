"""Cut a stream of bytes at line ends, so that memory does not grow with the file."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from eurosent.files.limits import MAX_LINE_BYTES, MIB
from eurosent.files.unpacking.members import DamagedError, Member
from eurosent_core.records import MAX_TEXT_BYTES

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# The euro area's code pages. Among all that it knows, chardet often picks a wrong one.
_LATIN = ["cp1252", "cp1250", "cp1257", "mac-roman"]
_GREEK_AND_CYRILLIC = ["cp1253", "iso8859-7", "cp1251"]
_WORD_WITHOUT_ASCII = re.compile(rb"[\xc0-\xfe]{4}")
_TOO_LONG = f"the line is over {MAX_LINE_BYTES // MIB} MiB long; only its start is kept"


class Broken(NamedTuple):
    """A line or record that could not be split into columns."""

    where: str
    reason: str
    raw: bytes
    rows_before: int = 0  # how many rows of its chunk precede it


def without_bom(content: bytes) -> bytes:
    """Without its byte order mark. UTF-16 becomes UTF-8."""
    if content.startswith(_UTF16_MARKS):
        return content.decode("utf-16", "replace").encode()
    return content.removeprefix(codecs.BOM_UTF8)


def line_blocks(member: Member) -> Iterator[bytes | Broken]:
    """Blocks of whole lines. Each `Broken` stands for one line."""
    blocks = member.blocks()
    if member.head.startswith(_UTF16_MARKS):
        blocks = map(str.encode, codecs.iterdecode(blocks, "utf-16", "replace"))
    rest = bytearray()  # the start of a line whose end is in a later block
    skipping, mark = False, codecs.BOM_UTF8
    try:
        for block in blocks:
            block, mark = block.removeprefix(mark), b""
            first_length = len(block.partition(b"\n")[0].partition(b"\r")[0])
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


def decoded_lines(block: bytes) -> list[str]:
    """Lines that are not UTF-8 are read in the code page that fits them best."""
    lines = block.splitlines(keepends=True)
    try:
        return list(map(bytes.decode, lines))
    except UnicodeDecodeError:
        import chardet

    # Files are joined from parts, so one line in a code page must not garble those in UTF-8.
    utf8 = {line for line in lines if not line.isascii() and _is_utf8(line)}
    others = b"".join(line for line in lines if line not in utf8)
    pages = _LATIN + _GREEK_AND_CYRILLIC * bool(_WORD_WITHOUT_ASCII.search(others))
    page = chardet.detect(others, include_encodings=pages)["encoding"] or "cp1252"
    return [line.decode("utf-8" if line in utf8 else page, "replace") for line in lines]


def _is_utf8(line: bytes) -> bool:
    return line.decode(errors="replace").encode() == line
