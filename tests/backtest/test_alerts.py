from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from eurosent.files.markets.events import Event
from eurosent_core.backtest.events import score_events
from eurosent_core.backtest.periods import Timing, periods_of
from eurosent_core.backtest.study import around_alerts
from eurosent_core.records import Alert
from tests.backtest import worlds

HOUR, DAY = 3600, 86_400
DATES = [date(2010, 1, 1) + timedelta(days) for days in range(1000)]


def alert(time, topic="gr", direction="negative"):
    return Alert(f"a{time}", time, time - DAY, None, "tone", topic, direction, "")


def windows(returns, sessions):
    periods = periods_of(DATES, [0, *returns], Timing(), "as-is")
    alerts = [alert(int(periods.ends[each]) - 60) for each in sessions]
    studies = around_alerts(periods, alerts)
    return {(each.measure, each.window): each for study in studies for each in study.windows}


@pytest.mark.parametrize(("offset", "window"), [(-2, "before"), (0, "during"), (1, "after")])
def test_a_planted_fall_shows_in_its_own_window_alone(offset, window):
    rng = np.random.default_rng(0)
    returns, sessions = rng.normal(size=999), np.cumsum(rng.integers(15, 45, 25))
    returns[sessions + offset] -= 5
    found = windows(returns, sessions)
    falls = [w.window for w in found.values() if w.p_corrected < 0.05 and w.observed < -0.5]
    assert falls == [window]
    assert found["volatility", window].observed > found["volatility", window].placebo


def test_clustered_alerts_that_know_nothing_look_like_placebos():
    rng = np.random.default_rng(0)
    clusters = (rng.integers(10, 980, (5, 1)) + np.arange(6) for _ in range(100))
    found = [windows(worlds.clustered(rng, 999), each.ravel()) for each in clusters]
    assert sum(each["volatility", "after"].p < 0.05 for each in found) <= 10


def test_a_few_alerts_make_no_study():
    assert windows(np.arange(999.0), [100, 200]) == {}


@pytest.mark.parametrize(
    ("raised", "delay_hours"),
    [
        (alert(10 * DAY + 2 * HOUR), 2),
        (alert(11 * DAY, "all"), 24),
        (alert(10 * DAY - 60), None),
        (alert(11 * DAY + 60), None),
        (alert(10 * DAY + HOUR, "es"), None),
    ],
)
def test_an_event_is_caught_by_an_alert_on_its_topic_in_the_next_day(raised, delay_hours):
    events = [Event(datetime.fromtimestamp(d * DAY, UTC), "gr", "negative", "") for d in (10, 500)]
    score = score_events(events, [raised], 0, 100 * DAY)
    assert (score.covered, score.outside_archive) == (1, 1)
    assert score.median_delay_hours == delay_hours
    assert score.by_chance == pytest.approx(0 if raised.topic == "es" else 0.01)
