"""Archives as a source. It closes the same buckets as a replay, in whatever order the posts are.

A first pass finds the earliest time in each batch. The second hands the batches over, and after
each reports the files as complete up to the earliest post still to come.
"""

import asyncio
from collections.abc import AsyncGenerator, Iterator, Sequence
from datetime import UTC, datetime
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import field
from msgspec.structs import replace
from xxhash import xxh3_64

from eurosent.files.limits import UnreadableError
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import SOURCE, read_archive
from eurosent.files.unpacking.members import files_under
from eurosent.runtime.clock import Clock
from eurosent.settings import Settings
from eurosent.sources.source import Check, Cursor, Update, read_cursor
from eurosent_core.counting.counts import BUCKET_S, DAY_S, bucket_start
from eurosent_core.counting.repeats import ANY, are_same_post, fingerprints
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Post, SourceStatus

BATCH_POSTS = 2000
_NO_FLAGS = " Only `replay` takes such flags: for this source, change the file."

# How many of a file's posts were handed over, and a hash of their ids. The hash tells a file
# that has grown from one that was replaced.
Position = tuple[int, str]


class FilesCursor(Cursor):
    positions: dict[str, Position] = field(default_factory=dict, name="marks")
    named_sources: list[str] = field(default_factory=list)
    end: int = 0
    # The fingerprint of the post at each position, since other posts may come under the same ids.
    last_posts: dict[str, int] = field(default_factory=dict)


class _FileBatch(NamedTuple):
    file: str
    position: Position
    last_post: int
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

    async def updates(self, saved: bytes | None) -> AsyncGenerator[Update, None]:
        cursor, before = read_cursor(saved, FilesCursor), read_cursor(saved, FilesCursor)
        for name in filter(_is_deleted, before.positions):
            del cursor.positions[name]
            cursor.last_posts.pop(name, None)
        # A post dated in the future must not close the buckets before it.
        horizon = datetime.fromtimestamp(self._clock.now() + DAY_S, UTC)
        earliest, sources = [], set(cursor.named_sources)
        unread = self._new_batches(before)
        while new := await asyncio.to_thread(next, unread, None):
            times = [post.time for post in new.batch.posts if post.time < horizon]
            earliest.append(_bucket_of(min(times, default=horizon)))
            cursor.end = max(cursor.end, (_bucket_of(max(times)) if times else 0) + BUCKET_S)
            sources.update(post.source for post in new.batch.posts)
        cursor.named_sources = sorted(sources)
        to_come = [*accumulate(reversed(earliest), min, initial=cursor.end)][::-1]
        if cursor.since is None:
            cursor.cover_from(to_come[0])

        unread = self._new_batches(before)
        for complete_to in to_come[1:]:
            if not (new := await asyncio.to_thread(next, unread, None)):
                break
            cursor.positions[new.file], cursor.last_posts[new.file] = new.position, new.last_post
            cursor.advance(complete_to)
            yield self._update(cursor, "live", new.batch)
        yield self._update(cursor, "done", Batch())

    async def check(self) -> list[Check]:
        try:
            await asyncio.to_thread(next, self._new_batches(FilesCursor()), None)
        except (InputError, OSError) as error:
            return [Check(self.name, False, str(error))]
        return [Check(self.name, True, "The files are there, and the first can be read.")]

    def _update(self, cursor: FilesCursor, status: SourceStatus, batch: Batch) -> Update:
        detail = f"Passed over {self._passed_over[0]}" if self._passed_over else ""
        if len(self._passed_over) > 1:
            detail += f" In all, {len(self._passed_over):,} files cannot be read."
        update = cursor.as_update(self.name, status, detail, batch)
        named = tuple(replace(update.heartbeat, source=n, detail="") for n in cursor.named_sources)
        return replace(update, named_sources=named, pulse_now=True)

    def _new_batches(self, before: FilesCursor) -> Iterator[_FileBatch]:
        """What has not been handed over. Only a folder's unreadable files are passed over."""
        passed_over = []
        for path in self._paths:
            files, refusals = files_under(path), []
            for file in files:
                try:
                    yield from _new_in_file(file, before)
                except UnreadableError as refusal:
                    refusals.append(str(refusal) + _NO_FLAGS * (" --" in str(refusal)))
            if len(refusals) == len(files):
                raise InputError(refusals[0] if refusals else f"{path}: is an empty folder.")
            passed_over += refusals
        self._passed_over = passed_over


def _bucket_of(time: datetime) -> int:
    return bucket_start(int(time.timestamp()))


def _is_deleted(name: str) -> bool:
    """A file whose whole folder is missing may be on a disk that is not mounted."""
    return Path(name).parent.is_dir() and not Path(name).exists()


def _new_in_file(file: Path, before: FilesCursor) -> Iterator[_FileBatch]:
    name, read, ids = str(file.resolve()), 0, xxh3_64()
    resume_at, last_post = _handed_over(file, name, before)
    skip = resume_at[0]
    if skip and resume_at != before.positions.get(name):
        yield _FileBatch(name, resume_at, last_post, Batch())  # remembered under its new name
    for batch in read_archive([file], ReadOptions()):
        for start in range(0, max(len(batch.posts), 1), BATCH_POSTS):
            posts = batch.posts[start : start + BATCH_POSTS]
            unread = posts[max(skip - read, 0) :]
            read += len(posts)
            ids.update(_joined_ids(posts))
            last_post = _fingerprint(posts[-1]) if posts else last_post
            # Rejects and deletions go with their batch's last posts, so none overtakes its post.
            rest = batch if start + BATCH_POSTS >= len(batch.posts) else Batch()
            position = read, ids.hexdigest()
            if unread or (not posts and read >= skip):
                yield _FileBatch(name, position, last_post, replace(rest, posts=unread))


def _handed_over(file: Path, name: str, before: FilesCursor) -> tuple[Position, int]:
    """The furthest position that the file begins with, and the fingerprint of the post there.

    It may be that of another name, as logs are rotated and files are moved or packed.
    """
    saved = {(before.positions[other], last) for other, last in before.last_posts.items()}
    own = before.positions.get(name, (0, ""))
    counts = sorted({count for count, _ in before.positions.values() if count})
    furthest = (0, ""), ANY
    for position, last in _positions(file, counts):
        # Under its own name, a file is still the same if that post has been corrected.
        corrected = are_same_post(*np.array([last, before.last_posts.get(name, ANY)]))
        if (position, last) in saved or (position == own and corrected):
            furthest = position, last
    return furthest


def _positions(file: Path, counts: list[int]) -> Iterator[tuple[Position, int]]:
    """The file's position after each of these numbers of posts, and its last post there."""
    read, ids = 0, xxh3_64()
    for batch in read_archive([file], ReadOptions()) if counts else ():
        ends = [count - read for count in counts if 0 < count - read <= len(batch.posts)]
        for start, end in pairwise([0, *ends]):
            ids.update(_joined_ids(batch.posts[start:end]))
            yield (read + end, ids.hexdigest()), _fingerprint(batch.posts[end - 1])
        ids.update(_joined_ids(batch.posts[max(ends, default=0) :]))
        if (read := read + len(batch.posts)) >= counts[-1]:
            return


def _fingerprint(post: Post) -> int:
    return int(fingerprints([post], np.array([post.time.timestamp()]))[0])


def _joined_ids(posts: list[Post]) -> bytes:
    return "\n".join([post.id for post in posts] + [""]).encode()


def from_settings(settings: Settings, clock: Clock) -> Files:
    return Files(settings.files, clock)
