"""The themes of an archive, by k-means with restarts in its latent space."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Ints
from eurosent_core.lab.space import Space, nearest
from eurosent_core.records import LABELS, NEGATIVE, POSITIVE, UNDECIDED

TERMS, EXAMPLES = 8, 3
_WORTH_THREADS = 20_000  # stories


class Theme(NamedTuple):
    """`rows` are stories of the space. `tone` is None if none of them was decided."""

    rows: Ints
    posts: int
    terms: list[str]
    examples: list[str]
    tone: float | None


def find_themes(
    space: Space, label_codes: np.ndarray, count: int, restarts: int, seed: int
) -> list[Theme]:
    """Largest first. A story with no term belongs to no theme."""
    placed = np.flatnonzero(np.diff(space.matrix.indptr))
    if len(placed) < count:
        raise InputError(f"{len(placed):,} stories cannot make {count} themes. Lower --themes.")
    points = normalize(space.post_points[placed]).astype(np.float32)
    threads = None if len(points) > _WORTH_THREADS else 1
    with threadpool_limits(threads), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than themes
        means = KMeans(count, n_init=restarts, random_state=seed).fit(points)
    overall, themes = np.asarray(space.matrix[placed].mean(axis=0))[0], []
    for theme in np.unique(means.labels_):
        rows = placed[means.labels_ == theme]
        own = np.asarray(space.matrix[rows].mean(axis=0))[0]
        telling = np.argsort(overall - own, kind="stable")[:TERMS]
        central, _ = nearest(space.post_points[rows], means.cluster_centers_[theme], EXAMPLES)
        labels = np.bincount(label_codes[rows], minlength=len(LABELS))
        decided = labels[:UNDECIDED].sum()
        themes.append(
            Theme(
                rows,
                int(space.copies[rows].sum()),
                [space.terms[term] for term in telling if own[term]],
                [space.texts[row] for row in rows[central]],
                float((labels[POSITIVE] - labels[NEGATIVE]) / decided) if decided else None,
            )
        )
    return sorted(themes, key=lambda theme: -len(theme.rows))
