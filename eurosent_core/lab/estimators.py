"""From a recipe's steps to scikit-learn estimators, and from linear ones to plain weights."""

from typing import Any

import numpy as np
from msgspec.structs import asdict
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.svm import SVC, LinearSVC

from eurosent_core.kernels.arrays import Floats
from eurosent_core.lab import steps
from eurosent_core.lab.classifiers import NearestPosts, PresenceBayes, SvmWithNeighbours
from eurosent_core.lab.tree import GainRatioTree
from eurosent_core.model.recipe import Weighting

# libsvm has no limit of its own, and a huge C on inseparable posts can run for days.
SVM_ITERATIONS = 1_000_000


def build_learner(spec: steps.Learner, seed: int) -> Any:
    # The rarer modules are imported on use: together they take a tenth of a small study's time.
    match spec:
        case steps.Svm(kernel="linear"):
            return LinearSVC(C=spec.C, random_state=seed)
        case steps.Svm():
            return SVC(**asdict(spec), break_ties=True, max_iter=SVM_ITERATIONS)
        case steps.Logistic():
            return LogisticRegression(C=spec.C, max_iter=1000)
        case steps.NaiveBayes(events="presence"):
            return PresenceBayes(spec.smoothing)
        case steps.NaiveBayes():
            events = MultinomialNB if spec.events == "multinomial" else BernoulliNB
            return events(alpha=spec.smoothing)
        case steps.Knn():
            return NearestPosts(**asdict(spec))
        case steps.C45():
            return GainRatioTree(**asdict(spec))
        case steps.SvmKnn():
            parts = build_learner(spec.svm, seed), build_learner(spec.knn, seed)
            return SvmWithNeighbours(*parts, spec.margin)
        case steps.Mlp():
            from sklearn.neural_network import MLPClassifier

            return MLPClassifier(
                spec.hidden, "tanh", solver="lbfgs", alpha=spec.alpha,
                max_iter=spec.iterations, random_state=seed,
            )  # fmt: skip
        case steps.Id3():
            from sklearn.tree import DecisionTreeClassifier

            return DecisionTreeClassifier(
                criterion="entropy", max_depth=spec.max_depth,
                min_samples_leaf=spec.min_leaf, random_state=seed,
            )  # fmt: skip
        case steps.Bagging() | steps.Boosting():
            from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier

            ensemble = BaggingClassifier if isinstance(spec, steps.Bagging) else AdaBoostClassifier
            member = build_learner(spec.of, seed)
            return ensemble(member, n_estimators=spec.members, random_state=seed)
    raise ValueError(f"{spec} is not a scikit-learn estimator")


def build_projection(spec: steps.Projection, shape: tuple[int, int], seed: int) -> Any:
    from sklearn.decomposition import PCA, TruncatedSVD

    dimensions = max(1, min(spec.dimensions, min(shape) - 1))
    if isinstance(spec, steps.Pca):
        return PCA(dimensions, svd_solver="arpack", random_state=seed)
    return TruncatedSVD(dimensions, random_state=seed)


def linear_form(estimator: Any, weighting: Weighting) -> tuple[Floats, Floats] | None:
    """Weights [class, term] and biases whose softmax is `probabilities_of`, if there are any."""
    binary = weighting.kind == "binary" and not weighting.normalise
    if isinstance(estimator, LinearSVC | LogisticRegression):
        weights, bias = estimator.coef_, estimator.intercept_
        if len(weights) > 1:
            return weights, bias
        signs = np.array([-1, 1]) * (1 if isinstance(estimator, LinearSVC) else 0.5)
        return signs[:, None] * weights, signs * bias
    if isinstance(estimator, MultinomialNB) or (binary and isinstance(estimator, PresenceBayes)):
        return estimator.feature_log_prob_, estimator.class_log_prior_
    if binary and isinstance(estimator, BernoulliNB):
        absent = np.log1p(-np.exp(estimator.feature_log_prob_))
        return estimator.feature_log_prob_ - absent, estimator.class_log_prior_ + absent.sum(axis=1)
    return None
