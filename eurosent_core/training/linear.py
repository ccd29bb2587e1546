"""Train the default kind of model: a linear one with weights for each domain.

Each term has a weight that all news shares, and a correction for each domain, so that general
finance teaches the euro-area reading without overruling it (Daumé 2007).
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_matrix, hstack

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Bytes, Floats
from eurosent_core.model.file import DOMAINS, Head, Model, load_model
from eurosent_core.model.gate import Gate
from eurosent_core.model.recipe import DEFAULT_RECIPE, Recipe
from eurosent_core.model.terms import count_terms, document_frequency, fit_idf, weigh
from eurosent_core.records import CLASSES
from eurosent_core.text.language_packs import LanguageSet
from eurosent_core.text.lexicon import Lexicon
from eurosent_core.training.examples import LabelledText, langs_of, texts_of
from eurosent_core.training.languages import Packs, languages_for
from eurosent_core.training.relevance import GateRows, fit_gate, judged_of
from eurosent_core.training.softmax import fit_softmax

# Standard deviations of the weights' priors, chosen by cross-validation.
WORD_SD, PAIR_SD, READING_SD, BIAS_SD = 0.35, 0.25, 0.2, 1.0
DOMAIN_SHARE = 0.7
# Those are for a term that is in 20 posts. A rarer term tends to say more, so its prior is wider.
USUAL_FREQUENCY, RARITY_POWER = 20, 0.12
ABSENT_CLASS = -1e4


def classes_of(labels: Sequence[str]) -> tuple[str, ...]:
    present = set(labels)
    if unknown := sorted(present - set(CLASSES)):
        raise InputError(f"The label {unknown[0]!r} is none of {', '.join(CLASSES)}. Correct it.")
    if len(present) < 2:
        found = f"every example is {present.pop()}" if present else "there are no examples"
        raise InputError(f"Training needs two classes or three, but {found}. Add some of each.")
    return tuple(name for name in CLASSES if name in present)


def headed_model(
    recipe: Recipe,
    vocabulary: Sequence[str],
    idf: Floats,
    head: Head,
    languages: LanguageSet,
    labels: Sequence[str],
) -> Model:
    """A model around a learner of the lab's, with the built-in relevance and topics."""
    return Model(
        recipe, list(vocabulary), np.array(idf, np.float64), classes_of(labels),
        languages.lexicon, load_model().gate, head=head,
    ).reading(languages)  # fmt: skip


def priors_of(names: Sequence[str]) -> Floats:
    def prior_sd(name: str) -> float:
        if name.count("[") > name.count(" "):
            return READING_SD
        return PAIR_SD if " " in name else WORD_SD

    return np.array([*map(prior_sd, names), BIAS_SD])


def by_rarity(prior_sds: Floats, matrix: csr_matrix) -> Floats:
    frequency = np.r_[np.maximum(document_frequency(matrix), 1), matrix.shape[0]]
    return np.asarray(prior_sds * (USUAL_FREQUENCY / frequency) ** RARITY_POWER)


def fit_domains(
    matrix: csr_matrix,
    domains: Bytes,
    examples: Sequence[LabelledText],
    prior_sds: Floats,
    start: Floats,
) -> Floats:
    """Weights [domain, term, class], from and near `start`. The last term is the bias."""
    matrix = hstack([matrix, np.ones((len(examples), 1))], format="csr")
    offsets = np.stack([matrix @ weights for weights in start])[domains, np.arange(len(examples))]
    count = len(start)
    own = [csr_matrix(matrix.multiply((domains == domain)[:, None])) for domain in range(count)]
    stacked = hstack([matrix, *own], format="csr")
    stacked.eliminate_zeros()
    used = np.flatnonzero(document_frequency(stacked))
    all_prior_sds = np.concatenate([prior_sds, *[prior_sds * DOMAIN_SHARE] * count])
    targets = np.array([CLASSES.index(example.label) for example in examples])
    row_weights = np.array([example.weight for example in examples])
    change = np.zeros((stacked.shape[1], len(CLASSES)))
    change[used] = fit_softmax(stacked[:, used], targets, row_weights, all_prior_sds[used], offsets)
    change = change.reshape(1 + count, -1, len(CLASSES))
    return np.asarray(start + change[0] + change[1:])


def with_weights(model: Model, fitted: Floats) -> Model:
    # Steps of 1/1024 change no decision that matters, and halve the file.
    rounded = (np.round(fitted * 1024) / 1024 + 0.0).astype(np.float32)
    return replace(model, weights=rounded[:, :-1].copy(), bias=rounded[:, -1].copy())


def on_topic(examples: Sequence[LabelledText]) -> list[LabelledText]:
    return [example for example in examples if example.relevant is not False]


def train_linear(
    examples: Sequence[LabelledText],
    recipe: Recipe = DEFAULT_RECIPE,
    lexicon: Lexicon | None = None,
    more_packs: Packs | None = None,
) -> Model:
    """A new model of the examples' languages. Its relevance starts from the built-in model's.

    `lexicon` adds to that of every language.
    """
    languages, gate = languages_for(examples, lexicon, more_packs), load_model().gate
    if judged := judged_of(examples):
        gate = fit_gate(judged, GateRows(judged, languages), gate)
    return fit_tone(on_topic(examples), recipe, languages, gate)


def fit_tone(
    taught: Sequence[LabelledText], recipe: Recipe, languages: LanguageSet, gate: Gate
) -> Model:
    classes = classes_of([example.label for example in taught])
    counts, names = count_terms(texts_of(taught), recipe.text, languages, langs_of(taught))
    kept = np.flatnonzero(document_frequency(counts) >= recipe.min_frequency)
    counts, names = counts[:, kept], [names[column] for column in kept]
    if not names:
        raise InputError("The examples hold no words to learn from. Check the text column.")
    idf = fit_idf(counts, recipe.weighting)
    start = np.zeros((DOMAINS, len(names) + 1, len(CLASSES)))
    start[:, -1] = [0 if name in classes else ABSENT_CLASS for name in CLASSES]
    matrix = weigh(counts, recipe.weighting, idf)
    prior_sds = by_rarity(priors_of(names), matrix)
    fitted = fit_domains(matrix, GateRows(taught, languages).domains, taught, prior_sds, start)
    model = Model(recipe, names, idf, classes, languages.lexicon, gate).reading(languages)
    return with_weights(model, fitted)
