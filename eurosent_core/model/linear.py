"""Class probabilities under a linear model."""

import math

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Floats, Ids, Ints, Weights, inlined, kernel
from eurosent_core.kernels.instructions import pick
from eurosent_core.model.file import DOMAINS
from eurosent_core.model.vectors import Columns, Rows, slot_of

_SLOT_WORDS = 1 + DOMAINS
_LARGEST_LOGIT = 500.0  # exp() overflows past 709


class Linear:
    """Serves weights[domain, term, class] and bias[domain, class] into out[post, class].

    Only the differences between the three logits matter, so each term keeps two weights.
    """

    def __init__(self, weights: Weights, bias: Weights, columns: Columns) -> None:
        self._weights = np.ascontiguousarray(weights[:, :, :2] - weights[:, :, 2:])
        self._bias = bias[:, :2].astype(np.float64) - bias[:, 2:]
        self._salts = columns.salts
        # A slot holds a key and then its weights, so that one read from memory brings them all.
        # A last slot, of zeros, stands for every unknown key.
        slots = np.zeros((len(columns.keys) + 1, _SLOT_WORDS), np.int64)
        taken = np.flatnonzero(columns.keys)
        slots[taken, 0] = columns.keys[taken]
        pairs = self._weights.view(np.int64)[:, :, 0]
        slots[taken, 1 : 1 + len(weights)] = pairs.take(columns.columns[taken], axis=1).T
        self._slots = slots.ravel()

    def of_rows(self, rows: Rows, domains: Bytes, out: Floats) -> None:
        _sum_rows(*rows, domains, self._weights, self._bias, out)

    def of_keys(self, keys: Ints, key_starts: Ints, domains: Bytes, out: Floats) -> None:
        """For a model that weighs plain counts, which needs no rows."""
        tables = self._salts, self._slots, self._slots.view(np.float32), self._bias
        _sum_keys(keys, key_starts, domains, *tables, out)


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
    salts: Ints,
    slot_keys: Ints,
    slot_weights: Weights,
    bias: Floats,
    out: Floats,
) -> None:
    slots = len(slot_keys) // _SLOT_WORDS - 1
    for post, domain in enumerate(domains):
        first, second = bias[domain, 0], bias[domain, 1]
        own_weights = slot_weights[2 + 2 * domain :]
        for at in range(starts[post], starts[post + 1]):
            key = keys[np.uint64(at)]
            place = _SLOT_WORDS * int(np.int64(slot_of(key, salts, slots)))
            place = 2 * pick(slot_keys[np.uint64(place)] == key, place, _SLOT_WORDS * slots)
            first += own_weights[np.uint64(place)]
            second += own_weights[np.uint64(place + 1)]
        _softmax(first, second, out[post])
