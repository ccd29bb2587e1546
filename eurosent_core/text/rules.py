"""A recipe's text rules: which tokens become terms, and how."""

from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta, Struct

# No negation, and none of up, down, above, below, over, under, off, more, less or against.
STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being between
    both but by can could did do does doing during each for from further had has have having he
    her here hers herself him himself his how i if in into is it its itself just me my myself now
    of on once only or other our ours ourselves own same shall she should so some such than that
    the their theirs them themselves then there these they this those through to too until very
    was we were what when where which while who whom why will with would you your yours yourself
    yourselves us""".split()  # noqa: SIM905
)
UNMARKED_NEGATIONS = frozenset(
    """aint arent cannot cant couldnt didnt doesnt dont hasnt havent isnt shouldnt wasnt werent
    wont wouldnt""".split()  # noqa: SIM905
)


class TextRules(Struct, frozen=True, forbid_unknown_fields=True):
    """`ngrams` is the longest run of terms. `numbers` also keeps cashtags; `marks` is
    punctuation. `negation` marks the words after a negator, and `direction` adds what the
    lexicon reads: what rose or fell, and whether that is good. The lab adds `pos_tags`.
    """

    stemmer: Literal["snowball", "porter", "none"] = "snowball"
    drop_stop_words: bool = False
    ngrams: Annotated[int, Meta(ge=1, le=3)] = 2
    numbers: bool = True
    marks: bool = True
    emoji: bool = True
    negation: bool = True
    direction: bool = True
    pos_tags: bool = False


THESIS_RULES = TextRules(
    stemmer="porter",
    drop_stop_words=True,
    ngrams=1,
    numbers=False,
    marks=False,
    emoji=False,
    negation=False,
    direction=False,
)


def load_stemmer(name: str, language: str = "english") -> Callable[[list[str]], list[str]]:
    """`language` is a Snowball name. Porter's stemmer knows English alone."""
    if name == "snowball" and language != "none":
        import Stemmer

        return Stemmer.Stemmer(language, 0).stemWords  # type: ignore[no-any-return]
    if name == "porter":
        from nltk.stem.porter import PorterStemmer

        stem = PorterStemmer().stem
        return lambda words: list(map(stem, words))
    return list
