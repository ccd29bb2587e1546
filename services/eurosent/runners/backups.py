"""Back up the database and the history while they are in use, and put a backup in their place."""

import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from eurosent.history import backup
from eurosent.history.folder import Folder
from eurosent.history.history import FOLDER_NAME, History, history_folder
from eurosent.history.lock import sole_writer
from eurosent.settings import Settings
from eurosent.store import DATABASE_NAME, copies, open_store
from eurosent.store.folder import sole_use
from eurosent_core.errors import InputError

WAIT_FOR_LOCK_S = 600
_USE_REDIS_CLI = (
    "redis_url is set, so the counts are in Redis. Back them up with `redis-cli --rdb FILE`, and "
    "the history with `eurosent backup --history-only FILE`; docs/operations.md says how to "
    "restore both."
)


def back_up(settings: Settings, target: Path, *, history_only: bool = False) -> None:
    """An earlier backup is replaced only by a whole and sound one."""
    if settings.redis_url and not history_only:
        raise InputError(_USE_REDIS_CLI)
    database, folder = settings.data_dir / DATABASE_NAME, history_folder(settings)
    copies.check_target(target, database)
    with ExitStack() as stack:
        if not history_only:
            copies.check_source(database)
        if folder.files():
            store = stack.enter_context(open_store(settings))
            stack.enter_context(sole_writer(History(store, folder), WAIT_FOR_LOCK_S))
        elif history_only:
            raise InputError(f"There is no history in {folder.title}. Check history_url.")
        source = None if history_only else database
        with copies.sound_copy(
            source, target.parent, partial(backup.add_to_backup, folder)
        ) as copy:
            copy.replace(target)


def restore(settings: Settings, file: Path) -> Path | None:
    """Returns the folder with what was replaced. What the backup does not hold stays as it is."""
    with sole_use(settings.data_dir), copies.sound_copy(file, settings.data_dir) as copy:
        has_counts = backup.has_table(copy, "documents")
        if has_counts and settings.redis_url:
            raise InputError(_USE_REDIS_CLI)
        aside = Path(tempfile.mkdtemp(prefix="replaced-", dir=settings.data_dir))
        if backup.has_table(copy):
            old_history = Folder(str(aside / FOLDER_NAME))
            backup.take_from_backup(copy, history_folder(settings), old_history)
        if has_counts:
            copies.put_in_place(copy, settings.data_dir / DATABASE_NAME, aside)
    if any(aside.iterdir()):
        return aside
    aside.rmdir()
    return None
