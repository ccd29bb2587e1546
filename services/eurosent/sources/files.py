"""Archives as a source. It closes the same buckets as a replay, in whatever order the posts are.

A first pass finds the earliest time in each batch. The second hands the batches over, and after
each reports the files as complete up to the earliest post still to come.
"""

import asyncio
from collections.abc import AsyncGenerator, Generator, Iterator, Sequence
from datetime import UTC, datetime
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import field
from msgspec.structs import replace
from xxhash import xxh3_64, xxh3_64_intdigest

from eurosent.files.limits import UnreadableError
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import SOURCE, read_archive
from eurosent.files.unpacking.members import files_under
from eurosent.runtime.clock import Clock
from eurosent.settings import Settings
from eurosent.sources.source import Check, Cursor, Update, read_cursor
from eurosent_core.counting.counts import BUCKET_S, DAY_S, Ints, bucket_start
from eurosent_core.counting.repeats import TIME_HALF, fingerprints
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Post, SourceStatus

BATCH_POSTS = 2000
_NO_FLAGS = " Only `replay` takes such flags: for this source, change the file."
# The files share this many parts, so that the cursor does not grow with their posts.
PARTS = 1000
_FEWEST_PARTS = 4
_ALL_TIME = -(2**40), 2**40


class Part(NamedTuple):
    """Posts that were handed over: their span of time, their number and the sum of their keys.

    Only the same posts give that sum, in any order and in any file, so no new post is skipped.
    """

    first: int
    last: int
    posts: int
    key_sum: int


class FilesCursor(Cursor):
    parts: dict[str, list[Part]] = field(default_factory=dict)
    named_sources: list[str] = field(default_factory=list)
    end: int = 0
    # What 0.2.0 saved instead of parts: how many of a file's posts it read, and their ids' hash.
    old_positions: dict[str, tuple[int, str]] = field(default_factory=dict, name="marks")


