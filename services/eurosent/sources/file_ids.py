"""Keep apart files that each number their posts from 1, as they come and go between restarts.

A replay can number such files in order. Here a prefix must not depend on which other files are
present, so it comes from the file's own first post.
"""

from collections.abc import Sequence

from xxhash import xxh32_hexdigest

from eurosent.files.posts.numberings import Numberings
from eurosent_core.records import Post

_OPENING_POSTS = 20


class FileIds:
    def __init__(self, unprefixed: list[Post]) -> None:
        """`unprefixed` is the start of the first numbered file, and is filled in if empty."""
        self._unprefixed = unprefixed
        self._numberings = Numberings()
        self._numberings.prefix_for(unprefixed)
        self._prefixes = {"": ""}

    def prefix_for(self, posts: Sequence[Post]) -> str:
        # Texts are hashed, since a cursor must hold none.
        opening = [
            Post(post.id, post.time, xxh32_hexdigest(post.text.encode()), post.source)
            for post in posts[:_OPENING_POSTS]
        ]
        if not self._unprefixed and any(post.id in ("0", "1") for post in opening):
            self._unprefixed += opening
        group = self._numberings.prefix_for(opening)
        if group not in self._prefixes:
            own = f"{opening[0].time.timestamp():.0f}-{opening[0].text}:"
            self._prefixes[group] = own + group if own in self._prefixes.values() else own
        return self._prefixes[group]
