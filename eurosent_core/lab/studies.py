"""The variants of a recipe that each study tries."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Ints
from eurosent_core.lab import steps
from eurosent_core.lab.bench import Bench
from eurosent_core.lab.features import Features
from eurosent_core.lab.fit import fitting
from eurosent_core.lab.outcome import Outcome
from eurosent_core.lab.recipes import changed
from eurosent_core.lab.scores import TERM_SCORES, presence_table
from eurosent_core.lab.splits import Split, stratified_order
from eurosent_core.model.recipe import Recipe

KS = tuple(range(1, 16))
KERNELS = ("linear", "rbf", "poly", "sigmoid")
LOG2_CS = tuple(range(-3, 10, 2))
LOG2_GAMMAS = tuple(range(-9, 2, 2))
FILTERS = tuple(TERM_SCORES)
WRAPPERS = ("hill-climbing", "beam")
_MOST_SETTINGS = 20_000
_MOST_TRAINING_TESTS = 2000


class CurvePoint(NamedTuple):
    posts: int
    train_accuracy: float
    outcome: Outcome


class Term(NamedTuple):
    name: str
    score: float | None
    posts: dict[str, int]


def variant(recipe: Recipe, role: str, **settings: object) -> Recipe:
    """Named so that `load_recipe` makes it again from its name."""
    changes = ",".join(f"{role}.{key}={value}" for key, value in settings.items())
    name = f"{recipe.name}{',' if '=' in recipe.name else ':'}{changes}"
    return changed(recipe, {"name": name, role: settings}, name)


def k_grid(recipe: Recipe, ks: Sequence[int] = KS) -> list[Recipe]:
    _refuse_huge(len(ks))
    kind = {} if recipe.learner.kind == "knn" else {"kind": "knn"}
    return [variant(recipe, "learner", **kind, k=k) for k in ks]


def svm_grid(
    recipe: Recipe,
    kernels: Sequence[str] = KERNELS,
    log2_cs: Sequence[int] = LOG2_CS,
    log2_gammas: Sequence[int] = LOG2_GAMMAS,
) -> list[Recipe]:
    """The linear kernel has no γ."""
    _refuse_huge(len(kernels) * len(log2_cs) * len(log2_gammas))
    kind = {} if recipe.learner.kind == "svm" else {"kind": "svm"}
    gammas = [{"gamma": 2.0**power} for power in log2_gammas]
    return [
        variant(recipe, "learner", **kind, kernel=kernel, C=2.0**power, **gamma)
        for kernel in kernels
        for gamma in ([{}] if kernel == "linear" else gammas)
        for power in log2_cs
    ]


def _refuse_huge(settings: int) -> None:
    if settings > _MOST_SETTINGS:
        raise InputError(
            f"A grid of {settings:,} settings is over {_MOST_SETTINGS:,}. Take wider steps."
        )


def learning_curves(bench: Bench, recipes: Sequence[Recipe], points: int) -> list[list[CurvePoint]]:
    """Each split keeps its test rows and trains on ever more of its training rows."""
    random, corpus, whole = np.random.default_rng(bench.seed), bench.corpus, bench.holdouts.splits
    orders = [split.train[stratified_order(corpus.codes[split.train], random)] for split in whole]
    most = max(map(len, orders))
    sizes = np.unique(np.geomspace(min(most, max(10, most / 32)), most, points).round().astype(int))
    parts = [
        Split(np.sort(order[:size]), np.r_[split.test, order[: min(size, _MOST_TRAINING_TESTS)]])
        for size in sizes
        for order, split in zip(orders, whole, strict=True)
    ]
    return [
        [_point(outcome, whole, start) for start in range(0, len(parts), len(whole))]
        for outcome in bench.run(recipes, parts)
    ]


def _point(both: Outcome, whole: Sequence[Split], start: int) -> CurvePoint:
    """In each split, `both` was tested on the held-out rows and then on some training rows."""

    def side(held_out: bool) -> Outcome:
        splits, guesses = [], []
        for place, split in enumerate(whole, start):
            kept = slice(len(split.test)) if held_out else slice(len(split.test), None)
            part, found = both.splits[place], both.guesses[place]
            splits.append(Split(part.train, part.test[kept]))
            shares, unknown = found.probabilities[kept], found.unknown[kept]
            guesses.append(found._replace(probabilities=shares, unknown=unknown))
        return Outcome(both.recipe, both.corpus, splits, guesses)

    tested = side(held_out=True)
    return CurvePoint(max(len(s.train) for s in tested.splits), side(False).accuracy, tested)


def selections(recipe: Recipe, methods: Sequence[str], tops: Sequence[int]) -> list[Recipe]:
    """No selection, each filter at each size, and each wrapper search at the smallest."""
    plain = replace(recipe, selection=None)
    filtered = [{"top": top} for top in tops]
    searched = [{"top": min(tops), "pool": max(steps.HillClimbing().pool, min(tops) * 3 // 2)}]
    return [plain] + [
        variant(plain, "selection", kind=method, **settings)
        for method in methods
        for settings in (filtered if method in FILTERS else searched)
    ]


def chosen_terms(bench: Bench, recipe: Recipe) -> list[Term]:
    """What the recipe's selection keeps when it sees every post, best first."""
    corpus = bench.corpus
    with fitting(recipe):
        ranked: Ints = Features(corpus, recipe, np.arange(len(corpus)), bench.seed).ranked
    counts, names = corpus.terms(recipe.text)
    kept = counts[:, ranked]
    scorer = TERM_SCORES.get(recipe.selection.kind if recipe.selection else "frequency")
    scores = scorer(kept, corpus.codes).tolist() if scorer else [None] * len(ranked)
    posts = presence_table(kept, corpus.codes)[0].astype(int).tolist()
    return [
        Term(names[column], each, dict(zip(corpus.classes, row, strict=True)))
        for column, each, row in zip(ranked, scores, posts, strict=True)
    ]
