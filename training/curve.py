"""The learning curve: `python -m training.curve [--plot FILE]`.

Holds out `eurozone-train`, a random sample of headlines, and adds ever more of the other
older English euro-area examples to the general sets. No test set is scored.
"""

import argparse
import random
from itertools import compress
from pathlib import Path

from eurosent_core import Classifier
from eurosent_core.training.checks import evaluate
from eurosent_core.training.examples import texts_of
from training.build import DATA, fit
from training.sets import GENERAL_WEIGHTS, load_sources, near_copies

SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)


def plot(points: list[tuple[int, float, float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.4), layout="constrained")
    axes = figure.subplots()
    sizes, *scores = zip(*points, strict=True)
    for name, values in zip(("accuracy", "polar accuracy"), scores, strict=True):
        axes.semilogx(sizes, values, marker="o", label=name)
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.set(xlabel="euro-area examples", ylabel="% right on held-out headlines")
    axes.legend()
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure what more labelled examples are worth.")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--plot", type=Path, help="also draw it to this file")
    options = parser.parse_args()
    sets = {source.name: source.examples for source in load_sources(options.data)}
    held_out = sets.pop("eurozone")
    general = [example for name in GENERAL_WEIGHTS for example in sets.pop(name)]
    pool = [*sets["written"], *sets["reuters"]]
    pool = list(compress(pool, ~near_copies(texts_of(pool), texts_of(held_out))))
    random.Random(0).shuffle(pool)
    print("| euro-area examples | accuracy | polar accuracy |\n|---|---|---|")
    points = []
    for size in (round(share * len(pool)) for share in SHARES):
        scores = evaluate(Classifier(fit(general + pool[:size])), held_out)
        points.append((size, 100 * scores.accuracy, 100 * (scores.polar_accuracy or 0)))
        print("| {:,} | {:.1f} | {:.1f} |".format(*points[-1]), flush=True)
    if options.plot:
        plot(points, options.plot)


if __name__ == "__main__":
    main()
