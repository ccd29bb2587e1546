"""Count and watch an archive as a whole: what `replay` and `--warm-up` share.

Nothing is watched until everything is counted, so the order of the posts cannot matter.
"""

from collections.abc import Iterable

import numpy as np

from eurosent.store import Store
from eurosent_core import Classifier
from eurosent_core.counting.counts import DAY_S
from eurosent_core.counting.scored import score
from eurosent_core.records import Batch

_STRAY_AFTER_S = 7 * DAY_S


def count_all(store: Store, batches: Iterable[Batch], classifier: Classifier, now: float) -> None:
    for batch in batches:
        store.commit([score(batch, classifier)], now)


def archive_span(store: Store, now: float) -> tuple[int, int] | None:
    """The span of the counts, without stray posts from the future: those close nothing."""
    days = np.unique(
        [day for part in store.counts_in_parts(width_s=DAY_S) for day in np.unique(part.times)]
    )
    strays = days[1:][(days[1:] > now) & (np.diff(days) > _STRAY_AFTER_S)]
    return store.span(before=int(strays[0])) if len(strays) else store.span()
