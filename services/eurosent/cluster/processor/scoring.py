"""From one partition's records to the records that stand for them in the scored topic."""

from collections.abc import Iterator, Sequence
from typing import Any

import structlog

from eurosent.wire.posts import collected_at, read_records, reject_post
from eurosent.wire.records import MAX_RECORD_BYTES, kind_of
from eurosent.wire.scored import Arrival, pack_scored
from eurosent_core import Classifier
from eurosent_core.counting.scored import Scored, score
from eurosent_core.records import Batch

# Scoring adds 52 bytes a post, so this much input nearly always fits in one record.
_INPUT_BYTES = 700_000
# More failures than this in one batch are the release's fault, not the posts'.
_MOST_UNSCORABLE = 20

log = structlog.get_logger()


def score_records(records: Sequence[Any], classifier: Classifier) -> list[tuple[Scored, bytes]]:
    """In order: a pulse is never ahead of a post that it vouches for."""
    if len(records) > 1 and sum([len(record.value or b"") for record in records]) > _INPUT_BYTES:
        half = len(records) // 2
        return score_records(records[:half], classifier) + score_records(records[half:], classifier)
    kinds = list(map(kind_of, records))
    batch = read_records(records)
    first = next((each for each, kind in zip(records, kinds, strict=True) if kind != "notes"), None)
    collected = first and (collected_at(first) or first.timestamp / 1000)
    outside = None in kinds and bool(batch.posts)
    return list(_Scorer(classifier, collected, outside).pieces(batch))


class _Scorer:
    def __init__(self, classifier: Classifier, collected: float | None, outside: bool) -> None:
        self._classifier, self._collected, self._outside = classifier, collected, outside
        self._unscorable = 0

    def pieces(self, batch: Batch) -> Iterator[tuple[Scored, bytes]]:
        """A batch that cannot be scored, or comes out too large, is halved until it can."""
        try:
            scored = score(batch, self._classifier)
            value = pack_scored(Arrival(scored, self._collected, self._outside))
            if len(value) > MAX_RECORD_BYTES:
                raise OverflowError("too large for a record")
        except Exception as error:
            parts = _halves(batch) or [self._rejected(batch, error)]
        else:
            yield scored, value
            return
        for part in parts:
            yield from self.pieces(part)

    def _rejected(self, batch: Batch, error: Exception) -> Batch:
        self._unscorable += 1
        if not batch.posts or self._unscorable > _MOST_UNSCORABLE:
            raise error
        (post,) = batch.posts
        log.warning("A post could not be scored.", source=post.source, exc_info=error)
        return Batch(rejects=[reject_post(post, f"scoring failed ({type(error).__name__})")])


def _halves(batch: Batch) -> list[Batch]:
    """Nothing if the batch is a single item."""
    lists: list[list[Any]] = [batch.posts, batch.rejects, batch.deletions, batch.pulses]
    left = sum(map(len, lists)) // 2
    if not left:
        return []
    first, second = [], []
    for items in lists:
        first.append(items[:left])
        second.append(items[left:])
        left = max(left - len(items), 0)
    return [Batch(*first), Batch(*second)]
