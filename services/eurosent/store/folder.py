"""One process to a data folder: two would spend X's budget twice and cross cursors."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from eurosent_core.errors import InputError


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / "run.lock", timeout=2)
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another eurosent is running on {folder}. Stop it, or give this one its own "
            "--data-dir."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write in the data folder {folder}: {error.strerror}. Make it a folder that "
            "you can write to, or name another with --data-dir."
        ) from None
    try:
        yield
    finally:
        lock.release()
