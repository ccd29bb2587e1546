"""From one partition's records to the records that stand for them in the scored topic."""

from collections.abc import Iterator
from typing import Any

import structlog
from msgspec.structs import replace

from eurosent.cluster.processor.runs import Run
from eurosent.store.offsets import Origin
from eurosent.wire.posts import Traced, collected_at, reject_post, trace_records
from eurosent.wire.records import MAX_RECORD_BYTES, kind_of
from eurosent.wire.scored import Arrival, pack_scored
from eurosent_core import Classifier
from eurosent_core.counting.scored import Scored, score
from eurosent_core.records import Batch

# Scoring adds about 60 bytes a post, so this much input nearly always fits in one record.
_INPUT_BYTES = 700_000
# More failures than this in one batch are the release's fault, not the posts'.
_MOST_UNSCORABLE = 20

log = structlog.get_logger()


def score_records(run: Run, classifier: Classifier) -> list[tuple[Scored, bytes]]:
    """In order: a pulse is never ahead of a post that it vouches for."""
    records = run.records
    if len(records) > 1 and sum([len(record.value or b"") for record in records]) > _INPUT_BYTES:
        return [piece for half in run.halves() for piece in score_records(half, classifier)]
    kinds = list(map(kind_of, records))
    traced = trace_records(records)
    first = next((each for each, kind in zip(records, kinds, strict=True) if kind != "notes"), None)
    collected = first and (collected_at(first) or first.timestamp / 1000)
    outside = None in kinds and bool(traced.posts)
    return list(_Scorer(classifier, collected, outside, run.origin()).pieces(traced, last=True))


class _Scorer:
    def __init__(
        self, classifier: Classifier, collected: float | None, outside: bool, origin: Origin
    ) -> None:
        self._classifier, self._collected, self._outside = classifier, collected, outside
        self._origin = origin
        self._unscorable = 0

    def pieces(self, traced: Traced, *, last: bool) -> Iterator[tuple[Scored, bytes]]:
        """A batch that cannot be scored, or comes out too large, is halved until it can."""
        # The records count as read only with their last piece.
        end = self._origin.end if last else self._origin.start
        origin = replace(self._origin, end=end, posts=traced.posts, rejects=traced.rejects)
        try:
            scored = score(traced.batch, self._classifier)
            value = pack_scored(Arrival(scored, self._collected, self._outside, origin))
            if len(value) > MAX_RECORD_BYTES:
                raise OverflowError("too large for a record")
        except Exception as error:
            parts = _halves(traced) or [
                Traced(self._rejected(traced.batch, error), [], traced.posts)
            ]
        else:
            yield scored, value
            return
        for part in parts:
            yield from self.pieces(part, last=last and part is parts[-1])

    def _rejected(self, batch: Batch, error: Exception) -> Batch:
        self._unscorable += 1
        if not batch.posts or self._unscorable > _MOST_UNSCORABLE:
            raise error
        (post,) = batch.posts
        log.warning("A post could not be scored.", source=post.source, exc_info=error)
        return Batch(rejects=[reject_post(post, f"scoring failed ({type(error).__name__})")])


def _halves(traced: Traced) -> list[Traced]:
    """Nothing if the batch is a single item."""
    batch = traced.batch
    lists: list[list[Any]] = [batch.posts, batch.rejects, batch.deletions, batch.pulses]
    left = sum(map(len, lists)) // 2
    if not left:
        return []
    first, second = [], []
    for items in lists:
        first.append(items[:left])
        second.append(items[left:])
        left = max(left - len(items), 0)
    posts, rejects = len(first[0]), len(first[1])
    return [
        Traced(Batch(*first), traced.posts[:posts], traced.rejects[:rejects]),
        Traced(Batch(*second), traced.posts[posts:], traced.rejects[rejects:]),
    ]
