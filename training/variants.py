"""Made-up variants of real posts, which teach the gate what the labelled sets leave open."""

import random
import re
from collections.abc import Sequence
from itertools import compress

from msgspec import structs

from eurosent_core.text.language_packs import ENGLISH, LanguageSet
from eurosent_core.text.phrases import CUE, THEME_CUE
from eurosent_core.training.examples import LabelledText
from eurosent_core.training.relevance import GateRows

HOMELESS_WEIGHT, CHATTER_WEIGHT, COMMENT_WEIGHT = 0.3, 0.5, 0.5
COMMENTED = 1500
_PLACES = """France French Germany German Italy Italian Spain Spanish Ireland Irish Greece Greek
    Dutch Netherlands Portugal Belgium Austria Finland Paris Berlin Rome Europe Europe European EU
    EU Macron""".split()  # noqa: SIM905
_TAG = re.compile(r"#\w+|(?i:brexit)")
_HAS_A_SUBJECT = (
    sum(THEME_CUE.values())
    - CUE["politics"]
    + sum(CUE[name] for name in ("area", "currency", "uk", "campaign", "cashtag"))
)


def without_homes(judged: Sequence[LabelledText], languages: LanguageSet) -> list[LabelledText]:
    """Headlines that name a place, as a person might post them. Nearly all real rows outside
    English have a home, and the gate must not learn that a post needs one.
    """
    at_home = [each for each in judged if each.home]
    if not at_home:
        return []
    cues = GateRows(at_home, languages).cues
    names_a_place = (cues & CUE["unplaced"] == 0) & (cues & (CUE["area"] | CUE["country"]) != 0)
    return [
        structs.replace(each, home=None, weight=each.weight * HOMELESS_WEIGHT)
        for each in compress(at_home, names_a_place)
    ]


def from_chatter(
    judged: Sequence[LabelledText], chatter: Sequence[str], languages: LanguageSet
) -> list[LabelledText]:
    """Chatter stays off topic when a place is put into it, and news stays on topic with a comment.

    Labelled headlines that name a member are mostly relevant, and few real posts that do are.
    """
    if not chatter:
        return []
    posts = [LabelledText(_TAG.sub("", text), "neutral", False, CHATTER_WEIGHT) for text in chatter]
    idle = list(compress(posts, GateRows(posts, languages).cues & _HAS_A_SUBJECT == 0))
    draw = random.Random(0)

    def with_place(post: LabelledText) -> LabelledText:
        words = post.text.split()
        words.insert(draw.randint(0, len(words)), draw.choice(_PLACES))
        return structs.replace(post, text=" ".join(words))

    def with_comment(news: LabelledText) -> LabelledText:
        text = f"{news.text}. {draw.choice(idle).text}"
        return structs.replace(news, text=text, weight=COMMENT_WEIGHT)

    news = [each for each in judged if each.relevant and each.lang == ENGLISH]
    return [*map(with_place, idle), *map(with_comment, draw.choices(news, k=COMMENTED))]
