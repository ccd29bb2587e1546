"""`eurosent backup` and `eurosent restore`."""

from pathlib import Path
from typing import Annotated

import typer

from eurosent.cli.options import DataDir
from eurosent.runtime.terminal import note

app = typer.Typer()


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write, or to replace.")],
    history_only: Annotated[
        bool, typer.Option("--history-only", help="Leave out the counts, as for a cluster.")
    ] = False,
    data_dir: DataDir = None,
) -> None:
    """Copy the database and the history to one checked file. eurosent may be running."""
    from eurosent.runners.backups import back_up
    from eurosent.settings import load_settings

    back_up(load_settings(data_dir=data_dir), file, history_only=history_only)
    note(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `eurosent backup` wrote.")],
    data_dir: DataDir = None,
) -> None:
    """Put a backup in the place of what it holds, and keep the old. Stop eurosent first.

    docs/operations.md says how to restore Redis.
    """
    from eurosent.runners import backups
    from eurosent.settings import load_settings

    settings = load_settings(data_dir=data_dir)
    aside = backups.restore(settings, file)
    kept = f" What it replaces is in {aside}." if aside else ""
    note(f"Restored {file} to {settings.data_dir}.{kept}")
