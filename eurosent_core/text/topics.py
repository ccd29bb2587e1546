"""Topics by name and by bit: a lexicon's own, then the user's."""

from collections.abc import Collection, Mapping, Sequence

from eurosent_core.errors import InputError
from eurosent_core.records import ALL_TOPICS
from eurosent_core.text.lexicon import Lexicon

MASK_BITS = 63  # the topics that fit in one machine word
MAX_TOPICS = 67
# Users had topics of these names before the names were built in, and those never changed `all`.
_LATER_THEMES = frozenset(("trade", "energy", "politics", "housing"))


def topic_names(lexicon: Lexicon, own: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """An own topic with a built-in name adds its words to that topic."""
    for name, words in own.items():
        if (
            name.lower() == ALL_TOPICS
            or not name.replace("_", "").replace("-", "").replace(" ", "").isalnum()
        ):
            raise InputError(
                f"A topic cannot be called {name!r}. Use letters, digits, - and _, "
                f"and not {ALL_TOPICS!r}, which holds every relevant post."
            )
        if isinstance(words, str) or not words:
            raise InputError(f'Topic {name!r} needs a list of words, such as ["gas", "oil price"].')
    if len(lexicon.topics) > MASK_BITS:
        raise InputError(f"A lexicon may have at most {MASK_BITS} topics. Merge or remove some.")
    names = tuple({**lexicon.topics, **own})
    if len(names) > MAX_TOPICS:
        raise InputError(
            f"There are {len(names)} topics, {len(lexicon.topics)} of them built in, and at most "
            f"{MAX_TOPICS} fit. Merge or remove some."
        )
    return names


def widens_relevance(name: str, lexicon: Lexicon) -> bool:
    """Whether a user's words under this name make a post relevant.

    Series are named in lower case, so `GR` adds words to `gr`.
    """
    return name.lower() in set(map(str.lower, lexicon.topics)) - _LATER_THEMES


def topic_mask(names: Sequence[str], chosen: Collection[str]) -> int:
    """Bit i is set if `names[i]` is among `chosen`, in any letter case."""
    lowered = set(map(str.lower, chosen))
    return sum(1 << bit for bit, name in enumerate(names) if name.lower() in lowered)


def topics_in(names: Sequence[str], mask: int) -> tuple[str, ...]:
    return tuple(name for bit, name in enumerate(names) if mask >> bit & 1)


def is_member(name: str) -> bool:
    """The members' topics are named by their ISO codes."""
    return len(name) == 2
