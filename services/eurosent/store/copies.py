"""Copy a database while it is in use, check the copy, and put one in the database's place."""

import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from eurosent.store.backend import check_version
from eurosent.store.sqlite import APPLICATION_ID
from eurosent_core.errors import InputError

# SQLite would apply a log that is left behind to whichever file takes the database's name.
_SUFFIXES = "", "-wal", "-shm"


def check_target(target: Path, database: Path) -> None:
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write {target}. Name a file in a folder that exists.")
    if target.resolve() in [Path(f"{database}{suffix}").resolve() for suffix in _SUFFIXES]:
        raise InputError(f"{target} is the database itself. Name another file.")


def check_source(source: Path) -> None:
    if not source.is_file():
        raise InputError(f"There is no database at {source}. Check the name and --data-dir.")
    with _explained(source, source.parent), closing(sqlite3.connect(source)) as db:
        if db.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise InputError(f"{source} is not a eurosent database. Check the name.")
        check_version(db.execute("PRAGMA user_version").fetchone()[0], source)


@contextmanager
def sound_copy(
    source: Path | None, folder: Path, add: Callable[[sqlite3.Connection], None] = lambda _: None
) -> Iterator[Path]:
    """A checked copy in `folder`, with what `add` puts into it. With no source it starts empty."""
    with tempfile.TemporaryDirectory(prefix=".eurosent-", dir=folder) as scratch:
        path = Path(scratch) / "copy"
        with _explained(source or path, folder), closing(sqlite3.connect(path)) as copy:
            copy.execute(f"PRAGMA application_id={APPLICATION_ID}")
            if source:
                check_source(source)
                with closing(sqlite3.connect(source)) as db:
                    db.backup(copy)
            # One file, which can be read from a folder that cannot be written.
            copy.execute("PRAGMA journal_mode=DELETE")
            add(copy)
            if copy.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
        yield path


def put_in_place(copy: Path, database: Path, aside: Path) -> None:
    """Nothing may be using the database, which is moved to `aside`."""
    for file in filter(Path.exists, (Path(f"{database}{suffix}") for suffix in _SUFFIXES)):
        file.rename(aside / file.name)
    copy.rename(database)


@contextmanager
def _explained(source: Path, folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise InputError(
            f"Cannot copy {source} to {folder}: {error}. Check the free space and the "
            "permissions. Nothing was replaced."
        ) from None
    except sqlite3.DatabaseError:
        raise InputError(
            f"{source} is damaged, or is no database. Nothing was replaced; restore an "
            "earlier backup."
        ) from None
