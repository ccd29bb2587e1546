"""Compile lexicons, and a user's own topics, to the arrays that `phrases.match` walks.

All languages share one trie, in which each has its own word numbers. A language is added when
its first post comes, since compiling one takes as long as reading tens of thousands of posts.
"""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Bytes, Ids, Ints
from eurosent_core.text import phrases
from eurosent_core.text.clauses import ROLE_NUMBERS
from eurosent_core.text.compounds import cut_compounds
from eurosent_core.text.forms import CASH, FIXED_FORMS
from eurosent_core.text.language_packs import LanguagePack, LanguageSet
from eurosent_core.text.lexicon import expand, plural
from eurosent_core.text.tables import KeyTable, word_keys
from eurosent_core.text.tokens import Tokeniser, plain_words
from eurosent_core.text.topics import MASK_BITS, is_member, topic_names, widens_relevance

LONGEST_PHRASE = 30
_SHORTEST_VERB = 3
_MARK_ROLES = {",": "pause", "(": "pause", ")": "pause", "?": "question"}
_MARK_ROLES |= dict.fromkeys(";:|.!", "stop")
_NOT_ONLY_WORDS = re.compile(r"[\d$@]")


class Trie(NamedTuple):
    roots: Ids
    meanings: Ints
    edges: Ids
    edge_bits: Bytes
    traits: Bytes


class Wordlist(NamedTuple):
    """A language's part of the trie. `numbers` has one for each of `words`, then UNLISTED."""

    words: KeyTable
    numbers: Ids
    stop_words: frozenset[str]
    parts: KeyTable | None  # of compounds, in a language that has them

    def numbers_of(self, words: Sequence[str]) -> Ids:
        return self.numbers[self.words.find(word_keys(words))]

    def cut(self, words: list[str]) -> tuple[list[int], list[str]]:
        """Replace each unlisted compound by its first part. Returns their places and last parts."""
        if not self.parts:
            return [], []
        unlisted = np.flatnonzero(self.numbers_of(words) == phrases.UNLISTED).tolist()
        found, firsts, lasts = cut_compounds([words[place] for place in unlisted], self.parts)
        places = [unlisted[each] for each in found]
        for place, first in zip(places, firsts, strict=True):
            words[place] = first
        return places, lasts