class _FileBatch(NamedTuple):
    file: str
    read_so_far: Part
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
        self._read_whole: dict[str, list[Part]] = {}

    async def updates(self, saved: bytes | None) -> AsyncGenerator[Update, None]:
        cursor, before = read_cursor(saved, FilesCursor), read_cursor(saved, FilesCursor)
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

        unread, complete_to = self._new_batches(before), iter(to_come[1:])
        while earliest and (new := await asyncio.to_thread(next, unread, None)):
            # The old parts stay to the end: after a crash, any file may still need them.
            cursor.parts[new.file] = sorted({*before.parts.get(new.file, []), new.read_so_far})
            cursor.advance(next(complete_to, cursor.end))
            yield self._update(cursor, "live", new.batch)
        cursor.parts.update(self._read_whole)
        for name in filter(_is_deleted, before.parts):
            del cursor.parts[name]
        for name in before.old_positions:
            if name in self._read_whole or _is_deleted(name):
                del cursor.old_positions[name]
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
        passed_over, read_whole = [], {}
        found = [(path, files_under(path)) for path in self._paths]
        share = max(PARTS // (sum(len(files) for _, files in found) or 1), _FEWEST_PARTS)
        for path, files in found:
            refusals = []
            for file in files:
                try:
                    times, keys = yield from _new_in_file(file, before)
                    read_whole[str(file.resolve())] = _cut_into_parts(times, keys, share)
                except UnreadableError as refusal:
                    refusals.append(str(refusal) + _NO_FLAGS * (" --" in str(refusal)))
            if len(refusals) == len(files):
                raise InputError(refusals[0] if refusals else f"{path}: is an empty folder.")
            passed_over += refusals
        self._passed_over, self._read_whole = passed_over, read_whole


def _bucket_of(time: datetime) -> int:
    return bucket_start(int(time.timestamp()))


def _is_deleted(name: str) -> bool:
    """A file whose whole folder is missing may be on a disk that is not mounted."""
    return Path(name).parent.is_dir() and not Path(name).exists()


def _new_in_file(file: Path, before: FilesCursor) -> Generator[_FileBatch, None, Ints]:
    """Returns the times and keys of all the file's posts."""
    name, known = str(file.resolve()), _handed_over(file, before)
    read, whole = 0, [_times_and_keys([])]
    key_sum = np.zeros(1, np.int64)
    for batch in read_archive([file], ReadOptions()):
        whole.append(_times_and_keys(batch.posts))
        keys = whole[-1][1]
        sums = np.concatenate([key_sum, keys]).cumsum()
        new = np.flatnonzero(known.searchsorted(keys) == known.searchsorted(keys, "right"))
        # Rejects and deletions go with their batch's last posts, so none overtakes its post.
        # A deletion does no harm twice, but old rejects would be counted again.
        rest = batch if len(new) or not batch.posts else Batch(deletions=batch.deletions)
        for start in range(0, max(len(new), 1), BATCH_POSTS):
            posts = [batch.posts[row] for row in new[start : start + BATCH_POSTS].tolist()]
            is_last = start + BATCH_POSTS >= len(new)
            end = len(keys) if is_last else int(new[start + BATCH_POSTS])
            if posts or rest.rejects or rest.deletions:
                so_far = Part(*_ALL_TIME, read + end, int(sums[end]))
                yield _FileBatch(name, so_far, replace(rest if is_last else Batch(), posts=posts))
        read, key_sum = read + len(keys), sums[-1:]
    return np.hstack(whole)


def _handed_over(file: Path, before: FilesCursor) -> Ints:
    """The sorted keys of the file's posts that were handed over.

    They may have been in another file, as logs are rotated and files are moved or packed.
    """
    parts = [part for of_file in before.parts.values() for part in of_file]
    old_count, old_hash = before.old_positions.get(str(file.resolve()), (0, ""))
    whole, ids, ids_wanted = [_times_and_keys([])], xxh3_64(), old_count
    for batch in read_archive([file], ReadOptions()) if parts or old_count else ():
        whole.append(_times_and_keys(batch.posts))
        ids.update("".join(f"{post.id}\n" for post in batch.posts[:ids_wanted]).encode())
        ids_wanted = max(ids_wanted - len(batch.posts), 0)
    times, keys = np.hstack(whole)
    known = np.zeros(len(keys), bool)
    known[:old_count] = ids.hexdigest() == old_hash
    by_time = times.argsort()
    spans = times[by_time].searchsorted([(part.first, part.last + 1) for part in parts])
    for part, (start, end) in zip(parts, spans.tolist(), strict=True):
        if end - start >= part.posts > 0:
            rows = np.sort(by_time[start:end])
            # Posts of the same span may since have been added, at the file's end or at its top.
            for old in rows[: part.posts], rows[-part.posts :]:
                known[old] |= keys[old].sum() == part.key_sum
    return np.sort(keys[known])


def _cut_into_parts(times: Ints, keys: Ints, most: int) -> list[Part]:
    """Parts of about equal size, in order of time. Posts of one second stay together."""
    by_time = times.argsort()
    times, keys = times[by_time], keys[by_time]
    starts = np.unique(times.searchsorted(times[:: -(-len(times) // most)])).tolist()
    return [
        Part(int(times[start]), int(times[end - 1]), end - start, int(keys[start:end].sum()))
        for start, end in pairwise([*starts, len(times)])
    ]


def _times_and_keys(posts: list[Post]) -> Ints:
    """Two rows. As in the store, a post whose text was corrected is still the same post."""
    seconds = np.array([post.time.timestamp() for post in posts])
    halves = (fingerprints(posts, seconds) & TIME_HALF).tolist()
    names = (f"{p.source}\n{p.id}\n{half}" for p, half in zip(posts, halves, strict=True))
    keys = np.array([xxh3_64_intdigest(name.encode()) for name in names], np.uint64)
    return np.stack([seconds.astype(np.int64), keys.view(np.int64)])


def from_settings(settings: Settings, clock: Clock) -> Files:
    return Files(settings.files, clock)
