"""Each topic's figures for a span. The sentence, the tiles and the tables all show these."""

from msgspec import Struct

from eurosent.reports.grid import Grid, days_before
from eurosent.reports.names import topic_title
from eurosent.reports.tones import tone_interval
from eurosent_core.alerts.names import COUNTRIES
from eurosent_core.counting.counts import POSTS, STORIES, tone


class TopicRow(Struct, frozen=True):
    """`tone_low` to `tone_high` is the tone's 95% interval.

    The fields that say `before` are the same figures for the four weeks before the span.
    """

    topic: str
    title: str
    is_country: bool
    stories: int
    posts: int
    tone: float
    tone_low: float
    tone_high: float
    stories_before: int
    before: float
    before_low: float
    before_high: float


def topic_row(topic: str, grid: Grid, past: Grid) -> TopicRow:
    sums, earlier = grid.layer(topic).sum(axis=0), days_before(past, topic).sum(axis=0)
    low, high = tone_interval(sums[STORIES])
    before_low, before_high = tone_interval(earlier)
    return TopicRow(
        topic=topic,
        title=topic_title(topic),
        is_country=topic in COUNTRIES,
        stories=int(sums[STORIES].sum()),
        posts=int(sums[POSTS].sum()),
        tone=float(tone(sums[STORIES])),
        tone_low=float(low),
        tone_high=float(high),
        stories_before=int(earlier.sum()),
        before=float(tone(earlier)),
        before_low=float(before_low),
        before_high=float(before_high),
    )
