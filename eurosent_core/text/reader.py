"""Texts in; features, cues and topics out. Training and serving both read through this."""

import copy
from collections.abc import Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Flags, Ids, Ints, Scratch
from eurosent_core.kernels.instructions import LANES
from eurosent_core.text import features
from eurosent_core.text.clauses import ITEM_COLUMNS
from eurosent_core.text.features import DROPPED, PART_BITS, SYMBOLS, UNKNOWN
from eurosent_core.text.forms import CASHTAG, LONG, MARK, NUMBER, SYMBOL, WORD
from eurosent_core.text.lexicon import Lexicon
from eurosent_core.text.packing import PackedTexts
from eurosent_core.text.phrases import match
from eurosent_core.text.rules import STOP_WORDS, UNMARKED_NEGATIONS, TextRules, load_stemmer
from eurosent_core.text.tokens import Tokeniser, Tokens
from eurosent_core.text.trie import build_trie

_MAX_PART = (1 << PART_BITS) - 1


class Reading(NamedTuple):
    """Post i has keys[key_starts[i]:key_starts[i + 1]], and known[i] says if any word is a term.

    A row of `phrases` has a role, a first token and an end. The next `read` overwrites the arrays.
    """

    tokens: Tokens
    phrases: Ids
    cues: Ints
    topics: Ints
    keys: Ints
    key_starts: Ints
    origins: Ids
    known: Flags
    words: int
    unknown_words: int


class Reader:
    """With a `vocabulary`, other stems are unknown; without one, every stem is a term.

    `pinned` words get lasting form numbers, in `pinned_forms`. Not safe for two threads at once.
    """

    def __init__(
        self,
        rules: TextRules,
        lexicon: Lexicon,
        vocabulary: Sequence[str] | None = None,
        topics: Mapping[str, Sequence[str]] | None = None,
        pinned: Sequence[str] = (),
    ) -> None:
        self.tokeniser = Tokeniser()
        self._rules = rules
        self._stem = load_stemmer(rules.stemmer)
        self._frozen = vocabulary is not None
        self._parts = {symbol: part for part, symbol in enumerate(SYMBOLS, 1)}
        self.vocabulary_keys = self._keys(vocabulary or ())
        self._scratch = Scratch()
        self._kept_kinds = (
            1 << WORD
            | rules.emoji << SYMBOL
            | rules.marks << MARK
            | rules.numbers * (1 << NUMBER | 1 << CASHTAG)
        )
        tokens = self.tokeniser.pin([*pinned, *sorted(STOP_WORDS | UNMARKED_NEGATIONS)])
        self.pinned_forms = tokens.forms[tokens.starts[: len(pinned)]]
        self._trie = build_trie(lexicon, topics or {}, self.tokeniser)
        forms = self.tokeniser.forms
        self._part_of_form = np.array(self._stem_parts(list(map(_stand_in, forms))), np.int32)
        self._part_of_form[LONG] = UNKNOWN
        if rules.drop_stop_words:
            self._part_of_form[[form in STOP_WORDS for form in forms]] = DROPPED
        self._resolved, self._evictions = len(forms), self.tokeniser.evictions

    def twin(self) -> "Reader":
        """A copy for another thread. Only a reader with a vocabulary can be copied."""
        twin = copy.copy(self)
        twin.tokeniser, twin._scratch = self.tokeniser.twin(), Scratch()
        twin._stem = load_stemmer(self._rules.stemmer)
        twin._part_of_form = self._part_of_form.copy()
        return twin

    def read(self, packed: PackedTexts, with_origins: bool = False) -> Reading:
        """Origins say which tokens each feature came from, for an explanation."""
        tokens = self.tokeniser.read(packed)
        self._resolve_new_forms()
        forms, kinds, values, starts, _ = tokens
        count, posts, rules, scratch = len(forms), len(packed.texts), self._rules, self._scratch
        parts, phrases = scratch("parts", count, np.int32), scratch("phrases", count, np.int32, 3)
        phrase_starts = scratch("phrase starts", posts + 1, np.int64)
        cues, topics = np.empty(posts, np.int64), np.empty(posts, np.int64)
        openings = scratch("openings", count + LANES, np.uint8)
        found = match(
            forms, kinds, starts, *self._trie, openings, parts, phrases, phrase_starts, cues, topics
        )
        words, unknown = features.find_parts(
            forms, kinds, self._part_of_form, self._kept_kinds, parts
        )

        room = features.most_features(count, found, posts)
        keys = scratch("keys", room, np.int64)
        origins = np.empty((room * with_origins, 2), np.int32)
        key_starts, known = np.empty(posts + 1, np.int64), np.empty(posts, np.bool_)
        features.extract(
            parts, kinds, values, starts, phrases, phrase_starts,
            rules.ngrams, rules.negation, rules.direction,
            scratch("items", found + 1, np.int64, ITEM_COLUMNS),
            keys, origins, key_starts, known,
        )  # fmt: skip
        return Reading(
            tokens, phrases[:found], cues, topics, keys[: key_starts[-1]], key_starts, origins,
            known, words, unknown,
        )  # fmt: skip

    def names(self, keys: Ints) -> list[str]:
        """The name of each feature: its parts, with spaces between."""
        spelled = np.array(["", *self._parts], object)
        spaced = np.array(["", *(" " + part for part in self._parts)], object)
        first, second, third = (keys >> place * PART_BITS & _MAX_PART for place in range(3))
        return list(spelled[first] + spaced[second] + spaced[third])

    def _keys(self, names: Sequence[str]) -> Ints:
        if not names:
            return np.zeros(0, np.int64)
        sizes = np.fromiter(map(str.count, names, repeat(" ")), np.int64) + 1
        parts = np.array(self._intern(" ".join(names).split(" ")), np.int64)
        starts = np.cumsum(sizes) - sizes
        places = np.arange(len(parts)) - np.repeat(starts, sizes)
        return np.add.reduceat(parts << places * PART_BITS, starts)

    def _intern(self, stems: list[str]) -> list[int]:
        parts = self._parts
        numbers = [parts.setdefault(stem, len(parts) + 1) for stem in stems]
        if len(parts) > _MAX_PART:
            raise InputError(f"The texts hold over {_MAX_PART:,} different words. Use fewer.")
        return numbers

    def _stem_parts(self, forms: list[str]) -> list[int]:
        stems = self._stem(forms)
        if self._frozen:
            return list(map(self._parts.get, stems, repeat(UNKNOWN)))
        return self._intern(stems)

    def _resolve_new_forms(self) -> None:
        forms = self.tokeniser.forms
        if self._evictions != self.tokeniser.evictions:
            self._resolved, self._evictions = self.tokeniser.pinned, self.tokeniser.evictions
        if self._resolved == len(forms):
            return
        if len(forms) > len(self._part_of_form):
            self._part_of_form = np.resize(self._part_of_form, 2 * len(forms))
        self._part_of_form[self._resolved : len(forms)] = self._stem_parts(forms[self._resolved :])
        self._resolved = len(forms)


def _stand_in(form: str) -> str:
    """A number or cashtag that a lexicon names is still the same term as any other."""
    if form[0].isdigit():
        is_year = len(form) == 4 and form.isdigit() and "1900" <= form < "2100"
        return "<year>" if is_year else "<num>"
    if form[0] == "$" and len(form) > 1:
        return "<cash>"
    return "not" if form in UNMARKED_NEGATIONS else form
