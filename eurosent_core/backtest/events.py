"""Score alerts against a list of known events.

An event is caught by the first alert raised in the 24 hours after it that concerns its
topic or the whole area. An alert raised earlier cannot have been about it.
"""

from collections.abc import Sequence
from datetime import datetime
from statistics import median
from typing import Protocol

import numpy as np

from eurosent_core.backtest.results import EventOutcome, EventScore
from eurosent_core.counting.counts import DAY_S, HOUR_S
from eurosent_core.records import ALL_TOPICS, Alert, iso_time


class KnownEvent(Protocol):
    @property
    def time(self) -> datetime: ...
    @property
    def topic(self) -> str: ...
    @property
    def direction(self) -> str | None: ...
    @property
    def name(self) -> str: ...


def score_events(
    events: Sequence[KnownEvent], alerts: Sequence[Alert], start: int, end: int
) -> EventScore:
    """`start` to `end` is the archive's span; events outside it are neither caught nor missed."""
    outcomes = []
    by_chance = 0.0
    in_order = sorted(alerts, key=lambda alert: alert.time)
    for event in events:
        time = int(event.time.timestamp())
        if not start <= time < end:
            continue
        fitting = [alert for alert in in_order if _concerns(alert, event.topic)]
        waits = np.diff([start, *(min(alert.time, end) for alert in fitting)])
        by_chance += float(np.minimum(waits, DAY_S).sum() / (end - start))
        alert = next((each for each in fitting if 0 <= each.time - time <= DAY_S), None)
        directed = alert and alert.direction and event.direction
        outcomes.append(
            EventOutcome(
                iso_time(time),
                event.topic,
                event.direction,
                event.name,
                alert=alert.id if alert else None,
                delay_hours=(alert.time - time) / HOUR_S if alert else None,
                same_direction=alert.direction == event.direction if alert and directed else None,
            )
        )
    delays = [each.delay_hours for each in outcomes if each.delay_hours is not None]
    return EventScore(
        caught=len(delays),
        covered=len(outcomes),
        outside_archive=len(events) - len(outcomes),
        by_chance=by_chance,
        median_delay_hours=median(delays) if delays else None,
        outcomes=outcomes,
    )


def _concerns(alert: Alert, topic: str) -> bool:
    return ALL_TOPICS in (topic, alert.topic) or topic in (alert.topic, *alert.topics)
