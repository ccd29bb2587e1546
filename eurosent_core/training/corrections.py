"""Correct a linear model with a user's examples, and say which of them it could not learn.

Every example starts with the same weight. Those that the result still gets wrong are given more,
and the fit is run again from the base, so the model moves no further than the examples need.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
from msgspec import structs
from scipy.sparse import csr_matrix

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Flags, Floats
from eurosent_core.model.classifier import BaseClassifier
from eurosent_core.model.file import Model
from eurosent_core.model.result import Classification
from eurosent_core.model.terms import count_terms, weigh
from eurosent_core.records import CLASSES
from eurosent_core.text.clues import clues_of
from eurosent_core.text.lexicon import Lexicon
from eurosent_core.text.rules import load_stemmer
from eurosent_core.training.checks import stories_of
from eurosent_core.training.examples import LabelledText, homes_of, langs_of, texts_of
from eurosent_core.training.languages import Packs, extended, word_counts
from eurosent_core.training.linear import fit_domains, on_topic, priors_of, with_weights
from eurosent_core.training.relevance import GateRows, fit_gate, judged_of

FIRST_WEIGHT, WEIGHT_GROWTH, MOST_FITS = 3.0, 3.0, 6


def train_on_top(
    base: Model,
    examples: Sequence[LabelledText],
    lexicon: Lexicon | None = None,
    more_packs: Packs | None = None,
) -> Model:
    """`base`, moved just far enough to fit the examples. Its training sets are not needed.

    New terms join the vocabulary with the idf of its rarest; the rest stays frozen.
    """
    if base.weights is None:
        raise InputError(
            f"Only a model of the default recipe can be a base, and this one is "
            f"{base.recipe.name!r}. Train it afresh on its examples and the corrections."
        )
    taught = on_topic(examples)
    if absent := sorted({example.label for example in taught} - set(base.classes)):
        raise InputError(f"The base model has no class {absent[0]!r}. Train a new model instead.")
    if more_packs and not base.packs:
        raise InputError("A model from eurosent 0.2 cannot gain a language. Use --base default.")
    model = base.reading(extended(base.language_set, examples, lexicon, more_packs or {}))
    if judged := judged_of(examples):
        model = _correct_relevance(model, judged)
    return _correct_labels(model, taught) if taught else model


def _classify(classifier: BaseClassifier, examples: Sequence[LabelledText]) -> Classification:
    return classifier.classify(texts_of(examples), langs_of(examples), homes_of(examples))


def not_learnt(model: Model, examples: Sequence[LabelledText]) -> list[tuple[LabelledText, str]]:
    """The examples whose label or relevance `model` still gets wrong, each with the reason."""
    classifier, texts = BaseClassifier(model), texts_of(examples)
    result = _classify(classifier, examples)
    allowed = GateRows(examples, model.language_set).allowed
    two_labels = _contradicted(
        texts, [e.label if e.relevant is not False else None for e in examples]
    )
    two_verdicts = _contradicted(texts, [example.relevant for example in examples])
    too_alike = "it reads too like rows that say otherwise"
    found = []
    for row, example in enumerate(examples):
        post = example.text, example.lang, example.home
        if example.relevant not in (None, result.relevant[row]):
            why = "another row has the same words and says otherwise"
            why = why if two_verdicts[row] else too_alike
            if not allowed[row]:
                why = f"a fixed rule drops it ({classifier.explain(*post).reason})"
            found.append((example, f"still {'ir' * (not result.relevant[row])}relevant: {why}"))
        elif example.relevant is not False and example.label != result.labels[row]:
            why = "another row has the same words and another label"
            why = why if two_labels[row] else too_alike
            if result.labels[row] not in CLASSES:
                why = classifier.explain(*post).undecided_because or why
            found.append((example, f"still {result.labels[row]}: {why}"))
    return found


def _contradicted(texts: Sequence[str], answers: Sequence[object]) -> Flags:
    """Which texts share their story with one that has another answer. None is no answer."""
    stories, given = stories_of(texts).tolist(), defaultdict(set)
    for story, answer in zip(stories, answers, strict=True):
        given[story].add(answer)
    return np.array([len(given[story] - {None}) > 1 for story in stories])


def _fit_until_learnt(
    fit: Callable[[list[LabelledText]], Model],
    examples: Sequence[LabelledText],
    find_wrong: Callable[[Model], Flags],
) -> Model:
    factors = np.full(len(examples), FIRST_WEIGHT)
    for _ in range(MOST_FITS):
        weighted = zip(examples, factors.tolist(), strict=True)
        model = fit([structs.replace(each, weight=each.weight * by) for each, by in weighted])
        wrong = find_wrong(model)
        if not wrong.any():
            break
        factors[wrong] *= WEIGHT_GROWTH
    return model


def _leeway(idf: Floats, rarest: float) -> Floats:
    """How freely each term's weight may move, up to 1. The lower its idf, the more of the base's
    examples stood behind that weight, and the less a few corrections should move it.
    """
    return np.asarray(1 / np.sqrt(1 + np.exp(rarest - idf) / 10))


def _clue_idf(base: Model, clues: Sequence[str]) -> Floats:
    """About the idf that each of the gate's clues had in the base's examples."""
    rarest = base.idf.max()
    if not base.packs:
        idf_of = dict(zip(base.vocabulary, base.idf, strict=True))
        stems = load_stemmer(base.recipe.text.stemmer)(list(clues))
        return np.array([idf_of.get(stem, rarest) for stem in stems])
    posts: dict[str, int] = defaultdict(int)
    for pack in base.packs.values():
        for listed in clues_of(list(pack.words)):
            for clue, count in zip(listed, pack.words.values(), strict=True):
                posts[clue] += count
    # Marks and numbers are no language's words, and are as common as any.
    most = max(posts.values(), default=1)
    counts = [posts[clue] or (1 if clue.strip("-").isalpha() else most) for clue in clues]
    return np.asarray(rarest - np.log(np.maximum(np.array(counts) / base.recipe.min_frequency, 1)))


def _correct_relevance(base: Model, judged: Sequence[LabelledText]) -> Model:
    """A correction is carried by its post's rarer words, so that other posts keep their verdict."""
    texts, wanted = texts_of(judged), [bool(example.relevant) for example in judged]
    rows = GateRows(judged, base.language_set)
    learnable = rows.allowed & ~_contradicted(texts, wanted)

    def find_wrong(model: Model) -> Flags:
        return np.asarray(
            learnable & (_classify(BaseClassifier(model), judged).relevant_array != wanted)
        )

    need_words = list(compress(texts, find_wrong(base) | np.logical_not(wanted)))
    new = sorted(word_counts(need_words).keys() - set(base.gate.words))
    weights = base.gate.word_weights + [0.0] * len(new)
    gate = structs.replace(base.gate, words=base.gate.words + new, word_weights=weights)
    leeway = _leeway(np.r_[_clue_idf(base, gate.words), 0], base.idf.max())

    def fit(weighted: list[LabelledText]) -> Model:
        return replace(base, gate=fit_gate(weighted, rows, gate, leeway[:-1], leeway[-1]))

    return _fit_until_learnt(fit, judged, find_wrong)


