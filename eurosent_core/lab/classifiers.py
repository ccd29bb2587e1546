"""Classifiers that scikit-learn lacks. Model files name these classes: never move them."""

from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.svm import LinearSVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from eurosent_core.kernels.arrays import Floats, Ints
from eurosent_core.lab.neighbours import Index
from eurosent_core.lab.scores import information_gain, presence_table

_LOG_OF_ZERO = -1000.0  # finite, so that a model file can hold it


class SparseClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Checks the input; a subclass sees CSR matrices and class numbers."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._learn(csr_matrix(X), codes)
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self._shares(self._checked(X))

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _checked(self, X: Any) -> csr_matrix:
        check_is_fitted(self)
        return csr_matrix(
            validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        )

    def _learn(self, X: csr_matrix, codes: Ints) -> None:
        raise NotImplementedError

    def _shares(self, X: csr_matrix) -> Floats:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.poor_score = True  # on scikit-learn's dense blobs; these are for text
        return tags


class NearestPosts(SparseClassifier):
    """kNN where the `tie_k` nearest settle a tie, and a column may count by its information gain.

    >>> posts = [[1, 0, 0, 1], [1, 1, 0, 1], [0, 0, 1, 1], [0, 0, 1, 0]]
    >>> NearestPosts(k=3, metric="hamming").fit(posts, [1, 1, 0, 0]).predict([[1, 1, 0, 0]])
    array([1])
    """

    def __init__(
        self,
        k: int = 6,
        tie_k: int = 3,
        metric: str = "cosine",
        votes: str = "plain",
        gain_weighted: bool = False,
    ) -> None:
        self.k, self.tie_k, self.metric = k, tie_k, metric
        self.votes, self.gain_weighted = votes, gain_weighted

    def _learn(self, X: csr_matrix, codes: Ints) -> None:
        if self.votes not in ("plain", "distance") or min(self.k, self.tie_k) < 1:
            raise ValueError("votes must be 'plain' or 'distance', and k and tie_k at least 1")
        weights = information_gain(X, codes) if self.gain_weighted else np.ones(X.shape[1])
        self.index_ = Index.of(X, codes, self.metric, weights)

    def _shares(self, X: csr_matrix) -> Floats:
        return self.index_.vote(*self.index_.nearest(X, self.k), self.k, self.tie_k, self.votes)


class PresenceBayes(SparseClassifier):
    """Naive Bayes on the terms that a post holds: P(class) · Π P(term present | class).

    `smoothing` is Laplace's when the classes are equally large. Otherwise it is shared out by
    class size, or every rare term would speak for the smallest class.
    """

    def __init__(self, smoothing: float = 1.0) -> None:
        self.smoothing = smoothing

    def _learn(self, X: csr_matrix, codes: Ints) -> None:
        present, sizes = presence_table(X, codes)
        added = self.smoothing * sizes / sizes.mean()
        with np.errstate(divide="ignore"):
            logs = np.log((present + added) / (sizes + 2 * added))
        self.feature_log_prob_ = np.maximum(logs, _LOG_OF_ZERO).T
        self.class_log_prior_ = np.log(sizes / sizes.sum())

    def predict_joint_log_proba(self, X: Any) -> Floats:
        return self._joint(self._checked(X))

    def _joint(self, X: csr_matrix) -> Floats:
        return np.asarray((X != 0) @ self.feature_log_prob_.T + self.class_log_prior_)

    def _shares(self, X: csr_matrix) -> Floats:
        return np.asarray(softmax(self._joint(X), axis=1))


class SvmWithNeighbours(SparseClassifier):
    """The SVM answers, except within `margin` of its boundary, where the neighbours do."""

    def __init__(self, svm: Any = None, knn: Any = None, margin: float = 0.25) -> None:
        self.svm, self.knn, self.margin = svm, knn, margin

    def _learn(self, X: csr_matrix, codes: Ints) -> None:
        svm = LinearSVC(random_state=0) if self.svm is None else clone(self.svm)
        knn = NearestPosts() if self.knn is None else clone(self.knn)
        self.svm_, self.knn_ = svm.fit(X, codes), knn.fit(X, codes)

    def _shares(self, X: csr_matrix) -> Floats:
        margins = class_margins(self.svm_.decision_function(X))
        shares: Floats = softmax(margins, axis=1)
        ranked = np.sort(margins, axis=1)
        close = ranked[:, -1] - ranked[:, -2] < 2 * self.margin
        if close.any():
            shares[close] = self.knn_.predict_proba(X[close])
        return shares


def class_margins(decisions: Floats) -> Floats:
    """A column a class; scikit-learn gives two classes one column between them."""
    return np.column_stack([-decisions, decisions]) if decisions.ndim == 1 else decisions


def probabilities_of(estimator: Any, X: Any) -> Floats:
    """An SVM has none, so it gets the softmax of its margins: right in order, not calibrated."""
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X))
    return np.asarray(softmax(class_margins(estimator.decision_function(X)), axis=1))
