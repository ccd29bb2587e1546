"""The part of a model file that holds a learner which is not linear.

It is an npz of a JSON header and either a neighbour index or a skops file.
"""

import io
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from importlib.metadata import version
from typing import Any

import msgspec
import numpy as np
from scipy.sparse import csr_matrix

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Floats
from eurosent_core.lab import steps, tags
from eurosent_core.lab.neighbours import METRICS, Index
from eurosent_core.model.recipe import Recipe, Weighting
from eurosent_core.records import CLASSES

HEAD_VERSION = 1
_INDEX_ARRAYS = [field.name for field in fields(Index) if field.name != "metric"]
_DAMAGE = (
    zipfile.BadZipFile, msgspec.DecodeError, MemoryError, OverflowError,
    AttributeError, EOFError, ImportError, LookupError, RuntimeError, TypeError, ValueError,
)  # fmt: skip


class _Header(msgspec.Struct, frozen=True):
    version: int
    terms: int = 0
    scikit_learn: str = ""
    knn: steps.Knn | None = None
    tag_weighting: Weighting | None = None


@dataclass(frozen=True)
class Learner:
    terms: int
    tag_weighting: Weighting | None
    shares: Callable[[csr_matrix], Floats]

    def probabilities(self, matrix: csr_matrix, texts: Sequence[str]) -> Floats:
        """A column for each class that training saw, in `CLASSES` order."""
        if matrix.shape[1] != self.terms:
            raise InputError("The model's learner does not fit its vocabulary. Train it again.")
        if self.tag_weighting:
            matrix = tags.with_tags(matrix, tags.count_tags(texts), self.tag_weighting)
        return self.shares(matrix)


def dump_head(estimator: Any, recipe: Recipe, terms: int) -> bytes:
    spec = steps.learner_of(recipe)
    knn = spec if isinstance(spec, steps.Knn) and not recipe.projection else None
    if knn:
        arrays = {name: getattr(estimator.index_, name) for name in _INDEX_ARRAYS}
    else:
        import skops.io

        arrays = {"skops": np.frombuffer(skops.io.dumps(estimator), np.uint8)}
    tag_weighting = recipe.weighting if recipe.text.pos_tags else None
    header = _Header(HEAD_VERSION, terms, version("scikit-learn"), knn, tag_weighting)
    arrays["header"] = np.frombuffer(msgspec.json.encode(header), np.uint8)
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def load_head(data: bytes) -> Learner:
    """Runs no code from `data`, and fails now if the learner could not answer later."""
    header = None
    try:
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        header = msgspec.json.decode(arrays["header"].tobytes(), type=_Header)
        if header.version > HEAD_VERSION:
            raise InputError(
                f"The model's learner has format {header.version}, and this eurosent reads up "
                f"to {HEAD_VERSION}. Upgrade eurosent."
            )
        shares = _neighbours(header.knn, arrays) if header.knn else _estimator(arrays["skops"])
        learner = Learner(header.terms, header.tag_weighting, shares)
        trial = learner.probabilities(csr_matrix((1, header.terms)), [""])
        if trial.shape not in ((1, 2), (1, len(CLASSES))) or not np.isfinite(trial).all():
            raise ValueError("it does not answer with a probability for each class")
    except _DAMAGE as error:
        made_with = header and not header.knn and header.scikit_learn
        other = made_with and made_with != version("scikit-learn")
        remedy = f"Install scikit-learn {made_with}, or train" if other else "Train"
        raise InputError(
            f"The model's learner is damaged or not to be trusted ({error}). {remedy} it again."
        ) from None
    return learner


def _neighbours(knn: steps.Knn, arrays: Any) -> Callable[[csr_matrix], Floats]:
    index = Index(METRICS.index(knn.metric), *(arrays[name] for name in _INDEX_ARRAYS))
    index.check()
    return lambda matrix: index.vote(*index.nearest(matrix, knn.k), knn.k, knn.tie_k, knn.votes)


def _estimator(data: np.ndarray) -> Callable[[csr_matrix], Floats]:
    from eurosent_core.lab.classifiers import probabilities_of
    from eurosent_core.lab.trusted import load_trusted

    return partial(probabilities_of, load_trusted(data.tobytes()))
