"""Steps that scikit-learn lacks, for a `Pipeline` of your own.

>>> from sklearn.pipeline import make_pipeline
>>> from eurosent_core.lab.classifiers import NearestPosts
>>> pipeline = make_pipeline(TermCounter(), TermWeights("tfidf"), NearestPosts(k=1))
>>> pipeline.fit(["Stocks jump", "Stocks slump"], ["up", "down"]).predict(["Exports jumped"])
array(['up'], dtype='<U4')
"""

from collections.abc import Iterable
from typing import Any, Self

import msgspec
import numpy as np
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from eurosent_core.kernels.arrays import Flags, Ints
from eurosent_core.lab.classifiers import PresenceBayes, probabilities_of
from eurosent_core.lab.scores import information_gain
from eurosent_core.model.recipe import Weighting
from eurosent_core.model.terms import count_terms, document_frequency, fit_idf, weigh
from eurosent_core.text.rules import THESIS_RULES, TextRules


class TermCounter(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Texts to counts, by the tokeniser that serves models. Default: the thesis's rules."""

    def __init__(self, rules: TextRules | None = None, min_frequency: int = 1) -> None:
        self.rules, self.min_frequency = rules, min_frequency

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> csr_matrix:
        counts, names = self._count(X)
        kept = np.flatnonzero(document_frequency(counts) >= self.min_frequency)
        self.vocabulary_ = {names[column]: place for place, column in enumerate(kept)}
        return counts[:, kept]

    def transform(self, X: Iterable[str]) -> csr_matrix:
        check_is_fitted(self)
        counts, names = self._count(X)
        unknown = len(self.vocabulary_)
        places = np.array([self.vocabulary_.get(name, unknown) for name in names], np.int64)
        layout = counts.data, places[counts.indices], counts.indptr
        return csr_matrix(layout, shape=(counts.shape[0], unknown + 1))[:, :unknown]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(list(self.vocabulary_), object)

    def _count(self, texts: Iterable[str]) -> tuple[csr_matrix, list[str]]:
        if isinstance(texts, str):
            raise ValueError("expected a list of texts, not one text")
        return count_terms(list(texts), self.rules or THESIS_RULES)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class TermWeights(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Counts to binary, count, tf or tf · log(N / df) weights; see `Weighting`."""

    def __init__(self, kind: str = "tfidf", smooth: bool = False, normalise: bool = False) -> None:
        self.kind, self.smooth, self.normalise = kind, smooth, normalise

    def fit(self, X: Any, y: Any = None) -> Self:
        self.idf_ = fit_idf(self._counts(X, reset=True), self._weighting())
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        weighted = weigh(self._counts(X, reset=False), self._weighting(), self.idf_)
        return weighted if issparse(X) else weighted.toarray()

    def _weighting(self) -> Weighting:
        given = {"kind": self.kind, "smooth": self.smooth, "normalise": self.normalise}
        return msgspec.convert(given, Weighting)

    def _counts(self, X: Any, reset: bool) -> csr_matrix:
        checks = {"accept_sparse": "csr", "dtype": np.float64, "ensure_non_negative": True}
        counts = csr_matrix(validate_data(self, X, reset=reset, **checks), copy=True)
        counts.sum_duplicates()
        counts.eliminate_zeros()
        return counts

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags


class WrapperSearch(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Grows sets of columns one at a time, keeping the `width` best; 1 is hill climbing.

    It draws on the `pool` columns of most information gain, and stops at `top` columns or when
    no step helps. A set's merit is the mean probability that `estimator` gives the true class in
    a 3-fold cross-validation, since most single words leave accuracy unchanged. `order_` lists the
    chosen columns as they were added.
    """

    def __init__(
        self,
        estimator: Any = None,
        top: int = 15,
        pool: int = 30,
        width: int = 1,
        random_state: int = 0,
    ) -> None:
        self.estimator, self.top, self.pool = estimator, top, pool
        self.width, self.random_state = width, random_state

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", ensure_min_samples=2)
        check_classification_targets(y)
        codes = np.unique(y, return_inverse=True)[1]
        pool = np.argsort(-information_gain(X, codes), kind="stable")[: self.pool]
        table = csr_matrix(X)[:, pool].toarray()
        estimator = PresenceBayes() if self.estimator is None else clone(self.estimator)
        folds = self._folds(codes)

        def merit(columns: tuple[int, ...]) -> float:
            chosen, total = table[:, sorted(columns)], 0.0
            for train, test in folds:
                shares = probabilities_of(estimator.fit(chosen[train], codes[train]), chosen[test])
                total += shares[np.arange(len(test)), codes[test]].sum()
            return total

        beam: list[tuple[int, ...]] = [()]
        best = -1.0
        for _ in range(min(self.top, len(pool))):
            grown = {
                frozenset((*columns, new)): (*columns, new)
                for columns in beam
                for new in range(len(pool))
                if new not in columns
            }
            merits = {columns: merit(columns) for columns in grown.values()}
            ranked = sorted(merits, key=merits.__getitem__, reverse=True)
            if merits[ranked[0]] <= best + 1e-9:
                break
            beam, best = ranked[: self.width], merits[ranked[0]]
        self.order_ = pool[list(beam[0])]
        return self

    def _folds(self, codes: Ints) -> list[tuple[Ints, Ints]]:
        if (count := min(3, np.bincount(codes).min())) < 2:
            return [(np.arange(len(codes)),) * 2]
        splitter = StratifiedKFold(count, shuffle=True, random_state=self.random_state)
        return list(splitter.split(codes, codes))

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.order_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags
