"""Read texts to classify: any file of posts, with or without times, or plain text."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from eurosent.files.layouts.rows import checked
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import SOURCE, nothing_usable
from eurosent.files.tables.plan import plan_for
from eurosent.files.tables.recognise import OnNote, from_tables
from eurosent.files.tables.table import Table
from eurosent.files.unpacking.members import Disk
from eurosent_core.records import Reject


class TextRow(NamedTuple):
    id: str
    time: datetime | None
    text: str
    lang: str | None


class Texts(NamedTuple):
    """Some rows in file order, by column. A row without an id gets its number, from 1."""

    ids: list[str]
    times: list[datetime | None]
    texts: list[str]
    langs: list[str | None]
    sources: list[str | None]
    rejects: list[Reject]

    @property
    def rows(self) -> list[TextRow]:
        return list(map(TextRow, self.ids, self.times, self.texts, self.langs))


def read_texts(
    path: Path | str, options: ReadOptions, *, on_note: OnNote = None
) -> Iterator[Texts]:
    """A file, a folder or "-". A row whose time is unreadable is kept, without one."""
    count = 0

    def read(table: Table, _: Disk) -> Iterator[Texts]:
        nonlocal count
        plan = plan_for(table, options)
        plan.require("text")
        plan.keep_any_source()
        noted = False
        for chunk in plan.chunks():
            good, rejects = checked(chunk, plan.clock, SOURCE, needs_time=False)
            if on_note and good.size and not noted:
                noted = True
                on_note(plan.note("text", "time", "id"))
            ids = [id or str(number) for number, id in enumerate(good.columns["id"], count + 1)]
            count += good.size
            roles = "time", "text", "lang", "source"
            times, texts, langs, sources = (list(good.columns[role]) for role in roles)
            if ids or rejects:
                yield Texts(ids, times, texts, langs, sources, rejects)

    first_reject = None
    for texts in from_tables(Path(path), options, read, on_note):
        first_reject = first_reject or next(iter(texts.rejects), None)
        yield texts
    if not count:
        raise nothing_usable(str(path), first_reject)
