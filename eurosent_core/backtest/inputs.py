"""What the statistics and the report of a backtest start from."""

from collections.abc import Sequence
from dataclasses import dataclass

from eurosent_core.backtest.events import KnownEvent
from eurosent_core.backtest.periods import Change, Periods, Stories
from eurosent_core.counting.counts import STORIES, Counts
from eurosent_core.records import Alert

MARKET_REPORTS = "markets"


@dataclass(frozen=True)
class Contender:
    """What one model and alert budget made of the archive, which spans `start` to `end`.

    `alerts` holds tone and surge alerts only.
    """

    name: str
    model: str
    trained_periods: Sequence[tuple[str, str]]
    start: int
    end: int
    stories: Stories
    without_market_reports: Stories | None
    alerts: list[Alert]


@dataclass(frozen=True)
class Backtest:
    """The first contender decides the verdict. `read` and `assumptions` are sentences."""

    archive: str
    series: str
    topic: str
    change: Change
    periods: Periods
    contenders: list[Contender]
    events: Sequence[KnownEvent]
    read: list[str]
    assumptions: list[str]


def stories_on(counts: Counts, topic: str) -> Stories:
    rows = counts.where(lambda name: name.topic == topic).by_topic()
    return Stories(rows.times, rows.values[:, STORIES])
