"""Count and watch an archive as a whole: what `replay` and `--warm-up` share.

Nothing is watched until everything is counted, so the order of the posts cannot matter.
"""

from collections.abc import Iterable

import numpy as np

from eurosent.store import Store
from eurosent.store.tables import LAST_KEY
from eurosent_core import Classifier
from eurosent_core.counting.counts import DAY_S
from eurosent_core.counting.scored import score
from eurosent_core.records import Batch

_STRAY_AFTER_S = 7 * DAY_S


def count_all(store: Store, batches: Iterable[Batch], classifier: Classifier, now: float) -> None:
    for batch in batches:
        store.commit([score(batch, classifier)], now)


def first_stray_day(store: Store, now: float) -> int:
    """Where the posts with a mistaken date begin: in the future, and a week after all others.

    They are counted but not watched, since the years before them would be one long silence.
    """
    days = np.unique(
        [day for part in store.counts_in_parts(width_s=DAY_S) for day in np.unique(part.times)]
    )
    strays = days[1:][(days[1:] > now) & (np.diff(days) > _STRAY_AFTER_S)]
    return int(strays[0]) if len(strays) else LAST_KEY
