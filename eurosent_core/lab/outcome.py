"""What a recipe's guesses on held-out posts say about it, and how sure that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit
from sklearn.metrics import auc, precision_recall_curve, roc_curve

from eurosent_core.kernels.arrays import Flags, Floats, Ints
from eurosent_core.lab.corpus import Corpus
from eurosent_core.lab.splits import Split
from eurosent_core.lab.trials import Guesses
from eurosent_core.model.recipe import Recipe
from eurosent_core.records import CLASSES, LABELS, UNDECIDED
from eurosent_core.training.evaluation import Answers, Scores, score, wilson_interval


class Curves(NamedTuple):
    """One class against the rest."""

    false_positive_rates: Floats
    true_positive_rates: Floats
    recalls: Floats
    precisions: Floats
    auc: float


class Mistake(NamedTuple):
    text: str
    label: str
    given: str
    confidence: float


@dataclass(frozen=True, eq=False)
class Outcome:
    """Figures pool every test of every split. An undecided post is wrong, as when served."""

    recipe: Recipe
    corpus: Corpus
    splits: Sequence[Split]
    guesses: Sequence[Guesses]

    @cached_property
    def rows(self) -> Ints:
        return np.concatenate([split.test for split in self.splits])

    @cached_property
    def answers(self) -> Answers:
        probabilities = np.concatenate([each.probabilities for each in self.guesses])
        unknown = np.concatenate([each.unknown for each in self.guesses])
        codes = np.where(unknown, UNDECIDED, probabilities.argmax(axis=1))
        probabilities[unknown] = 1 / len(CLASSES)
        return Answers(codes, probabilities, np.ones(len(codes), np.bool_))

    @cached_property
    def right(self) -> Flags:
        forced = self._forced_right()
        return forced & ~np.concatenate([each.unknown for each in self.guesses])

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def forced_accuracy(self) -> float:
        """If the learner had to guess on posts with no known term, as scikit-learn's do."""
        return float(self._forced_right().mean())

    @cached_property
    def fold_accuracies(self) -> Floats:
        ends = np.cumsum([len(split.test) for split in self.splits])
        return np.array([part.mean() for part in np.split(self.right, ends[:-1])])

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval. Repeats add no new posts, so it is at least as wide as Wilson's."""
        posts = len(np.unique(self.rows))
        low, high = wilson_interval(self.accuracy * posts, posts)
        if len(self.splits) == 1:
            return low, high
        half = stdtrit(len(self.splits) - 1, 0.975) * self._standard_error(self.fold_accuracies)
        return max(0, min(low, self.accuracy - half)), min(1, max(high, self.accuracy + half))

    def p_value_against(self, other: "Outcome") -> float:
        """Two-sided and paired: the corrected t-test over folds, or McNemar's exact on one."""
        if len(self.splits) == 1:
            wins, losses = (self.right & ~other.right).sum(), (other.right & ~self.right).sum()
            return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
        gaps = self.fold_accuracies - other.fold_accuracies
        if not (error := self._standard_error(gaps)):
            return float(not gaps.any())
        return 2 * float(stdtr(len(gaps) - 1, -abs(gaps.mean()) / error))

    @cached_property
    def scores(self) -> Scores:
        return score([self.corpus.examples[row] for row in self.rows.tolist()], self.answers)

    def false_positive_rate(self, name: str) -> float | None:
        others = self.answers.label_codes[self.corpus.codes[self.rows] != CLASSES.index(name)]
        return float((others == CLASSES.index(name)).mean()) if len(others) else None

    @cached_property
    def curves(self) -> dict[str, Curves]:
        curves, given = {}, self.answers.probabilities
        seen = [CLASSES.index(name) for name in self.corpus.classes]
        for name, code in zip(self.corpus.classes, seen, strict=True):
            truth = self.corpus.codes[self.rows] == code
            if truth.any() and not truth.all():
                shares = given[:, code] / given[:, seen].sum(axis=1)
                false, true, _ = roc_curve(truth, shares)
                precisions, recalls, _ = precision_recall_curve(truth, shares)
                curves[name] = Curves(false, true, recalls, precisions, float(auc(false, true)))
        return curves

    def worst_mistakes(self, limit: int) -> list[Mistake]:
        """The posts with the most probability on a wrong class, on average over their tests."""
        sums = np.zeros((len(self.corpus), len(CLASSES)))
        decided = self.answers.label_codes != UNDECIDED
        np.add.at(sums, self.rows[decided], self.answers.probabilities[decided])
        means = sums / np.maximum(np.bincount(self.rows, minlength=len(sums)), 1)[:, None]
        given, confidence = means.argmax(axis=1), means.max(axis=1)
        wrong = np.flatnonzero((given != self.corpus.codes) & (confidence > 0))
        worst = wrong[np.argsort(-confidence[wrong], kind="stable")[:limit]]
        texts, codes = self.corpus.texts, self.corpus.codes
        return [
            Mistake(texts[row], LABELS[codes[row]], LABELS[given[row]], float(confidence[row]))
            for row in worst
        ]

    def _forced_right(self) -> Flags:
        given = np.concatenate([each.probabilities.argmax(axis=1) for each in self.guesses])
        return np.asarray(given == self.corpus.codes[self.rows])

    def _standard_error(self, values: Floats) -> float:
        """Widened because folds share training posts (Nadeau and Bengio 2003)."""
        overlap = len(self.rows) / (len(self.splits) * len(self.corpus) - len(self.rows))
        return math.sqrt((1 / len(values) + overlap) * values.var(ddof=1))


def best_of(outcomes: Sequence[Outcome]) -> Outcome:
    return max(outcomes, key=lambda outcome: outcome.accuracy)
