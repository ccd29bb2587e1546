"""Fit a recipe's learner, and make a model that every runner serves."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import make_pipeline

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Floats
from eurosent_core.lab import steps
from eurosent_core.lab.corpus import Corpus
from eurosent_core.lab.estimators import build_learner, linear_form
from eurosent_core.lab.features import Features
from eurosent_core.lab.head import dump_head
from eurosent_core.model.file import DOMAINS, Head, Model
from eurosent_core.model.recipe import Recipe
from eurosent_core.records import CLASSES
from eurosent_core.training.linear import ABSENT_CLASS, by_rarity, fit_domains, headed_model


@contextmanager
def fitting(recipe: Recipe) -> Iterator[None]:
    """Recipes are checked when read and our matrices are finite, so skip scikit-learn's checks.

    A learner that stops at its limit of iterations is scored as it stands.
    """
    unchecked = config_context(assume_finite=True, skip_parameter_validation=True)
    # Boosting takes the log of the zero weight that bagging gives a post left out of a bag.
    with unchecked, np.errstate(divide="ignore"), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            yield
        except ValueError as error:
            raise InputError(
                f"Recipe {recipe.name} cannot be fitted to these posts ({str(error).strip('.')}). "
                "Add examples, or change the recipe."
            ) from error


def fit_learner(features: Features, spec: steps.Learner, seed: int) -> Any:
    return build_learner(spec, seed).fit(features.matrix, features.codes)


def fit_default_learner(features: Features) -> Floats:
    """Weights [domain, term, class]; the last term is the bias."""
    corpus, rows = features.corpus, features.rows
    prior_sds = corpus.priors_of(features.recipe.text)[np.r_[features.columns, -1]]
    prior_sds = by_rarity(prior_sds, features.matrix)
    examples = [corpus.examples[row] for row in rows.tolist()]
    return fit_domains(features.matrix, corpus.domains[rows], examples, prior_sds, _blank(features))


def _blank(features: Features) -> Floats:
    weights = np.zeros((DOMAINS, len(features.columns) + 1, len(CLASSES)))
    weights[:, -1] = np.where(np.isin(range(len(CLASSES)), features.codes), 0, ABSENT_CLASS)
    return weights


def fit_model(recipe: Recipe, texts: Sequence[str], labels: Sequence[str], seed: int = 0) -> Model:
    """A linear learner is stored as plain weights, and any other as the model's head."""
    corpus = Corpus(texts, labels)
    with fitting(recipe):
        features = Features(corpus, recipe, np.arange(len(corpus)), seed)
        served = _served(features, seed)
    names = corpus.terms(recipe.text)[1]
    vocabulary = [names[column] for column in features.columns]
    if isinstance(served, Head):
        return headed_model(recipe, vocabulary, features.idf, served, corpus.languages, labels)
    model = headed_model(recipe, vocabulary, features.idf, Head("", b""), corpus.languages, labels)
    weights, bias = served[:, :-1].astype(np.float32), served[:, -1].astype(np.float32)
    return replace(model, head=None, weights=weights, bias=bias)


def _served(features: Features, seed: int) -> Floats | Head:
    recipe = features.recipe
    spec = steps.learner_of(recipe)
    if isinstance(spec, steps.Softmax):
        return fit_default_learner(features)
    learner = fit_learner(features, spec, seed)
    if features.projection is not None:
        learner = make_pipeline(features.projection, learner)
    if recipe.text.pos_tags or not (linear := linear_form(learner, recipe.weighting)):
        return Head(recipe.learner.kind, dump_head(learner, recipe, len(features.columns)))
    weights = _blank(features)
    weights[:, :, learner.classes_] = np.column_stack(linear).T
    return weights
