"""Read archives of posts, in any format, as batches.

Every record becomes a post or a reject. The store puts them in order and drops the repeats.
"""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from eurosent.files import limits
from eurosent.files.layouts.rows import as_batch
from eurosent.files.limits import UnreadableError
from eurosent.files.options import ReadOptions
from eurosent.files.tables.plan import Plan, plan_for
from eurosent.files.tables.recognise import OnNote, existing, from_tables
from eurosent.files.tables.table import FileTable
from eurosent.files.unpacking.members import STANDARD_INPUT, Disk, files_under
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Reject

SOURCE = "archive"
_HINT = "If the wrong column was read, name the right one (see --help)."
_BATCH_ROWS = 25_000
_BATCH_BYTES = 16 * limits.MIB


def archive_size(paths: Sequence[Path | str]) -> int:
    """Bytes on disk: what the calls of `on_bytes` add up to."""
    files = (file for path in paths for file in files_under(Path(path)))
    return sum(file.stat().st_size for file in files if str(file) != STANDARD_INPUT)


def read_archive(
    paths: Sequence[Path | str],
    options: ReadOptions,
    *,
    on_bytes: Callable[[int], object] | None = None,
    on_note: OnNote = None,
) -> Iterator[Batch]:
    """Files, folders or "-". `on_bytes` gets the bytes read since its last call."""
    return _gathered(
        batch for path in existing(paths) for batch in _read(path, options, on_bytes, on_note)
    )


def _gathered(small_batches: Iterator[Batch]) -> Iterator[Batch]:
    """Fewer, larger batches, since each costs the store a transaction."""
    batch, size = Batch(), 0
    for small in small_batches:
        batch.extend(small)
        size += sum(len(post.text) for post in small.posts)
        size += sum(len(reject.raw) for reject in small.rejects)
        rows = len(batch.posts) + len(batch.rejects) + len(batch.deletions)
        if rows >= _BATCH_ROWS or size >= _BATCH_BYTES:
            yield batch
            batch, size = Batch(), 0
    if batch.posts or batch.rejects or batch.deletions:
        yield batch


def _read(
    path: Path,
    options: ReadOptions,
    on_bytes: Callable[[int], object] | None,
    on_note: OnNote,
) -> Iterator[Batch]:
    reported = 0
    notes: set[str] = set()

    def report(position: int) -> None:
        nonlocal reported
        if on_bytes and position > reported:
            on_bytes(position - reported)
            reported = position

    def finish(disk: Disk) -> None:
        nonlocal reported
        report(disk.size)
        reported = 0

    def read(table: FileTable, disk: Disk) -> Iterator[Batch]:
        plan = plan_for(table, options)
        noted = False
        for batch in batches_of(plan):
            if batch.posts and not noted:
                noted = True
                note = plan.note("text", "time", "id", "source")
                # A folder of a thousand daily files gets one line, not a thousand.
                if on_note and (gist := note.removeprefix(table.name)) not in notes:
                    notes.add(gist)
                    on_note(note)
            report(disk.file.tell())
            yield batch

    posts = 0
    first_reject = None
    for batch in from_tables(path, options, read, on_note, finish):
        posts += len(batch.posts)
        first_reject = first_reject or next(iter(batch.rejects), None)
        yield batch
    if not posts:
        raise nothing_usable(str(path), first_reject)


def batches_of(plan: Plan) -> Iterator[Batch]:
    plan.require("text")
    plan.require("time")
    posts = rejects = 0
    for chunk in plan.chunks():
        batch = as_batch(chunk, plan.clock, SOURCE)
        posts, rejects = posts + len(batch.posts), rejects + len(batch.rejects)
        check_rejects(plan.table.name, posts, rejects, batch.rejects)
        yield batch


def check_rejects(name: str, posts: int, rejects: int, latest: list[Reject]) -> None:
    if rejects > max(limits.REJECT_ALLOWANCE, limits.MAX_REJECTS_PER_POST * posts):
        raise InputError(
            f"{name}: stopped after {rejects:,} rejects and {posts:,} posts; the last, at "
            f"{latest[-1].where}, has this fault: {latest[-1].reason}. {_HINT}"
        )


def nothing_usable(name: str, first: Reject | None) -> UnreadableError:
    if first:
        return UnreadableError(
            f"{name}: has no usable row; the first, at {first.where}, has this fault: "
            f"{first.reason}. {_HINT}"
        )
    return UnreadableError(f"{name}: holds no posts.")
