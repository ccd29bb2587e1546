"""Number surface forms, by an open-addressing table of their hashes.

An entry holds a hash's upper 40 bits above its form's number plus one; the lower bits choose
the slot. New words join the table, and their bytes are handed back for stemming.
"""

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Ids, Ints, inlined, kernel
from eurosent_core.text.characters import SYMBOL_MARK
from eurosent_core.text.hashing import span_hash

WORD, SYMBOL, NUMBER, MARK, CASHTAG, MENTION = range(6)

# The first forms of every table. There is no end to numbers, cashtags and mentions, so one gets a
# form of its own only if a lexicon names it. Otherwise it takes one of these, or is dropped.
FIXED_FORMS = ("<num>", "<+num>", "<-num>", "<year>", "<cash>", "<long>", ":)", ":(")
FIXED_FORMS += ("not", "can", "will", *",;:|.!?%$()")  # type: ignore[assignment]
NUM, PLUS_NUM, MINUS_NUM, YEAR, CASH, LONG, SMILE, FROWN, NOT, CAN, WILL = range(11)
UNNUMBERED = TABLE_FULL = -1

FORM_BITS = 24  # more forms than the largest text has words
_FORM_MASK = (1 << FORM_BITS) - 1
_NEWLINE = ord("\n")


@inlined
def find_slot(table: Ints, value: int) -> int:
    """The slot that holds this hash, or the free one that would."""
    slot = value & len(table) - 1
    while table[np.uint64(slot)] and (table[np.uint64(slot)] ^ value) >> FORM_BITS:
        slot = slot + 1 & len(table) - 1
    return slot


@kernel
def fill_table(table: Ints, hashes: Ints) -> None:
    for form in range(len(hashes)):
        table[find_slot(table, hashes[form])] = hashes[form] & ~_FORM_MASK | form + 1


@kernel
def number_forms(
    text: Bytes,
    spans: Ids,
    count: int,
    table: Ints,
    hashes: Ints,
    known: int,
    keep_all: bool,
    forms: Ids,
    fresh: Bytes,
) -> int:
    """Give each token with a span its form, and fill `fresh` with the new forms, a line each.

    `known` forms are in the table and in `hashes` already. With `keep_all`, numbers, cashtags and
    mentions join them too. Returns the size of `fresh`, or TABLE_FULL.
    """
    size = 0
    for token in range(np.uint64(count)):
        start, end = int(spans[token, 0]), int(spans[token, 1])
        value = span_hash(text, start, end)
        slot = find_slot(table, value)
        if table[np.uint64(slot)]:
            forms[token] = (table[np.uint64(slot)] & _FORM_MASK) - 1
            continue
        if start == end or (forms[token] != UNNUMBERED and not keep_all):
            continue
        if known == len(hashes):
            return TABLE_FULL
        forms[token], hashes[known] = known, value
        known += 1
        table[slot] = value & ~_FORM_MASK | known
        for byte in text[start:end]:
            fresh[size] = byte
            size += byte != SYMBOL_MARK
        fresh[size] = _NEWLINE
        size += 1
    return size
