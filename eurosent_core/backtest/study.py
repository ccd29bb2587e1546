"""What the series did around alerts, against placebo dates.

A placebo moves all the alerts by the same number of periods, wrapping round at the end.
Every move that clears the real windows is tried. Alerts come in clusters, and so does
volatility; dates drawn one by one would lose that and make any result look rarer than it is.

The correction for the number of windows is Westfall and Young's (1993) step-down: a window
is compared with the most unusual window of each placebo.
"""

from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np

from eurosent_core.backtest.periods import Floats, Periods
from eurosent_core.backtest.results import AlertStudy, Trajectory, Window
from eurosent_core.counting.counts import Ints
from eurosent_core.records import Alert

FEWEST_ALERTS = 5
_REACH = {"daily": 5, "monthly": 2}
_Measure = Literal["change", "volatility"]
_Span = Literal["before", "during", "after"]


def around_alerts(periods: Periods, alerts: Sequence[Alert]) -> list[AlertStudy]:
    """Offset 0 is the period in which the alert was raised; only later ones could be traded."""
    reach = _REACH[periods.frequency]
    offsets = np.arange(-reach, reach + 1)
    groups = _groups(periods, alerts, reach)
    if not groups:
        return []
    measures = periods.changes, np.abs(periods.changes)
    # By group, measure, offset and move; move 0 leaves the alerts where they were.
    means = np.array([[_means(m, index, offsets) for m in measures] for index in groups.values()])
    spans = offsets < 0, offsets == 0, offsets > 0
    windows = np.stack([means[:, :, span].mean(axis=2) for span in spans], axis=2)
    p, corrected = (
        each.reshape(windows.shape[:-1]) for each in _p_values(windows.reshape(-1, means.shape[-1]))
    )
    return [
        AlertStudy(
            direction,
            len(index),
            offsets.tolist(),
            [
                Window(
                    measure,
                    span,
                    observed=float(windows[group, m, s, 0]),
                    placebo=float(windows[group, m, s, 1:].mean()),
                    p=float(p[group, m, s]),
                    p_corrected=float(corrected[group, m, s]),
                )
                for m, measure in enumerate(get_args(_Measure))
                for s, span in enumerate(get_args(_Span))
            ],
            cumulative_change=_trajectory(means[group, 0].cumsum(axis=0)),
            volatility=_trajectory(means[group, 1]),
        )
        for group, (direction, index) in enumerate(groups.items())
    ]


def _groups(periods: Periods, alerts: Sequence[Alert], reach: int) -> dict[str, Ints]:
    groups: dict[str, Ints] = {}
    for direction in ("negative", "positive", "any"):
        times = [alert.time for alert in alerts if direction in ("any", alert.direction)]
        index = np.unique(periods.index_of(np.array(times, dtype=np.int64)))
        index = index[(index >= reach) & (index < len(periods) - reach)]
        is_new = not any(np.array_equal(index, other) for other in groups.values())
        if len(index) >= FEWEST_ALERTS and is_new:
            groups[direction] = index
    return groups


def _means(values: Floats, index: Ints, offsets: Ints) -> Floats:
    n, reach = len(values), int(offsets[-1])
    filled = np.where(np.isfinite(values), values, np.nanmean(values))
    by_move = sum((np.roll(filled, -each) for each in index), np.zeros(n)) / len(index)
    moves = np.r_[0, reach + 1 : n - reach]
    return np.asarray(by_move[(offsets[:, None] + moves) % n])


def _p_values(by_move: Floats) -> tuple[Floats, Floats]:
    deviation = by_move.std(axis=1, keepdims=True)
    # Rounded, so that means which differ only by the order of their sum are ties.
    size = (np.abs(by_move - by_move.mean(axis=1, keepdims=True)) / (deviation + 1e-9)).round(4)
    order = np.argsort(size[:, 0])
    rivals = np.maximum.accumulate(size[order], axis=0)
    corrected = np.empty(len(size))
    corrected[order[::-1]] = np.maximum.accumulate((rivals >= size[order, :1]).mean(axis=1)[::-1])
    return (size >= size[:, :1]).mean(axis=1), corrected


def _trajectory(by_move: Floats) -> Trajectory:
    low, high = np.quantile(by_move[:, 1:], [0.025, 0.975], axis=1)
    return Trajectory(by_move[:, 0].tolist(), low.tolist(), high.tolist())
