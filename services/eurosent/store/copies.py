"""Back up a database while it is in use, and put a backup in its place."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from eurosent.store.backend import check_version
from eurosent.store.sqlite import APPLICATION_ID
from eurosent_core.errors import InputError

# SQLite would apply a log that is left behind to whichever file takes the database's name.
_PARTS = "", "-wal", "-shm"


def back_up(database: Path, target: Path) -> None:
    """An earlier backup is replaced only by a whole and sound one."""
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write {target}. Name a file in a folder that exists.")
    if target.resolve() in [Path(f"{database}{part}").resolve() for part in _PARTS]:
        raise InputError(f"{target} is the database itself. Name another file.")
    with _sound_copy(database, target.parent) as copy:
        copy.replace(target)


def restore(backup: Path, database: Path) -> Path | None:
    """Returns the folder to which an existing database was moved. Nothing may be using it."""
    with _sound_copy(backup, database.parent) as copy:
        aside = None
        for part in filter(Path.exists, (Path(f"{database}{part}") for part in _PARTS)):
            aside = aside or Path(tempfile.mkdtemp(prefix="replaced-", dir=database.parent))
            part.rename(aside / part.name)
        copy.rename(database)
    return aside


@contextmanager
def _sound_copy(source: Path, folder: Path) -> Iterator[Path]:
    if not source.is_file():
        raise InputError(f"There is no database at {source}. Check the name and --data-dir.")
    with tempfile.TemporaryDirectory(prefix=".eurosent-", dir=folder) as scratch:
        path = Path(scratch) / "copy"
        try:
            with closing(sqlite3.connect(source)) as db, closing(sqlite3.connect(path)) as copy:
                if db.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
                    raise InputError(f"{source} is not a eurosent database. Check the name.")
                check_version(db.execute("PRAGMA user_version").fetchone()[0], source)
                db.backup(copy)
                # One file, which can be read from a folder that cannot be written.
                copy.execute("PRAGMA journal_mode=DELETE")
                sound = copy.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
        except sqlite3.OperationalError as error:
            raise InputError(
                f"Cannot copy {source} to {folder}: {error}. Check the free space and the "
                "permissions. Nothing was replaced."
            ) from None
        except sqlite3.DatabaseError:
            sound = False
        if not sound:
            raise InputError(
                f"{source} is damaged, or is no database. Nothing was replaced; restore an "
                "earlier backup."
            )
        yield path
