"""The terms and the stories behind an alert."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from eurosent_core.records import Example
from eurosent_core.text.language_packs import stop_words_of
from eurosent_core.text.rules import STOP_WORDS

MOST_TERMS = 5
MOST_QUOTED = 5
FEWEST_QUOTED = 3
SAME_STORY = 0.5  # the share of words in common from which two texts tell one story

# A wire's slug ("US STOCKS-"), links, mentions and entities.
_NOT_WORDS = re.compile(r"^(?:[A-Z][A-Z\d ]{2,}-(?=\S))+|https?://\S+|www\.\S+|@\w+|&\w+;")
_WORD = re.compile(r"[^\W\d_][\w&]{2,}")
_FILLER = STOP_WORDS | {
    *("not", "may", "say", "says", "said", "see", "sees", "more", "new", "out", "off", "over"),
    *("via", "amid", "ahead", "still", "pct", "percent", "bln", "mln", "euro", "euros", "zone"),
    *("prozent", "procent", "milliarden", "milliards", "miliardi", "millones", "miljard"),
}


def words_of(text: str) -> frozenset[str]:
    """
    >>> sorted(words_of("RT @ana: S&P cuts #Greece to junk https://t.co/x1"))
    ['cuts', 'greece', 'junk', 's&p']
    """
    return frozenset(_WORD.findall(_NOT_WORDS.sub(" ", text).lower()))


def first_copies(examples: Sequence[Example]) -> list[Example]:
    """The first copy of each story, oldest first, whatever order they came in."""
    first: dict[int, Example] = {}
    for example in sorted(examples, key=lambda example: (example.time, example.key)):
        first.setdefault(example.story, example)
    return list(first.values())


def drivers(
    during: Sequence[Example], before: Sequence[Example], label: str | None
) -> tuple[tuple[str, ...], tuple[Example, ...]]:
    """Terms that are commoner `during` than `before`, and the stories richest in them.

    Stories with `label` are preferred, when there are enough of them.
    """
    wanted = [example for example in during if example.label == label]
    if len(wanted) < FEWEST_QUOTED:
        wanted = list(during)
    words = [words_of(example.text) for example in wanted]
    # By each story's own language, since German "war" is a stop word and English "war" is not.
    telling = (story - stop_words_of(each.lang) for story, each in zip(words, wanted, strict=True))
    now = Counter(word for story in telling for word in story)
    earlier = Counter(word for example in before for word in words_of(example.text))
    weights = {}
    for word, count in now.items():
        if count >= 2 and word not in _FILLER:
            expected = len(wanted) * (earlier[word] + 0.5) / (len(before) + 1)
            if count > 1.5 * expected:  # weighed by Poisson deviance
                weights[word] = count * math.log(count / expected) - count + expected
    # Words that begin alike are mostly one word: downgrade and downgrades, Greek and Greece.
    strongest: dict[str, str] = {}
    for word in sorted(weights, key=lambda word: (-weights[word], word)):
        strongest.setdefault(word.removesuffix("s")[:4], word)
    terms = list(strongest.values())[:MOST_TERMS]

    def merit(index: int) -> tuple[bool, float, int]:
        richness = math.fsum(weights.get(word, 0.0) for word in words[index])
        return wanted[index].label == label, richness / math.sqrt(len(words[index]) + 5), index

    ranked = sorted(range(len(wanted)), key=merit, reverse=True)
    chosen: list[int] = []
    for index in ranked:
        if len(chosen) < MOST_QUOTED and not any(_alike(words[index], words[i]) for i in chosen):
            chosen.append(index)
    spare = [index for index in ranked if index not in chosen]
    chosen += spare[: max(0, FEWEST_QUOTED - len(chosen))]
    return tuple(terms), tuple(wanted[index] for index in chosen)


def _alike(one: frozenset[str], other: frozenset[str]) -> bool:
    return len(one & other) > SAME_STORY * len(one | other)
