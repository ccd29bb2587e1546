"""How much a term's presence says about the class. Each suits scikit-learn's `SelectKBest`.

>>> round(float(entropy(np.array([200, 600]))), 3)
0.811
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import xlogy

from eurosent_core.kernels.arrays import Floats


def entropy(counts: np.ndarray) -> Floats:
    """In bits, along the last axis."""
    total = counts.sum(axis=-1)
    nats = xlogy(total, total) - xlogy(counts, counts).sum(axis=-1)
    return np.asarray(nats / np.where(total > 0, total, 1) / np.log(2))


def split_gain(inside: np.ndarray, totals: np.ndarray) -> Floats:
    """The entropy lost by separating `inside` [split, class] from the rest of `totals` [class]."""
    share = inside.sum(axis=1) / totals.sum()
    left = share * entropy(inside) + (1 - share) * entropy(totals - inside)
    # Rounded, so that terms with equal gain tie whatever the order of the sums.
    return np.asarray(np.maximum(entropy(totals) - left, 0).round(12))


def presence_table(X: Any, y: Any) -> tuple[Floats, Floats]:
    """How many posts of each class hold each term [term, class], and each class's size."""
    classes, codes = np.unique(y, return_inverse=True)
    members = np.eye(len(classes))[codes]
    return np.asarray((csr_matrix(X) != 0).T @ members), members.sum(axis=0)


def frequency(X: Any, y: Any) -> Floats:
    return np.asarray(presence_table(X, y)[0].sum(axis=1))


def information_gain(X: Any, y: Any) -> Floats:
    return split_gain(*presence_table(X, y))


def chi_squared(X: Any, y: Any) -> Floats:
    """N(AD − CB)² / ((A+C)(B+D)(A+B)(C+D)) on the 2×2 table of presence against a class.

    With three classes, the largest over the classes (Yang and Pedersen 1997). scikit-learn's
    `chi2` is another statistic: it leaves out the posts that lack the term.
    """
    a, sizes = presence_table(X, y)
    total = sizes.sum()
    b, c = a.sum(axis=1, keepdims=True) - a, sizes - a
    d = total - a - b - c
    margins = (a + c) * (b + d) * (a + b) * (c + d)
    return np.asarray((total * (a * d - c * b) ** 2 / np.maximum(margins, 1)).max(axis=1))


TERM_SCORES = {
    "frequency": frequency,
    "information-gain": information_gain,
    "chi-squared": chi_squared,
}
