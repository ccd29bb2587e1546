"""The firehose's coarse first filter: whole words and phrases, whatever their case or accents.

>>> wanted = Keywords(["euro", "single currency", "job cut*"])
>>> [wanted.match(text) for text in ("The #Euro’s fall", "A neuron", "#JobCuts loom")]
[True, False, True]
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from unicodedata import normalize

from eurosent_core.text.compounds import SHORTEST_PART
from eurosent_core.text.language_packs import Grammar, LanguagePack, built_in_packs
from eurosent_core.text.lexicon import expand
from eurosent_core.text.topics import is_member

# With the members, what the relevance rules demand of a post that has no home.
_DECIDING_CUES = ("area", "country", "europe", "currency")
_DECIDING_TOPICS = ("ecb", "trade", "energy")

_HASHTAG = re.compile(r"#\w+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]|[0-9])|(?<=[0-9])(?=[A-Za-z])")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile("[^\\W_]+|€|[\U0001f1e6-\U0001f1ff]{2}")  # the last is a flag
_ASCII_WORDS = bytes(
    ord(letter.lower() if letter.isalnum() else " ") for letter in map(chr, range(128))
).ljust(256)


def default_keywords() -> list[str]:
    """A person's post is relevant only if it has one of these, in one of the built-in languages."""
    return _spellings_in(built_in_packs().values())


def _spellings_in(packs: Iterable[LanguagePack]) -> list[str]:
    spellings = (each for pack in packs for each in pack.spellings(_deciding_phrases(pack)))
    return list(dict.fromkeys(spellings))


def _deciding_phrases(pack: LanguagePack) -> list[str]:
    lists = [pack.lexicon.cues.get(cue, []) for cue in _DECIDING_CUES]
    lists += [
        words
        for name, words in pack.lexicon.topics.items()
        if is_member(name) or name in _DECIDING_TOPICS
    ]
    return [phrase for phrases in lists for phrase in phrases]


def _words(text: str) -> list[bytes]:
    # Several times as fast as the pattern.
    if text.isascii():
        return text.encode().translate(_ASCII_WORDS).split()
    plain = _ACCENT.sub("", normalize("NFKD", text).casefold())
    return " ".join(_WORD.findall(plain)).encode().split()


class Keywords:
    def __init__(self, keywords: Iterable[str]) -> None:
        spellings = (spelling for keyword in keywords for spelling in expand(keyword))
        split = [words for words in map(_words, spellings) if words]
        self._single = frozenset(words[0] for words in split if len(words) == 1)
        self._phrases: dict[bytes, list[bytes]] = {}
        for words in split:
            if len(words) > 1:
                self._phrases.setdefault(words[0], []).append(b" %b " % b" ".join(words))
        self._first_words = self._single.union(self._phrases)

    def match(self, text: str) -> bool:
        return self._holds(_words(text)) or (
            "#" in text and self._holds(_words(_HUMP.sub(" ", "".join(_HASHTAG.findall(text)))))
        )

    def _holds(self, words: list[bytes]) -> bool:
        found = self._first_words.intersection(words)
        if not found:
            return False
        if not self._single.isdisjoint(found):
            return True
        spaced = b" %b " % b" ".join(words)
        return any(phrase in spaced for word in found for phrase in self._phrases[word])


class DefaultKeywords(Keywords):
    """The default keywords and `more`. German and Dutch ones may also begin or end a compound.

    >>> [DefaultKeywords().match(text) for text in ("Der Eurokrisengipfel", "It is important")]
    [True, False]
    """

    def __init__(self, more: Iterable[str] = (), model: Path | None = None) -> None:
        packs = _packs_of(model)
        super().__init__([*_spellings_in(packs), *more])
        self._stop_words = [frozenset(_words(" ".join(p.grammar.stop_words))) for p in packs]
        self._parts = {at: _Parts(pack) for at, pack in enumerate(packs) if pack.grammar.compounds}

    def _holds(self, words: list[bytes]) -> bool:
        if super()._holds(words):
            return True
        # Only in the likeliest languages: the German "Import" is in "important" by accident.
        counts = [len(stop_words.intersection(words)) for stop_words in self._stop_words]
        return any(
            counts[at] == max(counts) and parts.occur_in(words) for at, parts in self._parts.items()
        )


class _Parts:
    """One language's keywords, as the first or last part of a compound."""

    def __init__(self, pack: LanguagePack) -> None:
        # A phrase, too, can be written as one word.
        parts = {b"".join(_words(each)) for each in _spellings_in([pack])}
        # Such as the German word for oil. They can only begin a compound.
        self._short = tuple(part for part in parts if 1 < len(part) < SHORTEST_PART)
        self._starts: dict[bytes, tuple[bytes, ...]] = defaultdict(tuple)
        self._ends: dict[bytes, tuple[bytes, ...]] = defaultdict(tuple)
        for part in (part for part in parts if len(part) >= SHORTEST_PART):
            self._starts[part[:SHORTEST_PART]] += (part,)
            self._ends[part[-SHORTEST_PART:]] += (part,)

    def occur_in(self, words: list[bytes]) -> bool:
        return any(
            word.startswith(self._starts.get(word[:SHORTEST_PART], ()) + self._short)
            or word.endswith(self._ends.get(word[-SHORTEST_PART:], ()))
            for word in words
            if len(word) > SHORTEST_PART + 1
        )


def _packs_of(model: Path | None) -> list[LanguagePack]:
    """A user's model may know more places and languages. A collector's host may not have it."""
    if model and model.is_file():
        from eurosent_core.model.file import load_model

        # Format 1 ran without its own places here, and under its old id they would be a surge.
        if not (languages := load_model(model).language_set).is_format_1:
            return [*languages.packs.values(), LanguagePack(Grammar(), languages.lexicon)]
    return list(built_in_packs().values())
