"""Find a lexicon's phrases among words, by walking a trie of their numbers."""

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Ids, Ints, inlined, kernel
from eurosent_core.kernels.instructions import next_marked, pick, trailing_zeros
from eurosent_core.text.forms import CASH, MARK, NUMBER

# Hints of what a post is about. A phrase with a cue from "sport" on hides the phrases inside it:
# "French Open" is not France. "linked" is a place in the area right beside an economic word.
# Model files store weights by a cue's place here.
LEXICON_CUES = (
    "area", "country", "europe", "currency", "economy", "policy", "company", "cashtag", "leisure",
    "incident", "linked", "campaign", "ballot",
    "sport", "travel", "spam", "price", "uk", "abroad", "plain",
)  # fmt: skip
# The rest are no lexicon's to give. "home" is an outlet in a member country, "unplaced" one of its
# headlines that names no place, "long" a post longer than a headline, and "no subject" one
# with no sign of economics or government. _THEMES are topics.
_THEMES = (
    "ecb", "jobs", "growth", "inflation", "debt", "banks", "markets", "trade", "energy", "politics",
    "housing",
)  # fmt: skip
CUES = (*LEXICON_CUES, "home", "unplaced", "long", "no subject", "not English", *_THEMES)
CUE = {name: 1 << place for place, name in enumerate(CUES)}
THEME_CUE = {name: CUE[name] for name in _THEMES}
_HIDING, _CURRENCY, _PRICE, _CASHTAG = CUE["sport"], CUE["currency"], CUE["price"], CUE["cashtag"]
_PLACE, _ECONOMY = CUE["area"] | CUE["country"], CUE["economy"]
_LINKED, _HOME, _ABROAD = CUE["linked"], CUE["home"], CUE["abroad"]
_LONG, _LONGEST_HEADLINE = CUE["long"], 22
_NO_SUBJECT = CUE["no subject"]
_ANY_SUBJECT = _ECONOMY | _CURRENCY | CUE["area"] | CUE["politics"]
_ANY_PLACE = _PLACE | CUE["europe"] | CUE["uk"] | _ABROAD
_AT_HOME = CUE["country"] | CUE["unplaced"]
# A post's home is a member's topic bit, or one of these.
NO_HOME, HOME_ELSEWHERE = 0, -1
# The post has a word that the user added to a built-in topic, which makes it relevant.
ADDED_WORD = 1 << len(CUES)

# Columns of a meaning, of an edge of the trie, and of a phrase that was found. The lowest of the
# MORE_BITS says that a word makes its post relevant; the others are topics with no room elsewhere.
MEANING_COLUMNS = 5
ROLE, CUE_BITS, TOPIC_BITS, OWN_TOPIC_BITS, MORE_BITS = range(MEANING_COLUMNS)
CHILD, MEANING, PARENT, WORD = range(4)
START, END = 1, 2
UNLISTED = 0  # the number of every word that no lexicon has
STOP_WORD, PARTICLE = 1, 2  # a word's traits
_PARTICLE_REACH = 10


@inlined
def _edge_hash(node: int, word: int) -> int:
    return node * 40503 + word * 9973


@inlined
def _may_go_on(edge_bits: Bytes, node: int, word: int) -> int:
    """Most phrases end after one word. A bit set, indexed by an edge's hash, says whether the edge
    may exist, so that the table of edges seldom has to be searched.
    """
    bit = _edge_hash(node, word) & 8 * len(edge_bits) - 1
    return int(edge_bits[np.uint64(bit >> 3)] >> (bit & 7) & 1)


@inlined
def _edge(edges: Ids, node: int, word: int) -> np.uint64:
    """The row that holds this edge, or the free one that would."""
    mask, row = len(edges) - 1, _edge_hash(node, word)
    while True:
        here = np.uint64(row & mask)
        parent = edges[here, PARENT]
        if (parent == 0) | (parent == node) & (edges[here, WORD] == word):
            return here
        row += 1


@kernel
def add_edges(listed: Ids, edges: Ids, edge_bits: Bytes) -> None:
    for edge in listed:
        row = _edge(edges, edge[PARENT], edge[WORD])
        bit = _edge_hash(edge[PARENT], edge[WORD]) & 8 * len(edge_bits) - 1
        for column in range(len(edge)):
            edges[row, column] = edge[column]
        edge_bits[bit >> 3] |= 1 << (bit & 7)


@kernel
def _join_split_verbs(words: Ids, kinds: Bytes, starts: Ints, edges: Ids, traits: Bytes) -> None:
    """Read "legt im Mai zu" as "zulegt im Mai". The edge from minus a verb leads to the whole.

    Before a noun or a figure, a particle is a preposition.
    """
    for post in range(len(starts) - 1):
        start, end = starts[post], starts[post + 1]
        for at in range(start + 1, end):
            if not traits[np.uint64(words[np.uint64(at)])] & PARTICLE:
                continue
            if at + 1 < end and kinds[at + 1] != MARK and not traits[words[at + 1]] & STOP_WORD:
                continue
            for verb in range(at - 1, max(start, at - _PARTICLE_REACH) - 1, -1):
                whole = edges[_edge(edges, -words[verb], words[at]), CHILD]
                if whole:
                    words[verb], words[at] = whole, UNLISTED
                if whole or (kinds[verb] == MARK and kinds[verb - (verb > start)] != NUMBER):
                    break


