"""The study of Nerantzis's 2012 thesis on eurozone tweets (University of Patras), done again."""

from typing import NamedTuple

from msgspec.structs import replace

from eurosent_core.errors import InputError
from eurosent_core.lab import studies
from eurosent_core.lab.bench import Bench
from eurosent_core.lab.outcome import Outcome, best_of
from eurosent_core.lab.recipes import BUILT_IN, load_recipe
from eurosent_core.lab.splits import Holdouts, by_time

LATER_SHARE = 0.3
SMALL_KNN, KNN = "kNN, cosine, tf-idf, k=3", "kNN, cosine, tf-idf, k=6"
TUNED_SVM, LINEAR_SVM = "SVM, tf-idf, best of grid", "SVM, linear, binary"


class Reported(NamedTuple):
    """On its own 159 positive and 157 negative tweets."""

    accuracy: float
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None


REPORTED = {
    SMALL_KNN: Reported(0.71, 0.74, 0.66, 0.70),
    KNN: Reported(0.72, 0.74, 0.68, 0.71),
    TUNED_SVM: Reported(0.73),
}


class ThesisStudy(NamedTuple):
    """`later` repeats `models` on a split by time, where the posts allow one."""

    models: list[Outcome]
    grid: list[Outcome]
    curves: list[list[studies.CurvePoint]]
    later_holdouts: Holdouts | None
    later: list[Outcome]


def redo_thesis(bench: Bench) -> ThesisStudy:
    knn, tfidf_svm = BUILT_IN["thesis-knn"], load_recipe("thesis-svm:weighting=tfidf")
    neighbours, machines = studies.k_grid(knn), studies.svm_grid(tfidf_svm)
    grid = bench.run(neighbours + machines)
    named = {
        SMALL_KNN: studies.k_grid(knn, [3])[0],
        KNN: knn,
        TUNED_SVM: best_of(grid[len(neighbours) :]).recipe,
        LINEAR_SVM: BUILT_IN["thesis-svm"],
        "naive Bayes": BUILT_IN["thesis-nb"],
        "default recipe": BUILT_IN["default"],
    }
    recipes = [replace(recipe, name=name) for name, recipe in named.items()]
    models = bench.run(recipes)
    curves = studies.learning_curves(bench, list(BUILT_IN.values()), points=5)
    try:
        holdouts = by_time(bench.corpus, LATER_SHARE)
    except InputError:
        return ThesisStudy(models, grid, curves, None, [])
    return ThesisStudy(models, grid, curves, holdouts, bench.run(recipes, holdouts.splits))
