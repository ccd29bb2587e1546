"""Everything that a backtest measures on one replay, and what should make a reader careful."""

from collections.abc import Iterator, Sequence

import numpy as np

from eurosent_core.backtest.events import KnownEvent, score_events
from eurosent_core.backtest.inputs import Contender
from eurosent_core.backtest.lead import comes_first, granger_tests, lead_of
from eurosent_core.backtest.periods import UNIT, Periods, Stories
from eurosent_core.backtest.results import Findings, Lead
from eurosent_core.backtest.study import around_alerts
from eurosent_core.counting.counts import DAY_S, HOUR_S

# New York time taken for Frankfurt time, the commonest slip, is six hours early.
_SLIP_S = 6 * HOUR_S
_THIN_STORIES = 10
_EMPTY_SHARE = 0.05


def findings_of(
    contender: Contender, periods: Periods, events: Sequence[KnownEvent] = ()
) -> Findings:
    skip = int(periods.is_average)

    def lead(stories: Stories) -> Lead:
        total = int(periods.count(stories).sum())
        tone = periods.tone(stories)
        return lead_of(tone, periods.changes, periods.frequency, periods.levels, total, skip)

    tone = lead(contender.stories)
    without = contender.without_market_reports and lead(contender.without_market_reports)
    return Findings(
        name=contender.name,
        model=contender.model,
        alerts=len(contender.alerts),
        alerts_per_year=len(contender.alerts) * 365.25 * DAY_S / (contender.end - contender.start),
        tone=tone,
        without_market_reports=without if without and without.granger else None,
        around_alerts=around_alerts(periods, contender.alerts),
        events=score_events(events, contender.alerts, contender.start, contender.end)
        if events
        else None,
        warnings=list(_warnings(contender, periods, tone)),
    )


def _warnings(contender: Contender, periods: Periods, lead: Lead) -> Iterator[str]:
    unit = UNIT[periods.frequency]
    for first, last in contender.trained_periods:
        if seen := sum(first <= day.isoformat() <= last for day in periods.dates):
            yield (
                f"The model was trained on texts from {first} to {last}, which covers {seen:,} of "
                f"the {len(periods):,} {unit}s. It may read that period better than it could have "
                "at the time. To avoid this, start after it with --since or use another --model."
            )
    sizes = periods.count(contender.stories).sum(axis=1)
    if (empty := int((sizes == 0).sum())) > _EMPTY_SHARE * len(sizes):
        yield f"{empty:,} of the {len(sizes):,} {unit}s have no story and are left out."
    if (usual := np.median(sizes[sizes > 0])) < _THIN_STORIES:
        yield (
            f"The median number of stories in a {unit} is {usual:g}. Tone from so few is noisy, "
            "which pulls every correlation towards zero."
        )
    if lead.predictive and periods.frequency == "daily":
        tests = granger_tests(periods.tone(contender.stories, _SLIP_S), periods.changes, "daily")
        if tests and not comes_first("tone", tests):
            yield (
                "The lead vanishes without the last six hours before each close. A wrong time "
                "zone does the same, by passing off later posts as earlier ones. Check "
                "--time-zone, --close-time and --close-zone before you trust it."
            )
        elif (same := lead.at(0)) and same.low < 0 < same.high:
            yield (
                "Tone is tied to the next session but not to its own. Prices that were really set "
                "at the day's start look the same. If these were, add --close-time 00:00."
            )
    if lead.predictive and periods.frequency == "monthly" and not periods.is_average:
        yield (
            "If the series is an average over each month and its file does not say so, anything "
            "that moves with it seems to lead it by a month. Prefer end-of-month values."
        )
