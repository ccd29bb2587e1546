"""A decision tree by gain ratio, with pessimistic pruning (C4.5, Quinlan 1993).

Model files name this class: never move it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import betaincinv

from eurosent_core.kernels.arrays import Floats, Ints
from eurosent_core.lab.classifiers import SparseClassifier
from eurosent_core.lab.scores import entropy, split_gain

LEAF = -1
_CONFIDENCE = 0.25


class _Entries(NamedTuple):
    """A node's non-zero values, by side (a column and a sign) and then by falling size.

    A test separates the rows of one side's largest values from all others, so the search for
    the best test never has to visit a zero.
    """

    sides: Ints
    sizes: Floats
    rows: Ints


class GainRatioTree(SparseClassifier):
    """Node i sends a row to children_[i, 1] if its value in columns_[i] is beyond cuts_[i],
    seen from zero, and otherwise to children_[i, 0]. Children come after their parent.
    """

    def __init__(self, max_depth: int | None = None, min_leaf: int = 2, prune: bool = True) -> None:
        self.max_depth, self.min_leaf, self.prune = max_depth, min_leaf, prune

    def _learn(self, X: csr_matrix, codes: Ints) -> None:
        cells = X.tocoo(copy=True)
        cells.sum_duplicates()
        cells.eliminate_zeros()
        sides, sizes = 2 * cells.col.astype(np.int64) + (cells.data < 0), abs(cells.data)
        order = np.lexsort((-sizes, sides))
        members = np.eye(len(self.classes_))[codes]
        counts, tests = [members.sum(axis=0)], {}
        waiting = [(0, 0, _Entries(sides[order], sizes[order], cells.row[order]))]
        while waiting:
            node, depth, entries = waiting.pop()
            if depth == self.max_depth or np.count_nonzero(counts[node]) < 2:
                continue
            if not (best := _best_test(entries, members, counts[node], self.min_leaf)):
                continue
            column, cut, rows = best
            tests[node] = column, cut, len(counts)
            inside, beyond = members[rows].sum(axis=0), np.isin(entries.rows, rows, kind="table")
            for kept, count in (~beyond, counts[node] - inside), (beyond, inside):
                waiting.append((len(counts), depth + 1, _Entries._make(a[kept] for a in entries)))
                counts.append(count)
        self.counts_ = np.array(counts)
        self.columns_, self.cuts_ = np.zeros(len(counts), np.int64), np.zeros(len(counts))
        self.children_ = np.full((len(counts), 2), LEAF)
        for node, (column, cut, child) in tests.items():
            self.columns_[node], self.cuts_[node] = column, cut
            self.children_[node] = child, child + 1
        if self.prune:
            self._prune()

    def _prune(self) -> None:
        rows, right = self.counts_.sum(axis=1), self.counts_.max(axis=1)
        error_bound = rows * betaincinv(rows - right + 1, right, 1 - _CONFIDENCE)
        for node in np.flatnonzero(self.children_[:, 0] != LEAF)[::-1]:
            below = error_bound[self.children_[node]].sum()
            if error_bound[node] <= below:
                self.children_[node] = LEAF
            else:
                error_bound[node] = below

    def _shares(self, X: csr_matrix) -> Floats:
        nodes, rows = np.zeros(X.shape[0], np.int64), np.arange(X.shape[0])
        while len(rows := rows[self.children_[nodes[rows], 0] != LEAF]):
            at = nodes[rows]
            values, cuts = np.asarray(X[rows, self.columns_[at]]).ravel(), self.cuts_[at]
            nodes[rows] = self.children_[at, (values * np.sign(cuts) > abs(cuts)).astype(int)]
        return np.asarray(self.counts_[nodes] / self.counts_[nodes].sum(axis=1, keepdims=True))


def _best_test(
    entries: _Entries, members: Floats, totals: Floats, min_leaf: int
) -> tuple[int, float, Ints] | None:
    """Take each side's cut of most gain, and among those with at least the mean gain, the one
    with the best gain ratio. Returns its column, its cut and the rows beyond it.
    """
    sides, sizes, rows = entries
    if not len(rows):
        return None
    places = np.arange(len(rows))
    opens = np.r_[True, sides[1:] != sides[:-1]]
    first = np.maximum.accumulate(places * opens)
    below = np.r_[np.where(opens[1:], 0, sizes[1:]), 0]
    taken = places - first + 1
    ends = np.flatnonzero((below < sizes) & (np.minimum(taken, totals.sum() - taken) >= min_leaf))
    running = np.vstack([np.zeros(len(totals)), members.take(rows, axis=0).cumsum(axis=0)])
    gains = split_gain(running[ends + 1] - running[first[ends]], totals)
    ends, gains = ends[gains > 0], gains[gains > 0]
    if not len(ends):
        return None
    order = np.lexsort((-gains, sides[ends]))
    offered = order[np.diff(sides[ends][order], prepend=-1) != 0]
    ends, gains = ends[offered], gains[offered]
    ratios = gains / entropy(np.column_stack([taken[ends], totals.sum() - taken[ends]]))
    end = ends[np.where(gains >= gains.mean() - 1e-12, ratios, 0).argmax()]
    column, negative = divmod(int(sides[end]), 2)
    cut = (sizes[end] + below[end]) / 2
    return column, -cut if negative else cut, rows[first[end] : end + 1]
