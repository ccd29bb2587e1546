"""The names under which the relevance gate may have a weight for a form.

Beside the form itself there are its first five letters, which stand for its stem and for its kin
in other languages, and its last five, which stand for the head of a compound.

>>> clues_of(["exporte", "ecb"])
[['exporte', 'ecb'], ['expor-', ''], ['-porte', '']]
"""

from collections.abc import Sequence

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Ints, Weights, inlined, kernel
from eurosent_core.text.hashing import span_hash
from eurosent_core.text.tables import NEWLINE, KeyTable, as_lines, word_keys

_AFFIX = 5
_DASH = ord("-")


def clues_of(forms: list[str]) -> list[list[str]]:
    return [
        forms,
        [form[:_AFFIX] + "-" if len(form) >= _AFFIX else "" for form in forms],
        ["-" + form[-_AFFIX:] if len(form) > _AFFIX else "" for form in forms],
    ]


class ClueWeights:
    def __init__(self, clues: Sequence[str], weights: Sequence[float]) -> None:
        self._table = KeyTable(word_keys(clues))
        self._weights = np.array([*weights, 0], np.float32)  # the last is for an absent clue

    def of_forms(self, forms: list[str]) -> Weights:
        """The sum of each form's weights. The keys are those of the names in `clues_of`."""
        keys = np.zeros((len(forms), 3), np.int64)
        _clue_keys(as_lines(forms), np.zeros(4 * _AFFIX + 32, np.uint8), keys)
        return np.asarray(self._weights[self._table.find(keys.ravel())].reshape(-1, 3).sum(axis=1))


@inlined
def _starts_a_letter(byte: int) -> bool:
    return byte & 0xC0 != 0x80


@kernel
def _clue_keys(lines: Bytes, name: Bytes, keys: Ints) -> None:
    start = form = 0
    for end in range(len(lines)):
        if lines[end] != NEWLINE:
            continue
        keys[form, 0] = span_hash(lines, start, end)
        at, letters = start, 0
        while at < end and letters < _AFFIX:
            name[at - start] = lines[at]
            at += 1
            letters += _starts_a_letter(lines[at])
        if letters == _AFFIX:
            name[at - start] = _DASH
            keys[form, 1] = span_hash(name, 0, at - start + 1)
        if at < end:
            at, letters = end, 0
            while letters < _AFFIX:
                at -= 1
                letters += _starts_a_letter(lines[at])
            name[0] = _DASH
            for place in range(at, end):
                name[1 + place - at] = lines[place]
            keys[form, 2] = span_hash(name, 0, end - at + 1)
        start, form = end + 1, form + 1
