"""Fit some recipes on one split's training rows and answer its test rows.

Recipes that differ only in k share one search for neighbours, and those that differ only in C
share one kernel matrix.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from scipy.sparse import issparse
from scipy.special import softmax
from sklearn.metrics.pairwise import pairwise_kernels

from eurosent_core.kernels.arrays import Flags, Floats
from eurosent_core.lab import steps
from eurosent_core.lab.classifiers import probabilities_of
from eurosent_core.lab.corpus import Corpus
from eurosent_core.lab.estimators import build_learner
from eurosent_core.lab.features import Features
from eurosent_core.lab.fit import fit_default_learner, fit_learner, fitting
from eurosent_core.lab.splits import Split
from eurosent_core.model.recipe import Recipe
from eurosent_core.records import CLASSES

MOST_KERNEL_ROWS = 12_000  # a matrix of 1.2 GB
Timer = Callable[[], float]
# Each step fits a learner and yields a function that answers, so both can be timed apart.
Fitted = Iterator[Callable[[], Floats]]


class Guesses(NamedTuple):
    """`probabilities` are the learner's, even for `unknown` posts, which a model leaves undecided.

    The seconds leave out reading the text. They hold only in a `timed` study, since recipes
    otherwise share their work.
    """

    probabilities: Floats
    unknown: Flags
    fit_s: float
    answer_s: float


def shared_work(recipe: Recipe) -> bytes:
    """Recipes for which this is equal can go through `try_recipes` together."""
    spec = steps.learner_of(recipe)
    selection = recipe.selection and steps.spec_of(recipe.selection, "selection")
    if not isinstance(selection, steps.HillClimbing):  # whose choice depends on the learner
        if isinstance(spec, steps.Knn):
            spec = replace(spec, k=1, tie_k=1, votes="plain")
        elif isinstance(spec, steps.Svm):
            spec = replace(spec, C=1.0)
    return msgspec.json.encode(replace(recipe, name="", learner=steps.step_of(spec)))


def holds_kernel(spec: steps.Learner, rows: int) -> bool:
    return isinstance(spec, steps.Svm) and spec.kernel != "linear" and rows <= MOST_KERNEL_ROWS


def try_recipes(
    corpus: Corpus, recipes: Sequence[Recipe], split: Split, seed: int, timer: Timer, timed: bool
) -> list[Guesses]:
    """If `timed`, an SVM works as it does when served, without a kernel matrix made in advance."""
    specs: list[Any] = list(map(steps.learner_of, recipes))
    with fitting(recipes[0]):
        start = timer()
        features = Features(corpus, recipes[0], split.train, seed)
        middle = timer()
        matrix, unknown = features.of(split.test)
        fit_s, answer_s = middle - start, timer() - middle
        if isinstance(specs[0], steps.Softmax):
            fitted = _default_learners(features, specs, matrix, split)
        elif isinstance(specs[0], steps.Knn):
            fitted = _neighbours(features, specs, matrix)
        elif holds_kernel(specs[0], len(split.train)) and not timed:
            fitted = _kernel_machines(features, specs, matrix)
        else:
            fitted = _estimators(features, specs, matrix, seed)
        guesses, seen, start = [], np.unique(features.codes), timer()
        for answer in fitted:
            middle = timer()
            probabilities = np.zeros((len(split.test), len(CLASSES)))
            probabilities[:, seen] = answer()
            seconds = fit_s + middle - start, answer_s + (start := timer()) - middle
            guesses.append(Guesses(probabilities, unknown, *seconds))
    return guesses


def _estimators(features: Features, specs: list[steps.Learner], matrix: Any, seed: int) -> Fitted:
    for spec in specs:
        yield partial(probabilities_of, fit_learner(features, spec, seed), matrix)


def _default_learners(features: Features, specs: list[Any], matrix: Any, split: Split) -> Fitted:
    weights = fit_default_learner(features)[:, :, np.unique(features.codes)]

    def answer() -> Floats:
        logits = np.stack([matrix @ each[:-1] + each[-1] for each in weights])
        own = logits[features.corpus.domains[split.test], np.arange(len(split.test))]
        return np.asarray(softmax(own, axis=1))

    yield from [answer] * len(specs)


def _neighbours(features: Features, specs: list[steps.Knn], matrix: Any) -> Fitted:
    index = fit_learner(features, specs[0], 0).index_
    nearest = cache(partial(index.nearest, matrix, max(spec.k for spec in specs)))

    def answer(spec: steps.Knn) -> Any:
        return index.vote(*nearest(), spec.k, spec.tie_k, spec.votes)

    for spec in specs:
        yield partial(answer, spec)


def _kernel_machines(features: Features, specs: list[steps.Svm], matrix: Any) -> Fitted:
    spec, train = specs[0], features.matrix
    gamma = spec.gamma
    if gamma == "scale":
        variance = train.power(2).mean() - train.mean() ** 2 if issparse(train) else train.var()
        gamma = 1 / (train.shape[1] * variance) if variance else 1.0
    settings = {"gamma": gamma, "degree": spec.degree, "coef0": spec.coef0}
    among, against = (
        pairwise_kernels(rows, train, spec.kernel, filter_params=True, **settings)
        for rows in (train, matrix)
    )
    for spec in specs:
        machine = build_learner(spec, 0)
        machine.kernel = "precomputed"
        yield partial(probabilities_of, machine.fit(among, features.codes), against)
