"""Decide whether a post is about the euro area's economy, and say why.

A post must name the area, a member, Europe or the currency, come from a member's outlet, or
speak of trade or energy, where outside events hit the area. A logistic model over its words
and its pairs of cues then weighs it. The gate reads surface forms, not a recipe's terms, so
every model carries one whatever its recipe.
"""

import math

from msgspec import Struct

from eurosent_core.kernels.arrays import Bytes, Floats, Ints, inlined, kernel
from eurosent_core.kernels.instructions import trailing_zeros
from eurosent_core.text.phrases import ADDED_WORD, CUE, CUES, LEXICON_CUES

_AREA, _COUNTRY, _ECONOMY, _LINKED = CUE["area"], CUE["country"], CUE["economy"], CUE["linked"]
ANCHORS = _AREA | _COUNTRY | CUE["europe"] | CUE["currency"]
_HOME, _TRADE = CUE["home"], CUE["trade"]
_LONG, _NOT_ENGLISH = CUE["long"], CUE["not English"]
_MAY_BEAR = ANCHORS | _HOME | _TRADE | CUE["energy"]
_NEVER_ECONOMIC = CUE["sport"] | CUE["travel"] | CUE["spam"]
# Posts on British politics and lists of tickers name Europe in passing far more often in live
# streams than in the training sets. So they must speak of a member's economy, and clear a margin.
_UK, _CASHTAG, _CAMPAIGN = CUE["uk"], CUE["cashtag"], CUE["campaign"]
_IN_PASSING = _UK | _CASHTAG | _CAMPAIGN
_BALLOT, _EUROPE = CUE["ballot"], CUE["europe"]
_UK_MARGIN, _CASHTAG_MARGIN, _CAMPAIGN_MARGIN, _VAGUE_MARGIN = 1.5, 2.5, 2.0, 2.0
# The longer a person's post, the likelier it is to hold a place and an economic word by chance.
_LONG_MARGIN = 1.2
# A member's name is no evidence of economics.
_NO_SUBJECT, _NO_SUBJECT_MARGIN = CUE["no subject"], 1.0
# "Eurozone debt" or "European stocks" is the post's subject, whatever its tags,
# unless it names Britain too.
_SUBJECT = _AREA | _LINKED
_CASHTAG_BONUS, _CAMPAIGN_BONUS = 4.0, 3.0
# The area or its bank, with no hint of another subject, needs no economic word.
_AREA_BONUS = 4.0
_OTHER_SUBJECTS = _IN_PASSING | _NEVER_ECONOMIC | _BALLOT | CUE["company"] | CUE["abroad"]
_ELSEWHERE = _IN_PASSING | CUE["company"] | CUE["abroad"]
CUE_COUNT = len(CUES)
RULED_OUT = -100.0

_OFF_TOPIC = {
    "sport": "sport",
    "travel": "travel",
    "spam": "spam or advertising",
    "leisure": "entertainment or daily life",
    "incident": "crime, an accident or a conflict",
    "company": "a single company",
    "cashtag": "a single company",
    "campaign": "the Brexit campaign",
    "price": "a price in euros",
    "uk": "the United Kingdom",
    "abroad": "a place outside the euro area",
}


class Gate(Struct, frozen=True):
    """`words` are named as by `clues_of`. `cue_weights[i][j]`, for j <= i, counts when cues i and j
    are both present. In format 1 there are a lexicon's cues only, and `words` are also the English
    that the model knows.
    """

    words: list[str]
    word_weights: list[float]
    cue_weights: list[list[float]]
    bias: float

    def __post_init__(self) -> None:
        sizes = {len(self.cue_weights), *map(len, self.cue_weights)}
        if len(self.words) != len(self.word_weights) or sizes not in (
            {CUE_COUNT},
            {len(LEXICON_CUES)},
        ):
            raise ValueError("the relevance weights do not fit their words")


@inlined
def _is_campaigning(cues: int) -> bool:
    is_british_or_vague = cues & _UK or cues & ANCHORS == _EUROPE
    return bool(cues & _CAMPAIGN or (cues & _BALLOT and is_british_or_vague))


@kernel
def passes_rule(cues: int) -> bool:
    """A post that fails is irrelevant, whatever the weights say."""
    if cues & _NEVER_ECONOMIC and not cues & _ECONOMY:
        return False
    if _is_campaigning(cues):
        return bool(cues & _LINKED or cues & (_AREA | _UK) == _AREA)
    if cues & _IN_PASSING:
        return bool(cues & _LINKED or cues & (_AREA | _IN_PASSING) == _AREA | _UK)
    return bool(cues & _MAY_BEAR)


@kernel
def margin(cues: int) -> float:
    """The log-odds that the learned weights must exceed."""
    is_subject = cues & (_SUBJECT | _UK) == _SUBJECT
    return (
        _UK_MARGIN * (cues & _UK != 0)
        + (_CASHTAG_MARGIN - _CASHTAG_BONUS * is_subject) * (cues & _CASHTAG != 0)
        + (_CAMPAIGN_MARGIN - _CAMPAIGN_BONUS * is_subject) * _is_campaigning(cues)
        + _VAGUE_MARGIN * (cues & (ANCHORS | _ECONOMY) == _EUROPE)
        + _LONG_MARGIN * (cues & (_LONG | _HOME | _AREA) == _LONG)
        + _NO_SUBJECT_MARGIN * (cues & (_NO_SUBJECT | _HOME | _COUNTRY) == _NO_SUBJECT | _COUNTRY)
        - _AREA_BONUS * (cues & (_AREA | _OTHER_SUBJECTS) == _AREA)
    )


@kernel
def domain_of(cues: int) -> int:
    """Which weights a post is read with: 1 for euro-area or general economic news, else 0.

    Outside English it is 2, since all the examples there are of the first kind.
    """
    if cues & _NOT_ENGLISH:
        return 2
    return int(cues & (ANCHORS | _HOME | _TRADE) != 0 or cues & (_ECONOMY | _ELSEWHERE) == _ECONOMY)


@kernel
def judge(
    word_sums: Floats,
    starts: Ints,
    cues: Ints,
    cue_weights: Floats,
    bias: float,
    odds: Floats,
    domains: Bytes,
) -> None:
    """Fill each post's log-odds of relevance, and its domain."""
    for post in range(len(cues)):
        present = cues[post]
        domains[post] = domain_of(present)
        if not passes_rule(present):
            odds[post] = RULED_OUT
            continue
        total = bias + word_sums[post] / math.sqrt(max(starts[post + 1] - starts[post], 1))
        rest = present & (1 << len(cue_weights)) - 1
        while rest:
            other, later = trailing_zeros(rest), rest
            while later:
                total += cue_weights[trailing_zeros(later), other]
                later &= later - 1
            rest &= rest - 1
        odds[post] = total - margin(present)


def reason(cues: int, odds: float) -> str:
    if odds > 0:
        if cues & _AREA:
            return "about the euro area or its institutions"
        if cues & CUE["unplaced"]:
            return "about the economy or policy of its outlet's country"
        if cues & _COUNTRY:
            return "about the economy or policy of a member country"
        if cues & ANCHORS:
            return "about Europe's economy or the euro"
        return "about an outside event that bears on the euro area"
    if cues & ADDED_WORD:
        return "has a word that you added to a built-in topic"
    for cue, subject in _OFF_TOPIC.items():
        if cues & CUE[cue]:
            return f"about {subject}"
    return "not about the economy" if cues & ANCHORS else "names nothing in the euro area"
