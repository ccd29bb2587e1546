"""Find the posts that are in a language the model does not know.

Many clients tag every post with their default. So a tag for a known language is not believed, and
one for another language is overruled if both the words and the detector say otherwise. The detector
costs more than the rest of classifying, so it sees only the posts that their words do not settle.
"""

from collections.abc import Sequence

import numpy as np
import pycld2

from eurosent_core.kernels.arrays import Flags
from eurosent_core.text.identify import FOREIGN, LIKELY_FOREIGN, SETTLED, UNSURE
from eurosent_core.text.language_packs import ENGLISH, LanguageSet
from eurosent_core.text.reader import Reading, Tags
from eurosent_core.text.tags import language_of_tag

_FEWEST_TO_OVERRULE = 8  # tokens


def detect(text: str) -> str | None:
    """The detector's language code, if it names one."""
    if not text.isprintable():  # the detector raises on control characters
        text = " ".join(filter(str.isprintable, text.split()))
    code: str = pycld2.detect(text, isPlainText=True)[2][0][1]
    return None if code == "un" else code.partition("-")[0].lower()


def find_foreign(
    texts: Sequence[str], tags: Tags, reading: Reading, wanted: Flags, languages: LanguageSet
) -> Flags:
    """The detector sees only the `wanted` posts."""
    guesses, known = reading.guesses.copy(), list(languages.packs)
    if languages.is_format_1 and known != [ENGLISH]:  # it has the words of English alone
        guesses[(guesses != SETTLED) | (ENGLISH not in known)] = UNSURE
    if tags is not None and (
        others := {tag for tag in set(tags) if language_of_tag(tag) not in (None, *known)}
    ):
        tagged = np.array([tag in others for tag in tags])
        is_long = np.diff(reading.tokens.starts) >= _FEWEST_TO_OVERRULE
        is_disputed = (guesses == SETTLED) & is_long & (not languages.is_format_1)
        guesses[tagged] = np.where(is_disputed[tagged], LIKELY_FOREIGN, FOREIGN)
    foreign: Flags = guesses == FOREIGN
    if np.count_nonzero(guesses):
        for post in np.flatnonzero((guesses != SETTLED) & ~foreign & wanted).tolist():
            found = detect(texts[post])
            foreign[post] = found not in known if found else guesses[post] == LIKELY_FOREIGN
            if languages.is_format_1 and found in known:
                reading.langs[post] = known.index(found)
    return foreign
