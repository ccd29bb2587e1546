"""Find which of a model's languages each post is in, by naive Bayes over its words.

A word's evidence comes from how often each language's training posts held it or, if none did,
from its runs of three letters. It is worked out once for each form.
"""

import copy

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Flags, Ids, Ints, Weights, inlined, kernel
from eurosent_core.kernels.instructions import pick
from eurosent_core.text.forms import WORD
from eurosent_core.text.hashing import mixed
from eurosent_core.text.language_packs import ENGLISH, LanguageSet
from eurosent_core.text.tables import ABSENT, NEWLINE, KeyTable, as_lines, word_keys
from eurosent_core.text.tokens import Tokens, plain_words

# How sure it is that a post is in the likeliest language, and not in one that the model lacks.
SETTLED, UNSURE, LIKELY_FOREIGN, FOREIGN = range(4)
NO_TAG = -1
# What a word is to one language.
_UNKNOWN, _KNOWN, _STOP_WORD, _FOREIGN_WORD = range(4)

# Format 1 has no list of stop words, and its foreign words count even where training saw them.
_FORMAT_1_STOP_WORDS = """the and to of with that this it from are be has have will not you
    they its by at after says would what if we our but than about""".split()  # noqa: SIM905
_FORMAT_1_FOREIGN_WORDS = """der das und ist nicht ein eine einen im mit auf fur von zu zum zur
    sich dem den bei nach wird sind auch aus uber wie noch die le les des du une est et pour dans
    sur pas qui que au aux ce sont avec en de la el los las del por para una es se su mas il di
    che della nel nella dei delle gli sono alla piu sul het een niet voor zijn naar ook bij uit
    dat nao uma da dos em na ao os och att det som jest nie ja ei""".split()  # noqa: SIM905

_TRIGRAM_SLOTS = 1 << 14
_TRIGRAM_WEIGHT = 0.3  # a word's trigrams overlap, so they are far from independent
_UNSEEN_POSTS, _UNSEEN_TRIGRAM_SHARE = 0.1, 1e-5
_SMALLEST_SAMPLE = 50_000  # words; a language that was learnt from fewer gains nothing by it
# "France" is far more frequent in French news than in English, and that says little.
_COMMON_SHARE, _COMMON_WEIGHT = 5e-5, 0.5
_STRAY_SHARE = 2e-4  # a listed foreign word that is rarer than this in a language is not its own
_STOP_WORD_SHARE = 1e-3  # the least, however few posts the language was learnt from
# Evidence is kept in eighths of a log, four languages to an integer, so that one addition serves
# four. The limits keep each sum within 15 bits.
_STEPS, _LANES, _MOST_BEHIND, _MOST_WEIGHED = 8, 4, 127, 256
_ENGLISH_LEAD = _STEPS
_TAG_EVIDENCE = 2 * _STEPS  # no more, since many clients tag every post with their default


