"""Number surface forms, by an open-addressing table of their hashes.

An entry holds a hash's upper 40 bits above its form's number plus one; the lower bits choose
the slot. New words join the table, and their bytes are handed back for stemming.
"""

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Ids, Ints, inlined, kernel
from eurosent_core.kernels.instructions import next_marked, pick, prefetch
from eurosent_core.text.characters import SYMBOL_MARK
from eurosent_core.text.hashing import span_hash, word_hash

WORD, SYMBOL, NUMBER, MARK, CASHTAG, MENTION = range(6)

# The first forms of every table. There is no end to numbers, cashtags and mentions, so one gets a
# form of its own only if a lexicon names it. Otherwise it takes one of these, or is dropped.
FIXED_FORMS = ("<num>", "<+num>", "<-num>", "<year>", "<cash>", "<long>", ":)", ":(")
FIXED_FORMS += ("not", "can", "will", *",;:|.!?%$()")  # type: ignore[assignment]
NUM, PLUS_NUM, MINUS_NUM, YEAR, CASH, LONG, SMILE, FROWN, NOT, CAN, WILL = range(11)
UNNUMBERED = TABLE_FULL = -1

FORM_BITS = 24  # more forms than the largest text has words
_FORM_MASK = (1 << FORM_BITS) - 1
_NOTHING = word_hash("")
_NEWLINE = ord("\n")


def stand_in(form: str) -> str:
    """A number or cashtag that a lexicon names is still the same term as any other."""
    if form[0].isdigit():
        is_year = len(form) == 4 and form.isdigit() and "1900" <= form < "2100"
        return "<year>" if is_year else "<num>"
    return "<cash>" if form[0] == "$" and len(form) > 1 else form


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
def _look_up_once(
    text: Bytes,
    spans: Ids,
    count: int,
    table: Ints,
    keep_all: bool,
    forms: Ids,
    unsettled: Bytes,
    block: Ints,
) -> None:
    """Try each token's first slot, and mark the tokens that this does not settle.

    Waiting for the table is most of the work, so a `block` of tokens is hashed ahead.
    """
    for first in range(0, count, len(block)):
        size = np.uint64(min(len(block), count - first))
        own_spans, own_forms, marks = spans[first:], forms[first:], unsettled[first:]
        for token in range(size):
            start, end = int(own_spans[token, 0]), int(own_spans[token, 1])
            block[token] = value = span_hash(text, start, end)
            prefetch(table, value & len(table) - 1)
        for token in range(size):
            entry = table[np.uint64(block[token] & len(table) - 1)]
            is_found = (entry ^ block[token]) >> FORM_BITS == 0
            own_forms[token] = form = pick(is_found, (entry & _FORM_MASK) - 1, own_forms[token])
            is_open = ~is_found & (block[token] != _NOTHING) & ((entry != 0) | keep_all)
            marks[token] = (form < 0) | is_open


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
    unsettled: Bytes,
    block: Ints,
    fresh: Bytes,
) -> int:
    """Give each token with a span its form, and fill `fresh` with the new forms, a line each.

    `known` forms are in the table and in `hashes` already. With `keep_all`, numbers, cashtags and
    mentions join them too. Returns the size of `fresh`, or TABLE_FULL.
    """
    size = 0
    _look_up_once(text, spans, count, table, keep_all, forms, unsettled, block)
    at = next_marked(unsettled, 0, count)
    while at < count:
        token, at = np.uint64(at), next_marked(unsettled, at + 1, count)
        start, end = int(spans[token, 0]), int(spans[token, 1])
        value = span_hash(text, start, end)
        slot = find_slot(table, value)
        if table[np.uint64(slot)]:
            forms[token] = (table[np.uint64(slot)] & _FORM_MASK) - 1
            continue
        if forms[token] != UNNUMBERED and not keep_all:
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
