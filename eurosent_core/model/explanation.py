"""Trace a decision back from features to the words that gave rise to them."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from msgspec import Struct

from eurosent_core.text.reader import Reading

MOST_WORDS = 6
_LEAST_WEIGHT = 0.005
_EXACT_BELOW = 1e7


class WordWeight(Struct, frozen=True):
    """Above zero leans to good news. For a linear model it is in log-odds of good against bad."""

    word: str
    weight: float


class Explanation(Struct, frozen=True):
    """`words` come strongest first. `reason` is why the post is relevant or not."""

    label: str
    score: float
    words: tuple[WordWeight, ...]
    relevant: bool
    reason: str
    topics: tuple[str, ...]
    undecided_because: str | None = None
    lang: str | None = None

    def summary(self) -> str:
        words = ", ".join(f"{word.word} {word.weight:+.2f}" for word in self.words)
        verdict = "relevant" if self.relevant else "irrelevant"
        cause = self.undecided_because or words or "no word leans either way"
        return f"{cause}; {verdict}: {self.reason}"


def deciding_words(
    reading: Reading, spelled: list[str], leanings: Mapping[int, float]
) -> list[WordWeight]:
    """`leanings` are by feature key, for the one post in `reading`."""
    spelled = list(map(_as_written, spelled, reading.words.values.tolist()))
    keys = reading.keys.tolist()
    repeats = Counter(keys)
    # Every token of a lexicon phrase stands for the whole phrase.
    owner = list(range(len(spelled)))
    ends = {first: end for _, first, end in reading.phrases.tolist()}
    for first, end in ends.items():
        owner[first:end] = [first] * (end - first)
    by_place: dict[tuple[int, ...], float] = defaultdict(float)
    for key, origin in zip(keys, reading.origins[: len(keys)].tolist(), strict=True):
        places = tuple(sorted({owner[at] for at in origin if at >= 0 and _is_sayable(spelled[at])}))
        if places and key in leanings:
            by_place[places] += leanings[key] / repeats[key]

    # A word that belongs to a pair is shown once, in its strongest pair.
    pairs: dict[int, tuple[int, ...]] = {}
    for places in sorted(by_place, key=lambda places: -abs(by_place[places])):
        is_free = len(places) == 2 and not any(at in pairs for at in places)
        if is_free and all(abs(by_place[places]) > abs(by_place.get((at,), 0)) for at in places):
            pairs |= dict.fromkeys(places, places)
    totals: dict[str, float] = defaultdict(float)
    for places, weight in by_place.items():
        for at in places:
            words = (spelled[i : ends.get(i, i + 1)] for i in pairs.get(at, (at,)))
            totals[" ".join(word for phrase in words for word in phrase)] += weight / len(places)
    ranked = sorted(totals.items(), key=lambda item: -abs(item[1]))[:MOST_WORDS]
    return [
        WordWeight(word, round(weight, 3))
        for word, weight in ranked
        if abs(weight) >= _LEAST_WEIGHT
    ]


def _as_written(form: str, value: float) -> str:
    """A number's own figure in place of its stand-in, if the scanner kept all its digits."""
    if form in ("<num>", "<+num>", "<-num>", "<year>") and abs(value) < _EXACT_BELOW:
        return format(value, "+.7g" if form == "<+num>" else ".7g")
    return form


def _is_sayable(form: str) -> bool:
    return form not in ",;:|.()" and not form.startswith("<")
