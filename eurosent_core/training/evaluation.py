"""Score a classifier's answers against labelled examples.

Where the examples say which posts are relevant, a post judged irrelevant counts as neutral,
as it does in such labels. An undecided post is otherwise wrong.

>>> [round(bound, 3) for bound in wilson_interval(320, 400)]
[0.758, 0.836]
"""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np
from msgspec import Struct, structs

from eurosent_core.kernels.arrays import Flags, Floats
from eurosent_core.records import CLASSES, LABELS, NEGATIVE, NEUTRAL, POSITIVE, UNDECIDED
from eurosent_core.text.tags import language_of_tag
from eurosent_core.training.examples import LabelledText

CALIBRATION_BINS = 10


class Answers(Struct):
    """The parts of a `Classification` that are scored. Folds can be gathered in one."""

    label_codes: np.ndarray
    probabilities: Floats
    relevant_array: Flags
    langs: np.ndarray | None = None


class ClassScores(Struct, frozen=True):
    precision: float
    recall: float
    f1: float
    support: int


class Scores(Struct, frozen=True):
    """Shares of 1, with 95% intervals; None where no example allows the figure.

    `confusion[true][given]` counts posts. `languages` has each language's own scores, if the
    examples are in several.
    """

    rows: int
    accuracy: float
    accuracy_interval: tuple[float, float]
    macro_f1: float
    polar_accuracy: float | None
    polar_accuracy_interval: tuple[float, float] | None
    majority_accuracy: float
    calibration_error: float | None
    undecided: int
    relevant_kept: float | None
    off_topic_dropped: float | None
    classes: dict[str, ClassScores]
    confusion: dict[str, dict[str, int]]
    languages: dict[str, "Scores"] = {}


def wilson_interval(right: float, total: int) -> tuple[float, float]:
    z = 1.96
    centre = (right + z * z / 2) / (total + z * z)
    half = z * math.sqrt(right * (total - right) / total + z * z / 4) / (total + z * z)
    return max(0.0, centre - half), min(1.0, centre + half)


def calibration_error(confidence: Floats, right: Flags) -> float:
    """The mean gap between confidence and accuracy, over equal-width bins (Guo et al. 2017)."""
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))


def _share(flags: Flags) -> float | None:
    return float(flags.mean()) if len(flags) else None


def score(examples: Sequence[LabelledText], answers: Answers) -> Scores:
    """An example's language is the one that it is tagged with, or else that it was read in."""
    scores = _score_together(examples, answers)
    if answers.langs is None:
        return scores
    pairs = zip(examples, answers.langs, strict=True)
    langs = np.array([language_of_tag(each.lang) or read_in or "" for each, read_in in pairs])
    languages = {}
    for lang in sorted(set(langs.tolist()) - {""}):
        rows = langs == lang
        own = answers.label_codes[rows], answers.probabilities[rows], answers.relevant_array[rows]
        languages[lang] = _score_together(list(compress(examples, rows)), Answers(*own))
    return structs.replace(scores, languages=languages) if len(languages) > 1 else scores


def _score_together(examples: Sequence[LabelledText], answers: Answers) -> Scores:
    truth = np.array([CLASSES.index(example.label) for example in examples])
    judged = np.array([example.relevant is not None for example in examples])
    on_topic = np.array([bool(example.relevant) for example in examples])
    dropped = judged & ~answers.relevant_array
    given = np.where(dropped, NEUTRAL, answers.label_codes)
    truth[judged & ~on_topic] = NEUTRAL
    right = given == truth
    confusion = np.zeros((len(CLASSES), len(LABELS)), int)
    np.add.at(confusion, (truth, given), 1)
    classes = {}
    for code, name in enumerate(CLASSES):
        hits, support = int(confusion[code, code]), int(confusion[code].sum())
        calls = int(confusion[:, code].sum())
        if support:
            f1 = 2 * hits / (calls + support)
            classes[name] = ClassScores(hits / max(calls, 1), hits / support, f1, support)

    polar = truth != NEUTRAL
    lean = np.sign(answers.probabilities[polar, POSITIVE] - answers.probabilities[polar, NEGATIVE])
    polar_right = (1 + lean * np.where(truth[polar] == POSITIVE, 1, -1)) / 2  # a tie is half
    scored = ~dropped & (given != UNDECIDED)
    confidence = answers.probabilities[scored].max(axis=1)
    return Scores(
        rows=len(truth),
        accuracy=float(right.mean()),
        accuracy_interval=wilson_interval(int(right.sum()), len(right)),
        macro_f1=sum(each.f1 for each in classes.values()) / len(classes),
        polar_accuracy=_share(polar_right),
        polar_accuracy_interval=(
            wilson_interval(float(polar_right.sum()), len(polar_right)) if polar.any() else None
        ),
        majority_accuracy=float(np.bincount(truth).max() / len(truth)),
        calibration_error=calibration_error(confidence, right[scored]) if scored.any() else None,
        undecided=int((given == UNDECIDED).sum()),
        relevant_kept=_share(answers.relevant_array[on_topic]),
        off_topic_dropped=_share(dropped[judged & ~on_topic]),
        classes=classes,
        confusion={
            name: dict(zip(LABELS, row, strict=True))
            for name, row in zip(CLASSES, confusion.tolist(), strict=True)
        },
    )
