"""Try a way of training on examples that it has not seen."""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Ints
from eurosent_core.model.classifier import BaseClassifier
from eurosent_core.text.packing import packs
from eurosent_core.text.tokens import Tokeniser
from eurosent_core.training.evaluation import Answers, Scores, score
from eurosent_core.training.examples import LabelledText, homes_of, langs_of, texts_of

FOLDS = 5
FEWEST_EXAMPLES = 20
ENOUGH_HELD_OUT = 1000


def stories_of(texts: Sequence[str]) -> Ints:
    tokeniser = Tokeniser()
    return np.concatenate([tokeniser.read(packed).stories for packed in packs(texts)])


def answer(classifier: BaseClassifier, examples: Sequence[LabelledText]) -> Answers:
    result = classifier.classify(texts_of(examples), langs_of(examples), homes_of(examples))
    langs = np.array(result.langs, object)
    return Answers(result.label_codes, result.probabilities, result.relevant_array, langs)


def evaluate(classifier: BaseClassifier, examples: Sequence[LabelledText]) -> Scores:
    return score(examples, answer(classifier, examples))


def held_out_scores(
    fit: Callable[[list[LabelledText]], BaseClassifier], examples: Sequence[LabelledText]
) -> tuple[list[LabelledText], Scores] | None:
    """Cross-validate until enough examples are held out; returns those and their scores.

    Copies of a story share a fold. None if there are too few examples to tell.
    """
    if len(examples) < FEWEST_EXAMPLES:
        return None
    folds = np.unique(stories_of(texts_of(examples)), return_inverse=True)[1] % FOLDS
    held: list[LabelledText] = []
    answers = []
    for fold in np.unique(folds):
        unseen = list(compress(examples, folds == fold))
        try:
            classifier = fit(list(compress(examples, folds != fold)))
        except InputError:  # a class so rare that one fold holds all of it
            return None
        answers.append(answer(classifier, unseen))
        held += unseen
        if len(held) >= ENOUGH_HELD_OUT:
            break
    parts = (
        np.concatenate([getattr(each, name) for each in answers])
        for name in Answers.__struct_fields__
    )
    return held, score(held, Answers(*parts))
