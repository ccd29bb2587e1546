"""The part of a commit that records how far each source has delivered."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from eurosent.store.backend import Transaction
from eurosent.store.tables import load, pack
from eurosent_core.counting.counts import Ints
from eurosent_core.counting.progress import Progress
from eurosent_core.counting.scored import OUTCOME, TIME, Scored
from eurosent_core.records import UNDECIDED


def hear_pulses(tx: Transaction, batches: Sequence[Scored], outside: bool) -> None:
    pulses = [pulse for batch in batches for pulse in batch.pulses]
    if pulses or outside:
        progress = load(tx, "progress", Progress)
        if outside:
            progress.note_outside_posts(_times_by_source(batches))
        for pulse in pulses:
            progress.hear(pulse)
        tx.save("progress", pack(progress))


def _times_by_source(batches: Sequence[Scored]) -> dict[str, Ints]:
    times = defaultdict(list)
    for batch in batches:
        counted = batch.only(batch.rows[:, OUTCOME] < UNDECIDED)
        for post, time in zip(counted.posts, counted.rows[:, TIME].tolist(), strict=True):
            times[post.source].append(time)
    return {source: np.array(each, dtype=np.int64) for source, each in times.items()}
