"""A recipe's vocabulary, selection, idf and projection, fitted to training rows alone."""

from typing import Any

import numpy as np
from msgspec.structs import asdict
from scipy.sparse import csr_matrix
from sklearn.pipeline import make_pipeline

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Flags, Ints
from eurosent_core.lab import steps
from eurosent_core.lab.corpus import Corpus
from eurosent_core.lab.estimators import build_learner, build_projection
from eurosent_core.lab.scores import TERM_SCORES
from eurosent_core.lab.tags import with_tags
from eurosent_core.lab.transformers import TermWeights, WrapperSearch
from eurosent_core.model.recipe import Recipe
from eurosent_core.model.terms import document_frequency, fit_idf, weigh


class Features:
    """`ranked` lists the kept columns of the corpus, best first; `columns` is the same, sorted."""

    def __init__(self, corpus: Corpus, recipe: Recipe, rows: Ints, seed: int) -> None:
        self.corpus, self.recipe, self.rows, self.codes = corpus, recipe, rows, corpus.codes[rows]
        self._counts = corpus.terms(recipe.text)[0]
        counts = self._counts[rows]
        self.ranked = np.flatnonzero(document_frequency(counts) >= recipe.min_frequency)
        if len(self.ranked) < (2 if recipe.projection else 1):
            lower = ", or lower min_frequency" if recipe.min_frequency > 1 else ""
            raise InputError(
                f"Recipe {recipe.name} finds no terms to learn from in {len(rows):,} posts. Check "
                f"the text column{lower}."
            )
        if recipe.selection:
            spec = steps.spec_of(recipe.selection, "selection")
            self.ranked = self.ranked[self._select(spec, counts[:, self.ranked], seed)]
        self.columns = np.sort(self.ranked)
        counts = counts[:, self.columns]
        self.idf = fit_idf(counts, recipe.weighting)
        self.projection: Any = None
        self.matrix: Any = self._weigh(counts, rows)
        if recipe.projection:
            spec = steps.spec_of(recipe.projection, "projection")
            self.projection = build_projection(spec, self.matrix.shape, seed)
            self.matrix = self.projection.fit(self.matrix).transform(self.matrix)

    def of(self, rows: Ints) -> tuple[Any, Flags]:
        """The learner's input for these rows, and which of them hold no known term."""
        counts = self._counts[rows][:, self.columns]
        matrix = self._weigh(counts, rows)
        unknown = np.diff(counts.indptr) == 0
        return matrix if self.projection is None else self.projection.transform(matrix), unknown

    def _weigh(self, counts: csr_matrix, rows: Ints) -> csr_matrix:
        matrix = weigh(counts, self.recipe.weighting, self.idf)
        if self.recipe.text.pos_tags:
            return with_tags(matrix, self.corpus.tags[rows], self.recipe.weighting)
        return matrix

    def _select(self, spec: steps.Selection, counts: csr_matrix, seed: int) -> Ints:
        if not isinstance(spec, steps.HillClimbing):
            scores = TERM_SCORES[str(spec.__struct_config__.tag)](counts, self.codes)
            return np.argsort(-scores, kind="stable")[: spec.top]
        judge = build_learner(steps.learner_of(self.recipe), seed)
        if self.recipe.learner.parameters.get("events") != "presence":  # which ignores weights
            judge = make_pipeline(TermWeights(**asdict(self.recipe.weighting)), judge)
        search = WrapperSearch(judge, **asdict(spec), random_state=seed)
        return np.asarray(search.fit(counts, self.codes).order_)
