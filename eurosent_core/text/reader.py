"""Texts in; languages, features, cues and topics out. Training and serving both read with this."""

import copy
from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Bytes, Flags, Floats, Ids, Ints, Scratch
from eurosent_core.kernels.instructions import LANES
from eurosent_core.text import clauses, features, phrases
from eurosent_core.text.clues import ClueWeights
from eurosent_core.text.features import DROPPED, PART_BITS, SYMBOLS, UNKNOWN
from eurosent_core.text.forms import (
    CASH,
    CASHTAG,
    FIXED_FORMS,
    LONG,
    MARK,
    NOT,
    NUMBER,
    SYMBOL,
    WORD,
    stand_in,
)
from eurosent_core.text.identify import NO_TAG, Identifier
from eurosent_core.text.language_packs import ENGLISH, Grammar, LanguageSet
from eurosent_core.text.packing import PackedTexts
from eurosent_core.text.phrases import UNLISTED
from eurosent_core.text.rules import TextRules, load_stemmer
from eurosent_core.text.tags import language_of_tag
from eurosent_core.text.tokens import Tokeniser, Tokens
from eurosent_core.text.topics import is_member
from eurosent_core.text.trie import Phrasebook
from eurosent_core.text.words import (
    ENTRY_COLUMNS,
    FIRST_NUMBER,
    FIRST_PART,
    SECOND_NUMBER,
    SECOND_PART,
    Words,
    list_missing,
    look_up,
)

Tags = Sequence[str | None] | None

_MAX_PART = (1 << PART_BITS) - 1
_FORM_SLOTS = 1 << 18  # six languages have more everyday words than a smaller cache holds


class Reading(NamedTuple):
    """Post i has keys[key_starts[i]:key_starts[i + 1]], and known[i] says if any word is a term.

    `langs` and `guesses` are what `Identifier.identify` gives. A row of `phrases` has a role, a
    first word and an end. `more_topics` holds the bits that `topics` has no room for. The next
    `read` overwrites the arrays.
    """

    tokens: Tokens
    langs: np.ndarray
    guesses: Bytes
    words: Words
    gate_sums: Floats
    phrases: Ids
    cues: Ints
    topics: Ints
    more_topics: Ints
    keys: Ints
    key_starts: Ints
    origins: Ids
    known: Flags
    word_count: int
    unknown_words: int


