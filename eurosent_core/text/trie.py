"""Compile a lexicon, and a user's own topics, to the arrays that `phrases.match` walks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eurosent_core.errors import InputError
from eurosent_core.kernels.arrays import Bytes, Ids, Ints
from eurosent_core.records import ALL_TOPICS
from eurosent_core.text import phrases
from eurosent_core.text.clauses import ROLE_NUMBERS
from eurosent_core.text.lexicon import MAX_TOPICS, Lexicon, expand, plural
from eurosent_core.text.tokens import Tokeniser

LONGEST_PHRASE = 30
_MARK_ROLES = {",": "pause", "(": "pause", ")": "pause", "?": "question"}
_MARK_ROLES |= dict.fromkeys(";:|.!", "stop")


class Trie(NamedTuple):
    roots: Ids
    meanings: Ints
    edges: Ids
    edge_bits: Bytes
    extended_topics: int  # a mask of the topics whose own words make a post relevant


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
    names = tuple({**lexicon.topics, **own})
    if len(names) > MAX_TOPICS:
        raise InputError(
            f"There are {len(names)} topics, {len(lexicon.topics)} of them built in, and at most "
            f"{MAX_TOPICS} fit. Merge or remove some."
        )
    return names


def is_built_in(name: str, lexicon: Lexicon) -> bool:
    """Series are named in lower case, so `GR` adds words to `gr`."""
    return name.lower() in map(str.lower, lexicon.topics)


def topic_mask(names: Sequence[str], chosen: Collection[str]) -> int:
    """Bit i is set if `names[i]` is among `chosen`, in any letter case."""
    lowered = set(map(str.lower, chosen))
    return sum(1 << bit for bit, name in enumerate(names) if name.lower() in lowered)


def topics_in(names: Sequence[str], mask: int) -> tuple[str, ...]:
    return tuple(name for bit, name in enumerate(names) if mask >> bit & 1)


def _topic_cue(name: str) -> int:
    return phrases.CUE["area" if name == "ecb" else "country" if len(name) == 2 else "economy"]


def _entries(
    lexicon: Lexicon, own: Mapping[str, Sequence[str]]
) -> Iterator[tuple[list[str], int, int]]:
    """Spellings, with the node column that they set and its value."""
    names = topic_names(lexicon, own)

    def spellings(listed: Sequence[str]) -> list[str]:
        return [spelling for phrase in listed for spelling in expand(phrase)]

    for mark, role in _MARK_ROLES.items():
        yield [mark], phrases.ROLE, ROLE_NUMBERS[role]
    for role, listed in lexicon.roles:
        yield spellings(listed), phrases.ROLE, ROLE_NUMBERS[role]
    for cue, listed in lexicon.cues.items():
        yield spellings(listed), phrases.CUE_BITS, phrases.CUE[cue]
    for name, listed in lexicon.topics.items():
        spelled = spellings(listed)
        yield spelled, phrases.TOPIC_BITS, 1 << names.index(name)
        yield spelled, phrases.CUE_BITS, _topic_cue(name)
    for name, words in own.items():
        plurals = [plural(word.lower()) for word in words if word[-3:].isalpha() and len(word) > 2]
        yield [*words, *plurals], phrases.OWN_TOPIC_BITS, 1 << names.index(name)


def build_trie(lexicon: Lexicon, own: Mapping[str, Sequence[str]], tokeniser: Tokeniser) -> Trie:
    entries = list(_entries(lexicon, own))
    spellings = [spelling for spelled, _, _ in entries for spelling in spelled]
    tokens = tokeniser.pin(spellings)
    forms = tokens.forms.tolist()
    children: dict[tuple[int, int], int] = {}
    ends = []
    for spelling, (start, end) in zip(spellings, pairwise(tokens.starts.tolist()), strict=True):
        if not 0 < end - start <= LONGEST_PHRASE:
            raise InputError(
                f"The phrase {spelling!r} cannot be matched: give it 1 to {LONGEST_PHRASE} words."
            )
        node = 0
        for form in forms[start:end]:
            node = children.setdefault((node, form), len(children) + 1)
        ends.append(node)

    nodes = np.zeros((len(children) + 1, 4), np.int64)
    done = 0
    for spelled, column, value in entries:
        rows = ends[done : done + len(spelled)]
        nodes[rows, column] = value if column == phrases.ROLE else nodes[rows, column] | value
        done += len(spelled)
    # Thousands of nodes share a few hundred meanings, which then stay in the processor's cache.
    numbers: dict[tuple[int, ...], int] = {}
    meaning_of = [
        numbers.setdefault(row, len(numbers)) for row in zip(*nodes.T.tolist(), strict=True)
    ]
    listed = np.column_stack([list(children.values()), meaning_of[1:], list(children)])
    is_first = listed[:, phrases.PARENT] == 0
    roots = np.zeros((tokeniser.pinned + 1, 2), np.int32)
    roots[listed[is_first, phrases.FORM]] = listed[is_first, :2]
    edges = np.zeros((2 << len(listed[~is_first]).bit_length(), 4), np.int32)
    edge_bits = np.zeros(phrases.EDGE_BITS // 8, np.uint8)
    phrases.add_edges(listed[~is_first], edges, edge_bits)
    extended = topic_mask(topic_names(lexicon, own), lexicon.topics)
    return Trie(roots, np.array(list(numbers)), edges, edge_bits, extended)
