"""A table of surface forms around the scanner.

>>> tokeniser = Tokeniser()
>>> tokeniser.spell(tokeniser.read(pack(["RT @x: Greece won't cut 5% https://t.co/a :("])))
[['greece', 'will', 'not', 'cut', '<num>', '%', ':(']]
"""

import copy
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Ids, Ints, Scratch, Weights
from eurosent_core.text.characters import simplify, simplify_character
from eurosent_core.text.forms import FIXED_FORMS, TABLE_FULL, fill_table, number_forms
from eurosent_core.text.hashing import word_hash
from eurosent_core.text.packing import PackedTexts, pack
from eurosent_core.text.scan import scan

_SLOTS_PER_FORM = 3


class Tokens(NamedTuple):
    """Post i has the tokens starts[i] to starts[i + 1]. Only numbers have `values`: one as read
    with a decimal point, and one as read with a decimal comma.
    """

    forms: Ids
    kinds: Bytes
    values: Weights
    starts: Ints
    stories: Ints


class Tokeniser:
    """Numbers each form as it first appears. Not safe for two threads at once.

    Pinned forms keep their numbers for good. The others are a cache, emptied when it is full.
    Each `read` overwrites the arrays that the last one returned.
    """

    def __init__(self, slots: int = 1 << 17) -> None:
        self.forms: list[str] = list(FIXED_FORMS)
        self.pinned = len(self.forms)
        self.evictions = 0
        self._scratch = Scratch()
        self._hashes = np.array([word_hash(form) for form in self.forms])
        self._empty_cache(slots)

    @property
    def capacity(self) -> int:
        """How many forms there can be before the next eviction."""
        return len(self._hashes)

    def twin(self) -> "Tokeniser":
        """A copy for another thread."""
        twin = copy.copy(self)
        twin.forms, twin._scratch = list(self.forms), Scratch()
        twin._table, twin._hashes = self._table.copy(), self._hashes.copy()
        return twin

    def pin(self, texts: Sequence[str]) -> Tokens:
        tokens = self.read(pack(texts), keep_all=True)
        self.pinned = len(self.forms)
        return tokens

    def read(self, packed: PackedTexts, keep_all: bool = False) -> Tokens:
        scratch = self._scratch
        text = simplify(packed, scratch)
        size, posts = len(text), len(packed.texts)
        forms, kinds = scratch("forms", size, np.int32), scratch("kinds", size, np.uint8)
        spans, values = scratch("spans", size, np.int32, 2), scratch("values", size, np.float32, 2)
        spare = scratch("spare", 2 * size, np.uint8)
        unsettled = scratch("unsettled", size, np.uint8)
        starts, stories = np.empty(posts + 1, np.int64), np.empty(posts, np.int64)
        while True:
            known, table = len(self.forms), self._table
            count = scan(text, table, keep_all, forms, kinds, spans, values, starts, stories, spare)
            fresh = number_forms(
                text, spans, count, table, self._hashes, known, keep_all,
                forms, unsettled, scratch("block", 96, np.int64), spare,
            )  # fmt: skip
            if fresh != TABLE_FULL:
                break
            self._empty_cache(len(table) * (2 if known == self.pinned else 1))
            self.evictions += 1
        if fresh:
            self.forms += spare[: fresh - 1].tobytes().decode().split("\n")
        return Tokens(forms[:count], kinds[:count], values[:count], starts, stories)

    def spell(self, tokens: Tokens) -> list[list[str]]:
        spelled = [self.forms[form] for form in tokens.forms.tolist()]
        return [spelled[start:end] for start, end in pairwise(tokens.starts.tolist())]

    def _empty_cache(self, slots: int) -> None:
        del self.forms[self.pinned :]
        self._table = np.zeros(slots, np.int64)
        self._hashes = np.resize(self._hashes, max(self.pinned, slots // _SLOTS_PER_FORM))
        fill_table(self._table, self._hashes[: self.pinned])


def plain_words(words: Sequence[str]) -> list[str]:
    """Single words as forms are spelt.

    >>> plain_words(["Zurück", "où"])
    ['zuruck', 'ou']
    """
    return [
        word.lower() if word.isascii() else "".join(map(simplify_character, word)) for word in words
    ]
