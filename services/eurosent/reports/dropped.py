"""The rows of a replay that its chart does not show, each with the reason, for the report."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import islice
from typing import NamedTuple

from eurosent_core.counting.scored import IRRELEVANT, OUTCOME, TIME, Scored
from eurosent_core.records import UNDECIDED, Batch, Post, Reject, iso_time

# The report is one page, so it lists rows from the start of an archive only.
POSTS_LISTED = 500
_LONGEST_TEXT = 280
_REASONS = {
    "repeated": "the same post came earlier",
    "irrelevant": "not about the euro-area economy",
    "undecided": "in a language that the model lacks, or with no known word",
    "future": "dated in the future: counted, but not in the chart",
}


class Row(NamedTuple):
    """`place` is a post's time, or the file and line of a row that could not be read."""

    place: str
    text: str
    reason: str


@dataclass
class DroppedRows:
    """Watches the batches go by. `now` is in Unix seconds."""

    now: float
    _first: list[tuple[Post, int]] = field(default_factory=list)
    _latest: list[Post] = field(default_factory=list)
    _deleted: set[tuple[str, str]] = field(default_factory=set)

    def add(self, batch: Batch, scored: Scored) -> None:
        room = POSTS_LISTED - len(self._first)
        self._first += zip(batch.posts[:room], scored.rows[:room, OUTCOME].tolist(), strict=True)
        is_counted = scored.rows[:, OUTCOME] < UNDECIDED
        future = [*scored.only(is_counted & (scored.rows[:, TIME] > self.now)).posts]
        self._latest = nlargest(POSTS_LISTED, self._latest + future, key=lambda post: post.time)
        self._deleted |= {(deletion.source, deletion.id) for deletion in batch.deletions}

    def after(self, end: int) -> list[Post]:
        """The counted posts from the future that lie beyond the chart's `end`."""
        return [post for post in reversed(self._latest) if post.time.timestamp() >= end]

    def rows(self, rejects: Iterable[Reject], end: int) -> Sequence[Row]:
        rows = [
            Row(reject.where, _shortened(reject.raw.decode(errors="replace")), reject.reason)
            for reject in islice(rejects, POSTS_LISTED)
        ]
        rows += [self._row(post, "future") for post in self.after(end)]
        seen: set[object] = set()
        for post, outcome in self._first:
            marks = {(post.source, post.id, post.time), (post.source, post.id, post.text)}
            if marks & seen:
                rows.append(self._row(post, "repeated"))
            elif outcome in (IRRELEVANT, UNDECIDED):
                rows.append(self._row(post, "irrelevant" if outcome == IRRELEVANT else "undecided"))
            seen |= marks
        return rows

    def _row(self, post: Post, kind: str) -> Row:
        text = "(deleted)" if (post.source, post.id) in self._deleted else _shortened(post.text)
        return Row(iso_time(post.time.timestamp())[:16].replace("T", " "), text, _REASONS[kind])


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
