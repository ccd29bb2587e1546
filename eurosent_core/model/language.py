"""Find the posts that are in a language the model does not know.

A source's tag for another language is believed. A tag for a known one is not, since clients
send their default. The detector costs more than all the rest, so it sees only the posts
whose words are neither plainly English nor plainly not.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pycld2

from eurosent_core.kernels.arrays import Bytes, Flags, Ids, Ints, kernel
from eurosent_core.text.forms import WORD
from eurosent_core.text.tokens import Tokens

UNKNOWN_WORD, ENGLISH_WORD, ENGLISH_GLUE, FOREIGN_GLUE = range(4)
_PLAIN, _DOUBTFUL, _UNLIKELY, _NOT_ENGLISH = range(4)

# Frequent small words, without accents, that English and its neighbours do not share.
ENGLISH_GLUE_WORDS = """the and to of with that this it from are be has have will not you
    they its by at after says would what if we our but than about""".split()  # noqa: SIM905
FOREIGN_GLUE_WORDS = """der das und ist nicht ein eine einen im mit auf fur von zu zum zur sich dem
    den bei nach wird sind auch aus uber wie noch die le les des du une est et pour dans sur pas
    qui que au aux ce sont avec en de la el los las del por para una es se su mas il di che della
    nel nella dei delle gli sono alla piu sul het een niet voor zijn naar ook bij uit dat nao uma
    da dos em na ao os och att det som jest nie ja ei""".split()  # noqa: SIM905
_NO_LANGUAGE = {"", "und", "un", "zxx", "mul", "art", "qam", "qct", "qht", "qme", "qst", "unknown"}


@lru_cache(maxsize=1024)
def _tagged(tag: str | None) -> str | None:
    code = (tag or "").strip().lower().replace("_", "-").partition("-")[0]
    return None if code in _NO_LANGUAGE else "en" if code in ("eng", "english") else code


def detect(text: str) -> str | None:
    """The detector's language code, if it names one."""
    if not text.isprintable():  # the detector raises on control characters
        text = " ".join(filter(str.isprintable, text.split()))
    code: str = pycld2.detect(text, isPlainText=True)[2][0][1]
    return _tagged(code)


def find_foreign(
    texts: Sequence[str],
    tags: Sequence[str | None] | None,
    tokens: Tokens,
    wanted: Flags,
    word_classes: Bytes,
    languages: tuple[str, ...],
) -> Flags:
    """The detector sees only posts whose answer is `wanted`."""
    forms, kinds, _, starts, _ = tokens
    doubts = np.empty(len(texts), np.uint8)
    _doubt(forms, kinds, starts, word_classes, doubts)
    if languages != ("en",):
        doubts[(doubts != _PLAIN) | ("en" not in languages)] = _DOUBTFUL
    if tags is not None and (
        others := {t for t in set(tags) if _tagged(t) not in (None, *languages)}
    ):
        doubts[[tag in others for tag in tags]] = _NOT_ENGLISH
    foreign: Flags = doubts == _NOT_ENGLISH
    if np.count_nonzero(doubts):
        for post in np.flatnonzero((doubts != _PLAIN) & ~foreign & wanted).tolist():
            found = detect(texts[post])
            foreign[post] = found not in languages if found else doubts[post] == _UNLIKELY
    return foreign


@kernel
def _doubt(forms: Ids, kinds: Bytes, starts: Ints, word_classes: Bytes, doubts: Bytes) -> None:
    unpinned = len(word_classes) - 1
    for post in range(len(doubts)):
        tally = 0  # four 16-bit counters, one a class
        for at in range(starts[post], min(starts[post + 1], starts[post] + 0xFFFF)):
            word_class = word_classes[np.uint64(min(forms[np.uint64(at)], unpinned))]
            tally += int(kinds[np.uint64(at)] == WORD) << 16 * word_class
        unknown, english = tally & 0xFFFF, tally >> 16 & 0xFFFF
        glue, foreign_glue = tally >> 32 & 0xFFFF, tally >> 48 & 0xFFFF
        strange, familiar = unknown + 4 * foreign_glue, english + 4 * glue
        if not glue and strange > 2 * english + 5:
            doubts[post] = _NOT_ENGLISH
        elif foreign_glue and not glue and unknown + foreign_glue > english:
            doubts[post] = _UNLIKELY
        else:
            doubts[post] = _DOUBTFUL if strange > familiar + 1 else _PLAIN
