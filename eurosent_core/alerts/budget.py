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
    SURGE_HALF_LIVES,
    TONE_HALF_LIVES,
    State,
    States,
)
from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import kernel
from eurosent_core.records import NEGATIVE, POSITIVE

YEAR = 365.25 * DAY

# Shares of the budget; the rest is for silence.
OVERALL_TONE, TOPIC_TONE, SURGES = 0.55, 0.2, 0.2
BY_SHARE = {NEGATIVE: 0.85, POSITIVE: 0.15}

# Independent looks in one half-life. They were fitted so that simulated streams spend about half
# the budget, which leaves room for an unlucky year or a different stream.
TONE_LOOKS = 1.4
SURGE_LOOKS = 0.6
LOWEST_SQUARED_Z = 5.0

# Real news brings real alerts on top of the false ones. Past this multiple of the budget
# thresholds rise, so that only the strongest get through; quiet years save up for a crisis.
ALLOWANCE = 1.35
BUDGET_COST = 6.0  # how far thresholds rise when a whole year's budget is overspent
MOST_SAVED = 2.5 * BUDGET_COST

SURGE_MEMORY = 120 * DAY
FREQUENT_SURGE_PENALTY = 12.0


def limits_for(alerts_per_year: float) -> States:
    if not 0 < alerts_per_year < math.inf:
        raise InputError(f"Alerts a year must be above 0, not {alerts_per_year}. Try 12.")
    limits = np.zeros(1, LIMITS)
    # The true share changes little within an hour, so shorter windows add few looks.
    looks = TONE_LOOKS * YEAR / np.sqrt(TONE_HALF_LIVES * np.maximum(TONE_HALF_LIVES, HOUR))
    for scope, part in enumerate((OVERALL_TONE, TOPIC_TONE)):
        for share, weight in BY_SHARE.items():
            limits["tone"][0, scope, share] = _squared_z(looks, alerts_per_year * part * weight)
    limits["surge"] = _squared_z(SURGE_LOOKS * YEAR / SURGE_HALF_LIVES, alerts_per_year * SURGES)
    # The mean at which a negative binomial of shape 5 is zero once in 100,000, at a budget of 12.
    limits["silence"] = max(20.0, 5 * ((1.2e6 / alerts_per_year) ** 0.2 - 1))
    limits["alert_cost"] = BUDGET_COST / max(alerts_per_year, 4.0)
    return limits


def _squared_z(looks: States, alerts_per_year: float) -> States:
    return np.asarray(np.maximum(2 * np.log(looks / alerts_per_year), LOWEST_SQUARED_Z))


@kernel
def spend(stream: State, limits: State, kind: int) -> None:
    stream.overspend += limits.alert_cost
    stream.recent_surges += kind == SURGE


@kernel
def earn_hour(stream: State) -> None:
    stream.overspend = max(stream.overspend - ALLOWANCE * BUDGET_COST * HOUR / YEAR, -MOST_SAVED)
    stream.recent_surges *= 1.0 - HOUR / SURGE_MEMORY


@kernel
def surge_frequency(stream: State) -> float:
    """From 0 to 1: how often the stream surges, as one driven by events does."""
    return float(stream.recent_surges / (stream.recent_surges + 3.0))


@kernel
def surge_penalty(stream: State) -> float:
    return float(stream.topics_penalty + max(stream.overspend, 0.0))


@kernel
def tone_penalty(stream: State, single_topic: bool) -> float:
    """What is added to the thresholds of tone.

    It is high on a stream that often surges: its tone swings on every bad day on the markets,
    and surges find its shocks better. On others it is low, so that one shift hides no other.
    """
    frequency = surge_frequency(stream)
    penalty = max(stream.overspend, 0.0) * (0.15 + frequency)
    penalty += FREQUENT_SURGE_PENALTY * frequency**2
    return float(penalty + single_topic * stream.topics_penalty)
