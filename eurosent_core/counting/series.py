"""Which stored series a cell's posts are added to, and under which class.

Every signal has three classes, so a row of counts looks the same for all of them.
"""

from functools import lru_cache
from typing import NamedTuple

from eurosent_core.counting.counts import Series
from eurosent_core.counting.scored import ENGLISH, Cell, stable_id
from eurosent_core.records import CLASSES

TONE = "tone"
SIGNALS = {
    TONE: CLASSES,
    "prices": ("up", "down", "none"),
    "policy": ("tighter", "looser", "none"),
}
OWN_LABEL = -1  # in place of a class: each post counts under its own label


class StoredSeries(NamedTuple):
    """Format 1 stored only the first three fields."""

    source: str
    model: str
    topic: str
    signal: str = TONE
    lang: str = ENGLISH

    @property
    def series(self) -> Series:
        return Series(self.source, self.model, self.topic)

    @property
    def id(self) -> int:
        """A series that format 1 could have keeps the id that it had there."""
        return stable_id(self.series if self == StoredSeries(*self.series) else self)


class Target(NamedTuple):
    id: int
    series: StoredSeries
    class_code: int


@lru_cache(maxsize=16_384)
def targets(cell: Cell) -> tuple[Target, ...]:
    classes = {(TONE, topic): OWN_LABEL for topic in cell.counted_topics}
    for signal, topic, name in cell.readings:
        classes[signal, topic] = SIGNALS[signal].index(name)
    named = [
        (StoredSeries(cell.source, cell.model, topic, signal, cell.lang), code)
        for (signal, topic), code in classes.items()
    ]
    return tuple(Target(series.id, series, code) for series, code in named)
