"""Statistics offices print a series in each row, with the dates along the top."""

from dataclasses import replace

from eurosent.files.layouts.known import OWN
from eurosent.files.layouts.rows import Chunk, Column
from eurosent.files.limits import MAX_COLUMNS, MAX_SIDEWAYS_CELLS, UnreadableError
from eurosent.files.tables.headers import is_blank, is_row_of_dates
from eurosent.files.tables.table import FileTable
from eurosent.files.values.times import looks_like_time


def upright(table: FileTable) -> FileTable:
    """Such a table with a series in each column, and any other table as it is."""
    headings = [name for name in table.sample if not name.isdecimal()]
    if not is_row_of_dates(headings):
        return table
    dates = list(filter(looks_like_time, headings))
    keys = list(table.sample)[: list(table.sample).index(dates[0])]
    columns: dict[str, Column] = {"date": dates}
    for chunk in table.chunks(OWN, dict.fromkeys(keys + dates)):
        for broken in chunk.broken:
            raise UnreadableError(f"{broken.where}: {broken.reason.rstrip('?')}. Correct the file.")
        cells = (chunk.columns.get(name, [""] * chunk.size) for name in keys + dates)
        for row in zip(*cells, strict=True):
            name = " ".join(map(str, row[: len(keys)])).strip() or "value"
            if not all(map(is_blank, values := row[len(keys) :])):
                columns[f"{name} ({len(columns) + 1})" if name in columns else name] = values
        if len(columns) > MAX_COLUMNS or len(columns) * len(dates) > MAX_SIDEWAYS_CELLS:
            raise UnreadableError(
                f"{table.name}: has over {MAX_COLUMNS:,} series or {MAX_SIDEWAYS_CELLS:,} values. "
                "Save only the rows that are needed."
            )
    whole = Chunk(len(dates), columns, lambda row: (f"{table.name} under {dates[row]}", b""))
    return replace(table, sample=columns, chunks=lambda *_: iter([whole]), remark="dates across")
