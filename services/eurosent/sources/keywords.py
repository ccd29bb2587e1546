"""The firehose's coarse first filter: whole words and phrases, whatever their case or accents.

>>> wanted = Keywords(["euro", "single currency", "job cut*"])
>>> [wanted.match(text) for text in ("The #Euro’s fall", "A neuron", "#JobCuts loom")]
[True, False, True]
"""

import re
from collections.abc import Iterable
from unicodedata import normalize

from eurosent_core.text.lexicon import built_in_lexicon, expand

_HASHTAG = re.compile(r"#\w+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z]|[0-9])|(?<=[0-9])(?=[A-Za-z])")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile("[^\\W_]+|€|[\U0001f1e6-\U0001f1ff]{2}")  # the last is a flag
_ASCII_WORDS = bytes(
    ord(letter.lower() if letter.isalnum() else " ") for letter in map(chr, range(128))
).ljust(256)


def default_keywords() -> list[str]:
    """Every name for the area, a member or the currency: a relevant post has one of them."""
    lexicon = built_in_lexicon()
    lists = [lexicon.cues.get(cue, []) for cue in ("area", "country", "europe", "currency")]
    lists += [words for name, words in lexicon.topics.items() if len(name) == 2 or name == "ecb"]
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