class Phrasebook:
    """Safe to share between threads. A `trie` holds every language asked for before it was read."""

    def __init__(self, languages: LanguageSet, own: Mapping[str, Sequence[str]]) -> None:
        self._languages, self._own = languages, own
        self.topic_names = topic_names(languages.lexicon, own)
        self._lock = threading.Lock()
        self._wordlists: dict[str, Wordlist] = {}
        self._nodes, self._meanings = 1, {(0,) * phrases.MEANING_COLUMNS: 0}
        self._edges = np.zeros((0, 4), np.int64)
        self._traits = np.zeros(CASH + 1, np.uint8)  # the numbers up to CASH are no language's
        self.wordlist(next(iter(languages.packs)))  # a fault in the user's words shows at once

    def named_tokens(self) -> list[str]:
        """The phrases with a number, cashtag or mention, which a tokeniser would not tell apart."""
        found = [word for words in self._own.values() for word in _with_plurals(words)]
        layers = [(pack.lexicon, pack.grammar.endings) for pack in self._languages.packs.values()]
        for lexicon, endings in [*layers, (self._languages.lexicon, {})]:
            for phrase in filter(_NOT_ONLY_WORDS.search, lexicon.phrases()):
                found += expand(phrase, endings)
        return list(dict.fromkeys(found))

    def wordlist(self, code: str) -> Wordlist:
        with self._lock:
            if code not in self._wordlists:
                self._wordlists[code] = self._add(self._languages.packs[code])
                self.trie = self._compile()
            return self._wordlists[code]

    def _entries(self, pack: LanguagePack) -> Iterator[tuple[list[str], int, int]]:
        """Spellings, with the column of a meaning that they set and its value."""
        for mark, role in _MARK_ROLES.items():
            yield [mark], phrases.ROLE, ROLE_NUMBERS[role]
        overlay = self._languages.lexicon
        for lexicon, endings in (pack.lexicon, pack.grammar.endings), (overlay, {}):
            for role, listed in lexicon.roles:
                yield _spellings(listed, endings), phrases.ROLE, ROLE_NUMBERS[role]
            for cue, listed in lexicon.cues.items():
                yield _spellings(listed, endings), phrases.CUE_BITS, phrases.CUE[cue]
            for name, listed in lexicon.topics.items():
                spelled = _spellings(listed, endings)
                yield spelled, phrases.TOPIC_BITS, 1 << self.topic_names.index(name)
                yield spelled, phrases.CUE_BITS, phrases.CUE[self._cue_of(name)]
        for name, words in self._own.items():
            spelled, bit = _with_plurals(words), self.topic_names.index(name)
            if bit < MASK_BITS:
                yield spelled, phrases.OWN_TOPIC_BITS, 1 << bit
            else:
                yield spelled, phrases.MORE_BITS, 2 << bit - MASK_BITS
            yield spelled, phrases.MORE_BITS, widens_relevance(name, overlay)

    def _cue_of(self, topic: str) -> str:
        if topic == "politics" and not self._languages.is_format_1:
            return "policy"
        return "area" if topic == "ecb" else "country" if is_member(topic) else "economy"

    def _add(self, pack: LanguagePack) -> Wordlist:
        entries, tokeniser, first = list(self._entries(pack)), Tokeniser(), len(self._traits)
        spellings = [spelling for spelled, _, _ in entries for spelling in spelled]
        tokens = tokeniser.pin(spellings)
        words = (tokens.forms + first).tolist()
        children: dict[tuple[int, int], int] = {}
        ends = []
        for spelling, (start, end) in zip(spellings, pairwise(tokens.starts.tolist()), strict=True):
            if not 0 < end - start <= LONGEST_PHRASE:
                raise InputError(
                    f"The phrase {spelling!r} cannot be matched: "
                    f"give it 1 to {LONGEST_PHRASE} words."
                )
            node = 0
            for word in words[start:end]:
                node = children.setdefault((node, word), len(children) + self._nodes)
            ends.append(node - self._nodes)
        meanings = self._meanings_of(entries, ends, len(children))
        edges = np.column_stack([list(children.values()), meanings, list(children)])

        numbers = {form: number for number, form in enumerate(tokeniser.forms, first)}
        stop_words = frozenset(plain_words(pack.grammar.stop_words))
        parts = None
        if pack.grammar.compounds:
            parts = KeyTable(word_keys(list(filter(str.isalpha, numbers.keys() - stop_words))))
        particles = plain_words(pack.grammar.particles)
        splits = _split_verbs(list(numbers), particles)
        for word in [*sorted(stop_words), *particles, *(verb for verb, _ in splits)]:
            numbers.setdefault(word, first + len(numbers))
        traits = np.zeros(len(numbers), np.uint8)
        traits[[numbers[word] - first for word in stop_words]] |= phrases.STOP_WORD
        traits[[numbers[word] - first for word in particles]] |= phrases.PARTICLE
        joins = [(numbers[p + verb], 0, -numbers[verb], numbers[p]) for verb, p in splits]
        numbers[FIXED_FORMS[CASH]] = CASH

        self._edges = np.vstack([self._edges, edges, np.array(joins, np.int64).reshape(-1, 4)])
        self._traits = np.r_[self._traits, traits]
        self._nodes += len(children)
        listed = np.array([*numbers.values(), phrases.UNLISTED], np.int32)
        return Wordlist(KeyTable(word_keys(list(numbers))), listed, stop_words, parts)

    def _meanings_of(
        self, entries: list[tuple[list[str], int, int]], ends: list[int], count: int
    ) -> list[int]:
        """Thousands of nodes share a few hundred meanings, which stay in the processor's cache."""
        nodes = np.zeros((count, phrases.MEANING_COLUMNS), np.int64)
        done = 0
        for spelled, column, value in entries:
            rows = ends[done : done + len(spelled)]
            nodes[rows, column] = value if column == phrases.ROLE else nodes[rows, column] | value
            done += len(spelled)
        known = self._meanings
        return [known.setdefault(row, len(known)) for row in zip(*nodes.T.tolist(), strict=True)]

    def _compile(self) -> Trie:
        is_first = self._edges[:, phrases.PARENT] == 0
        firsts, others = self._edges[is_first], self._edges[~is_first]
        roots = np.zeros((len(self._traits), 2), np.int32)
        roots[firsts[:, phrases.WORD]] = firsts[:, :2]
        edges = np.zeros((2 << len(others).bit_length(), 4), np.int32)
        edge_bits = np.zeros(len(edges), np.uint8)
        phrases.add_edges(others, edges, edge_bits)
        return Trie(roots, np.array(list(self._meanings)), edges, edge_bits, self._traits)


def _spellings(listed: Sequence[str], endings: Mapping[str, Sequence[str]]) -> list[str]:
    return [spelling for phrase in listed for spelling in expand(phrase, endings)]


def _with_plurals(words: Sequence[str]) -> list[str]:
    plurals = [plural(word.lower()) for word in words if word[-3:].isalpha() and len(word) > 2]
    return [*words, *plurals]


def _split_verbs(words: Sequence[str], particles: Sequence[str]) -> list[tuple[str, str]]:
    """The verb and the particle of each word that may stand in two parts: "legt ... zu"."""
    any_particle = tuple(particles)
    words = [word for word in words if word.startswith(any_particle)]
    return [
        (word[len(particle) :], particle)
        for particle in particles
        for word in words
        if word.startswith(particle) and len(word) - len(particle) >= _SHORTEST_VERB
    ]
