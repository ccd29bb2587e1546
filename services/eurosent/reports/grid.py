"""Stored counts laid out evenly in time, one layer a topic, as charts need them."""

from dataclasses import dataclass

import numpy as np

from eurosent.reports.counts_csv import has_buckets
from eurosent.reports.tones import Floats
from eurosent.store import Store
from eurosent_core.alerts import band
from eurosent_core.counting.counts import BUCKET_S, COLUMNS, DAY_S, HOUR_S, STORIES, Ints
from eurosent_core.records import ALL_TOPICS

MOST_POINTS = 200
USUAL_POINTS = 48
FEWEST_POINTS = 12
AMPLE_STORIES_A_POINT = 60

_WIDTHS = (
    *(BUCKET_S * n for n in (1, 3, 6)),
    *(HOUR_S * n for n in (1, 3, 6, 12)),
    *(DAY_S * n for n in (1, 2, 7, 14, 28, 91, 364)),
)
# 5 January 1970. Points are counted from it, so that weeks begin on Mondays.
_A_MONDAY = 4 * DAY_S


@dataclass(frozen=True)
class Grid:
    """`layers[topic][i]` holds the COLUMNS of the point that starts at `times[i]`.

    With a `lang`, only the posts in that language are counted.
    """

    start: int
    end: int
    width_s: int
    layers: dict[str, Ints]
    lang: str | None

    @property
    def times(self) -> Ints:
        return np.arange(self.start, self.end, self.width_s)

    def layer(self, topic: str) -> Ints:
        if topic in self.layers:
            return self.layers[topic]
        return np.zeros_like(self.layers[ALL_TOPICS])

    def of_topic(self, topic: str) -> "Grid":
        return Grid(self.start, self.end, self.width_s, {topic: self.layer(topic)}, self.lang)

    def coarser(self, width_s: int) -> "Grid":
        """The first and last points may be partial: nothing outside the span is added."""
        start = _floor(self.start, width_s)
        firsts = np.unique((self.times - start) // width_s, return_index=True)[1]
        layers = {topic: np.add.reduceat(layer, firsts) for topic, layer in self.layers.items()}
        return Grid(start, start + len(firsts) * width_s, width_s, layers, self.lang)


def read_grid(store: Store, start: int, end: int, width_s: int, lang: str | None) -> Grid:
    """`width_s` is one that the store keeps. The span is widened to whole points."""
    start, end = _floor(start, width_s), _floor(end + width_s - 1, width_s)
    counts = store.counts(start, end, width_s, lang=lang)
    topics = sorted({ALL_TOPICS, *(name.topic for name in counts.names)})
    layer_of = np.array([topics.index(name.topic) for name in counts.names], dtype=np.int64)
    layers = np.zeros((len(topics), (end - start) // width_s, len(COLUMNS)), np.int64)
    np.add.at(layers, (layer_of[counts.series], (counts.times - start) // width_s), counts.values)
    return Grid(start, end, width_s, dict(zip(topics, layers, strict=True)), lang)


def finest_grid(store: Store, start: int, end: int, lang: str | None = None) -> Grid:
    """The span in the widest stored buckets that still fill a chart."""
    width_s = next((w for w in _WIDTHS if (end - start) / w <= MOST_POINTS), DAY_S)
    if width_s < HOUR_S and has_buckets(store, _floor(start, HOUR_S), end):
        return read_grid(store, start, end, BUCKET_S, lang)
    return read_grid(store, start, end, HOUR_S if width_s < DAY_S else DAY_S, lang)


def chart_width(grid: Grid, topic: str) -> int:
    """Wide enough that a point's tone is more than noise, where the span allows it."""
    span_s = grid.end - grid.start
    stories = int(grid.layer(topic)[:, STORIES].sum())
    points = min(max(stories / AMPLE_STORIES_A_POINT, USUAL_POINTS), MOST_POINTS)
    # A thin topic gets fewer points, as one or two stories a point would swing from −1 to +1.
    points = min(points, max(2 * stories / band.FEWEST_STORIES, FEWEST_POINTS))
    fitting = (w for w in _WIDTHS if w >= grid.width_s and span_s / w <= points + 1)
    return next(fitting, _WIDTHS[-1])


def past_grid(store: Store, grid: Grid, width_s: int) -> Grid:
    """What the normal band remembers from before the grid, for points up to `width_s` wide."""
    stored_s = max(grid.width_s, HOUR_S)
    end = _floor(grid.start, stored_s)
    reach_s = max(band.MEMORY_S, band.FEWEST_POINTS_REMEMBERED * width_s)
    return read_grid(store, end - reach_s, end, stored_s, grid.lang)


def days_before(past: Grid, topic: str) -> Ints:
    """The stories of each class in each of the last 28 days of a `past_grid`."""
    stories = past.layer(topic)[-band.MEMORY_S // past.width_s :, STORIES]
    return np.asarray(stories.reshape(band.MEMORY_S // DAY_S, -1, stories.shape[1]).sum(axis=1))


def band_after(past: Grid, points: Grid, topic: str) -> tuple[Floats, Floats]:
    """The low and high edge of the normal band at each of the points."""
    past = past.of_topic(topic).coarser(max(points.width_s, past.width_s))
    times = np.concatenate([past.times, points.times])
    stories = np.concatenate([past.layers[topic], points.layers[topic]])[:, STORIES]
    low, high = band.normal_band(times, stories, points.width_s)
    return low[len(past.times) :], high[len(past.times) :]


def _floor(time: int, width_s: int) -> int:
    return time - (time - _A_MONDAY) % width_s
