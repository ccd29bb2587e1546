"""Exact nearest neighbours of sparse rows, and their vote.

Every metric is a sum over the columns. So the distance between two rows is the sum of their
distances from an empty row, less a saving on each column that both fill. scikit-learn's search
is no substitute: it orders equally near rows arbitrarily, and has no sparse Hamming distance.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csc_matrix, csr_matrix

from eurosent_core.kernels.arrays import Floats, Ids, Ints

METRICS = ("cosine", "euclidean", "manhattan", "hamming")
_COSINE, _EUCLIDEAN, _MANHATTAN, _HAMMING = range(4)
_TOUCHING = 1e-9  # the distance that a copy of the post votes from
_TIE = 1e-9
_UNRELATED = 0.5  # each row's half of a cosine distance of 1
_DISTANCES_AT_ONCE = 100_000  # few enough to stay in the processor's cache
_SAVINGS: dict[int, Callable[[Floats, Floats], Floats]] = {
    _COSINE: lambda ours, theirs: ours * theirs,
    _EUCLIDEAN: lambda ours, theirs: 2 * ours * theirs,
    _MANHATTAN: lambda ours, theirs: abs(ours) + abs(theirs) - abs(ours - theirs),
    _HAMMING: lambda ours, theirs: 1.0 + (ours == theirs),
}


@dataclass(eq=False)
class Index:
    """The training rows as a CSC matrix's arrays, and in `sizes` their distances from an empty row.

    Model files hold these fields: never rename them.
    """

    metric: int
    values: Floats
    rows: Ids
    starts: Ints
    sizes: Floats
    labels: Ints
    column_weights: Floats

    @classmethod
    def of(cls, X: Any, labels: Ints, metric: str, column_weights: Floats) -> "Index":
        # Of equally near rows the first wins. Files are often sorted by class, so shuffle.
        order = np.random.default_rng(0).permutation(len(labels))
        code = METRICS.index(metric)
        matrix, sizes = _prepared(csr_matrix(X)[order], code, column_weights)
        by_column = csc_matrix(matrix)
        return cls(
            code, by_column.data, by_column.indices.astype(np.int32),
            by_column.indptr.astype(np.int64), sizes, labels[order].astype(np.int64),
            column_weights,
        )  # fmt: skip

    def check(self) -> None:
        """For an index from a file, since scipy follows indices without checking them."""
        arrays: list[np.ndarray] = [self.values, self.rows, self.starts, self.sizes, self.labels]
        arrays.append(self.column_weights)
        kinds = np.float64, np.int32, np.int64, np.float64, np.int64, np.float64
        sound = (
            all(a.ndim == 1 and a.dtype == kind for a, kind in zip(arrays, kinds, strict=True))
            and all(np.isfinite(array).all() for array in arrays)
            and self.metric in range(len(METRICS))
            and len(self.starts) == len(self.column_weights) + 1
            and self.starts[0] == 0
            and self.starts[-1] == len(self.rows) == len(self.values)
            and (np.diff(self.starts) >= 0).all()
            and len(self.sizes) == len(self.labels) > 0
            and ((self.rows >= 0) & (self.rows < len(self.sizes))).all()
            and ((self.labels >= 0) & (self.labels < len(self.labels))).all()
        )
        if not sound:
            raise ValueError("its neighbour index is inconsistent")

    def nearest(self, X: Any, k: int) -> tuple[Floats, Ints]:
        """Distances and labels [post, rank]. Under cosine, a row with no positive similarity
        to the post is no neighbour, and its distance is infinite.
        """
        if X.shape[1] != len(self.column_weights) or k < 1:
            raise ValueError(f"cannot find {k} neighbours of a row of {X.shape[1]} columns")
        matrix, sizes = _prepared(X, self.metric, self.column_weights)
        shape = matrix.shape[0], min(k, len(self.sizes))
        distances, found = np.full(shape, np.inf), np.zeros(shape, np.int64)
        layout = self.values, self.rows, self.starts
        training = csc_matrix(layout, shape=(len(self.sizes), X.shape[1]))
        for chunk in range(0, shape[0], step := max(1, _DISTANCES_AT_ONCE // len(self.sizes))):
            span = slice(chunk, chunk + step)
            apart = self._less_savings(training, matrix[span])
            posts = np.arange(len(apart))
            for rank in range(shape[1]):
                found[span, rank] = nearest = apart.argmin(axis=1)
                distances[span, rank], apart[posts, nearest] = apart[posts, nearest], np.inf
        if self.metric == _COSINE:
            distances[distances >= _UNRELATED] = np.inf
        distances = np.maximum(distances + sizes[:, None], 0)
        return np.sqrt(distances) if self.metric == _EUCLIDEAN else distances, self.labels[found]

    def _less_savings(self, training: csc_matrix, posts: csr_matrix) -> Floats:
        """Each training row's size, less what it saves with each post: [post, training row]."""
        entries = posts.tocoo()
        shared = training[:, entries.col]
        ours, weights, owners = (
            np.repeat(each, np.diff(shared.indptr))
            for each in (entries.data, self.column_weights[entries.col], entries.row)
        )
        savings = _SAVINGS[self.metric](ours, shared.data) * weights
        apart = np.tile(self.sizes, posts.shape[0])
        np.subtract.at(apart, owners * len(self.sizes) + shared.indices, savings)
        return apart.reshape(posts.shape[0], -1)

    def vote(self, distances: Floats, labels: Ints, k: int, tie_k: int, votes: str) -> Floats:
        """Each class's share of the votes of the `k` nearest. A tie goes to the `tie_k`
        nearest, and then to the nearest. With no neighbour, the classes' own shares.
        """
        sizes = np.bincount(self.labels)
        if votes == "distance":
            ballots = 1 / np.maximum(distances, _TOUCHING)
        else:
            ballots = np.isfinite(distances).astype(float)
        shares = np.tile(sizes / sizes.sum(), (len(labels), 1))
        rows = np.flatnonzero(ballots[:, 0] > 0)
        for size in k, min(k, tie_k), 1:
            boxes = labels[rows, :size] * len(rows) + np.arange(len(rows))[:, None]
            cast = np.bincount(boxes.ravel(), ballots[rows, :size].ravel(), len(sizes) * len(rows))
            tally = cast.reshape(len(sizes), len(rows)).astype(float)
            tally /= tally.sum(axis=0)
            shares[rows] = tally.T
            rows = rows[(tally > tally.max(axis=0) - _TIE).sum(axis=0) > 1]
            if not len(rows):
                break
        return shares


def _prepared(X: Any, metric: int, column_weights: Floats) -> tuple[csr_matrix, Floats]:
    matrix = csr_matrix(X, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    count, values = matrix.shape[0], matrix.data
    parts = values != 0 if metric == _HAMMING else abs(values) ** (1 + (metric != _MANHATTAN))
    owners = np.repeat(np.arange(count), np.diff(matrix.indptr))
    sizes = np.bincount(owners, parts * column_weights[matrix.indices], count).astype(np.float64)
    if metric != _COSINE:
        return matrix, sizes
    values /= np.sqrt(np.where(sizes > 0, sizes, 1))[owners]
    return matrix, np.full(count, _UNRELATED)
