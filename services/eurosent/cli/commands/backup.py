"""`eurosent backup` and `eurosent restore`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eurosent.cli.options import DataDir
from eurosent_core.errors import InputError

if TYPE_CHECKING:
    from eurosent.settings import Settings

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write, or to replace.")],
    data_dir: DataDir = None,
) -> None:
    """Copy the database to one checked file. eurosent may be running."""
    from eurosent.store import DATABASE_NAME, copies

    copies.back_up(_settings(data_dir).data_dir / DATABASE_NAME, file)
    print(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).", file=sys.stderr)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `eurosent backup` wrote.")],
    data_dir: DataDir = None,
) -> None:
    """Put a backup in the database's place, and keep the old one. Stop eurosent first.

    docs/operations.md says how to restore Redis.
    """
    from eurosent.store import DATABASE_NAME, copies
    from eurosent.store.folder import sole_use

    folder = _settings(data_dir).data_dir
    with sole_use(folder):
        aside = copies.restore(file, folder / DATABASE_NAME)
    kept = f" The database that it replaces is in {aside}." if aside else ""
    print(f"Restored {file} to {folder}.{kept}", file=sys.stderr)


def _settings(data_dir: Path | None) -> "Settings":
    from eurosent.settings import load_settings

    settings = load_settings(data_dir=data_dir)
    if settings.redis_url:
        raise InputError(
            "redis_url is set, so the store is Redis. Back it up with `redis-cli --rdb FILE`; "
            "docs/operations.md says how to restore that."
        )
    return settings
