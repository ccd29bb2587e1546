"""Read the history as it stands: its parts, and the posts and deletions not merged yet."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import Table

from eurosent.history import rows
from eurosent.history.files import DELETED, ParquetFiles
from eurosent_core.counting.counts import DAY_S, bucket_start, distinct


class Snapshot:
    """The history for one question. `incoming` and `deletions` are what the pieces hold.

    Upkeep moves rows from the pieces to the pending deletions and the parts. They are read in
    that order, so that no row is missed on its way.
    """

    def __init__(self, files: ParquetFiles, incoming: Table, deletions: Table) -> None:
        self._files, self._incoming = files, incoming
        names = ["source", "id", "author"]
        self._deletions = pa.concat_tables([deletions.select(names), files.read(DELETED, names)])
        self.parts = dict(files.parts())
        self._incoming_days = bucket_start(rows.seconds(incoming), DAY_S)
        self.days: list[int] = sorted({*self.parts, *distinct(self._incoming_days).tolist()})

    def incoming(self, day: int) -> Table:
        """The day's posts that wait in pieces. Some may be in its parts as well."""
        is_of_day = self._incoming_days == day
        return self._incoming.filter(is_of_day) if is_of_day.any() else self._incoming[:0]

    def without_deleted(self, table: Table) -> Table:
        return rows.without_deleted(table, self._deletions)

    def read(self, day: int, columns: Sequence[str]) -> Iterator[Table]:
        """A day's posts, a bounded number at a time. Deleted texts are hidden."""
        incoming = self.incoming(day)
        hides = len(self._deletions) > 0 and not set(rows.PERSONAL).isdisjoint(columns)
        needed = [*columns, *(["key"] if len(incoming) else [])]
        needed = list(dict.fromkeys(needed + (["source", "label", *rows.PERSONAL] * hides)))

        def shown(table: Table) -> Table:
            return (self.without_deleted(table) if hides else table).select(columns)

        for part in self.parts.get(day, ()):
            table = self._files.read(part.name, needed)
            if len(incoming):
                incoming = incoming.filter(pc.invert(pc.is_in(incoming["key"], table["key"])))
            yield shown(table)
        if len(incoming):
            yield shown(incoming)
