"""What `Classifier.classify` returns, and the last step towards it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial

import numpy as np

from eurosent_core.kernels.arrays import Flags, Floats, Ints, Masks, kernel
from eurosent_core.records import CLASSES, LABELS, NEGATIVE, NEUTRAL, POSITIVE, UNDECIDED
from eurosent_core.text.phrases import ADDED_WORD
from eurosent_core.text.topics import MASK_BITS, topics_in

NO_LANGUAGE = -1
_LABELS = np.array(LABELS, object)


@dataclass(eq=False)
class Classification:
    """Everything follows the input's order. The lists are made from the arrays on first use,
    since the pipeline needs the arrays alone.

    A label's code is its place in `LABELS`; bit i of a mask is `topic_names[i]`. Columns of
    `probabilities` follow `CLASSES`, and are a third each for an undecided post. A language's code
    is its place in `languages`, or NO_LANGUAGE for an undecided post. With more topics than a
    machine word has bits, the masks are Python's integers.
    """

    label_codes: np.ndarray
    score_array: Floats
    relevant_array: Flags
    topic_masks: Masks
    stories: Ints
    probabilities: Floats
    lang_codes: np.ndarray
    languages: tuple[str, ...]
    topic_names: tuple[str, ...] = field(repr=False)
    terms: int = 0
    unknown_terms: int = 0

    @classmethod
    def blank(
        cls, count: int, languages: tuple[str, ...], topic_names: tuple[str, ...]
    ) -> "Classification":
        mask = np.uint64 if len(topic_names) <= MASK_BITS else object
        return cls(
            np.empty(count, np.int8), np.empty(count), np.empty(count, np.bool_),
            np.empty(count, mask), np.empty(count, np.int64), np.empty((count, len(CLASSES))),
            np.empty(count, np.int8), languages, topic_names,
        )  # fmt: skip

    @cached_property
    def labels(self) -> list[str]:
        return list(_LABELS.take(self.label_codes).tolist())

    @cached_property
    def scores(self) -> list[float]:
        return list(self.score_array.tolist())

    @cached_property
    def relevant(self) -> list[bool]:
        return list(self.relevant_array.tolist())

    @cached_property
    def topics(self) -> list[tuple[str, ...]]:
        return list(map(_topic_lister(self.topic_names), self.topic_masks.tolist()))

    @cached_property
    def langs(self) -> list[str | None]:
        """The language that each text was read in; None for an undecided one."""
        return list(np.array([*self.languages, None], object).take(self.lang_codes).tolist())

    def __len__(self) -> int:
        return len(self.label_codes)


@lru_cache(8)
def _topic_lister(names: tuple[str, ...]) -> Callable[[int], tuple[str, ...]]:
    return lru_cache(1 << 14)(partial(topics_in, names))


@kernel
def decide(
    probabilities: Floats,
    known: Flags,
    foreign: Flags,
    odds: Floats,
    cues: Ints,
    codes: np.ndarray,
    scores: Floats,
    relevant: Flags,
    langs: np.ndarray,
) -> None:
    """Fill `codes`, `scores` and `relevant`. An undecided post loses its leaning and language."""
    for post, row in enumerate(probabilities):
        is_undecided = foreign[post] or not known[post]
        if is_undecided:
            row[:], langs[post] = 1 / len(row), NO_LANGUAGE
        scores[post] = row[POSITIVE] - row[NEGATIVE]
        code = NEGATIVE if scores[post] < 0 else POSITIVE
        code = NEUTRAL if row[NEUTRAL] >= max(row[POSITIVE], row[NEGATIVE]) else code
        codes[post] = UNDECIDED if is_undecided else code
        relevant[post] = (odds[post] > 0) | (cues[post] >= ADDED_WORD)
