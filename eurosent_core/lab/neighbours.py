"""Exact nearest neighbours of sparse rows through an inverted index, and their vote.

Every metric is a sum over the columns, so the distance of two rows is what each has alone,
less a saving on the few columns that they share.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csc_matrix, csr_matrix

from eurosent_core.kernels.arrays import Floats, Ids, Ints, kernel

METRICS = ("cosine", "euclidean", "manhattan", "hamming")
_COSINE, _EUCLIDEAN, _MANHATTAN, _HAMMING = range(4)
_TOUCHING = 1e-9  # the distance that a copy of the post votes from
_TIE = 1e-9
_UNRELATED = 0.5  # each row's half of a cosine distance of 1


@dataclass(eq=False)
class Index:
    """Training rows by column. `sizes` is each row's distance from nothing."""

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
        """For an index from a file: the kernel checks nothing."""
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
        _search(
            self.metric, self.values, self.rows, self.starts, self.sizes, self.column_weights,
            matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int64),
            np.empty(len(self.sizes)), distances, found,
        )  # fmt: skip
        distances = np.maximum(distances + sizes[:, None], 0)
        return np.sqrt(distances) if self.metric == _EUCLIDEAN else distances, self.labels[found]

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


@kernel
def _search(
    metric: int,
    values: Floats,
    rows: Ids,
    starts: Ints,
    sizes: Floats,
    column_weights: Floats,
    post_values: Floats,
    post_columns: Ids,
    post_starts: Ints,
    apart: Floats,
    distances: Floats,
    found: Ints,
) -> None:
    last = distances.shape[1] - 1
    for row in range(len(sizes)):
        apart[row] = sizes[row]
    for post in range(len(post_starts) - 1):
        for at in range(post_starts[post], post_starts[post + 1]):
            ours, column = post_values[at], post_columns[at]
            for entry in range(starts[column], starts[column + 1]):
                theirs = values[np.uint64(entry)]
                if metric == _COSINE:
                    saving = ours * theirs
                elif metric == _EUCLIDEAN:
                    saving = 2 * ours * theirs
                elif metric == _MANHATTAN:
                    saving = abs(ours) + abs(theirs) - abs(ours - theirs)
                else:
                    saving = 2.0 if ours == theirs else 1.0
                apart[np.uint64(rows[np.uint64(entry)])] -= saving * column_weights[column]
        limit = farthest = _UNRELATED if metric == _COSINE else np.inf
        for row in range(len(sizes)):
            distance, apart[row] = apart[row], sizes[row]
            if distance < farthest:
                rank = last
                while rank and distances[post, rank - 1] > distance:
                    distances[post, rank] = distances[post, rank - 1]
                    found[post, rank] = found[post, rank - 1]
                    rank -= 1
                distances[post, rank], found[post, rank] = distance, row
                farthest = min(limit, distances[post, last])
