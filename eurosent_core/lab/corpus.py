"""Labelled posts, read once for all splits.

What is kept about a post depends on its own text alone, so nothing leaks between splits.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from eurosent_core.kernels.arrays import Bytes, Floats, Ints
from eurosent_core.lab.duplicates import near_duplicate_groups
from eurosent_core.lab.tags import count_tags
from eurosent_core.model.recipe import Recipe
from eurosent_core.model.terms import count_terms
from eurosent_core.records import CLASSES
from eurosent_core.text.language_packs import LanguageSet
from eurosent_core.text.rules import TextRules
from eurosent_core.training.examples import LabelledText
from eurosent_core.training.languages import languages_for
from eurosent_core.training.linear import classes_of, priors_of
from eurosent_core.training.relevance import GateRows


class Corpus:
    """`codes` are places in `CLASSES`. `times` are Unix seconds, NaN where unknown."""

    def __init__(
        self, texts: Sequence[str], labels: Sequence[str], times: Sequence[float] | None = None
    ) -> None:
        self.classes = classes_of(labels)
        self.texts = list(texts)
        self.examples = list(map(LabelledText, texts, labels))
        self.codes = np.array(list(map(CLASSES.index, labels)), np.int64)
        self.times = np.full(len(texts), np.nan) if times is None else np.array(times, float)
        self._terms: dict[TextRules, tuple[csr_matrix, list[str]]] = {}
        self._prior_sds: dict[TextRules, Floats] = {}

    def __len__(self) -> int:
        return len(self.texts)

    def terms(self, rules: TextRules) -> tuple[csr_matrix, list[str]]:
        if rules not in self._terms:
            self._terms[rules] = count_terms(self.texts, rules, self.languages)
        return self._terms[rules]

    def priors_of(self, rules: TextRules) -> Floats:
        if rules not in self._prior_sds:
            self._prior_sds[rules] = priors_of(self.terms(rules)[1])
        return self._prior_sds[rules]

    @cached_property
    def languages(self) -> LanguageSet:
        return languages_for(self.examples)

    @cached_property
    def groups(self) -> Ints:
        return near_duplicate_groups(self.texts)

    @cached_property
    def tags(self) -> csr_matrix:
        return count_tags(self.texts)

    @cached_property
    def domains(self) -> Bytes:
        return GateRows(self.examples, self.languages).domains

    def read_for(self, recipe: Recipe) -> None:
        """Fill the caches that the recipe needs, so that workers get them ready made."""
        self.terms(recipe.text)
        if recipe.text.pos_tags:
            _ = self.tags
        if recipe.learner.kind == "softmax":
            _ = self.domains, self.priors_of(recipe.text)
