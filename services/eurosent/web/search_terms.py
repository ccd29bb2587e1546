"""What a typed search matches: whole words and quoted phrases, in any letter case.

A search compiles to one RE2 pattern for each term, and a text must match them all. RE2 is
what pyarrow runs, so the same patterns can filter a column of any size.

>>> texts = pa.chunked_array([["Oil falls", "Turmoil", "Italy's bond yields", "Yields on a bond"]])
>>> [matching(texts, compile_search(typed)).tolist() for typed in ("oil", "“bond yields”")]
[[0], [2]]
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from eurosent_core.counting.counts import Ints
from eurosent_core.errors import InputError

LONGEST_SEARCH = 1000

_QUOTES = '"“”„«»'
_APOSTROPHES = "'’‘ʼ`´"
# A phrase whose closing quote is missing runs to the end of the search.
_TERM = re.compile(rf"[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]?|([^\s{_QUOTES}]+)")
_PIECE = re.compile(r"(?P<space>\s+|(?<=\w)[-‐‑–](?=\w))|(?P<sharp_s>ss|ß)|.", re.IGNORECASE)
# RE2's \b knows only ASCII letters, and would find "conomie" in "économie".
_NOT_IN_A_WORD = r"[^\pL\pN\pM]"
# The class above takes milliseconds to compile, which pyarrow does again in every call.
_NOT_IN_AN_ASCII_WORD = "[^a-zA-Z0-9]"


class Term(NamedTuple):
    """Three tests, each stricter and slower than the one before. `pattern` decides.

    A text that matches has the ASCII letters of `clue` in some letter case, and matches `rough`.
    """

    clue: str
    rough: str
    pattern: str


def compile_search(typed: str) -> list[Term]:
    """The terms that a text must all match. An empty search has none."""
    if len(typed) > LONGEST_SEARCH:
        raise InputError(f"A search can have at most {LONGEST_SEARCH:,} characters. Shorten it.")
    typed = unicodedata.normalize("NFC", typed)
    terms = (
        phrase.strip() or word.strip(f",;:.!?(){_APOSTROPHES}") or word
        for phrase, word in _TERM.findall(typed)
    )
    return [
        Term(
            _clue(term),
            _term_pattern(term, _NOT_IN_AN_ASCII_WORD),
            _term_pattern(term, _NOT_IN_A_WORD),
        )
        for term in dict.fromkeys(terms)
        if term
    ]


def matching(
    texts: pa.ChunkedArray, terms: Sequence[Term], among: NDArray[np.bool_] | None = None
) -> Ints:
    """The indexes of the texts that match every term."""
    places = np.arange(len(texts))
    clues = [f"(?i){term.clue}" for term in terms if term.clue]
    if not all(_occurs(clue, texts) for clue in clues):
        return places[:0]
    if among is not None:
        places, texts = places[among], texts.filter(among)
    patterns = [term.rough for term in terms] + [term.pattern for term in terms]
    for pattern in clues + patterns:
        if not len(places):
            break
        # As bytes, a clue is found without the work of folding Unicode's letter cases.
        searched = texts.cast(pa.binary()) if pattern in clues else texts
        kept = pc.indices_nonzero(pc.match_substring_regex(searched, pattern))
        places, texts = places[kept.to_numpy()], texts.take(kept)
    return places


def _occurs(clue: str, texts: pa.ChunkedArray) -> bool:
    """Anywhere in the texts' bytes, which is three times as fast as asking text by text."""
    for chunk in filter(len, texts.chunks):
        data = chunk.buffers()[2]
        ends = pa.py_buffer(np.array([0, data.size], np.int64))
        whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, data])
        if pc.match_substring_regex(whole, clue)[0].as_py():
            return True
    return False


def _clue(term: str) -> str:
    """The longest run of letters that has only one spelling."""
    return max(re.split("ss|[^a-z0-9]", term, flags=re.IGNORECASE | re.ASCII), key=len)


def _term_pattern(term: str, edge: str) -> str:
    """A star at either end of a term lets the word go on there."""
    letters = term.strip("*") or term
    before = f"(?:^|{edge})" if _needs_word_edge(term[0]) else ""
    after = f"(?:$|{edge})" if _needs_word_edge(term[-1]) else ""
    return f"{before}(?i:{''.join(map(_piece_pattern, _PIECE.finditer(letters)))}){after}"


def _needs_word_edge(character: str) -> bool:
    # Wide characters belong to scripts, such as Chinese, that put no space between words.
    return character.isalnum() and unicodedata.east_asian_width(character) != "W"


def _piece_pattern(piece: re.Match[str]) -> str:
    if piece["space"]:
        return r"[\s\pZ\p{Pd}]+"
    if piece["sharp_s"]:
        return "(?:ss|ß)"
    if piece[0] in _APOSTROPHES:
        return f"[{_APOSTROPHES}]"
    # An accent may be part of its letter, or a character of its own after it.
    spellings = dict.fromkeys([piece[0], unicodedata.normalize("NFD", piece[0])])
    return f"(?:{'|'.join(map(_escaped, spellings))})"


def _escaped(text: str) -> str:
    return "".join(each if each.isalnum() else rf"\x{{{ord(each):x}}}" for each in text)
