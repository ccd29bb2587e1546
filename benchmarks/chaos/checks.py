"""A check takes a settled stage, and returns how many it found of each fault that it looks for."""

from collections import Counter
from pathlib import Path

import pandas as pd

from benchmarks.chaos.plain import WIDTHS_S
from eurosent.files.options import ReadOptions
from eurosent.runners.replay import replayed
from eurosent_core.counting.counts import COLUMNS

OUTCOMES = ("counted", "irrelevant", "undecided", "rejected")


def totals_are_exact(stage):
    totals = stage.store.totals()
    found = Counter({outcome: getattr(totals, outcome) for outcome in OUTCOMES})
    due = stage.plain.outcomes
    return {"posts lost": (due - found).total(), "posts counted twice": (found - due).total()}


def buckets_are_exact(stage):
    found = Counter()
    for width_s in WIDTHS_S:
        for part in stage.store.counts_in_parts(width_s=width_s):
            rows = zip(part.times.tolist(), part.series.tolist(), part.values.tolist(), strict=True)
            for start, series, values in rows:
                name = part.names[series]
                for column, count in zip(COLUMNS, values, strict=True):
                    if count:
                        found[width_s, start, name.source, name.topic, column] += count
    due = stage.plain.cells
    return {"counts too low": len(due - found), "counts too high": len(found - due)}


def every_post_is_in_the_history(stage):
    """For the end, when the aggregators have stopped. It is read as a user would, with pandas."""
    folder = Path(stage.cluster.settings.history_url.get_secret_value())
    found, waiting = (
        Counter(row for file in folder.glob(pattern) for row in _ids_and_texts(file))
        for pattern in ("day=*/*.parquet", "_incoming/*.piece")
    )
    found += Counter(waiting.keys() - found.keys())  # the next merge drops the others
    due = Counter({(post.id, post.text) for post in stage.sent})
    return {
        "posts missing from the history": (due - found).total(),
        "posts twice in the history": (found - due).total(),
    }


def _ids_and_texts(file):
    return pd.read_parquet(file, columns=["id", "text"]).itertuples(index=False, name=None)


def no_loss_is_reported(stage):
    """No blow takes a record from Kafka, so a reported loss would page somebody for nothing."""
    return {"losses reported": len(stage.store.kafka_offsets().losses)}


def the_planted_fall_is_found(stage):
    start, end = stage.feed.gloomy
    found = any(
        (alert.kind, alert.direction) == ("tone", "negative") and start < alert.time <= end
        for alert in stage.store.alerts()
    )
    return {"planted falls missed": int(not found)}


def no_alert_comes_before_the_fall(stage):
    start, end = stage.feed.start_s, stage.feed.gloomy[0]
    return {"false alerts": sum(start <= alert.time <= end for alert in stage.store.alerts())}


def alerts_are_those_of_a_replay(stage):
    """The replay shares the watcher, so this shows only that the blows changed no alert."""
    with replayed(list(map(str, stage.feed.files)), ReadOptions(), stage.cluster.settings) as calm:
        found, due = set(stage.store.alerts()), set(calm.store.alerts())
    return {"false alerts": len(found - due), "missed alerts": len(due - found)}


# True whenever the cluster has caught up with what was sent.
ALWAYS = [totals_are_exact, buckets_are_exact, no_loss_is_reported]
