"""The two acts of a run, each on a cluster of its own. The stage keeps what was found."""

import sys
import time

from benchmarks.chaos import checks
from benchmarks.chaos.blows import BLOWS
from benchmarks.chaos.feeds import Archives, Desk


def load_archives(stage, blows, posts, copies=2):
    stage.feed = Archives(stage, posts, _portions(blows))
    stage.start(*["processor", "aggregator"] * copies)
    _play(stage, blows, checks.alerts_are_those_of_a_replay)


def warm_up_and_go_live(stage, blows, copies=2):
    """No flush belongs here: Kafka never held the warm-up, so it cannot be rebuilt."""
    stage.feed = Desk(stage, _portions(blows))
    stage.start("aggregator", arguments=["--warm-up", stage.feed.history])
    stage.start(*["processor"] * copies, *["aggregator"] * (copies - 1))
    _play(stage, blows, checks.no_alert_comes_before_the_fall)


def _portions(blows):
    return sum(BLOWS[blow].portions for blow in blows)


def _play(stage, blows, check_of_alerts):
    for blow in blows:
        print(time.strftime("%H:%M:%S"), blow, file=sys.stderr)
        BLOWS[blow].strike(stage)
    stage.verify(checks.the_planted_fall_is_found, check_of_alerts)
    stage.repeated = stage.store.totals().repeated
    stage.stop()
