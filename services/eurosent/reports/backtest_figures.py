"""The plots of a backtest's report."""

from collections.abc import Mapping, Sequence

import numpy as np
from markupsafe import Markup
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from eurosent.reports.figures import (
    INK,
    MUTED,
    NEGATIVE,
    PALETTE,
    POSITIVE,
    full_width,
    legend,
    new_axes,
    panels,
)
from eurosent_core.backtest.periods import UNIT, Floats, Periods
from eurosent_core.backtest.results import AlertStudy, Lead
from eurosent_core.records import Alert

_COLOURS = {"negative": NEGATIVE, "positive": POSITIVE, "any": MUTED}
_MARKERS = {"negative": ("v", "▼"), "positive": ("^", "▲"), None: ("o", "●")}
_SMOOTH_FROM, _SMOOTH_OVER = 250, 20
_LONGEST_TITLE = 34


def history(
    periods: Periods, tones: Mapping[str, Floats], alerts: Sequence[Alert], series: str
) -> Markup:
    upper, lower = new_axes(1.9, bottom=0.25), new_axes(1.6, bottom=0.35)
    days = np.array(periods.dates, dtype="datetime64[D]")
    upper.plot(days, periods.levels, color=INK, linewidth=1)
    upper.set_title(series if len(series) <= _LONGEST_TITLE else series[:_LONGEST_TITLE] + "…")
    colours, signs = {}, {}
    for direction, (marker, sign) in _MARKERS.items():
        times = [alert.time for alert in alerts if alert.direction == direction]
        index = periods.index_of(np.array(times, dtype=np.int64))
        if len(index := index[index >= 0]):
            name = f"{direction or 'other'} alert"
            colours[name], signs[name] = _COLOURS[direction or "any"], sign
            upper.plot(days[index], periods.levels[index], marker, color=colours[name], ms=4)
    over = _SMOOTH_OVER if len(periods) > _SMOOTH_FROM and periods.frequency == "daily" else 1
    for (name, tone), colour in zip(tones.items(), PALETTE, strict=False):
        colours[name] = colour
        lower.plot(days, _trailing_mean(tone, over), color=colour, linewidth=1.1)
    lower.set_title("Tone" + f", mean of the last {over} sessions" * (over > 1))
    lower.set_xlim(upper.get_xlim())
    for axes in upper, lower:
        locator = AutoDateLocator(minticks=3, maxticks=9)  # type: ignore[no-untyped-call]
        formatter = ConciseDateFormatter(locator, show_offset=axes is lower)  # type: ignore[no-untyped-call]
        axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    return (
        full_width(upper, f"{series} over time, with the alerts marked")
        + full_width(lower, "Tone over time")
        + legend(colours, signs)
    )


def lags(leads: Mapping[str, Lead], periods: Periods) -> Markup:
    axes, colours = new_axes(2.3), dict(zip(leads, PALETTE, strict=False))
    furthest = max((abs(each.lag) for lead in leads.values() for each in lead.lags), default=1)
    axes.axvspan(0.5, furthest + 0.6, color=MUTED, alpha=0.1, linewidth=0)
    axes.axhline(0, color=MUTED, linewidth=1)
    for place, (name, lead) in enumerate(leads.items()):
        rows = [(each.lag, each.correlation, each.low, each.high) for each in lead.lags]
        x, r, low, high = np.reshape(rows, (-1, 4)).T
        x = x + 0.2 * (place - (len(leads) - 1) / 2)
        errors = np.abs([r - low, high - r])
        axes.errorbar(x, r, errors, fmt="o", ms=3.5, elinewidth=1, color=colours[name])
    axes.set_xlim(-furthest - 0.6, furthest + 0.6)
    axes.xaxis.set_major_locator(MaxNLocator(11, steps=[1, 2, 5, 10], integer=True))
    axes.set_xlabel(f"Lag in {UNIT[periods.frequency]}s")
    axes.grid(axis="x", visible=False)
    axes.set_title("The series comes first")
    axes.set_title("Tone comes first", loc="right")
    description = "Correlation of tone with the series' change at each lag"
    return full_width(axes, description) + legend(colours)


def around(studies: Sequence[AlertStudy], periods: Periods, measure: str) -> Markup:
    shown = [study for study in studies if study.direction != "any"] or studies
    left, right, unit = new_axes(2), new_axes(2), UNIT[periods.frequency]
    colours = {}
    for study in shown:
        colour = _COLOURS[study.direction]
        colours[f"{study.direction} alert ({study.periods} {unit}s)"] = colour
        for axes, path in (left, study.cumulative_change), (right, study.volatility):
            axes.fill_between(study.offsets, path.low, path.high, color=colour, alpha=0.12, lw=0)
            axes.plot(study.offsets, path.observed, "o-", color=colour, ms=3)
    plots = (left, "Cumulative change"), (right, "Volatility: mean size of a change")
    for axes, title in plots:
        axes.axvline(0, color=MUTED, linewidth=1)
        axes.set_title(f"{title}, {measure}")
        axes.set_xlabel(f"{unit.capitalize()}s from the alert")
        axes.xaxis.set_major_locator(MaxNLocator(11, integer=True))
    return panels(plots) + legend(colours)


def _trailing_mean(values: Floats, over: int) -> Floats:
    """Blank where under half of the span is known, so that a gap looks like one."""
    known = np.isfinite(values)
    sums, counts = (
        np.convolve(each, np.ones(over))[: len(values)] for each in (np.nan_to_num(values), known)
    )
    return np.where(2 * counts >= over, sums / np.maximum(counts, 1), np.nan)
