"""What `Classifier.classify` returns, and the last step towards it."""

from dataclasses import dataclass

import numpy as np

from eurosent_core.kernels.arrays import Flags, Floats, Ints, Masks, kernel
from eurosent_core.records import CLASSES, NEGATIVE, NEUTRAL, POSITIVE, UNDECIDED
from eurosent_core.text.phrases import ADDED_WORD

NO_LANGUAGE = -1


@dataclass(slots=True, eq=False)
class Classification:
    """Everything follows the input's order. The arrays repeat the lists, for the pipeline.

    A label's code is its place in `LABELS`; bit i of a mask is `topic_names[i]`. Columns of
    `probabilities` follow `CLASSES`, and are a third each for an undecided post. A language's code
    is its place in `languages`, or NO_LANGUAGE for an undecided post.
    """

    labels: list[str]
    scores: list[float]
    relevant: list[bool]
    topics: list[tuple[str, ...]]
    label_codes: np.ndarray
    score_array: Floats
    relevant_array: Flags
    topic_masks: Masks
    stories: Ints
    probabilities: Floats
    lang_codes: np.ndarray
    languages: tuple[str, ...]
    terms: int = 0
    unknown_terms: int = 0

    @classmethod
    def blank(cls, count: int, languages: tuple[str, ...]) -> "Classification":
        return cls(
            [""] * count, [0.0] * count, [False] * count, [()] * count,
            np.empty(count, np.int8), np.empty(count), np.empty(count, np.bool_),
            np.empty(count, np.uint64), np.empty(count, np.int64), np.empty((count, len(CLASSES))),
            np.empty(count, np.int8), languages,
        )  # fmt: skip

    @property
    def langs(self) -> list[str | None]:
        """The language that each text was read in; None for an undecided one. Built on each use."""
        return list(np.array([*self.languages, None], object).take(self.lang_codes).tolist())

    def __len__(self) -> int:
        return len(self.labels)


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
) -> None:
    """Fill `codes`, `scores` and `relevant`, and level the undecided posts' probabilities."""
    for post, row in enumerate(probabilities):
        is_undecided = foreign[post] or not known[post]
        if is_undecided:
            row[:] = 1 / len(row)
        scores[post] = row[POSITIVE] - row[NEGATIVE]
        code = NEGATIVE if scores[post] < 0 else POSITIVE
        code = NEUTRAL if row[NEUTRAL] >= max(row[POSITIVE], row[NEGATIVE]) else code
        codes[post] = UNDECIDED if is_undecided else code
        relevant[post] = (odds[post] > 0) | (cues[post] >= ADDED_WORD)
