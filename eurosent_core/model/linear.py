"""Class probabilities under a linear model."""

import math

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Floats, Ids, Ints, Weights, inlined, kernel
from eurosent_core.model.file import DOMAINS
from eurosent_core.model.vectors import Columns, Rows, slot_of

_LARGEST_LOGIT = 500.0  # exp() overflows past 709


class Linear:
    """Serves weights[domain, term, class] and bias[domain, class] into out[post, class].

    Only the differences between the three logits matter, so each term keeps two weights.
    """

    def __init__(self, weights: Weights, bias: Weights, columns: Columns) -> None:
        self._weights = np.ascontiguousarray(weights[:, :, :2] - weights[:, :, 2:])
        self._bias = bias[:, :2].astype(np.float64) - bias[:, 2:]
        # The weights again, by slot. An empty slot has zeros, so an unknown key adds nothing.
        self._keys, taken = columns.keys, np.flatnonzero(columns.keys)
        self._slot_weights = np.zeros((DOMAINS, len(columns.keys), 2), np.float32)
        self._slot_weights[:, taken] = self._weights[:, columns.columns[taken]]

    def of_rows(self, rows: Rows, domains: Bytes, out: Floats) -> None:
        _sum_rows(*rows, domains, self._weights, self._bias, out)

    def of_keys(self, keys: Ints, key_starts: Ints, domains: Bytes, out: Floats) -> None:
        """For a model that weighs plain counts, which needs no rows."""
        _sum_keys(keys, key_starts, domains, self._keys, self._slot_weights, self._bias, out)


@inlined
def _softmax(first: float, second: float, out: Floats) -> None:
    excess = max(first, second) - _LARGEST_LOGIT
    last = 1.0
    if excess > 0:
        first, second, last = first - excess, second - excess, math.exp(-excess)
    first, second = math.exp(first), math.exp(second)
    total = first + second + last
    out[0], out[1], out[2] = first / total, second / total, last / total


@kernel
def _sum_rows(
    values: Floats,
    columns: Ids,
    starts: Ints,
    domains: Bytes,
    weights: Weights,
    bias: Floats,
    out: Floats,
) -> None:
    for post, domain in enumerate(domains):
        first, second = bias[domain, 0], bias[domain, 1]
        for at in range(starts[post], starts[post + 1]):
            first += values[at] * weights[domain, columns[at], 0]
            second += values[at] * weights[domain, columns[at], 1]
        _softmax(first, second, out[post])


@kernel
def _sum_keys(
    keys: Ints,
    starts: Ints,
    domains: Bytes,
    slot_keys: Ints,
    slot_weights: Weights,
    bias: Floats,
    out: Floats,
) -> None:
    for post, domain in enumerate(domains):
        first, second = bias[domain, 0], bias[domain, 1]
        for at in range(starts[post], starts[post + 1]):
            slot = slot_of(keys[np.uint64(at)], slot_keys)
            first += slot_weights[domain, slot, 0]
            second += slot_weights[domain, slot, 1]
        _softmax(first, second, out[post])
