"""The scoring step: a batch of posts in, one row of numbers a post out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from eurosent_core.counting.counts import Ints
from eurosent_core.counting.repeats import fingerprints
from eurosent_core.records import ALL_TOPICS, UNDECIDED, Batch, Deletion, Post, Pulse, Reject

if TYPE_CHECKING:
    from eurosent_core.model.classifier import BaseClassifier

# Columns of Scored.rows. STORY and CELL are 0 for a post that is not counted.
KEY, TIME, STORY, CELL, OUTCOME = range(5)
ROW_WIDTH = 5
# An outcome is a label's code, or this. Codes below UNDECIDED are counted.
IRRELEVANT = UNDECIDED + 1
# Among a cell's topics, this marks a post that only a stand-alone topic wants. It is no topic's
# name.
NOT_IN_ALL = "!all"
ENGLISH = "en"


class Reading(NamedTuple):
    """A post's class in one topic, for another signal or where its tone differs from its label."""

    signal: str
    topic: str
    class_name: str


class Cell(NamedTuple):
    """What decides which series a post is added to. Format 1 had only the first three fields."""

    source: str
    model: str
    topics: tuple[str, ...]
    lang: str = ENGLISH
    readings: tuple[Reading, ...] = ()

    @property
    def in_all(self) -> bool:
        return NOT_IN_ALL not in self.topics

    @property
    def named_topics(self) -> tuple[str, ...]:
        return tuple(name for name in self.topics if name != NOT_IN_ALL)

    @property
    def counted_topics(self) -> tuple[str, ...]:
        return (ALL_TOPICS, *self.topics) if self.in_all else self.named_topics


def stable_id(value: object) -> int:
    """A non-negative 63-bit hash of plain data, the same in every process and release."""
    return xxh3_64_intdigest(msgspec.msgpack.encode(value)) >> 1


def post_keys(posts: Sequence[Post] | Sequence[Deletion]) -> Ints:
    """A hash of source and id, by which a repeat or a deletion finds its post."""
    hashes = (xxh3_64_intdigest(f"{post.source}\0{post.id}".encode()) for post in posts)
    return np.fromiter(hashes, np.uint64, len(posts)).view(np.int64)


@dataclass(frozen=True)
class Scored:
    """`rows`, `posts` and `scores` each have an entry for every post read."""

    rows: Ints
    posts: Sequence[Post]
    scores: NDArray[np.float32]
    cells: dict[int, Cell]
    rejects: list[Reject] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)
    pulses: list[Pulse] = field(default_factory=list)
    terms: int = 0
    unknown_terms: int = 0
    # One for each row, or None if every post is identified by its id alone.
    fingerprints: Ints | None = None
    model: str = ""

    def only(self, chosen: NDArray[np.bool_]) -> "Scored":
        """The same with only the chosen posts."""
        if chosen.all():
            return self
        return replace(
            self,
            rows=self.rows[chosen],
            posts=list(compress(self.posts, chosen.tolist())),
            scores=self.scores[chosen],
            fingerprints=None if self.fingerprints is None else self.fingerprints[chosen],
        )


def score(batch: Batch, classifier: "BaseClassifier") -> Scored:
    posts = batch.posts
    seconds = np.array([post.time.timestamp() for post in posts])
    scored = score_texts(
        [post.text for post in posts],
        [post.lang for post in posts],
        [post.home for post in posts],
        [post.source for post in posts],
        seconds.astype(np.int64),
        classifier,
    )
    scored.rows[:, KEY] = post_keys(posts)
    return replace(
        scored,
        posts=posts,
        rejects=batch.rejects,
        deletions=batch.deletions,
        pulses=batch.pulses,
        fingerprints=fingerprints(posts, seconds),
    )


def score_texts(
    texts: list[str],
    langs: Sequence[str | None],
    homes: Sequence[str | None],
    sources: Sequence[str],
    times: Ints,
    classifier: "BaseClassifier",
) -> Scored:
    """The part that depends on the model. The result has no posts, and its rows have no keys."""
    result = classifier.classify(texts, langs, homes)
    rows = np.zeros((len(texts), ROW_WIDTH), dtype=np.int64)
    rows[:, TIME] = times
    relevant, standalone = result.relevant_array, result.topic_masks & classifier.standalone_mask
    keeps_label = relevant | (standalone != 0) | (result.label_codes == UNDECIDED)
    rows[:, OUTCOME] = np.where(keeps_label, result.label_codes, IRRELEVANT)

    chosen = np.flatnonzero(rows[:, OUTCOME] < UNDECIDED)
    masks, in_all = np.where(relevant, result.topic_masks, standalone)[chosen], relevant[chosen]
    counted_sources = map(sources.__getitem__, chosen.tolist())
    read_in = map(result.languages.__getitem__, result.lang_codes[chosen].tolist())
    places = list(zip(counted_sources, read_in, masks.tolist(), in_all.tolist(), strict=True))
    named = {
        place: _cell(*place, classifier.model_id, classifier.topic_names) for place in set(places)
    }
    # A copy outside `all` is another story, or it could take the place of a copy inside.
    rows[chosen, STORY] = result.stories[chosen] ^ ~in_all
    rows[chosen, CELL] = [named[place][0] for place in places]
    return Scored(
        rows,
        (),
        result.score_array.astype(np.float32),
        dict(named.values()),
        terms=result.terms,
        unknown_terms=result.unknown_terms,
        model=classifier.model_id,
    )


@lru_cache(maxsize=16_384)
def _cell(
    source: str, lang: str, mask: int, in_all: bool, model: str, names: tuple[str, ...]
) -> tuple[int, Cell]:
    # Pages, exports and mutes ask for a topic in lower case, however its owner typed it.
    topics = dict.fromkeys(name.lower() for bit, name in enumerate(names) if mask >> bit & 1)
    named = tuple(name for name in topics if name != ALL_TOPICS)
    cell = Cell(source, model, named if in_all else (NOT_IN_ALL, *named), lang)
    return stable_id(cell), cell