class Reader:
    """With a `vocabulary`, other stems are unknown; without one, every stem is a term.

    Not safe for two threads at once.
    """

    def __init__(
        self,
        rules: TextRules,
        languages: LanguageSet,
        vocabulary: Sequence[str] | None = None,
        topics: Mapping[str, Sequence[str]] | None = None,
        clue_weights: ClueWeights | None = None,
    ) -> None:
        self._rules, self._codes = rules, list(languages.packs)
        self._grammars = [pack.grammar for pack in languages.packs.values()]
        self._decimal_commas = np.array([grammar.decimal_comma for grammar in self._grammars])
        self._habits = np.array(list(map(_habits, self._grammars)))
        self._frozen = vocabulary is not None
        self._parts = {symbol: part for part, symbol in enumerate(SYMBOLS, 1)}
        self.vocabulary_keys = self._keys(vocabulary or ())
        self._clue_weights = clue_weights
        self._kept_kinds = (
            1 << WORD
            | rules.emoji << SYMBOL
            | rules.marks << MARK
            | rules.numbers * (1 << NUMBER | 1 << CASHTAG)
        )
        self._phrasebook = Phrasebook(languages, topics or {})
        names = list(languages.lexicon.topics)
        self._home_bits = {name: 1 << bit for bit, name in enumerate(names) if is_member(name)}
        self._theme_cues = np.array([phrases.THEME_CUE.get(name, 0) for name in names], np.int64)
        self._cue_mask = (
            1 << len(phrases.LEXICON_CUES if languages.is_format_1 else phrases.CUES)
        ) - 1
        foreign = phrases.CUE["not English"] & self._cue_mask
        self._language_cues = np.array([foreign * (code != ENGLISH) for code in self._codes])
        self._identifier = Identifier(languages)
        self.tokeniser = Tokeniser(_FORM_SLOTS)
        nots = [word for grammar in self._grammars for word in grammar.spellings_of_not]
        # The scanner needs one text at least, and there may be nothing to pin.
        self.tokeniser.pin(["", *self._phrasebook.named_tokens(), *nots])
        self._start_afresh()

    def _start_afresh(self) -> None:
        """Forget what each form is. An entry's first index is its language."""
        self._scratch = Scratch()
        self._stemmers: dict[int, Callable[[list[str]], list[str]]] = {}
        self._met, self._evictions = 0, self.tokeniser.evictions
        self._entries = np.zeros(
            (len(self._codes), self.tokeniser.capacity, ENTRY_COLUMNS), np.int32
        )
        self._gate_weights = np.zeros(self.tokeniser.capacity, np.float32)

    def twin(self) -> "Reader":
        """A copy for another thread. Only a reader with a vocabulary can be copied."""
        twin = copy.copy(self)
        twin.tokeniser, twin._identifier = self.tokeniser.twin(), self._identifier.twin()
        twin._start_afresh()
        return twin

    def read(
        self, packed: PackedTexts, tags: Tags = None, homes: Tags = None, with_origins: bool = False
    ) -> Reading:
        """Origins say which words each feature came from, for an explanation."""
        tokens, posts = self.tokeniser.read(packed), len(packed.texts)
        self._meet_new_forms()
        langs, guesses = self._identifier.identify(tokens, _coded(tags, posts, self._tag_code))
        words, gate_sums, word_count, unknown = self._words(tokens, langs)

        count, scratch, rules = len(words.numbers), self._scratch, self._rules
        roots, meanings, edges, edge_bits, traits = self._phrasebook.trie
        listed = scratch("phrases", count, np.int32, 3)
        phrase_starts = scratch("phrase starts", posts + 1, np.int64)
        cues, topics, more_topics = np.empty((3, posts), np.int64)
        found = phrases.match(
            words.numbers, words.kinds, words.starts, roots, meanings, edges, edge_bits, traits,
            _coded(homes, posts, self._home_code), self._theme_cues, self._cue_mask,
            scratch("openings", count + LANES, np.uint8), scratch("firsts", count, np.int32),
            listed, phrase_starts, cues, topics, more_topics,
        )  # fmt: skip
        cues |= self._language_cues.take(langs)

        room = features.most_features(count, found, posts)
        keys = scratch("keys", room, np.int64)
        origins = np.empty((room * with_origins, 2), np.int32)
        key_starts, known = np.empty(posts + 1, np.int64), np.empty(posts, np.bool_)
        features.extract(
            words.parts, words.kinds, words.values, words.starts, listed, phrase_starts,
            langs, self._habits, rules.ngrams, rules.negation, rules.direction,
            scratch("items", found + 1, np.int64, clauses.ITEM_COLUMNS),
            keys, origins, key_starts, known,
        )  # fmt: skip
        return Reading(
            tokens, langs, guesses, words, gate_sums, listed[:found], cues, topics, more_topics,
            keys[: key_starts[-1]], key_starts, origins, known, word_count, unknown,
        )  # fmt: skip

    def spell(self, reading: Reading) -> list[str]:
        """The words of a reading of one post."""
        forms = self.tokeniser.spell(reading.tokens)[0]
        places, lasts = self._phrasebook.wordlist(self._codes[reading.langs[0]]).cut(forms)
        last_at = dict(zip(places, lasts, strict=True))
        return [word for at, form in enumerate(forms) for word in (form, last_at.get(at)) if word]

    def names(self, keys: Ints) -> list[str]:
        """The name of each feature: its parts, with spaces between."""
        spelled = np.array(["", *self._parts], object)
        spaced = np.array(["", *(" " + part for part in self._parts)], object)
        first, second, third = (keys >> place * PART_BITS & _MAX_PART for place in range(3))
        return list(spelled[first] + spaced[second] + spaced[third])

    def _tag_code(self, tag: str | None) -> int:
        code = language_of_tag(tag)
        return self._codes.index(code) if code in self._codes else NO_TAG

    def _home_code(self, home: str | None) -> int:
        code = (home or "").strip().lower()
        return self._home_bits.get(code, phrases.HOME_ELSEWHERE) if code else phrases.NO_HOME

    def _words(self, tokens: Tokens, langs: np.ndarray) -> tuple[Words, Floats, int, int]:
        scratch, count = self._scratch, len(tokens.forms)
        missing = scratch("missing", count, np.int32, 2)
        if size := list_missing(tokens.forms, tokens.starts, langs, self._entries, missing):
            for lang in set(missing[:size, 0].tolist()):
                self._enter(lang, missing[:size, 1][missing[:size, 0] == lang])
        numbers, parts = (
            scratch("numbers", 2 * count, np.int32),
            scratch("parts", 2 * count, np.int32),
        )
        kinds, values = (
            scratch("kinds", 2 * count, np.uint8),
            scratch("values", 2 * count, np.float32),
        )
        starts, gate_sums = np.empty_like(tokens.starts), np.empty(len(langs))
        word_count, unknown = look_up(
            tokens.forms, tokens.kinds, tokens.values, tokens.starts, langs, self._decimal_commas,
            self._entries, self._gate_weights, self._kept_kinds,
            numbers, parts, kinds, values, starts, gate_sums,
        )  # fmt: skip
        end = starts[-1]
        words = Words(numbers[:end], parts[:end], kinds[:end], values[:end], starts)
        return words, gate_sums, word_count, unknown

    def _meet_new_forms(self) -> None:
        """Work out what is the same in every language."""
        if self._evictions != self.tokeniser.evictions:
            self._start_afresh()
        first, end = self._met, len(self.tokeniser.forms)
        if first < end:
            forms = self.tokeniser.forms[first:]
            self._identifier.learn(forms, first)
            # Only a pinned form can be a number or a cashtag.
            pinned = max(0, self.tokeniser.pinned - first)
            forms[:pinned] = map(stand_in, forms[:pinned])
            if self._clue_weights:
                self._gate_weights[first:end] = self._clue_weights.of_forms(forms)
            self._met = end

    def _enter(self, lang: int, missing: Ids) -> None:
        """Work out what these forms are in one language."""
        wordlist = self._phrasebook.wordlist(self._codes[lang])
        firsts = list(map(self.tokeniser.forms.__getitem__, missing.tolist()))
        entries = np.zeros((len(firsts), ENTRY_COLUMNS), np.int32)
        rows, seconds = wordlist.cut(firsts)
        if rows:
            entries[rows, SECOND_NUMBER] = wordlist.numbers_of(seconds) + 1
            entries[rows, SECOND_PART] = self._parts_of(lang, seconds)
        entries[:, FIRST_NUMBER] = wordlist.numbers_of(firsts) + 1
        for row in np.flatnonzero(missing < self.tokeniser.pinned).tolist():
            firsts[row] = stand_in(firsts[row])
            if firsts[row] == FIXED_FORMS[CASH] and entries[row, FIRST_NUMBER] == UNLISTED + 1:
                entries[row, FIRST_NUMBER] = CASH + 1
            elif firsts[row] in self._grammars[lang].spellings_of_not:
                firsts[row] = FIXED_FORMS[NOT]
        entries[:, FIRST_PART] = self._parts_of(lang, firsts)
        entries[missing == LONG, FIRST_PART] = UNKNOWN
        self._entries[lang, missing] = entries

    def _parts_of(self, lang: int, words: list[str]) -> Ids:
        if lang not in self._stemmers:
            self._stemmers[lang] = load_stemmer(self._rules.stemmer, self._grammars[lang].stemmer)
        stems = self._stemmers[lang](words)
        found = (
            map(self._parts.get, stems, repeat(UNKNOWN)) if self._frozen else self._intern(stems)
        )
        parts = np.fromiter(found, np.int32, len(words))
        if self._rules.drop_stop_words:
            stop_words = self._phrasebook.wordlist(self._codes[lang]).stop_words
            parts[[word in stop_words for word in words]] = DROPPED
        return parts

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


def _habits(grammar: Grammar) -> int:
    return (
        clauses.LATE_NEGATORS * grammar.late_negators
        | clauses.PAIRED_NEGATORS * grammar.paired_negators
        | clauses.NEGATORS_TURN_EMOJI * grammar.negators_turn_emoji
    )


def _coded(given: Tags, posts: int, code_of: Callable[[str | None], int]) -> Ints:
    codes = {each: code_of(each) for each in set(given or [None])}
    if not given or len(codes) == 1:
        return np.full(posts, max(codes.values()), np.int64)
    return np.fromiter(map(codes.__getitem__, given), np.int64, posts)
