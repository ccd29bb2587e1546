"""False alerts and delays on simulated counts, beside the peers.

python -m benchmarks.alerts [--worlds 8] [--alerts-per-year 12] [--no-peers]
"""

import argparse
import math

import numpy as np

from benchmarks.alerts_peers import PEERS
from benchmarks.alerts_streams import PER_DAY, PER_HOUR, World, plant, simulate, watch
from eurosent_core.counting.counts import BUCKET_S, DAY_S, STORIES
from eurosent_core.records import ALL_TOPICS, NEGATIVE

VOLUMES = 50, 200, 1_000, 10_000, 100_000, 1_000_000
SHIFT, SHIFT_DAYS = 0.2, 4
CALM_DAYS, PLANTED_DAYS = 365, 200


class Trial:
    """One stream: what the watcher made of it, and its overall counts for the peers."""

    def __init__(self, world, days, seed, budget, planted):
        self.starts, inside = plant(days, 21, 14, SHIFT_DAYS, seed)
        counts = simulate(world, days, seed, shift=SHIFT * inside * planted)
        origin = counts.times[0] - counts.times[0] % DAY_S
        self.ours = np.array(
            [
                (alert.time - origin) // BUCKET_S - 1
                for alert in watch(counts, budget)
                if not planted or (alert.kind, alert.direction) == ("tone", "negative")
            ]
        )
        overall = counts.where(lambda series: series.topic == ALL_TOPICS)
        self.stories, self.negative = np.zeros((2, days * PER_DAY), dtype=np.int32)
        buckets, by_class = (overall.times - origin) // BUCKET_S, overall.values[:, STORIES]
        self.stories[buckets], self.negative[buckets] = by_class.sum(axis=1), by_class[:, NEGATIVE]

    def delays(self, fired):
        """Hours from each shift to its first alert; infinite if none came while it lasted."""
        waits = np.append(fired, math.inf)[np.searchsorted(fired, self.starts)] + 1 - self.starts
        return np.where(waits <= SHIFT_DAYS * PER_DAY, waits / PER_HOUR, math.inf)


def false_alerts(trials, detect):
    return np.mean([len(detect(trial)) for trial in trials]) * 365 / CALM_DAYS


def most_sensitive(peer, calm, budget):
    low, high = peer.lowest, peer.highest
    for _ in range(8):
        setting = math.sqrt(low * high)
        detect = detector(peer, setting)
        if all(false_alerts(trials, detect) <= budget for trials in calm):
            high = setting
        else:
            low = setting
    return high


def detector(peer, setting):
    return lambda trial: peer.alerts(trial.stories, trial.negative, setting)


def row(name, detect, calm, planted):
    cells, medians = [], []
    for quiet, shifted in zip(calm, planted, strict=True):
        delays = np.concatenate([trial.delays(detect(trial)) for trial in shifted])
        median = np.median(delays)
        medians.append(min(median, SHIFT_DAYS * 24))
        wait = "never" if math.isinf(median) else hours(median)
        cells.append(f"{false_alerts(quiet, detect):.1f}; {np.isfinite(delays).mean():.0%}; {wait}")
    cells += hours(np.exp(np.log(medians).mean())), hours(np.mean(medians))
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def hours(value):
    return f"{value * 60:.0f} min" if value < 1 else f"{value:.1f} h"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=8)
    parser.add_argument("--alerts-per-year", type=float, default=12)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    budget = options.alerts_per_year
    seeds = range(100, 100 + options.worlds)  # the thresholds were fitted on seeds below 100
    calm, planted = (
        [
            [Trial(World.drawn(volume, seed), days, seed, budget, shifted) for seed in seeds]
            for volume in VOLUMES
        ]
        for days, shifted in ((CALM_DAYS, False), (PLANTED_DAYS, True))
    )
    print("False alerts a year; shifts caught; median delay. In the means, never is 96 h.\n")
    volumes = " | ".join(f"{volume:,}" for volume in VOLUMES)
    print(f"| stories a day | {volumes} | geometric mean delay | mean delay |")
    print("|---" * (len(VOLUMES) + 3) + "|")
    row("**eurosent**", lambda trial: trial.ours, calm, planted)
    for peer in [] if options.no_peers else PEERS:
        setting = most_sensitive(peer, calm, budget)
        row(f"{peer.name} ({setting:.3g})", detector(peer, setting), calm, planted)
    worst = max(len(trial.ours) for trials in calm for trial in trials)
    print(f"\nThe most false alerts that eurosent raised in any one year: {worst}.")


if __name__ == "__main__":
    main()
