"""Turn the false-alert budget into thresholds, and ration alerts on a stream full of news.

A standardised window crosses a high level z about `looks × exp(−z²/2)` times a year (Rice's
formula), where `looks` falls with the window's length. Each test gets a share of the budget,
and its threshold is the z at which it spends that share.

>>> strict, lax = limits_for(1)[0], limits_for(100)[0]
>>> bool((strict["tone"] > lax["tone"]).all())
True
"""

import math

import numpy as np

from eurosent_core.alerts.state import (
    DAY,
    HOUR,
    LIMITS,
    SURGE,
    SURGE_SCALES,
    TONE_SCALES,
    Record,
    Records,
)
from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import kernel
from eurosent_core.records import NEGATIVE, POSITIVE

YEAR = 365.25 * DAY

# Shares of the budget; the rest is for silence.
OVERALL_TONE, TOPIC_TONE, SURGES = 0.55, 0.2, 0.2
BY_SHARE = {NEGATIVE: 0.85, POSITIVE: 0.15}

# Looks in one half-life, fitted on simulated streams so that about half the budget is spent:
# an unlucky year, or a stream unlike those, then still keeps within it.
TONE_LOOKS = 1.4
SURGE_LOOKS = 0.6
LOWEST_SQUARED_Z = 5.0

# Real news brings real alerts on top of the false ones. Past this multiple of the budget
# thresholds rise, so that only the strongest get through; quiet years save up for a crisis.
ALLOWANCE = 1.35
BUDGET_COST = 6.0  # how far a year's budget, overspent, raises squared thresholds
MOST_SAVED = 2.5 * BUDGET_COST

FLARE_MEMORY = 120 * DAY
NEWSY_CAUTION = 12.0


def limits_for(alerts_per_year: float) -> Records:
    if not 0 < alerts_per_year < math.inf:
        raise InputError(f"Alerts a year must be above 0, not {alerts_per_year}. Try 12.")
    limits = np.zeros(1, LIMITS)
    # The straying share changes little within an hour, so shorter windows add few looks.
    looks = TONE_LOOKS * YEAR / np.sqrt(TONE_SCALES * np.maximum(TONE_SCALES, HOUR))
    for scope, part in enumerate((OVERALL_TONE, TOPIC_TONE)):
        for share, weight in BY_SHARE.items():
            limits["tone"][0, scope, share] = _squared_z(looks, alerts_per_year * part * weight)
    limits["surge"] = _squared_z(SURGE_LOOKS * YEAR / SURGE_SCALES, alerts_per_year * SURGES)
    # The mean at which a negative binomial of shape 5 is zero once in 100,000, at a budget of 12.
    limits["silence"] = max(20.0, 5 * ((1.2e6 / alerts_per_year) ** 0.2 - 1))
    limits["alert_cost"] = BUDGET_COST / max(alerts_per_year, 4.0)
    return limits


def _squared_z(looks: Records, alerts_per_year: float) -> Records:
    return np.asarray(np.maximum(2 * np.log(looks / alerts_per_year), LOWEST_SQUARED_Z))


@kernel
def spend(shared: Record, limits: Record, kind: int) -> None:
    shared.restraint += limits.alert_cost
    shared.flares += kind == SURGE


@kernel
def earn_hour(shared: Record) -> None:
    shared.restraint = max(shared.restraint - ALLOWANCE * BUDGET_COST * HOUR / YEAR, -MOST_SAVED)
    shared.flares *= 1.0 - HOUR / FLARE_MEMORY


@kernel
def newsiness(shared: Record) -> float:
    """From 0 to 1: how often the stream surges, as one driven by events does."""
    return float(shared.flares / (shared.flares + 3.0))


@kernel
def surge_caution(shared: Record) -> float:
    """What is added to the squared thresholds of surges."""
    return float(shared.crowd + max(shared.restraint, 0.0))


@kernel
def tone_caution(shared: Record, single_topic: bool) -> float:
    """What is added to the squared thresholds of tone.

    Where events drive a stream, its tone has a long tail (every bad day on the markets), and
    surges find shocks better. Elsewhere, one real shift must not make the next harder to see.
    """
    newsy = newsiness(shared)
    caution = max(shared.restraint, 0.0) * (0.15 + newsy) + NEWSY_CAUTION * newsy**2
    return float(caution + single_topic * shared.crowd)
