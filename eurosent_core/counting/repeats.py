"""Tell a post that comes again from another post that happens to have its id.

A service's id names one post for good. A file or an outside producer may only be numbering its
own rows, so there an id that comes back with another time and another text is another post.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from eurosent_core.counting.counts import DAY_S, Ints
from eurosent_core.records import Post

# A fingerprint has a hash of time and author in its upper half, and of the text in its lower half.
# A post whose id alone identifies it has the fingerprint ANY.
TIME_HALF, TEXT_HALF, ANY = np.int64(-1 << 32), np.int64(0xFFFF_FFFF), 0
_ODD_64_BIT = np.int64(-0x61C8864680B583EB)


def _hashes(texts: Iterable[str]) -> Ints:
    hashes = [xxh3_64_intdigest(text.encode()) for text in texts]
    return np.array(hashes, np.uint64).view(np.int64)


def history_keys(post_keys: Ints, posts: Sequence[Post]) -> Ints:
    """With the text in it, such a key cannot be found from the id of a deleted post."""
    return np.asarray(post_keys ^ _hashes(post.text for post in posts))


def fingerprints(posts: Sequence[Post], seconds: NDArray[np.float64]) -> Ints:
    """`seconds` are the posts' Unix times."""
    local = np.array([post.local_id for post in posts], dtype=bool)
    if not local.any():
        return np.full(len(posts), ANY, np.int64)
    texts = _hashes(post.text for post in posts)
    times = np.rint(seconds * 1e6).astype(np.int64)
    # A date with no time of day is shared by all of a day's posts, so it proves nothing.
    times += np.where(seconds % DAY_S == 0, texts, 0)
    # Two authors can use one id in the same second, and neither has edited the other's post.
    times += _hashes(post.author or "" for post in posts)
    return np.where(local, times * _ODD_64_BIT & TIME_HALF | texts & TEXT_HALF, ANY)


def are_same_post(first: Ints, second: Ints) -> np.ndarray:
    """For pairs of fingerprints of posts that have one source and id."""
    differences = first ^ second
    agree = (differences & TIME_HALF == 0) | (differences & TEXT_HALF == 0)
    return np.asarray(agree | (first == ANY) | (second == ANY))
