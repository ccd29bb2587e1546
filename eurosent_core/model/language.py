"""Find the posts that are in a language the model does not know.

A source's tag for another language is believed. A tag for a known language is not, since many
clients tag every post with their default. The detector costs more than the rest of classifying,
so it sees only the posts that a count of their known words does not settle.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pycld2

from eurosent_core.kernels.arrays import Bytes, Flags, Ids, Ints, kernel
from eurosent_core.text.forms import WORD
from eurosent_core.text.tokens import Tokens

_ENGLISH, _UNSURE, _LIKELY_FOREIGN, _FOREIGN = range(4)

# Frequent small words, without accents, that English and its neighbours do not share.
ENGLISH_FUNCTION_WORDS = """the and to of with that this it from are be has have will not you
    they its by at after says would what if we our but than about""".split()  # noqa: SIM905
FOREIGN_FUNCTION_WORDS = """der das und ist nicht ein eine einen im mit auf fur von zu zum zur
    sich dem den bei nach wird sind auch aus uber wie noch die le les des du une est et pour dans
    sur pas qui que au aux ce sont avec en de la el los las del por para una es se su mas il di
    che della nel nella dei delle gli sono alla piu sul het een niet voor zijn naar ook bij uit
    dat nao uma da dos em na ao os och att det som jest nie ja ei""".split()  # noqa: SIM905
_NO_LANGUAGE = {"", "und", "un", "zxx", "mul", "art", "qam", "qct", "qht", "qme", "qst", "unknown"}


@lru_cache(maxsize=1024)
def language_of_tag(tag: str | None) -> str | None:
    code = (tag or "").strip().lower().replace("_", "-").partition("-")[0]
    return None if code in _NO_LANGUAGE else "en" if code in ("eng", "english") else code


def detect(text: str) -> str | None:
    """The detector's language code, if it names one."""
    if not text.isprintable():  # the detector raises on control characters
        text = " ".join(filter(str.isprintable, text.split()))
    code: str = pycld2.detect(text, isPlainText=True)[2][0][1]
    return language_of_tag(code)


def find_foreign(
    texts: Sequence[str],
    tags: Sequence[str | None] | None,
    tokens: Tokens,
    wanted: Flags,
    word_classes: Bytes,
    languages: tuple[str, ...],
) -> Flags:
    """The detector sees only the `wanted` posts. `word_classes` has, for each pinned form, 1 for
    an English word, 2 for an English function word and 3 for a foreign one.
    """
    forms, kinds, _, starts, _ = tokens
    guesses = np.empty(len(texts), np.uint8)
    _guess_from_words(forms, kinds, starts, word_classes, guesses)
    if languages != ("en",):
        guesses[(guesses != _ENGLISH) | ("en" not in languages)] = _UNSURE
    if tags is not None and (
        others := {t for t in set(tags) if language_of_tag(t) not in (None, *languages)}
    ):
        guesses[[tag in others for tag in tags]] = _FOREIGN
    foreign: Flags = guesses == _FOREIGN
    if np.count_nonzero(guesses):
        for post in np.flatnonzero((guesses != _ENGLISH) & ~foreign & wanted).tolist():
            found = detect(texts[post])
            foreign[post] = found not in languages if found else guesses[post] == _LIKELY_FOREIGN
    return foreign


@kernel
def _guess_from_words(
    forms: Ids, kinds: Bytes, starts: Ints, word_classes: Bytes, guesses: Bytes
) -> None:
    unpinned = len(word_classes) - 1
    for post in range(len(guesses)):
        tally = 0  # four 16-bit counters, one for each class of word
        for at in range(starts[post], min(starts[post + 1], starts[post] + 0xFFFF)):
            word_class = word_classes[np.uint64(min(forms[np.uint64(at)], unpinned))]
            tally += int(kinds[np.uint64(at)] == WORD) << 16 * word_class
        unknown, english = tally & 0xFFFF, tally >> 16 & 0xFFFF
        english_small, foreign_small = tally >> 32 & 0xFFFF, tally >> 48 & 0xFFFF
        strange, familiar = unknown + 4 * foreign_small, english + 4 * english_small
        if not english_small and strange > 2 * english + 5:
            guesses[post] = _FOREIGN
        elif foreign_small and not english_small and unknown + foreign_small > english:
            guesses[post] = _LIKELY_FOREIGN
        else:
            guesses[post] = _UNSURE if strange > familiar + 1 else _ENGLISH