@inlined
def _with_home(cues: int, topics: int, home: int) -> tuple[int, int]:
    """A headline that names no place is about its outlet's country."""
    cues |= _HOME * (home > 0)
    if home == NO_HOME or cues & _ANY_PLACE:
        return cues, topics
    return (cues | _ABROAD, topics) if home == HOME_ELSEWHERE else (cues | _AT_HOME, topics | home)


@kernel
def _mark_openings(words: Ids, roots: Ids, edge_bits: Bytes, openings: Bytes, firsts: Ids) -> None:
    """Mark a token with 1 if it is a phrase, plus 2 if a longer one may start at it.

    `firsts` gets the token's meaning. This is a pass of its own, with no branch, because the
    processor cannot predict which tokens start a phrase.
    """
    last = len(words) - 1
    for at in range(len(words)):
        root = np.uint64(words[np.uint64(at)])
        node, meaning = roots[root, CHILD], roots[root, MEANING]
        goes_on = _may_go_on(edge_bits, node, words[np.uint64(min(at + 1, last))]) & (node > 0)
        is_phrase = (meaning > 0) | (root == CASH)
        openings[np.uint64(at)], firsts[np.uint64(at)] = goes_on << 1 | is_phrase, meaning


@kernel
def match(
    words: Ids,
    kinds: Bytes,
    starts: Ints,
    roots: Ids,
    meanings: Ints,
    edges: Ids,
    edge_bits: Bytes,
    traits: Bytes,
    homes: Ints,
    theme_cues: Ints,
    cue_mask: int,
    openings: Bytes,
    firsts: Ids,
    phrases: Ids,
    phrase_starts: Ints,
    cues: Ints,
    topics: Ints,
    more_topics: Ints,
) -> int:
    """Give each post its cues and topics, list the phrases that have a role, and count them.

    Of overlapping phrases with roles, the first and then the longest wins. `roots` has the edge
    from the trie's root for each word. Only the cues in `cue_mask` are given.
    """
    _join_split_verbs(words, kinds, starts, edges, traits)
    _mark_openings(words, roots, edge_bits, openings, firsts)
    count = phrase_starts[0] = 0
    first = next_marked(openings, 0, len(words))
    for post in range(np.uint64(len(starts) - 1)):
        post_cues = post_topics = own_topics = more = role_end = hidden_end = 0
        places = economies = 0  # a bit for each of the post's tokens, wrapping at 64
        start, end = starts[post], starts[post + np.uint64(1)]
        while first < end:
            following = next_marked(openings, first + 1, len(words))
            takes_role, is_hidden = first >= role_end, first < hidden_end
            meaning = meanings[np.uint64(firsts[np.uint64(first)])]
            role, found_cues, found_topics = meaning[ROLE], meaning[CUE_BITS], meaning[TOPIC_BITS]
            own_topics |= meaning[OWN_TOPIC_BITS]
            more |= meaning[MORE_BITS]
            phrase_end = at = first + 1
            if openings[np.uint64(first)] > 1:
                node = roots[np.uint64(words[np.uint64(first)]), CHILD]
                while at < end:
                    edge = edges[_edge(edges, node, words[np.uint64(at)])]
                    node, meaning = edge[CHILD], meanings[np.uint64(edge[MEANING])]
                    at += 1
                    phrase_end = pick(meaning[ROLE] > 0, at, phrase_end)
                    role = pick(meaning[ROLE] > 0, meaning[ROLE], role)
                    if meaning[CUE_BITS] >= _HIDING and not is_hidden:
                        found_cues, found_topics, hidden_end = 0, 0, at
                    found_cues |= meaning[CUE_BITS]
                    found_topics |= meaning[TOPIC_BITS]
                    own_topics |= meaning[OWN_TOPIC_BITS]
                    more |= meaning[MORE_BITS]
                    after = words[np.uint64(min(at, end - 1))]
                    if not _may_go_on(edge_bits, node, after) & (node > 0):
                        break
                role_end = pick(takes_role & (role > 0), phrase_end, role_end)
            row = np.uint64(count)
            phrases[row, ROLE], phrases[row, START], phrases[row, END] = role, first, phrase_end
            count += takes_role & (role > 0)
            if found_cues == _CURRENCY and first > start and kinds[first - 1] == NUMBER:
                found_cues = _PRICE
            found_cues *= ~is_hidden
            post_cues |= found_cues | _CASHTAG * (words[np.uint64(first)] == CASH)
            post_topics |= found_topics * ~is_hidden
            places |= (found_cues & _PLACE > 0) << (first - start & 63)
            economies |= (found_cues & _ECONOMY > 0) << (first - start & 63)
            first = following
        near = places << 1 | places << 2 | places << 3 | places >> 2
        post_cues |= _LINKED * (near & economies != 0) | _LONG * (end - start > _LONGEST_HEADLINE)
        rest = post_topics
        while rest:
            post_cues |= theme_cues[trailing_zeros(rest)]
            rest &= rest - 1
        post_cues |= _NO_SUBJECT * (post_cues & _ANY_SUBJECT == 0)
        post_cues, post_topics = _with_home(post_cues, post_topics, homes[post])
        cues[post] = post_cues & cue_mask | ADDED_WORD * (more & 1)
        topics[post], more_topics[post] = post_topics | own_topics, more >> 1
        phrase_starts[post + np.uint64(1)] = count
    return count
