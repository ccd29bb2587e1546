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
    stage.feed = Desk(stage, _portions(blows))
    for _ in range(copies):  # the first loads it; any of them may have to after a flush
        stage.start("aggregator", arguments=["--warm-up", stage.feed.history])
    stage.start(*["processor"] * copies)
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
    stage.check(checks.every_post_is_in_the_history)
