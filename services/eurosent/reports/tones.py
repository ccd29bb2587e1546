"""How sure a tone is, given the number of stories behind it."""

import numpy as np
from numpy.typing import NDArray

from eurosent_core.counting.counts import Ints
from eurosent_core.records import NEGATIVE, POSITIVE

Floats = NDArray[np.float64]

_Z_95 = 1.96


def tone_interval(by_class: Ints) -> tuple[Floats, Floats]:
    """The 95% interval of each tone along the last axis; NaN where nothing was counted.

    It is the normal interval after adding one positive and one negative story. Without
    those two, a few stories that all agree would seem certain.

    >>> [round(float(edge), 2) for edge in tone_interval(np.array([2, 13, 6]))]
    [-0.77, -0.19]
    """
    stories = by_class.sum(axis=-1)
    padded = np.where(stories > 0, stories + 2, np.nan)
    positive, negative = ((by_class[..., label] + 1) / padded for label in (POSITIVE, NEGATIVE))
    centre = positive - negative
    margin = _Z_95 * np.sqrt((positive + negative - centre**2) / padded)
    return np.clip(centre - margin, -1, 1), np.clip(centre + margin, -1, 1)
