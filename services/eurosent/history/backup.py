"""Put the history's files into a backup, and bring them back.

A backup is one SQLite file, so they go into a table of their own there.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

from eurosent.history.files import ParquetFiles, is_history_file
from eurosent.history.folder import Folder
from eurosent_core.errors import InputError

TABLE = "history_files"


def add_to_backup(folder: Folder, backup: sqlite3.Connection) -> None:
    """The caller is the history's sole writer, and has copied the database already.

    In that order, the files hold every post that the database has counted.
    """
    files = ParquetFiles(folder)
    with backup:
        backup.execute(f"CREATE TABLE {TABLE} (name TEXT PRIMARY KEY, content BLOB)")
        for name in _names(folder):
            files.read(name)
            if name in files.damaged:
                raise InputError(f"{files.damaged[name]} No backup was written or replaced.")
            backup.execute(f"INSERT INTO {TABLE} VALUES (?, ?)", [name, folder.read(name)])


def has_table(backup: Path, table: str = TABLE) -> bool:
    with closing(sqlite3.connect(backup)) as db:
        return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone())


def take_from_backup(copy: Path, folder: Folder, aside: Folder) -> None:
    """Replace the folder's files by those in a copy of a backup, which loses them.

    The files that were there are kept in `aside`.
    """
    with closing(sqlite3.connect(copy)) as db:
        names = [name for (name,) in db.execute(f"SELECT name FROM {TABLE}")]
        if not all(isinstance(name, str) and is_history_file(name) for name in names):
            raise InputError("The backup names a file that no history has. Restore another.")
        before = _names(folder)
        for name in before:
            aside.write(name, folder.read(name))
        for name, content in db.execute(f"SELECT name, content FROM {TABLE}"):
            folder.write(name, content)
        for name in {*before} - {*names}:
            folder.remove(name)
        db.executescript(f"DROP TABLE {TABLE}; VACUUM")


def _names(folder: Folder) -> list[str]:
    return [file.name for file in folder.files() if is_history_file(file.name)]