def _correct_labels(base: Model, taught: Sequence[LabelledText]) -> Model:
    assert base.weights is not None
    texts, wanted = texts_of(taught), [CLASSES.index(example.label) for example in taught]
    counts, names = count_terms(texts, base.recipe.text, base.language_set, langs_of(taught))
    column_of = {name: column for column, name in enumerate(base.vocabulary)}
    columns = np.array([column_of.setdefault(name, len(column_of)) for name in names], np.int64)
    vocabulary, known = list(column_of), len(base.vocabulary)
    layout = (counts.data, columns[counts.indices], counts.indptr)
    counts = csr_matrix(layout, shape=(len(texts), len(vocabulary)))
    idf = np.r_[base.idf, np.full(len(vocabulary) - known, base.idf.max())]
    start = np.zeros((len(base.weights), len(vocabulary) + 1, len(CLASSES)))
    start[:, :known], start[:, -1] = base.weights, base.bias
    prior_sds = priors_of(vocabulary) * _leeway(np.r_[idf, 0], idf.max())
    matrix = weigh(counts, base.recipe.weighting, idf)
    domains = GateRows(taught, base.language_set).domains
    widened, learnable = (
        replace(base, vocabulary=vocabulary, idf=idf),
        ~_contradicted(texts, wanted),
    )

    def fit(weighted: list[LabelledText]) -> Model:
        return with_weights(widened, fit_domains(matrix, domains, weighted, prior_sds, start))

    def find_wrong(model: Model) -> Flags:
        given = _classify(BaseClassifier(model), taught).label_codes
        return np.asarray(learnable & (given != wanted) & (given < len(CLASSES)))

    return _fit_until_learnt(fit, taught, find_wrong)
