"""Run the first half of a long job in a second process, one item ahead of the other half.

Threads would not do: both halves are mostly Python, so they would take turns.
"""

import sys
import traceback
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from eurosent.files.posts.archive import archive_size
from eurosent.files.unpacking.members import STANDARD_INPUT
from eurosent_core.cores import usable_cores
from eurosent_core.errors import InputError

LARGE_BYTES = 2 << 20

Item = TypeVar("Item")
Packed = TypeVar("Packed")


def is_worth_a_process(paths: Sequence[Path | str]) -> bool:
    """Only Linux forks safely, and a new interpreter would cost what it saves."""
    if sys.platform != "linux" or usable_cores() < 2:
        return False
    # A pipe could keep the second process, and so this one, waiting after the job has ended.
    on_disk = all(path.is_file() or path.is_dir() for path in map(Path, paths))
    return on_disk and STANDARD_INPUT not in map(str, paths) and archive_size(paths) >= LARGE_BYTES


def beside(
    items: Generator[Item, None, None],
    pack: Callable[[Item], Packed],
    unpack: Callable[[Packed], Item],
) -> Iterator[Item]:
    """The same items and errors, worked out in a forked copy of this process.

    What `pack` gives is pickled, which is slow for many small objects.
    """
    context = get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    worker = context.Process(target=_send, args=(items, pack, ours, theirs), daemon=True)
    worker.start()
    theirs.close()
    try:
        while (message := _receive(ours)) is not None:
            if isinstance(message, Exception):
                raise message
            yield unpack(message)
    finally:
        ours.close()  # which ends the worker at its next item, as this process's death would
        worker.join()


def _receive(connection: Connection) -> Any:
    try:
        return connection.recv()
    except (EOFError, OSError):
        raise InputError(
            "The process that reads was stopped, most likely for want of memory. "
            "Free some, or split the input."
        ) from None


def _send(
    items: Generator[Item, None, None],
    pack: Callable[[Item], object],
    ours: Connection,
    theirs: Connection,
) -> None:
    ours.close()
    # A forked process ends without tidying up, which would leave a progress bar's cursor hidden.
    with suppress(BrokenPipeError, KeyboardInterrupt), closing(items):
        try:
            for message in map(pack, items):
                theirs.send(message)
            theirs.send(None)
        except Exception as error:
            error.add_note(traceback.format_exc())
            theirs.send(error)
