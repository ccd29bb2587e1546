import msgspec
import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

from eurosent_core.backtest.lead import correlation, forecast, granger_tests, lead_of, shifted
from tests.backtest import worlds


@pytest.mark.parametrize("world", worlds.NO_LEAD)
def test_at_most_16_of_200_markets_without_a_lead_are_called_predictive(world):
    assert worlds.false_leads(world, 1000, "daily", 200) <= 16


@pytest.mark.parametrize("world", [worlds.follows_same_day, worlds.follows_the_trend])
def test_the_rate_holds_on_80_months(world):
    assert worlds.false_leads(world, 80, "monthly", 200) <= 16


@pytest.mark.parametrize("world", worlds.LEAD)
def test_a_planted_lead_is_found_at_lag_1(world):
    assert worlds.leads_found(world, 100) >= 90


def test_intervals_cover_the_truth_for_persistent_series():
    rng = np.random.default_rng(0)
    pairs = (worlds.persistent(rng.normal(size=(2, 1000)), 0.8) for _ in range(400))
    found = [correlation(*pair, 0) for pair in pairs]
    assert 0.92 <= np.mean([each.low < 0 < each.high for each in found]) <= 0.98


def test_tone_that_follows_shows_at_a_negative_lag():
    tone, returns = worlds.follows_previous_day(np.random.default_rng(0), 1000)
    lead = lead_of(tone, returns, "daily")
    assert lead.follows
    assert max(lead.lags, key=lambda each: each.correlation).lag == -1
    assert lead.at(-1).correlation == pytest.approx(np.corrcoef(tone[1:], returns[:-1])[0, 1])


def test_each_forecast_is_a_regression_on_the_rows_before_it():
    tone, y = worlds.leads(np.random.default_rng(0), 91)
    X, target = np.column_stack([np.ones(90), y[:-1], tone[:-1]]), y[1:]
    errors = [target[t] - X[t] @ OLS(target[:t], X[:t]).fit().params for t in range(30, 90)]
    assert forecast(tone, y).tone_rmse == pytest.approx(np.sqrt(np.mean(np.square(errors))))


def test_the_p_values_are_corrected_for_all_six_tests_by_holms_method():
    tests = granger_tests(*worlds.leads(np.random.default_rng(0), 200), "daily")
    first, second, *_ = sorted(tests, key=lambda test: test.p)
    assert first.p_corrected == pytest.approx(6 * first.p)
    assert second.p_corrected == pytest.approx(max(6 * first.p, 5 * second.p))


NOISE = np.random.default_rng(0).normal(size=100)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "tone",
    [
        np.full(100, np.nan),
        np.full(100, 0.1),
        np.eye(100)[50],
        np.arange(100) % 2.0,
        np.where(np.arange(100) % 2, np.nan, NOISE),
        NOISE,
        shifted(NOISE, 1),
    ],
)
def test_degenerate_tone_gives_no_lead_and_no_nan(tone):
    lead = lead_of(tone, NOISE, "daily", NOISE.cumsum())
    assert not lead.predictive
    assert "nan" not in str(msgspec.to_builtins(lead))


@pytest.mark.filterwarnings("error")
def test_a_perfect_lead_is_found():
    assert lead_of(NOISE, shifted(NOISE, 1), "daily").predictive
