"""What a page shows of a span of time. The dashboard serves it and the report embeds it.

Times are Unix seconds. NaN becomes null in JSON, and means that nothing is known there.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict
from numpy.typing import NDArray

from eurosent.reports import grid as grids
from eurosent.reports.counts_csv import concerns
from eurosent.reports.mood import Mood, latest_mood, overall_mood
from eurosent.reports.names import topic_title
from eurosent.store import Store
from eurosent.store.tables import LAST_KEY
from eurosent_core.alerts.band import MEMORY_S
from eurosent_core.alerts.names import COUNTRIES
from eurosent_core.counting.counts import DAY_S, POSTS, STORIES, tone
from eurosent_core.records import ALL_TOPICS, Alert, Example, Gap

# A longer span is summed up as a whole; a shorter one leads with its last day.
LONGEST_RECENT_S = 32 * DAY_S

Record = dict[str, Any]


class Chart(Struct, frozen=True):
    """Point i starts at `start + i * width_s`. The three classes count stories."""

    mood: Mood
    start: int
    width_s: int
    tone: list[float]
    low: list[float]
    high: list[float]
    positive: list[int]
    negative: list[int]
    neutral: list[int]
    posts: list[int]
    unwatched: list[int]


class TopicRow(Struct, frozen=True):
    """`before` is the tone of the four weeks before the span."""

    topic: str
    title: str
    is_country: bool
    stories: int
    posts: int
    tone: float
    before: float


class View(Struct, frozen=True):
    start: int
    end: int
    charts: dict[str, Chart]
    topics: list[TopicRow]
    alerts: list[Record]
    outages: list[Gap]


def build_view(
    store: Store, start: int, end: int, topic: str | None = ALL_TOPICS, now: int | None = None
) -> View:
    """With no `topic`, there is a chart for each. `now` is given for a live store."""
    grid = grids.finest_grid(store, start, end)
    widths = {name: grids.chart_width(grid, name) for name in ([topic] if topic else grid.layers)}
    past = grids.past_grid(store, grid, max(widths.values()))
    alerts = [
        alert
        for alert in store.alerts(grid.start, grid.end)
        if alert.kind == "silence" or concerns(alert, topic or ALL_TOPICS)
    ]
    progress = store.progress()
    gaps = [
        gap
        for gap in progress.gaps
        if gap.start < grid.end and (gap.end is None or gap.end > max(grid.start, gap.start))
    ]
    sources = {gap.source for gap in gaps}
    sources |= {name for name, source in progress.sources.items() if source.covered_to}

    def chart(name: str, width_s: int) -> Chart:
        points = grids.only(grid, name).coarser(width_s)
        values = points.layers[name]
        mood = (
            latest_mood(store, name, end, alerts, now)
            if now is not None and end - start <= LONGEST_RECENT_S
            else overall_mood(points, name)
        )
        unwatched = _unwatched(points, gaps, sources) & (values.sum(axis=1) == 0)
        low, high = (np.where(unwatched, np.nan, e) for e in grids.band_after(past, points, name))
        positive, negative, neutral = values[:, STORIES].T.tolist()
        tones, low, high = np.round([tone(values[:, STORIES]), low, high], 3).tolist()
        return Chart(
            mood, points.start, width_s, tones, low, high, positive, negative, neutral,
            values[:, POSTS].sum(axis=1).tolist(), np.flatnonzero(unwatched).tolist(),
        )  # fmt: skip

    return View(
        grid.start,
        grid.end,
        {name: chart(name, width_s) for name, width_s in widths.items()},
        _topic_rows(grid, past),
        [shown_alert(alert) for alert in reversed(alerts)],
        [gap for gap in gaps if gap.outage],
    )


def shown_story(example: Example) -> Record:
    """A link is passed on only if it leads to a web page."""
    record = asdict(example)
    del record["key"], record["story"]
    if not (example.url or "").lower().startswith(("http://", "https://")):
        record["url"] = None
    return record


def shown_alert(alert: Alert) -> Record:
    return asdict(alert) | {
        "title": alert.source if alert.kind == "silence" else topic_title(alert.topic),
        "examples": [shown_story(example) for example in alert.examples],
    }


def _topic_rows(grid: grids.Grid, past: grids.Grid) -> list[TopicRow]:
    rows, recent = [], slice(-MEMORY_S // past.width_s, None)
    for topic, layer in grid.layers.items():
        sums, earlier = layer.sum(axis=0), past.layer(topic)[recent].sum(axis=0)
        tones = np.round(tone(np.array([sums[STORIES], earlier[STORIES]])), 3).tolist()
        volumes = int(sums[STORIES].sum()), int(sums[POSTS].sum())
        rows.append(TopicRow(topic, topic_title(topic), topic in COUNTRIES, *volumes, *tones))
    return sorted(rows, key=lambda row: (row.topic != ALL_TOPICS, -row.stories))


def _unwatched(points: grids.Grid, gaps: Sequence[Gap], sources: set[str]) -> NDArray[np.bool_]:
    """The points in whose middle no source was delivering."""
    middles = points.times + points.width_s // 2
    absent = {source: np.zeros(len(middles), bool) for source in sources}
    for gap in gaps:
        absent[gap.source][slice(*middles.searchsorted((gap.start, gap.end or LAST_KEY)))] = True
    return np.asarray(np.all(list(absent.values()), axis=0) & np.full(len(middles), bool(sources)))
