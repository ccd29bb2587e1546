"""Read texts to classify: any file of posts, with or without times, or plain text."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from eurosent.files.layouts.rows import Column, checked
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import SOURCE, nothing_usable
from eurosent.files.tables.plan import Plan, plan_for
from eurosent.files.tables.recognise import OnNote, from_tables
from eurosent.files.tables.table import FileTable
from eurosent.files.unpacking.members import Disk
from eurosent_core.records import Reject

KEEP_ALL = "all"


class TextRows(NamedTuple):
    """Some rows in file order, by column. A row without an id gets its number.

    Numbers start at 1 and count the rows that are left out too, so that they match the file's.
    """

    ids: list[str]
    times: list[datetime | None]
    texts: list[str]
    langs: list[str | None]
    homes: list[str | None]
    sources: list[str | None]
    rejects: list[Reject]
    kept: dict[str, Column]


def read_texts(
    path: Path | str, options: ReadOptions, *, keep: Sequence[str] = (), on_note: OnNote = None
) -> Iterator[TextRows]:
    """A file, a folder or "-". A row whose time is unreadable is kept, without one.

    `keep` names more columns to pass on as they are.
    """
    usable = rows_before = 0

    def read(table: FileTable, _: Disk) -> Iterator[TextRows]:
        nonlocal usable, rows_before
        plan = plan_for(table, options)
        plan.require("text")
        plan.keep_any_source()
        plan.number_rows()
        kept = _kept_columns(plan, keep)
        plan.roles |= {f"kept {name}": [name] for name in kept}
        noted = False
        for chunk in plan.chunks():
            good, rejects = checked(chunk, plan.clock, SOURCE, needs_time=False)
            if on_note and good.size and not noted:
                noted = True
                on_note(plan.note("text", "time", "id"))
            numbered = zip(good.columns["id"], good.columns["number"], strict=True)
            ids = [id or str(rows_before + number) for id, number in numbered]
            usable += good.size
            roles = "time", "text", "lang", "home", "source"
            times, texts, langs, homes, sources = (list(good.columns[role]) for role in roles)
            more = {name: good.columns.get(f"kept {name}", [None] * good.size) for name in kept}
            if ids or rejects:
                yield TextRows(ids, times, texts, langs, homes, sources, rejects, more)
        rows_before += plan.rows_read

    first_reject = None
    for texts in from_tables(Path(path), options, read, on_note):
        first_reject = first_reject or next(iter(texts.rejects), None)
        yield texts
    if not usable:
        raise nothing_usable(str(path), first_reject)


def _kept_columns(plan: Plan, keep: Sequence[str]) -> list[str]:
    table = plan.table
    if KEEP_ALL not in keep or KEEP_ALL in table.sample:
        return [table.column(name, "--keep") for name in keep]
    given = [role for role in ("id", "time", "text") if plan.roles.get(role) == [role]]
    # In JSON, a field that holds others stands for them all.
    inner = [name for name in table.sample if name.rpartition(".")[0] in table.sample]
    return [name for name in table.sample if name not in given + inner * table.is_json]
