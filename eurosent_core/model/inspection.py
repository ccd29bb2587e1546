"""What a model holds, as plain data."""

from typing import Any

import msgspec
import numpy as np

from eurosent_core.model.file import Model
from eurosent_core.model.training_periods import trained_periods
from eurosent_core.records import CLASSES
from eurosent_core.text.language_packs import ENGLISH

STRONGEST = 15


def strongest_terms(model: Model) -> dict[str, list[dict[str, Any]]]:
    """For euro-area news in the first language: the terms that most favour each class."""
    if model.weights is None:
        return {}
    domain = 1 if model.languages[0] == ENGLISH else -1
    weights = model.weights[domain].astype(float)
    weights -= weights[:, [CLASSES.index(name) for name in model.classes]].mean(axis=1)[:, None]
    return {
        name: [
            {"term": model.vocabulary[term], "weight": round(weights[term, code].item(), 3)}
            for term in np.argsort(-weights[:, code], kind="stable")[:STRONGEST]
            if weights[term, code] > 0
        ]
        for code, name in enumerate(CLASSES)
        if name in model.classes
    }


def describe(model: Model) -> dict[str, Any]:
    return {
        "id": model.id,
        "classes": model.classes,
        "languages": model.languages,
        "topics": list(model.lexicon.topics),
        "recipe": msgspec.to_builtins(model.recipe),
        "data": msgspec.to_builtins(model.data),
        "trained_period": model.trained_period,
        "trained_periods": trained_periods(model),
        "strongest_terms": strongest_terms(model),
        "vocabulary": model.vocabulary,
        "idf": model.idf.tolist(),
    }
