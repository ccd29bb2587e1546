from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from eurosent.files.markets.series import Market
from eurosent.files.options import ReadOptions
from eurosent.runners.backtest import SeriesOptions, conventions
from eurosent_core.backtest.periods import Stories, Timing, periods_of
from eurosent_core.errors import InputError


def stories(*times):
    seconds = [int(datetime.fromisoformat(each).timestamp()) for each in times]
    return Stories(np.array(seconds), np.tile([1, 0, 0], (len(times), 1)))


def periods(days, values=None, timing=None, change="percent"):
    dates = [date.fromisoformat(day) for day in days]
    return periods_of(dates, values or range(1, len(days) + 1), timing or Timing(), change)


EASTER = ["2012-03-22", "2012-03-23", "2012-03-26", "2012-04-05", "2012-04-10"]
NEW_YORK = Timing(close=time(16), zone="America/New_York")


@pytest.mark.parametrize(
    ("bucket", "timing", "session"),
    [
        ("2012-03-23T16:25Z", Timing(), "2012-03-23"),
        ("2012-03-23T16:30Z", Timing(), "2012-03-26"),
        ("2012-03-24T12:00Z", Timing(), "2012-03-26"),
        ("2012-03-26T15:25Z", Timing(), "2012-03-26"),
        ("2012-03-26T15:30Z", Timing(), "2012-04-05"),  # summer time has begun
        ("2012-04-06T10:00Z", Timing(), "2012-04-10"),
        ("2012-03-23T19:55Z", NEW_YORK, "2012-03-23"),
        ("2012-03-23T20:00Z", NEW_YORK, "2012-03-26"),
        ("2012-03-23T16:30Z", Timing(close=time(17, 32)), "2012-03-26"),
    ],
)
def test_a_story_belongs_to_the_first_close_after_its_bucket(bucket, timing, session):
    cut = periods(EASTER, timing=timing)
    (index,) = np.flatnonzero(cut.count(stories(bucket))[:, 0])
    assert cut.dates[index].isoformat() == session


def test_stories_outside_the_series_are_left_out_and_an_empty_session_has_no_tone():
    tone = periods(EASTER).tone(stories("2012-01-01T00:00Z", "2013-01-01T00:00Z"))
    assert np.isnan(tone).all()


def test_a_hole_in_the_series_has_no_change():
    cut = periods(["2015-06-25", "2015-06-26", "2015-08-03"], [100, 110, 90])
    np.testing.assert_allclose(cut.changes, [100 * np.log(1.1), np.nan])


def test_weekend_rows_that_repeat_friday_are_no_sessions():
    cut = periods(["2012-03-23", "2012-03-24", "2012-03-25", "2012-03-26"], [1, 1, 1, 2])
    assert cut.dates == [date(2012, 3, 26)]


@pytest.mark.parametrize("days", [["2012-01-01", "2012-02-01"], ["2012-01-31", "2012-02-29"]])
def test_a_month_is_the_same_whichever_day_names_it(days):
    cut = periods(days, timing=Timing("monthly", zone="UTC", cut_day=21))
    spans = [datetime.fromtimestamp(each[0], UTC).date() for each in (cut.starts, cut.ends)]
    assert spans == [date(2012, 1, 22), date(2012, 2, 22)]


def test_a_series_that_crosses_zero_has_differences_but_no_per_cent():
    assert periods(EASTER[:3], [0.5, 0, -0.25], change="difference").changes.tolist() == [
        -0.5,
        -0.25,
    ]
    with pytest.raises(InputError, match="--change difference"):
        periods(EASTER[:3], [0.5, 0, -0.25])


def test_too_little_overlap_names_both_spans():
    with pytest.raises(InputError, match=r"2012-03-23 to 2012-03-24.*2012-04-10.*share 2 sessions"):
        periods(EASTER).shared_with(stories("2012-03-23T10:00Z", "2012-03-24T10:00Z"))


def test_bare_dates_are_noticed_in_the_zone_that_read_them():
    dated = stories("2012-01-02T00:00+01:00", "2012-07-02T00:00+02:00")
    assert len(dated.bare_dates(ZoneInfo("Europe/Berlin"))) == 2
    assert not len(stories("2012-01-02T00:00Z", "2012-01-02T09:00Z").bare_dates(UTC))


def test_bare_dates_among_full_times_move_alone_to_the_end_of_their_day():
    hourly = stories(*(f"2012-03-23T{hour:02}:00Z" for hour in range(24)))
    assert not len(hourly.bare_dates(UTC))
    hourly.by_class[0] *= 10
    moved = hourly.a_day_later(hourly.bare_dates(UTC))
    assert periods(EASTER).count(moved)[:2, 0].tolist() == [16, 7 + 10]


def test_a_closure_that_repeats_the_last_price_is_no_run_of_sessions():
    days = pd.bdate_range("2015-06-01", "2015-08-07").strftime("%F").tolist()
    prices = [800.0 + 9 * (n % 2) for n in range(len(days))]
    prices[1], prices[20:45] = 800.01, [prices[19]] * 25
    prices[45] = 660
    cut = periods(days, prices)
    assert cut.dates[18:20] == [date(2015, 6, 26), date(2015, 8, 3)]
    assert np.isnan(cut.changes[19])


def test_a_coarse_rate_may_stand_still_on_a_trading_day():
    assert len(periods(EASTER, [1.5, 1.51, 1.51, 1.55, 1.5])) == 4


def settle(name, frequency="daily", low=1, close=(None, None), **flags):
    days = [date(2012, 1, 2) + timedelta(days) for days in range(2)]
    market = Market(name, days, [low, 2], frequency, *close)
    return conventions(market, SeriesOptions(Path("m.csv"), ReadOptions(), **flags))


@pytest.mark.parametrize(
    ("name", "frequency", "low", "change", "cut_day"),
    [
        ("^STOXX50E", "daily", 1, "percent", 31),
        ("vix-daily", "daily", 1, "percent", 31),
        ("Germany 10-Year Bond Yield", "daily", 1, "difference", 31),
        ("DGS10", "daily", 1, "difference", 31),
        ("anything", "daily", -1, "difference", 31),
        ("ESI EA", "monthly", 1, "difference", 21),
        ("Indonesia", "monthly", 1, "percent", 31),
    ],
)
def test_the_series_decides_how_it_is_measured(name, frequency, low, change, cut_day):
    timing, chosen, _ = settle(name, frequency, low)
    assert (chosen, timing.cut_day) == (change, cut_day)


def test_flags_beat_the_file_and_the_file_beats_the_default():
    fixing = time(14, 15), "Europe/Berlin"
    assert "17:30 Europe/Berlin (assumed" in settle("x")[2][0]
    assert "14:15 Europe/Berlin (from the file" in settle("x", close=fixing)[2][0]
    assert settle("x", close=fixing, close_time=time(16))[0].close == time(16)


def test_another_zone_does_not_inherit_frankfurts_hour():
    with pytest.raises(InputError, match="--close-time"):
        settle("x", close_zone="Asia/Tokyo")
