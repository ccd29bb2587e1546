"""Does tone lead a series, follow it, or neither?

Both inputs hold one number a period, NaN where it is unknown.

>>> rng = np.random.default_rng(0)
>>> tone = rng.normal(size=1000)
>>> found = lead_of(tone, 0.3 * shifted(tone, 1) + rng.normal(size=1000), "daily")
>>> found.predictive, found.best_lag, found.follows
(True, 1, False)
"""

from typing import Literal

import numpy as np
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.sandwich_covariance import S_hac_simple

from eurosent_core.backtest.periods import FEWEST_PAIRS, Floats, Frequency, varies
from eurosent_core.backtest.results import SIGNIFICANCE, Forecast, GrangerTest, Lag, Lead

_FURTHEST_LAG = {"daily": 10, "monthly": 6}
_ORDERS = {"daily": (1, 2, 5), "monthly": (1, 3)}
_PERIODS_AN_ORDER = 20
_TINY = 1e-12


def lead_of(
    tone: Floats,
    changes: Floats,
    frequency: Frequency,
    levels: Floats | None = None,
    stories: int = 0,
    skip: int = 0,
) -> Lead:
    """`skip` is the number of periods after a tone that cannot show a lead.

    It is 1 for a series of averages, where a move also changes the next period's average.
    """
    furthest = _FURTHEST_LAG[frequency]
    tried = (correlation(tone, changes, lag) for lag in range(-furthest, furthest + 1))
    lags = [lag for lag in tried if lag]
    tests = granger_tests(tone, changes, frequency, skip)
    ahead = [each for each in lags if each.lag > skip]
    with_level = None if levels is None else correlation(tone, levels, 0)
    return Lead(
        predictive=comes_first("tone", tests),
        follows=comes_first("series", tests),
        best_lag=max(ahead, key=lambda each: abs(each.correlation)).lag if ahead else None,
        periods=int(np.isfinite(tone + changes).sum()),
        stories=stories,
        lags=lags,
        granger=tests,
        forecast=forecast(tone, changes, skip),
        level_correlation=with_level.correlation if with_level else None,
    )


def comes_first(cause: str, tests: list[GrangerTest]) -> bool:
    return any(test.cause == cause and test.p_corrected < SIGNIFICANCE for test in tests)


def shifted(values: Floats, by: int) -> Floats:
    """
    >>> shifted(np.array([1.0, 2.0, 3.0]), 1).tolist()
    [nan, 1.0, 2.0]
    """
    source = np.arange(len(values)) - by
    inside = (source >= 0) & (source < len(values))
    return np.where(inside, values[source % len(values)], np.nan)


def correlation(tone: Floats, changes: Floats, lag: int) -> Lag | None:
    """Pearson's r, with an interval from the long-run variance of its influence function."""
    earlier = shifted(tone, lag)
    both = np.isfinite(earlier + changes)
    if not (varies(earlier[both]) and varies(changes[both])):
        return None
    x, y = _standard(earlier[both]), _standard(changes[both])
    r = float(np.clip(np.mean(x * y), -1 + _TINY, 1 - _TINY))
    error, freedom = _error_of_mean(x * y - r / 2 * (x**2 + y**2))
    reach = stats.t.ppf(1 - SIGNIFICANCE / 2, freedom) * error / (1 - r**2)
    low, high = np.tanh(np.arctanh(r) + np.array([-reach, reach])).tolist()
    return Lag(lag, r, low, high, len(x))


def granger_tests(
    tone: Floats, changes: Floats, frequency: Frequency, skip: int = 0
) -> list[GrangerTest]:
    """Granger's (1969) test each way at each order, with Holm's correction over all of them."""
    if not (varies(tone) and varies(changes)):
        return []
    periods = np.isfinite(tone + changes).sum()
    orders = [n for n in _ORDERS[frequency] if n == 1 or n * _PERIODS_AN_ORDER <= periods]
    x, y = _standard(tone), _standard(changes)
    ways: dict[Literal["tone", "series"], tuple[Floats, Floats]]
    ways = {"tone": (x, y), "series": (y, x)}
    found = [
        (cause, order, *result)
        for cause, pair in ways.items()
        for order in orders
        if (result := _granger(*pair, order, max(orders), skip if cause == "tone" else 0))
    ]
    corrected = multipletests([p for *_, p in found], method="holm")[1].tolist() if found else []
    return [GrangerTest(*test, p) for test, p in zip(found, corrected, strict=True)]


