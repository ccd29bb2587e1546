"""Group posts that are near copies, so that no model is tested on a copy of what it learnt.

>>> near_duplicate_groups(["Greek bonds fall on new debt fears", "ECB holds rates",
...     "RT @a: Greek bonds fall on new debt fears - Reuters"]).tolist()
[0, 1, 0]
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace
from rensa import RMinHash
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from eurosent_core.kernels.arrays import Ints
from eurosent_core.model.terms import count_terms
from eurosent_core.text.rules import THESIS_RULES

LEAST_OVERLAP = 0.7
_BANDS, _BAND_ROWS = 24, 4  # finds 99.8% of pairs at the least overlap
_WORDS = replace(THESIS_RULES, stemmer="snowball", emoji=True)
_CHUNK = 10_000


def near_duplicate_groups(texts: Sequence[str]) -> Ints:
    """Posts are linked if their stems have a Jaccard overlap of 0.7; a group is a chain of links.

    MinHash proposes the pairs and an exact count decides.
    """
    counts, names = count_terms(texts, _WORDS)
    present, sizes = counts != 0, np.diff(counts.indptr)
    stems = np.array(names, object)[counts.indices].tolist()
    sets = [stems[start:end] for start, end in pairwise(counts.indptr.tolist())]
    digests = np.vstack(
        [
            np.array(RMinHash.digests_from_token_sets(chunk, _BANDS * _BAND_ROWS, 0), np.uint32)
            for chunk in (sets[start : start + _CHUNK] for start in range(0, len(sets), _CHUNK))
        ]
    )
    mixers = np.random.default_rng(0).integers(1 << 63, size=_BAND_ROWS, dtype=np.uint64)
    pairs = []
    for band in np.hsplit(digests, _BANDS):
        # Chain the posts with equal keys: all pairs among a viral post's copies would be too many.
        keys = band @ mixers
        order = np.argsort(keys, kind="stable")
        same = np.flatnonzero(np.diff(keys[order]) == 0)
        pairs.append(order[same] * len(texts) + order[same + 1])
    first, second = np.divmod(np.unique(np.concatenate(pairs)), len(texts))
    shared = np.diff(present[first].multiply(present[second]).indptr)
    linked = shared / np.maximum(sizes[first] + sizes[second] - shared, 1) >= LEAST_OVERLAP
    links = coo_matrix((shared[linked], (first[linked], second[linked])), (len(texts),) * 2)
    return np.asarray(connected_components(links, directed=False)[1], np.int64)
