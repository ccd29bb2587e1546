"""Open a path, whatever it is packed in, as the plain files that it holds."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress
from pathlib import Path
from typing import IO, Any

from eurosent.files import limits
from eurosent.files.limits import MIB, UnreadableError
from eurosent_core.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

STANDARD_INPUT = "-"
BLOCK_BYTES = 128 * 1024  # what one block decodes to stays in the processor's cache
_HEAD_BYTES = 256 * 1024
_ZIP = b"PK\x03\x04"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_HIDDEN = re.compile(r"(?:^|/)(?:\.(?!/)|~\$|__MACOSX)")
_X_POSTS = re.compile(r"((?:.*/)?)data/tweets?\.js")
_X_EXTRAS = re.compile(r"assets/|Your archive\.html|data/(?:\w+_media/|README\.txt|manifest\.js)")
# What the unpacking libraries raise on damaged data.
_DAMAGE: tuple[type[Exception], ...] = (
    OSError,
    EOFError,
    ValueError,
    OverflowError,
    NotImplementedError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
)

Blocks = Callable[[], Iterator[bytes]]
Codec = Callable[[Any], Any]  # from a packed file to an unpacked one


class DamagedError(UnreadableError):
    """Packed data breaks off. Every block before the damage has been delivered."""


_DAMAGE_AT_ANY_LEVEL: tuple[type[Exception], ...] = (*_DAMAGE, DamagedError)


@dataclass
class Disk:
    """A file as it lies on disk, and how much has been unpacked from it so far."""

    name: str
    file: IO[bytes]
    size: int
    unpacked: int = 0

    def charge(self, more: int, packed: int) -> None:
        """Count `more` unpacked bytes, now that `packed` bytes of the file have been read."""
        self.unpacked += more
        self.check(self.unpacked, packed)

    def check(self, unpacked: int, packed: int | None = None) -> None:
        most = limits.MAX_UNPACK_RATIO * (self.size if packed is None else packed)
        if unpacked > max(limits.UNPACK_ALLOWANCE_BYTES, most):
            raise InputError(
                f"{self.name}: unpacks to over {limits.MAX_UNPACK_RATIO} times its size, which "
                "real archives do not. If you trust it, unpack it yourself and read the result."
            )


@dataclass
class Member:
    """A file on disk or inside a packed one. It can be read from its start many times."""

    name: str
    blocks: Blocks
    disk: Disk
    depth: int = 0
    early_damage: DamagedError | None = None

    @cached_property
    def head(self) -> bytes:
        head = b""
        try:
            for block in self.blocks():
                head += block
                if len(head) >= _HEAD_BYTES:
                    break
        except DamagedError as damage:
            self.early_damage = damage  # the reader meets it again, and accounts for it
        return head[:_HEAD_BYTES]

    def whole(self, limit: int = limits.MAX_DOCUMENT_BYTES) -> bytes:
        too_large = InputError(
            f"{self.name}: this kind of file is read whole, and may be {limit // MIB} MiB at "
            "most. Split it, or save it as JSON Lines or CSV, which have no limit."
        )
        if self.depth == 0 and self.disk.size > limit:
            raise too_large
        content = io.BytesIO()
        for block in self.blocks():
            content.write(block)
            if content.tell() > limit:
                raise too_large
        return content.getvalue()

    def seekable(self) -> IO[bytes]:
        self.disk.file.seek(0)
        return io.BytesIO(self.whole()) if self.depth else self.disk.file


def files_under(path: Path) -> list[Path]:
    """A folder's files in name order, hidden ones left out; anything else as it is."""
    if str(path) != STANDARD_INPUT and not path.exists():
        raise InputError(f"{path}: no such file or folder. Check the name.")
    if not path.is_dir():
        return [path]
    files = sorted(each for each in path.rglob("*") if each.is_file())
    return list(compress(files, _wanted([each.relative_to(path).as_posix() for each in files])))


def _wanted(names: list[str]) -> list[bool]:
    """Not hidden files, nor what an X account archive holds beside its data."""
    roots = [match[1] for name in names if (match := _X_POSTS.fullmatch(name))]
    return [
        not _HIDDEN.search(name)
        and not any(name.startswith(root) and _X_EXTRAS.match(name, len(root)) for root in roots)
        for name in names
    ]


@contextmanager
def opened(path: Path) -> Iterator[Disk]:
    if str(path) != STANDARD_INPUT and path.is_file():
        with path.open("rb") as file:
            yield Disk(_shown(path), file, os.fstat(file.fileno()).st_size)
        return
    # Recognising a file takes more than one look at it, which a pipe does not allow.
    with tempfile.TemporaryFile() as copy:
        if str(path) == STANDARD_INPUT:
            shutil.copyfileobj(sys.stdin.buffer, copy)
            yield Disk("standard input", copy, copy.tell())
        else:
            with path.open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
            yield Disk(_shown(path), copy, copy.tell())


