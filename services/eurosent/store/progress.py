"""The part of a commit that records how far each source has delivered."""

from collections.abc import Sequence

from eurosent.store.backend import Transaction
from eurosent.store.tables import load, pack
from eurosent_core.counting.progress import Progress
from eurosent_core.counting.scored import Scored


def hear_pulses(tx: Transaction, batches: Sequence[Scored], outside: bool) -> None:
    pulses = [pulse for batch in batches for pulse in batch.pulses]
    if pulses or outside:
        progress = load(tx, "progress", Progress)
        if outside:
            progress.note_outside_posts()
        for pulse in pulses:
            progress.hear(pulse)
        tx.save("progress", pack(progress))
