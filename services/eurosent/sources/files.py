"""Archives as a source. It closes the same buckets as a replay, in whatever order the posts are.

A first pass finds the earliest time in each page, so that the second can vouch for everything
before the earliest post that is still to come. Only what is too large to hold is read again.
"""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Sequence
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import field
from msgspec.structs import replace
from xxhash import xxh3_64

from eurosent.files.limits import MIB, UnreadableError
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import SOURCE, read_archive
from eurosent.files.unpacking.members import files_under
from eurosent.runtime.clock import Clock
from eurosent.settings import Settings
from eurosent.sources.source import Check, Cursor, Page, read_cursor
from eurosent_core.counting.counts import BUCKET_S, DAY_S, bucket_start
from eurosent_core.counting.repeats import ANY, are_same_post, fingerprints
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Post, SourceStatus

PAGE_POSTS = 2000
HELD_BYTES = 128 * MIB
_RECORD_BYTES = 400  # about what one takes besides its text
_NO_FLAGS = " Only `replay` takes such flags: for this source, change the file."

# How many of a file's posts were handed over, and a hash of their ids. The hash tells a file
# that has grown from one that was replaced.
Mark = tuple[int, str]


class FilesCursor(Cursor):
    marks: dict[str, Mark] = field(default_factory=dict)
    named_sources: list[str] = field(default_factory=list)
    end: int = 0
    # The fingerprint of each file's first post, since other posts may come under the same ids.
    first_posts: dict[str, int] = field(default_factory=dict)


class _Piece(NamedTuple):
    file: str
    mark: Mark
    first_post: int
    batch: Batch


class Files:
    name = SOURCE

    def __init__(self, paths: Sequence[Path], clock: Clock) -> None:
        for path in paths:
            if not (path.is_file() or path.is_dir()):
                raise InputError(f"{path}: no such file or folder. Check EUROSENT_FILES.")
        self._paths = paths
        self._clock = clock
        self._passed_over: list[str] = []

    async def pages(self, cursor: bytes | None) -> AsyncGenerator[Page, None]:
        place = read_cursor(cursor, FilesCursor)
        before = replace(place, marks=dict(place.marks), first_posts=dict(place.first_posts))
        for name in filter(_is_deleted, before.marks):
            del place.marks[name]
            place.first_posts.pop(name, None)
        # A post from the future closes nothing.
        horizon = datetime.fromtimestamp(self._clock.now() + DAY_S, UTC)
        earliest, room = [], HELD_BYTES
        held: deque[_Piece] = deque()
        unread = self._pieces(before)
        while piece := await asyncio.to_thread(next, unread, None):
            posts = piece.batch.posts
            times = [post.time for post in posts if post.time < horizon]
            earliest.append(_bucket_of(min(times, default=horizon)))
            place.end = max(place.end, (_bucket_of(max(times)) if times else 0) + BUCKET_S)
            place.named_sources = sorted({post.source for post in posts}.union(place.named_sources))
            held.append(piece)
            if (room := room - _size(piece.batch)) < 0:
                held.clear()
        to_come = [*accumulate(reversed(earliest), min, initial=place.end)][::-1]
        if place.since is None:
            place.cover_from(to_come[0])

        unread = self._pieces(before)
        for complete_to in to_come[1:]:
            if not (
                piece := held.popleft() if held else await asyncio.to_thread(next, unread, None)
            ):
                break
            place.marks[piece.file], place.first_posts[piece.file] = piece.mark, piece.first_post
            place.advance(complete_to)
            yield self._page(place, "live", piece.batch)
        yield self._page(place, "done", Batch())

    async def check(self) -> list[Check]:
        try:
            await asyncio.to_thread(next, self._pieces(FilesCursor()), None)
        except (InputError, OSError) as error:
            return [Check(self.name, False, str(error))]
        return [Check(self.name, True, "The files are there, and the first can be read.")]

    def _page(self, place: FilesCursor, status: SourceStatus, batch: Batch) -> Page:
        detail = f"Passed over {self._passed_over[0]}" if self._passed_over else ""
        if len(self._passed_over) > 1:
            detail += f" In all, {len(self._passed_over):,} files cannot be read."
        page = place.page(self.name, status, detail, batch)
        named = tuple(replace(page.heartbeat, source=n, detail="") for n in place.named_sources)
        return replace(page, named_sources=named, pulse_now=True)

    def _pieces(self, before: FilesCursor) -> Iterator[_Piece]:
        """What has not been handed over. Only a folder's unreadable files are passed over."""
        passed_over = []
        for path in self._paths:
            files, refusals = files_under(path), []
            for file in files:
                try:
                    yield from _unread(file, before)
                except UnreadableError as refusal:
                    refusals.append(str(refusal) + _NO_FLAGS * (" --" in str(refusal)))
            if len(refusals) == len(files):
                raise InputError(refusals[0] if refusals else f"{path}: is an empty folder.")
            passed_over += refusals
        self._passed_over = passed_over


def _bucket_of(time: datetime) -> int:
    return bucket_start(int(time.timestamp()))


def _size(batch: Batch) -> int:
    texts = [post.text for post in batch.posts] + [reject.raw for reject in batch.rejects]
    return sum(map(len, texts)) + _RECORD_BYTES * (len(texts) + len(batch.deletions))


def _is_deleted(name: str) -> bool:
    """A file whose whole folder is missing may be on a disk that is not mounted."""
    return Path(name).parent.is_dir() and not Path(name).exists()


def _unread(file: Path, before: FilesCursor) -> Iterator[_Piece]:
    name, read, ids = str(file.resolve()), 0, xxh3_64()
    saved = before.marks.get(name)
    skip = saved[0] if saved and _begins_with(file, saved) else 0
    first_post = ANY
    for batch in read_archive([file], ReadOptions()):
        if batch.posts and not read:
            first_post = fingerprints(batch.posts[:1]).item()
            if not are_same_post(np.array(first_post), np.array(before.first_posts.get(name, ANY))):
                skip = 0  # replaced by other posts under the same numbers
        for start in range(0, max(len(batch.posts), 1), PAGE_POSTS):
            posts = batch.posts[start : start + PAGE_POSTS]
            unread = posts[max(skip - read, 0) :]
            read += len(posts)
            ids.update(_joined_ids(posts))
            # Rejects and deletions go with their batch's last posts, so none overtakes its post.
            rest = batch if start + PAGE_POSTS >= len(batch.posts) else Batch()
            if unread or (not posts and read >= skip):
                yield _Piece(name, (read, ids.hexdigest()), first_post, replace(rest, posts=unread))


def _begins_with(file: Path, mark: Mark) -> bool:
    (left, digest), ids = mark, xxh3_64()
    for batch in read_archive([file], ReadOptions()):
        ids.update(_joined_ids(batch.posts[:left]))
        left -= len(batch.posts)
        if left <= 0:
            break
    return ids.hexdigest() == digest


def _joined_ids(posts: list[Post]) -> bytes:
    return "\n".join([post.id for post in posts] + [""]).encode()


def from_settings(settings: Settings, clock: Clock) -> Files:
    return Files(settings.files, clock)