def _shown(path: Path) -> str:
    """A name is stored with each reject, and so must be text even if it is not UTF-8."""
    return os.fsencode(path).decode(errors="replace")


def members(disk: Disk) -> Iterator[Member]:
    return _unwrapped(Member(disk.name, partial(_file_blocks, disk.file), disk))


def _file_blocks(file: IO[bytes]) -> Iterator[bytes]:
    offset = 0
    while True:
        file.seek(offset)  # another pass may be using the same file
        if not (block := file.read(BLOCK_BYTES if offset else _HEAD_BYTES)):
            return
        offset += len(block)
        yield block


def _unwrapped(member: Member) -> Iterator[Member]:
    codec = next((new for magic, new in _CODECS if member.head.startswith(magic)), None)
    if codec is None and not member.head.startswith(_ZIP):
        yield member
    elif member.depth >= limits.MAX_PACKING_DEPTH:
        raise InputError(
            f"{member.name}: is packed more than {limits.MAX_PACKING_DEPTH} levels deep. "
            "Unpack it first."
        )
    elif codec is None:
        yield from _zip_members(member)
    else:
        blocks = _Unpacking(member, codec)
        yield from _unwrapped(Member(member.name, blocks, member.disk, member.depth + 1))


def _zip_members(member: Member) -> Iterator[Member]:
    try:
        archive = zipfile.ZipFile(member.seekable())
    except _DAMAGE_AT_ANY_LEVEL:
        yield member  # refused, or passed over, like any other file of no known kind
        return
    # zipfile never delivers more than an entry declares, so the sum is known beforehand.
    member.disk.charge(sum(entry.file_size for entry in archive.infolist()), member.disk.size)
    if _WORKBOOK_PARTS.intersection(archive.namelist()):
        yield member
        return
    for entry in compress(archive.infolist(), _wanted(archive.namelist())):
        if entry.filename[-1:] not in ("/", ""):
            name = f"{member.name}/{entry.filename}"
            blocks: Blocks = partial(_zip_blocks, archive, entry, name)
            if entry.compress_type == zipfile.ZIP_BZIP2:
                # zipfile would unpack a block whole, however large, before it cuts it to size.
                entry.compress_type, entry.file_size = zipfile.ZIP_STORED, entry.compress_size
                del entry.CRC  # of the unpacked bytes; bzip2 has its own
                blocks = _Unpacking(Member(name, blocks, member.disk), bz2.open)
            yield from _unwrapped(Member(name, blocks, member.disk, member.depth + 1))


def _zip_blocks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> Iterator[bytes]:
    if entry.flag_bits & 1:
        raise InputError(f"{name}: needs a password. Unpack it first.")
    try:
        with archive.open(entry) as file:
            # zipfile unpacks all that it reads, and LZMA can turn one byte into 7,000.
            size = 4096 if entry.compress_type == zipfile.ZIP_LZMA else BLOCK_BYTES
            yield from iter(partial(file.read, size), b"")
    except _DAMAGE as error:
        raise DamagedError(f"{name}: cannot be unpacked any further ({error}).") from None


class _Unpacking:
    """The unpacked blocks of a member. Each call starts afresh, but is charged only once."""

    def __init__(self, packed: Member, codec: Codec) -> None:
        self._packed, self._codec, self._charged = packed, codec, 0

    def __call__(self) -> Iterator[bytes]:
        disk, packed, delivered = self._packed.disk, _BlockFile(self._packed.blocks()), 0
        try:
            with self._codec(packed) as file:
                # Unlike read, read1 hands over all that precedes a break.
                while block := file.read1(BLOCK_BYTES):
                    delivered += len(block)
                    if delivered > self._charged:
                        disk.charge(delivered - self._charged, disk.file.tell())
                        self._charged = delivered
                    yield block
            if not packed.is_used_up:  # bz2 and lzma stop without a word at a damaged later part
                raise OSError("it goes on with something else")
        except _DAMAGE as error:
            fault = "cut short" if isinstance(error, EOFError) else f"damaged ({error})"
            raise DamagedError(
                f"{self._packed.name}: the packed data is {fault}; the rest is lost."
            ) from None


class _BlockFile(io.RawIOBase):
    """Blocks as the file that a codec reads."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = blocks, bytearray()
        self.is_used_up = False

    def readinto(self, buffer: Any) -> int:
        while len(self._rest) < len(buffer) and (block := next(self._blocks, b"")):
            self._rest += block
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        del self._rest[:size]
        self.is_used_up = not size
        return size


_LARGEST_WINDOW = {zstd.DecompressionParameter.window_log_max: 31}  # as Reddit's dumps need
_CODECS: list[tuple[bytes | tuple[bytes, ...], Codec]] = [
    (b"\x1f\x8b", gzip.open),
    (b"\x28\xb5\x2f\xfd", partial(zstd.open, options=_LARGEST_WINDOW)),
    (tuple(b"BZh%d1AY" % level for level in range(1, 10)), bz2.open),
    (b"\xfd7zXZ\x00", lzma.open),
]
