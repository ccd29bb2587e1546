"""Compile the kernels ahead of their first use: python -m eurosent_core.precompile"""

import numpy as np

from eurosent_core import Classifier
from eurosent_core.alerts.watcher import Watcher
from eurosent_core.counting.counts import BUCKET_S, COLUMNS, Counts


def compile_watcher() -> None:
    none = np.zeros(0, np.int64)
    nothing = Counts(none, none, none.reshape(0, len(COLUMNS)), [])
    Watcher(0, 1).advance(nothing, BUCKET_S, [], lambda start, end: [])


if __name__ == "__main__":
    Classifier.load().explain("Euro area output grows")
    compile_watcher()
