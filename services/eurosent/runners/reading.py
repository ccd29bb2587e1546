"""Read archives while showing how far along they are, and what was recognised."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import archive_size, read_archive
from eurosent_core.records import Batch


def read_with_progress(
    paths: Sequence[Path | str], options: ReadOptions, notes: list[str]
) -> Iterator[Batch]:
    """Notes go to standard error and into `notes`. The bar shows only on a terminal."""

    def note(line: str) -> None:
        notes.append(line)
        print(line, file=sys.stderr)

    if not sys.stderr.isatty():
        yield from read_archive(paths, options, on_note=note)
        return

    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading", total=None)
        batches = read_archive(
            paths, options, on_note=note, on_bytes=lambda size: bar.advance(task, size)
        )
        bar.update(task, total=archive_size(paths) or None)
        yield from batches
