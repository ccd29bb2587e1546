"""Choose the posts whose labels are most worth a person's time."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eurosent_core.model.classifier import BaseClassifier
from eurosent_core.records import UNDECIDED
from eurosent_core.training.examples import may_train_on


class RowToCheck(NamedTuple):
    text: str
    label: str
    relevant: str
    source: str
    id: str
    lang: str
    home: str


class UncertainStories:
    """Keeps the `limit` relevant stories with the least gap between their two likeliest classes."""

    def __init__(self, classifier: BaseClassifier, limit: int) -> None:
        self._classifier, self._limit = classifier, limit
        self._kept: dict[int, tuple[float, RowToCheck]] = {}

    def add(
        self,
        texts: Sequence[str],
        langs: Sequence[str | None],
        sources: Sequence[str | None],
        ids: Sequence[str | None],
        homes: Sequence[str | None] | None = None,
    ) -> None:
        result = self._classifier.classify(texts, langs, homes)
        ranked = np.sort(result.probabilities, axis=1)
        margins = (ranked[:, -1] - ranked[:, -2]).tolist()
        stories, read_in = result.stories.tolist(), result.langs
        counted = result.relevant_array & (result.label_codes != UNDECIDED)
        for row in np.flatnonzero(counted).tolist():
            if may_train_on(source := sources[row] or ""):
                to_check = RowToCheck(
                    texts[row], result.labels[row], "yes", source, ids[row] or "",
                    read_in[row] or "", (homes[row] if homes else None) or "",
                )  # fmt: skip
                self._kept.setdefault(stories[row], (margins[row], to_check))
        self._kept = dict(heapq.nsmallest(self._limit, self._kept.items(), key=lambda x: x[1]))

    def most_uncertain(self) -> list[RowToCheck]:
        return [to_check for _, to_check in self._kept.values()]