class Identifier:
    """Not safe for two threads at once."""

    def __init__(self, languages: LanguageSet) -> None:
        packs = list(languages.packs.values())
        self._is_format_1 = languages.is_format_1
        self._usual = list(languages.packs).index(ENGLISH) if ENGLISH in languages.packs else 0
        foreign = _FORMAT_1_FOREIGN_WORDS if self._is_format_1 else languages.foreign_words
        stop_words = [
            _FORMAT_1_STOP_WORDS if self._is_format_1 else plain_words(pack.grammar.stop_words)
            for pack in packs
        ]
        lists = [foreign, *(list(pack.words) for pack in packs), *stop_words]
        keys = list(map(word_keys, lists))
        distinct = np.unique(np.concatenate(keys))
        self._table = KeyTable(distinct)
        foreign_rows, *rows = map(self._table.find, keys)
        own_rows, stop_rows = rows[: len(packs)], rows[len(packs) :]

        # The last row is for every unknown word.
        shares = np.zeros((len(distinct) + 1, len(packs)), np.float32)
        self._word_classes = np.zeros(shares.shape, np.uint8)
        trigrams = np.zeros((len(packs), _TRIGRAM_SLOTS), np.float32)
        for code, (pack, own, stop) in enumerate(zip(packs, own_rows, stop_rows, strict=True)):
            counts = np.fromiter(pack.words.values(), np.float32)
            total = max(counts.sum(), _SMALLEST_SAMPLE)
            shares[:, code] = _UNSEEN_POSTS / total
            shares[own, code] = counts / total
            shares[stop, code] = np.maximum(shares[stop, code], _STOP_WORD_SHARE)
            self._word_classes[own, code] = _KNOWN
            self._word_classes[stop, code] = _STOP_WORD
            _count_trigrams(as_lines([*pack.words, *stop_words[code]]), trigrams[code])
            is_stray = (shares[foreign_rows, code] < _STRAY_SHARE) | self._is_format_1
            self._word_classes[foreign_rows[is_stray], code] = _FOREIGN_WORD
        logs = np.log(shares / _COMMON_SHARE)
        self._word_evidence = np.minimum(logs, logs * _COMMON_WEIGHT)
        self._word_evidence[-1] = 0
        trigrams /= np.maximum(trigrams.sum(axis=1, keepdims=True), 1)
        self._trigram_evidence = (
            _TRIGRAM_WEIGHT * np.log(trigrams + _UNSEEN_TRIGRAM_SHARE)
        ).T.copy()
        self._evidence = np.zeros((0, -(-len(packs) // _LANES)), np.int64)
        self._classes = self._word_classes[:0]

    def twin(self) -> "Identifier":
        twin = copy.copy(self)
        twin._evidence, twin._classes = self._evidence.copy(), self._classes.copy()
        return twin

    def learn(self, forms: list[str], first: int) -> None:
        """Work out the evidence of the forms that are numbered from `first` on."""
        end, languages = first + len(forms), self._word_classes.shape[1]
        if end > len(self._evidence):
            self._evidence = np.resize(self._evidence, (2 * end, self._evidence.shape[1]))
            self._classes = np.resize(self._classes, (2 * end, languages))
        rows = self._table.find(word_keys(forms))
        self._classes[first:end] = self._word_classes.take(rows, axis=0)
        _weigh_words(
            as_lines(forms), self._word_evidence.take(rows, axis=0), self._trigram_evidence,
            rows == ABSENT, self._evidence[first:end],
        )  # fmt: skip

    def identify(self, tokens: Tokens, tags: Ints) -> tuple[np.ndarray, Bytes]:
        """Each post's likeliest language, and how sure that is. `tags` are languages, or NO_TAG."""
        langs, guesses = np.empty(len(tags), np.int8), np.empty(len(tags), np.uint8)
        _identify(
            tokens.forms, tokens.kinds, tokens.starts, tags, self._evidence, self._classes,
            self._usual, self._is_format_1, langs, guesses,
        )  # fmt: skip
        return langs, guesses


@inlined
def _trigram_slot(window: int) -> np.uint64:
    return np.uint64(mixed(window & 0xFFFFFF) & _TRIGRAM_SLOTS - 1)


@kernel
def _count_trigrams(lines: Bytes, counts: Weights) -> None:
    window = 0
    for byte in lines:
        window = window << 8 & 0xFFFFFF | byte
        counts[_trigram_slot(window)] += 1
        window = 0 if byte == NEWLINE else window


@kernel
def _weigh_words(
    lines: Bytes, logs: Weights, of_trigram: Weights, is_unknown: Flags, evidence: Ints
) -> None:
    """Add unknown words' trigrams to `logs`, and pack how far each language is behind the best."""
    window = word = 0
    for byte in lines:
        if word == len(evidence):  # the rest is padding
            break
        window = window << 8 & 0xFFFFFF | byte
        for code in range(logs.shape[1] * is_unknown[word]):
            logs[word, code] += of_trigram[_trigram_slot(window), code]
        if byte == NEWLINE:
            best = logs[word, 0]
            for code in range(logs.shape[1]):
                best, evidence[word, code // _LANES] = max(best, logs[word, code]), 0
            for code in range(logs.shape[1]):
                behind = min(int((best - logs[word, code]) * _STEPS), _MOST_BEHIND)
                evidence[word, code // _LANES] |= behind << 16 * (code % _LANES)
            window, word = 0, word + 1


@inlined
def _guess(unknown: int, known: int, stop_words: int, foreign: int) -> int:
    familiar = known + stop_words
    if foreign and 3 * foreign + 2 * unknown > familiar:
        return LIKELY_FOREIGN if unknown and 3 * foreign + unknown > familiar else UNSURE
    if unknown > 2 * familiar + 3:
        return LIKELY_FOREIGN
    return UNSURE if unknown > familiar + 2 * stop_words else SETTLED


@inlined
def _format_1_guess(unknown: int, known: int, stop_words: int, foreign: int) -> int:
    strange = unknown + 4 * foreign
    if not stop_words and strange > 2 * known + 5:
        return FOREIGN
    if foreign and not stop_words and unknown + foreign > known:
        return LIKELY_FOREIGN
    return UNSURE if strange > known + 4 * stop_words + 1 else SETTLED


@inlined
def _likeliest(
    forms: Ids,
    kinds: Bytes,
    first: int,
    end: int,
    tag: int,
    evidence: Ints,
    languages: int,
    usual: int,
) -> int:
    best, least = 0, 1 << 30
    for column in range(evidence.shape[1]):
        sums = 0
        for at in range(np.uint64(first), np.uint64(min(end, first + _MOST_WEIGHED))):
            sums += evidence[np.uint64(forms[at]), np.uint64(column)] * (kinds[at] == WORD)
        for code in range(_LANES * column, min(languages, _LANES * (column + 1))):
            behind = (
                (sums & 0xFFFF) - _TAG_EVIDENCE * (code == tag) - _ENGLISH_LEAD * (code == usual)
            )
            best, least, sums = pick(behind < least, code, best), min(behind, least), sums >> 16
    return best


@kernel
def _identify(
    forms: Ids,
    kinds: Bytes,
    starts: Ints,
    tags: Ints,
    evidence: Ints,
    classes: Bytes,
    usual: int,
    is_format_1: bool,
    langs: np.ndarray,
    guesses: Bytes,
) -> None:
    for post in range(len(langs)):
        first, end = starts[post], min(starts[post + 1], starts[post] + 0x7FFF)
        best = _likeliest(forms, kinds, first, end, tags[post], evidence, classes.shape[1], usual)
        tally = 0  # four 16-bit counters, one for each class of word
        for at in range(np.uint64(first), np.uint64(end)):
            tally += int(kinds[at] == WORD) << 16 * classes[np.uint64(forms[at]), np.uint64(best)]
        counts = tally & 0xFFFF, tally >> 16 & 0xFFFF, tally >> 32 & 0xFFFF, tally >> 48
        unknown, known, stop_words, foreign = counts
        langs[post] = best
        if is_format_1:
            guesses[post] = _format_1_guess(unknown, known, stop_words, foreign)
        else:
            guesses[post] = _guess(unknown, known, stop_words, foreign)