def forecast(tone: Floats, changes: Floats, skip: int = 0) -> Forecast | None:
    """Forecast each change after the first third from the periods before it alone.

    The baseline knows the last change; its rival also knows the last tone. The p-value is
    Clark and West's (2007), which allows for the rival having to estimate one more number.
    """
    known = np.column_stack(
        [np.ones(len(tone)), shifted(changes, 1 + skip), shifted(tone, 1 + skip)]
    )
    rows = np.isfinite(known.sum(axis=1) + changes)
    X, y = known[rows], changes[rows]
    first = max(len(y) // 3, FEWEST_PAIRS)
    if not varies(y[first:]):
        return None
    baseline, rival = (_walk_forward(columns, y, first) for columns in (X[:, :2], X))
    baseline_loss, rival_loss = (y[first:] - baseline) ** 2, (y[first:] - rival) ** 2
    advantage = baseline_loss - rival_loss + (baseline - rival) ** 2
    error, freedom = _error_of_mean(advantage)
    if not error > 0:
        return None
    return Forecast(
        periods=len(rival),
        baseline_rmse=float(np.sqrt(baseline_loss.mean())),
        tone_rmse=float(np.sqrt(rival_loss.mean())),
        gain=float(1 - rival_loss.sum() / baseline_loss.sum()),
        p=float(stats.t.sf(advantage.mean() / error, freedom)),
    )


def _walk_forward(X: Floats, y: Floats, first: int) -> Floats:
    squares = np.cumsum(X[:, :, None] * X[:, None, :], axis=0)[first - 1 : -1]
    products = np.cumsum(X * y[:, None], axis=0)[first - 1 : -1]
    weights = np.linalg.pinv(squares, hermitian=True) @ products[:, :, None]
    return np.asarray((X[first:] * weights[:, :, 0]).sum(axis=1))


def _granger(
    cause: Floats, target: Floats, order: int, own: int, skip: int
) -> tuple[float, float] | None:
    past = np.column_stack(
        [shifted(cause, lag + skip) for lag in range(1, order + 1)]
        + [shifted(target, lag + skip) for lag in range(1, own + 1)]
    )
    rows = np.isfinite(target + past[:, 0] + past[:, order])
    if rows.sum() < past.shape[1] + FEWEST_PAIRS or not varies(target[rows]):
        return None
    # An unknown older lag counts as the mean, or one empty day would drop the next five rows.
    X = np.column_stack([np.nan_to_num(past[rows]), np.ones(rows.sum())])
    if np.linalg.matrix_rank(X) < X.shape[1]:
        return None
    fit = OLS(target[rows], X).fit()
    effects = fit.params[:order]
    with np.errstate(divide="ignore", invalid="ignore"):
        if not np.isfinite(fit.HC3_se).all():  # one row decides a coefficient by itself
            return None
    # HC3 errors allow for clustered volatility, and HAC for slow drift. Take the more cautious.
    covariances = fit.cov_HC3, fit.get_robustcov_results("HAC", maxlags=2 * own).cov_params()
    wald = min(effects @ np.linalg.pinv(each[:order, :order]) @ effects for each in covariances)
    return float(effects.sum()), float(stats.f.sf(wald / order, order, fit.df_resid))


def _standard(values: Floats) -> Floats:
    return np.asarray((values - np.nanmean(values)) / np.nanstd(values))


def _error_of_mean(values: Floats) -> tuple[float, float]:
    """Newey and West's standard error, and the degrees of freedom that its width leaves.

    The width, 1.3 √n, is that of Lazarus, Lewis, Stock and Watson (2018).
    """
    n = len(values)
    width = int(1.3 * np.sqrt(n))
    squares = S_hac_simple(values - values.mean(), nlags=width).item()
    return float(np.sqrt(max(squares, 0) / (n * (n - width)))), 1.5 * n / width
