"""What a store holds, and how it is packed. Changing any of it changes FORMAT_VERSION.

Retention runs from arrival, so that an old archive can be loaded, and on the store's own
age, which stands still while nothing runs and ignores a clock that jumps.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec
import numpy as np

from eurosent.store.backend import Table, Transaction, damaged
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S, Ints, run_starts

MINUTE_S = 60
FOREVER_S = 1000 * 365 * DAY_S
LAST_KEY = 2**53

Document = TypeVar("Document")


@dataclass(frozen=True)
class Retention:
    repeats_s: int = 2 * DAY_S
    text_s: int = 30 * DAY_S
    buckets_s: int = 90 * DAY_S
    history_s: int = 3650 * DAY_S
    # By source, for those whose posts are people's own. These run on the calendar.
    social_text_s: Mapping[str, int] = field(default_factory=dict)
    most_rejects: int = LAST_KEY


class Tables:
    def __init__(self, keep: Retention, *, minutes: bool = True) -> None:
        self.seen = Table("seen", keep.repeats_s)
        self.withdrawn = Table("withdrawn", keep.repeats_s)
        self.stories = Table("stories", max(keep.repeats_s, 2 * DAY_S))
        self.pieces = Table("pieces", 2 * DAY_S)  # the numbers of the history's committed pieces
        self.names = Table("names", FOREVER_S)
        self.examples = Table("examples", keep.text_s, ordered=True)
        self.texts = Table("texts", keep.text_s)
        self.deadlines = Table("perishing", FOREVER_S, ordered=True)  # its name since format 1
        self.social_text_s = keep.social_text_s
        self.rejects = Table("rejects", keep.text_s, ordered=True)
        self.most_rejects = keep.most_rejects
        self.alerts = Table("alerts", keep.history_s, ordered=True)
        self.quoted = Table("quoted", keep.history_s)
        # Finest first. Minutes serve only the rolling windows of a live store.
        self.counts = {
            MINUTE_S: Table("minutes", 2 * DAY_S, ordered=True),
            BUCKET_S: Table("buckets", keep.buckets_s, ordered=True),
            HOUR_S: Table("hours", keep.history_s, ordered=True),
            DAY_S: Table("days", keep.history_s, ordered=True),
        }
        if not minutes:
            del self.counts[MINUTE_S]

    def all(self) -> list[Table]:
        single = [table for table in vars(self).values() if isinstance(table, Table)]
        return [*single, *self.counts.values()]


pack = msgspec.msgpack.Encoder().encode


def unpack(stored: bytes, kind: type[Document]) -> Document:
    try:
        return msgspec.msgpack.decode(stored, type=kind)
    except (ValueError, TypeError) as error:
        raise damaged(error) from None


def load(tx: Transaction, name: str, kind: type[Document]) -> Document:
    """A named document, or an empty one of its kind."""
    stored = tx.load(name)
    return kind() if stored is None else unpack(stored, kind)


def matrix(pages: Iterable[bytes], width: int) -> Ints:
    try:
        return np.frombuffer(b"".join(pages), dtype="<i8").reshape(-1, width)
    except (ValueError, TypeError):
        raise damaged("a page of numbers is cut short") from None


def paginate(keys: Ints, rows: Ints) -> Mapping[int, bytes]:
    """One page of little-endian rows for each run of equal keys."""
    starts = run_starts(keys)
    data = rows.astype("<i8", copy=False).tobytes()
    edges = [*(starts * (rows.shape[1] * 8)).tolist(), len(data)]
    return dict(
        zip(keys[starts].tolist(), map(data.__getitem__, map(slice, edges, edges[1:])), strict=True)
    )
