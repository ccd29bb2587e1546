"""Turn each post's tokens into its language's words: a compound becomes two.

What a form is in a language is worked out in Python once, and kept in a table.
"""

from typing import NamedTuple

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Flags, Floats, Ids, Ints, Weights, kernel
from eurosent_core.text.features import DROPPED, UNKNOWN
from eurosent_core.text.forms import NUMBER, WORD

# Columns of a form's entry: for each of its one or two words, the word's number in the trie and
# its part. The table starts out as zeros, so numbers are stored plus one.
ENTRY_COLUMNS = 4
FIRST_NUMBER, FIRST_PART, SECOND_NUMBER, SECOND_PART = range(ENTRY_COLUMNS)
_ASKED_FOR = -1


class Words(NamedTuple):
    """Post i has the words starts[i] to starts[i + 1]. Only numbers have a value."""

    numbers: Ids
    parts: Ids
    kinds: Bytes
    values: Weights
    starts: Ints


@kernel
def list_missing(forms: Ids, starts: Ints, langs: np.ndarray, entries: Ids, missing: Ids) -> int:
    """Fill and count the pairs of language and form that have no entry yet."""
    count = 0
    for post in range(len(langs)):
        lang = np.uint64(langs[post])
        for at in range(np.uint64(starts[post]), np.uint64(starts[post + 1])):
            if not entries[lang, np.uint64(forms[at]), FIRST_NUMBER]:
                entries[lang, np.uint64(forms[at]), FIRST_NUMBER] = _ASKED_FOR
                missing[count, 0], missing[count, 1] = lang, forms[at]
                count += 1
    return count


@kernel
def look_up(
    forms: Ids,
    token_kinds: Bytes,
    token_values: Weights,
    token_starts: Ints,
    langs: np.ndarray,
    decimal_commas: Flags,
    entries: Ids,
    gate_weights: Weights,
    kept_kinds: int,
    numbers: Ids,
    parts: Ids,
    kinds: Bytes,
    values: Weights,
    starts: Ints,
    gate_sums: Floats,
) -> tuple[int, int]:
    """Fill the arrays of `Words`, and each post's sum of gate weights.

    Returns how many words there are, numbers and marks aside, and how many of them are unknown.
    """
    size = np.uint64(0)
    words = unknown = starts[0] = 0
    for post in range(len(langs)):
        lang, total = np.uint64(langs[post]), 0.0
        for at in range(np.uint64(token_starts[post]), np.uint64(token_starts[post + 1])):
            form, kind = np.uint64(forms[at]), token_kinds[at]
            total += gate_weights[form]
            part = entries[lang, form, FIRST_PART] | (kept_kinds >> kind & 1) - 1
            numbers[size], parts[size] = entries[lang, form, FIRST_NUMBER] - 1, part
            kinds[size] = kind
            if kind == NUMBER:
                values[size] = token_values[at, int(decimal_commas[lang])]
            size += np.uint64(1)
            words += (kind == WORD) & (part != DROPPED)
            unknown += (kind == WORD) & (part == UNKNOWN)
            if entries[lang, form, SECOND_NUMBER]:
                numbers[size] = entries[lang, form, SECOND_NUMBER] - 1
                parts[size], kinds[size] = entries[lang, form, SECOND_PART], kind
                size += np.uint64(1)
        starts[post + 1], gate_sums[post] = size, total
    return words, unknown
