"""The only posts whose text is kept: a few for each bucket, and the latest.

Alerts quote some of them (see `watch`). A post that its author deletes loses its text in
all three places.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from operator import attrgetter

import numpy as np

from eurosent.store.backend import Transaction
from eurosent.store.tables import Tables, load, matrix, pack, paginate, unpack
from eurosent_core.counting import tally
from eurosent_core.counting.counts import Ints, bucket_start, distinct
from eurosent_core.counting.scored import KEY, TIME, Cell, Scored, post_keys, stable_id
from eurosent_core.records import LABELS, Example

LATEST_KEPT = 50
TEXT_KEPT_CHARS = 1000

in_time_order = attrgetter("time", "key")


class Texts:
    """The newly counted `rows` of some batches; `places` says which of their posts they are."""

    def __init__(
        self, batches: Sequence[Scored], rows: Ints, places: Ints, cells: Mapping[int, Cell]
    ) -> None:
        self.rows, self.cells = rows, cells
        self.deleted = post_keys([gone for batch in batches for gone in batch.deletions]).tolist()
        self._batches = batches
        firsts = np.cumsum([0, *(len(batch.scores) for batch in batches)])
        self._batch = np.searchsorted(firsts, places, side="right") - 1
        self._place = places - firsts[self._batch]
        self._scores = np.concatenate([batch.scores for batch in batches])[places]

    def examples(self, chosen: Ints) -> list[Example]:
        places = zip(self._batch[chosen].tolist(), self._place[chosen].tolist(), strict=True)
        posts = [self._batches[batch].posts[place] for batch, place in places]
        scores = self._scores[chosen].astype(np.float64).round(3).tolist()
        return [
            Example(
                key, story, time, LABELS[label], score, self.cells[cell].named_topics,
                post.source, post.id, post.text[:TEXT_KEPT_CHARS], post.url,
                self.cells[cell].in_all, self.cells[cell].lang, post.home,
            )
            for key, time, story, cell, label, score, post in zip(
                *self.rows[chosen].T.tolist(), scores, posts, strict=True
            )
        ]  # fmt: skip


def keep_examples(
    tx: Transaction, tables: Tables, texts: Texts, overdue: list[int], age: int
) -> list[Example]:
    """Returns the posts whose texts may have been stored."""
    deleted = [*texts.deleted, *overdue]
    if not len(texts.rows) and not deleted:
        return []
    keys = texts.rows[:, KEY]
    topics = {key: _topic_ids(cell) for key, cell in texts.cells.items()}
    candidates = tally.example_candidates(texts.rows, topics)
    pages = tx.get(tables.examples, distinct(candidates[:, 0]).tolist())
    before = matrix(pages.values(), tally.EXAMPLE_WIDTH)
    after = tally.lowest_stories(np.concatenate([before, candidates]))
    kept = set(after[:, tally.EXAMPLE_KEY].tolist())

    # Posts are visited in the order in which they lie in memory, and stored in that of their keys.
    winning = np.fromiter(map(kept.__contains__, keys.tolist()), bool, len(keys)).nonzero()[0]
    last = np.lexsort((keys, texts.rows[:, TIME]))[-LATEST_KEPT:]
    chosen = texts.examples(np.concatenate([winning, last]))
    newest = chosen[len(winning) :]
    packed, order = list(map(pack, chosen)), keys[winning].argsort()
    by_key = zip(keys[winning[order]].tolist(), order.tolist(), strict=True)
    # A deletion can overtake its post, on another partition.
    withdrawn = {*deleted, *tx.get(tables.withdrawn, [e.key for e in chosen])}
    latest = [e for e in (*load(tx, "latest", list[Example]), *newest) if e.key not in withdrawn]
    latest.sort(key=in_time_order, reverse=True)

    evicted = set(before[:, tally.EXAMPLE_KEY].tolist()) - kept
    tx.delete(tables.texts, [*evicted, *deleted])
    tx.delete(tables.quoted, deleted)
    tx.put(tables.withdrawn, dict.fromkeys(texts.deleted, b""), age)
    tx.put(tables.examples, paginate(after[:, 0], after), age)
    tx.put(tables.texts, {key: packed[at] for key, at in by_key if key not in withdrawn}, age)
    tx.save("latest", pack(latest[:LATEST_KEPT]))
    return chosen


def read_examples(tx: Transaction, tables: Tables, start: int, end: int) -> list[Example]:
    pages = tx.scan(tables.examples, bucket_start(start), end)
    rows = matrix((page for _, page in pages), tally.EXAMPLE_WIDTH)
    texts = tx.get(tables.texts, distinct(rows[:, tally.EXAMPLE_KEY]).tolist())
    found = [unpack(text, Example) for text in texts.values()]
    return sorted([e for e in found if start <= e.time < end], key=in_time_order)


@lru_cache(maxsize=16_384)
def _topic_ids(cell: Cell) -> list[int]:
    return [stable_id(topic) for topic in cell.counted_topics]
