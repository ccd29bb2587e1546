"""Read a list of known events, against which alerts are scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from eurosent.files.limits import MAX_SERIES_ROWS
from eurosent.files.options import ReadOptions
from eurosent.files.tables.headers import is_blank
from eurosent.files.tables.plan import plan_for
from eurosent.files.tables.recognise import from_tables
from eurosent.files.tables.table import FileTable
from eurosent.files.unpacking.members import Disk
from eurosent.files.values.labels import class_of
from eurosent.files.values.times import BadTimeError
from eurosent_core.errors import InputError
from eurosent_core.records import ALL_TOPICS

_NAMES = {
    "topic": "topic country",
    "direction": "direction label sentiment",
    "name": "event name description title text headline",
}
_WHOLE_AREA = ("", "ez", "ea", "eu", "eurozone", "euro zone", "euro area", "europe")


@dataclass(frozen=True)
class Event:
    """`topic` is as in the counts, with `all` for the whole area; `direction` is as in alerts."""

    time: datetime
    topic: str
    direction: str | None
    name: str


def read_events(path: Path | str, options: ReadOptions | None = None) -> list[Event]:
    """Oldest first. Only the time is required; a row that cannot be read is an error."""
    given = options or ReadOptions()
    own = ReadOptions(time_zone=given.time_zone, day_first=given.day_first)

    def read(table: FileTable, _: Disk) -> Iterator[Event]:
        plan = plan_for(table, own)
        plan.require("time")
        plan.roles |= {role: table.named(names)[:1] for role, names in _NAMES.items()}
        for chunk in plan.chunks(MAX_SERIES_ROWS):
            for broken in chunk.broken:
                raise InputError(f"{broken.where}: {broken.reason}. Correct the row.")
            cells = [
                chunk.columns.get(role, [""] * chunk.size) for role in ("time", "offset", *_NAMES)
            ]
            for row, (time, offset, *details) in enumerate(zip(*cells, strict=True)):
                try:
                    yield _event(plan.clock.one(time, offset), *details)
                except (BadTimeError, LookupError) as error:
                    where = chunk.origin(row)[0]
                    raise InputError(f"{where}: {error.args[0]}. Correct the row.") from None

    events = sorted(from_tables(Path(path), own, read), key=lambda event: event.time)
    if not events:
        raise InputError(f"{path}: lists no events.")
    return events


def _event(time: datetime, topic: object, direction: object, name: object) -> Event:
    sign = class_of(direction)
    if sign is None and not is_blank(direction):
        raise LookupError(f"the direction {direction!r} is neither good nor bad")
    code = str(topic or "").strip().lower()
    code = ALL_TOPICS if code in _WHOLE_AREA else "gr" if code == "el" else code
    return Event(time, code, None if sign == "neutral" else sign, str(name or "").strip())
