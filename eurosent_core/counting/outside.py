"""How long to wait for an outside producer, which sends posts and no heartbeats.

Only its posts' own times say how far it has come, so the wait is learnt from them.
"""

from statistics import median_low

import numpy as np
from msgspec import Struct, field

from eurosent_core.counting.counts import BUCKET_S, HOUR_S, Ints, bucket_start

# Every source's alerts wait with it, so a producer that is later than this is not waited for.
LONGEST_WAIT_S = 2 * HOUR_S
_SAMPLES_KEPT = 6
_SHARE_WAITED_FOR = 0.9


class OutsideSource(Struct):
    """`newest` is the time of its latest post, which came `quiet_s` ago.

    `lateness` has a sample for each of the last five-minute spans in which posts came:
    how many of them were late by 0, 1, 2... buckets. `sampled_at` is the latest such span.
    """

    posts: int = 0
    newest: int = 0
    quiet_s: int = 0
    sampled_at: int = 0
    # With one punctual sample to begin with, a single backlog is not taken for a habit.
    lateness: list[list[int]] = field(default_factory=lambda: [[1]])

    @property
    def reached(self) -> int:
        """The time of a post that it would send now."""
        return self.newest + self.quiet_s

    @property
    def usual_lateness_s(self) -> int:
        """Nine posts in ten are less late than this, to the bucket below, in most samples."""
        buckets = [
            int(np.searchsorted(np.cumsum(sample), _SHARE_WAITED_FOR * sum(sample)))
            for sample in self.lateness
        ]
        return median_low(buckets) * BUCKET_S

    def note_posts(self, times: Ints, now: int) -> None:
        self.posts += len(times)
        if times.max() > self.newest:
            self.newest, self.quiet_s = int(times.max()), 0
        late_s = np.maximum(now - times[now - times <= LONGEST_WAIT_S], 0)
        if not len(late_s):
            return
        if bucket_start(now) != self.sampled_at:
            self.sampled_at = bucket_start(now)
            self.lateness = [*self.lateness, []][-_SAMPLES_KEPT:]
        earlier = self.lateness[-1]
        sample = np.bincount(late_s // BUCKET_S, minlength=len(earlier))
        sample[: len(earlier)] += np.array(earlier, dtype=np.int64)
        self.lateness[-1] = sample.tolist()
