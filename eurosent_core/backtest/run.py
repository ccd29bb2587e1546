"""What a backtest keeps of a replay."""

from dataclasses import dataclass

from eurosent_core.backtest.periods import Stories
from eurosent_core.counting.counts import STORIES, Counts
from eurosent_core.records import Alert

MARKET_REPORTS = "markets"


@dataclass(frozen=True)
class Run:
    """`start` to `end` is the archive's span. `alerts` holds tone and surge alerts only."""

    name: str
    model: str
    trained_period: tuple[str, str] | None
    start: int
    end: int
    stories: Stories
    without_market_reports: Stories | None
    alerts: list[Alert]


def stories_on(counts: Counts, topic: str) -> Stories:
    rows = counts.where(lambda name: name.topic == topic).by_topic()
    return Stories(rows.times, rows.values[:, STORIES])
