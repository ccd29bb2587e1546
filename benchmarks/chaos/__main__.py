"""Harm the cluster while posts flow, and check every count: python -m benchmarks.chaos

Exits with 1 on any post lost or counted twice, any alert that is false or missing, and any exit
that was not asked for.
"""

import argparse
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.chaos.acts import load_archives, warm_up_and_go_live
from benchmarks.chaos.blows import BLOWS, KILLS
from benchmarks.chaos.stage import ChaosError, Stage
from tests.cluster.servers import kafka_cluster

SHORT = [
    *KILLS,
    "restart processor",
    "refuse and kill processor",
    "delay a write",
    "roll back redis",
    "flush redis",
]
FULL = [*BLOWS, *list(KILLS) * 4]
LIVE = ["kill processor", "kill aggregator", "roll back redis", "flush redis"]


def run(folder, brokers, blows, posts, seed):
    chance = random.Random(seed)
    with Stage(folder / "archives", brokers, chance) as archives:
        load_archives(archives, chance.sample(blows, len(blows)), posts)
    with Stage(folder / "live", brokers, chance) as live:
        warm_up_and_go_live(live, chance.sample(LIVE, len(LIVE)))
    return archives, live


def report(stages, blows):
    """The table's rows, and whether any fault was found."""
    faults = Counter()
    for stage in stages:
        faults.update(stage.faults)
    rows = {
        "posts sent": sum(len(stage.sent) for stage in stages),
        "blows": len(blows),
        "blows that met their target at work": sum(stage.blows_at_work for stage in stages),
        "repeats dropped since the last flush": sum(stage.repeated for stage in stages),
    }
    return {**rows, **faults}, any(faults.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="a tenth of the posts, fewer blows")
    parser.add_argument("--seed", type=int, default=1, help="for the order and the victims")
    options = parser.parse_args()
    blows, posts = (SHORT, 100_000) if options.short else (FULL, 1_000_000)
    started = time.monotonic()
    with (
        tempfile.TemporaryDirectory(prefix="eurosent-chaos-") as name,
        kafka_cluster(Path(name), 3) as brokers,
    ):
        try:
            stages = run(Path(name), brokers, blows, posts, options.seed)
        except ChaosError as error:
            sys.exit(str(error))
    rows, failed = report(stages, blows + LIVE)
    rows["seconds"] = round(time.monotonic() - started)
    print("| | |\n|---|---|", *(f"| {key} | {value:,} |" for key, value in rows.items()), sep="\n")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
