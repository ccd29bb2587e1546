"""What a page shows of a span of time. The dashboard serves it and the report embeds it.

The span's counts are read once, and every figure on the page is made from them.
Times are Unix seconds. NaN becomes null in JSON, and means that nothing is known there.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict
from numpy.typing import NDArray

from eurosent.reports import grid as grids
from eurosent.reports.alert_list import list_alerts
from eurosent.reports.model_changes import changes, model_eras
from eurosent.reports.mood import Mood, describe_mood
from eurosent.reports.names import language_name, topic_title
from eurosent.reports.tones import tone_interval
from eurosent.reports.topic_rows import TopicRow, topic_row
from eurosent.store import Store
from eurosent.store.losses import describe
from eurosent.store.tables import LAST_KEY
from eurosent_core.counting.counts import POSTS, STORIES, tone
from eurosent_core.records import ALL_TOPICS, Alert, Example, Gap

JsonObject = dict[str, Any]


class Chart(Struct, frozen=True):
    """Point i starts at `start + i * width_s`. The three classes count stories.

    `tone_low` to `tone_high` is a tone's 95% interval, and `low` to `high` the normal band.
    """

    mood: Mood
    start: int
    width_s: int
    tone: list[float]
    tone_low: list[float]
    tone_high: list[float]
    low: list[float]
    high: list[float]
    positive: list[int]
    negative: list[int]
    neutral: list[int]
    posts: list[int]
    unwatched: list[int]


class View(Struct, frozen=True):
    """`lost` tells what Kafka deleted of the span's posts, if anything.

    `languages` names those that the span has, whichever is chosen. Alerts are of them all.
    """

    start: int
    end: int
    charts: dict[str, Chart]
    topics: list[TopicRow]
    alerts: list[JsonObject]
    outages: list[Gap]
    lost: str | None
    model_changes: list[JsonObject]
    lang: str | None
    languages: dict[str, str]


def build_view(
    store: Store,
    start: int,
    end: int,
    topic: str | None = ALL_TOPICS,
    now: int | None = None,
    lang: str | None = None,
) -> View:
    """With no `topic`, there is a chart for each. `now` is given for a live store."""
    grid = grids.finest_grid(store, start, end, lang)
    widths = {name: grids.chart_width(grid, name) for name in ([topic] if topic else grid.layers)}
    past = grids.past_grid(store, grid, max(widths.values()))
    rows = {name: topic_row(name, grid, past) for name in {**grid.layers, **widths}}
    alerts = list_alerts(store, grid.start, grid.end, [topic or ALL_TOPICS])
    progress = store.progress()
    gaps = [gap for gap in progress.gaps if _touches(gap, grid)]
    losses = [
        loss
        for loss in store.kafka_offsets().losses
        if any(_touches(gap, grid) for gap in loss.gaps())
    ]
    sources = {gap.source for gap in gaps}
    sources |= {name for name, source in progress.sources.items() if source.covered_to}

    def chart(name: str, width_s: int) -> Chart:
        points = grid.of_topic(name).coarser(width_s)
        values = points.layers[name]
        unwatched = _unwatched(points, gaps, sources) & (values.sum(axis=1) == 0)
        band = np.where(unwatched, np.nan, grids.band_after(past, points, name))
        low, high = band.round(4).tolist()
        tone_low, tone_high = np.round(tone_interval(values[:, STORIES]), 4).tolist()
        positive, negative, neutral = values[:, STORIES].T.tolist()
        return Chart(
            mood=describe_mood(rows[name], grid, past, width_s, alerts, now),
            start=points.start,
            width_s=width_s,
            # Not rounded: the page rounds it, and rounding twice can change the last digit.
            tone=tone(values[:, STORIES]).tolist(),
            tone_low=tone_low,
            tone_high=tone_high,
            low=low,
            high=high,
            positive=positive,
            negative=negative,
            neutral=neutral,
            posts=values[:, POSTS].sum(axis=1).tolist(),
            unwatched=np.flatnonzero(unwatched).tolist(),
        )

    languages = store.languages(grid.start, grid.end) + ([lang] if lang else [])
    return View(
        grid.start,
        grid.end,
        {name: chart(name, width_s) for name, width_s in widths.items()},
        sorted(rows.values(), key=lambda row: (row.topic != ALL_TOPICS, -row.stories)),
        [shown_alert(alert) for alert in reversed(alerts)],
        [gap for gap in gaps if gap.outage],
        describe(losses) if losses else None,
        changes(model_eras(store, grid.start, grid.end), grid.start, grid.end),
        lang,
        {code: language_name(code) for code in languages},
    )


def shown_story(example: Example) -> JsonObject:
    """A link is passed on only if it leads to a web page."""
    record = asdict(example)
    del record["key"], record["story"]
    if not (example.url or "").lower().startswith(("http://", "https://")):
        record["url"] = None
    return record


def shown_alert(alert: Alert) -> JsonObject:
    return asdict(alert) | {
        "title": alert.source if alert.kind == "silence" else topic_title(alert.topic),
        "examples": [shown_story(example) for example in alert.examples],
    }


def _touches(gap: Gap, grid: grids.Grid) -> bool:
    return gap.start < grid.end and (gap.end is None or gap.end > max(grid.start, gap.start))


def _unwatched(points: grids.Grid, gaps: Sequence[Gap], sources: set[str]) -> NDArray[np.bool_]:
    """The points in whose middle no source was delivering."""
    middles = points.times + points.width_s // 2
    absent = {source: np.zeros(len(middles), bool) for source in sources}
    for gap in gaps:
        absent[gap.source][slice(*middles.searchsorted((gap.start, gap.end or LAST_KEY)))] = True
    return np.asarray(np.all(list(absent.values()), axis=0) & np.full(len(middles), bool(sources)))
