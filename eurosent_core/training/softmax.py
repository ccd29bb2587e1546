"""Multinomial logistic regression that can start from, and stay near, an earlier model."""

import numpy as np
from scipy.linalg import helmert
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import log_softmax

from eurosent_core.kernels.arrays import Floats, Ints

# The mean size of the last step, in standard deviations of the prior.
_SETTLED = 3e-4


def fit_softmax(
    matrix: csr_matrix, targets: Ints, row_weights: Floats, prior_sds: Floats, offsets: Floats
) -> Floats:
    """The weights [column, class] to add to the logits `offsets` [row, class].

    Each column's weights have a normal prior with the standard deviation in `prior_sds`.
    """
    scaled = csr_matrix(matrix.multiply(prior_sds[None, :]))
    # Fewer unknowns make the fit quicker. Columns that are proportional share one set of them.
    # And a column's weights sum to zero over the classes, so the last follows from the others.
    merger, contrasts = _merger(scaled), helmert(offsets.shape[1])
    merged = scaled @ merger
    shape, rows = (merged.shape[1], len(contrasts)), np.arange(len(targets))
    # Frequent columns curve the loss far more than rare ones. Evening that out leaves the
    # optimum where it is and saves most of the iterations.
    step = 1 / np.sqrt(1 + 0.05 * (merged.power(2).T @ row_weights))[:, None]
    by_column = merged.T
    truth = np.arange(offsets.shape[1])[:, None] == targets
    seen, shares = np.empty(0), np.empty(0)

    def logits(weights: Floats) -> Floats:
        return np.asarray(contrasts.T @ (merged @ weights).T)  # [class, row] sums faster

    def gradient(weights: Floats, errors: Floats) -> Floats:
        return np.ravel((by_column @ (contrasts @ (errors * row_weights)).T + weights) * step)

    def loss(flat: Floats) -> tuple[float, Floats]:
        nonlocal seen, shares
        weights = flat.reshape(shape) * step
        logs = log_softmax(logits(weights) + offsets.T, axis=0)
        seen, shares = flat.copy(), np.exp(logs)
        misfit = (weights**2).sum() / 2 - row_weights @ logs[targets, rows]
        return misfit, gradient(weights, shares - truth)

    def curvature(flat: Floats, direction: Floats) -> Floats:
        if not np.array_equal(flat, seen):
            loss(flat)
        weights = direction.reshape(shape) * step
        moves = shares * logits(weights)
        return gradient(weights, moves - shares * moves.sum(axis=0))

    options = {"maxiter": 50, "xtol": _SETTLED}
    start = np.zeros(shape).ravel()
    found = minimize(loss, start, method="Newton-CG", jac=True, hessp=curvature, options=options)
    return np.asarray(merger @ (found.x.reshape(shape) * step) @ contrasts * prior_sds[:, None])


def _merger(matrix: csr_matrix) -> csr_matrix:
    """A matrix [column, group] that merges proportional columns, such as the terms that only one
    post has. The best fit gives each column of a group a weight in proportion to its length.
    """
    lengths = np.sqrt(np.maximum(matrix.power(2).T @ np.ones(matrix.shape[0]), 1e-300))
    probes = np.random.default_rng(0).normal(size=(matrix.shape[0], 2))
    bearings = (matrix.T @ probes / lengths[:, None]).round(9)
    _, groups = np.unique(bearings.view(np.complex128).ravel(), return_inverse=True)
    shares = lengths / np.sqrt(np.bincount(groups, lengths**2))[groups]
    return csr_matrix((shares, groups, np.arange(len(groups) + 1)))
