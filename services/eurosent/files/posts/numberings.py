"""Keep apart the posts of files that each number their rows from the start."""

from collections.abc import Sequence
from datetime import datetime

from eurosent_core.records import Post

_POSTS_COMPARED = 20

_Start = dict[tuple[str, str], tuple[datetime, str]]


class Numberings:
    """The first posts of the files read so far, grouped so that no group has a clash."""

    def __init__(self) -> None:
        self._groups: list[_Start] = []

    def prefix_for(self, posts: Sequence[Post]) -> str:
        """What to put before the ids of the file that starts with these posts."""
        first = posts[:_POSTS_COMPARED]
        if not any(post.id in ("0", "1") for post in first):
            return ""
        start = {(post.source, post.id): (post.time, post.text) for post in first}
        fitting = (n for n, group in enumerate(self._groups) if not _clash(start, group))
        number = next(fitting, len(self._groups))
        if number == len(self._groups):
            self._groups.append({})
        self._groups[number] |= start
        return f"{number + 1}:" if number else ""


def _clash(one: _Start, other: _Start) -> bool:
    """A repeat may come back with another time or an edited text, but not with both."""
    pairs = [(one[key], other[key]) for key in one.keys() & other.keys()]
    return sum(a[0] != b[0] and a[1] != b[1] for a, b in pairs) > len(pairs) / 2
