"""Alerts through `eurosent replay`: the Reuters shocks, simulated posts and a storm of copies.

python -m benchmarks.alerts_replay
"""

import csv
import json
import tempfile
from collections import Counter
from datetime import datetime
from pathlib import Path

import numpy as np

from benchmarks.alerts_streams import MONDAY, World, plant, simulate
from eurosent_core.counting.counts import BUCKET_S, DAY_S, STORIES
from eurosent_core.records import iso_time
from tests.support import SHARED, eurosent

TEXTS = (
    "Euro zone economy grows strongly as unemployment falls",
    "Euro zone economy shrinks as the debt crisis deepens",
    "Euro zone finance ministers to meet on the budget on Monday",
)
CONSONANTS = str.maketrans("0123456789", "bcdfghjklm")


def replay(archive, *flags):
    with tempfile.TemporaryDirectory() as out:
        result = eurosent("replay", archive, "--out", out, *flags)
        assert result.returncode == 0, result.stderr
        lines = (Path(out) / "alerts.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def times_of(rows):
    return np.sort([datetime.fromisoformat(row["time"]).timestamp() for row in rows])


def delays(alerts, began):
    times = times_of(alerts)
    return np.append(times, np.inf)[np.searchsorted(times, began)] - began


def replay_simulated(world, days, shift=0.0, storm=0):
    """Each story is one of three texts, made distinct by a nonsense word."""
    counts = simulate(world, days, 100, shift).where(lambda series: series.topic == "all")
    stories = counts.values[:, STORIES]
    times = np.repeat(counts.times, stories.sum(axis=1))
    labels = np.repeat(np.tile([0, 1, 2], len(stories)), stories.ravel())
    posts = [
        (time, f"{TEXTS[label]} zq{str(number).translate(CONSONANTS)}")
        for number, (time, label) in enumerate(zip(times.tolist(), labels.tolist(), strict=True))
    ]
    storm_at = MONDAY + (days - 2) * DAY_S
    posts += [(storm_at + n, f"@u{n} {TEXTS[1]} https://t.co/{n}") for n in range(storm)]
    stamps = {time: iso_time(time) for time in {time for time, _ in posts}}
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder) / "posts.jsonl"
        with archive.open("w") as file:
            for number, (time, text) in enumerate(posts):
                file.write(f'{{"id":"{number}","time":"{stamps[time]}","text":"{text}"}}\n')
        return replay(archive)


def reuters():
    streams = SHARED / "data/streams"
    alerts = replay(streams / "reuters-europe-2007-2013.jsonl.gz", "--alerts-per-year", 24)
    events = times_of(csv.DictReader((streams / "events-2009-2013.csv").read_text().splitlines()))
    years = Counter(alert["time"][:4] for alert in alerts)
    return (
        f"{(delays(alerts, events) <= DAY_S).sum()} of {len(events)} shocks within a day; "
        f"{len(alerts) / 7:.1f} alerts a year ({', '.join(map(str, years.values()))})"
    )


def planted(volume, days, first_day, every_days):
    starts, inside = plant(days, first_day, every_days, lasting_days=1)
    alerts = replay_simulated(World(volume, topics=1), days, 0.2 * inside)
    worse = [a for a in alerts if (a["kind"], a["direction"]) == ("tone", "negative")]
    waits = delays(worse, MONDAY + starts * BUCKET_S + 1) + 1
    return (
        f"{(waits <= DAY_S).sum()} of {len(starts)} caught, "
        f"median {np.median(waits) / 60:.0f} min; {len(alerts)} alerts in all"
    )


def main():
    print("| through `eurosent replay` | result |\n|---|---|")
    print(f"| Reuters 2007–2013, budget 24 | {reuters()} |", flush=True)
    for volume, days in (50, 730), (1_000, 365):
        count = len(replay_simulated(World(volume, topics=1), days))
        print(f"| {volume:,} a day, {days} days, no shift | {count} alerts |", flush=True)
    print(f"| 1,000 a day, one-day shifts | {planted(1_000, 160, 14, 7)} |", flush=True)
    storm = replay_simulated(World(1_000, topics=1), 10, storm=5_000)
    print(f"| 5,000 copies of a negative post | {len(storm)} alerts |", flush=True)
    print(f"| 100,000 a day, one-day shifts | {planted(100_000, 11, 2, 3)} |")


if __name__ == "__main__":
    main()
