"""Made-up pairs of tone and returns whose truth is known, for tests and the benchmark."""

from unittest.mock import patch

import numpy as np
from scipy.signal import lfilter

from eurosent_core.backtest.lead import comes_first, granger_tests, lead_of


def persistent(shocks, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)


def clustered(rng, n):
    """Returns of unit variance with fat tails and GARCH(1, 1) volatility."""
    variance, returns = 1.0, []
    for shock in (rng.standard_t(5, n) * np.sqrt(3 / 5)).tolist():
        returns.append(shock * variance**0.5)
        variance = 0.02 + 0.1 * returns[-1] ** 2 + 0.88 * variance
    return np.array(returns)


def unrelated(rng, n):
    return persistent(rng.normal(size=n), 0.8), rng.normal(size=n)


def follows_same_day(rng, n):
    tone, returns = unrelated(rng, n)
    return tone + returns, returns


def follows_previous_day(rng, n):
    tone, returns = unrelated(rng, n)
    return tone + np.roll(returns, 1), returns


def follows_clustered_volatility(rng, n):
    returns = clustered(rng, n)
    return 0.5 * rng.normal(size=n) + returns + np.roll(returns, 1) - np.abs(returns), returns


def follows_the_trend(rng, n):
    returns = clustered(rng, n)
    return persistent(returns, 0.95) + 0.3 * rng.normal(size=n), returns


def follows_returns_with_momentum(rng, n):
    returns = persistent(rng.normal(size=n), 0.3)
    return returns + rng.normal(size=n), returns


def follows_with_gaps(rng, n):
    tone, returns = follows_same_day(rng, n)
    return np.where(rng.random(n) < 0.3, np.nan, tone), returns


def leads(rng, n):
    tone = persistent(rng.normal(size=n), 0.3)
    return tone, 0.2 * np.roll(tone, 1) + np.sqrt(0.96) * rng.normal(size=n)


def leads_clustered_volatility(rng, n):
    tone = persistent(rng.normal(size=n), 0.3)
    return tone, 0.2 * np.roll(tone, 1) + np.sqrt(0.96) * clustered(rng, n)


NO_LEAD = (
    unrelated,
    follows_same_day,
    follows_previous_day,
    follows_clustered_volatility,
    follows_the_trend,
    follows_returns_with_momentum,
    follows_with_gaps,
)
LEAD = (leads, leads_clustered_volatility)


# statsmodels' Holm collects garbage on each call, which would be most of these loops' time.
@patch("gc.collect", int)
def false_leads(world, periods, frequency, tries):
    rng = np.random.default_rng(0)
    tests = (granger_tests(*world(rng, periods), frequency) for _ in range(tries))
    return sum(comes_first("tone", each) for each in tests)


@patch("gc.collect", int)
def leads_found(world, tries):
    rng = np.random.default_rng(0)
    found = (lead_of(*world(rng, 1000), "daily") for _ in range(tries))
    return sum(lead.predictive and lead.best_lag == 1 for lead in found)
