"""Find a lexicon's phrases among tokens, by walking a trie of surface forms."""

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Ids, Ints, inlined, kernel
from eurosent_core.kernels.instructions import next_marked, pick
from eurosent_core.text.forms import CASH, NUMBER

# Hints of what a post is about. A phrase with a cue from "sport" on hides the phrases inside it:
# "French Open" is not France. "linked" is a place in the area right beside an economic word.
# Model files store weights by a cue's place here.
CUES = (
    "area", "country", "europe", "currency", "economy", "policy", "company", "cashtag", "leisure",
    "incident", "linked", "campaign", "ballot",
    "sport", "travel", "spam", "price", "uk", "abroad", "plain",
)  # fmt: skip
CUE = {name: 1 << place for place, name in enumerate(CUES)}
_HIDING, _CURRENCY, _PRICE, _CASHTAG = CUE["sport"], CUE["currency"], CUE["price"], CUE["cashtag"]
_PLACE, _ECONOMY = CUE["area"] | CUE["country"], CUE["economy"]
_LINKED = CUE["linked"]
# The post has a word that the user added to a built-in topic, which makes it relevant.
ADDED_WORD = 1 << len(CUES)

# Columns of a meaning, of an edge of the trie, and of a phrase that was found.
ROLE, CUE_BITS, TOPIC_BITS, OWN_TOPIC_BITS = range(4)
CHILD, MEANING, PARENT, FORM = range(4)
START, END = 1, 2
# Most phrases end after one token. A bit set, indexed by an edge's hash, says whether the edge
# may exist, so that the table of edges seldom has to be searched.
EDGE_BITS = 1 << 17


@inlined
def _edge_hash(node: int, form: int) -> int:
    return (node * 40503 + form * 9973) & EDGE_BITS - 1


@inlined
def _may_go_on(edge_bits: Bytes, node: int, form: int) -> int:
    bit = _edge_hash(node, form)
    return int(edge_bits[np.uint64(bit >> 3)] >> (bit & 7) & 1)


@inlined
def _edge(edges: Ids, node: int, form: int) -> np.uint64:
    """The row that holds this edge, or the free one that would."""
    mask, row = len(edges) - 1, _edge_hash(node, form)
    while True:
        here = np.uint64(row & mask)
        parent = edges[here, PARENT]
        if (parent == 0) | (parent == node) & (edges[here, FORM] == form):
            return here
        row += 1


@kernel
def add_edges(listed: Ids, edges: Ids, edge_bits: Bytes) -> None:
    for edge in listed:
        row, bit = _edge(edges, edge[PARENT], edge[FORM]), _edge_hash(edge[PARENT], edge[FORM])
        for column in range(len(edge)):
            edges[row, column] = edge[column]
        edge_bits[bit >> 3] |= 1 << (bit & 7)


@kernel
def _mark_openings(forms: Ids, roots: Ids, edge_bits: Bytes, openings: Bytes, firsts: Ids) -> None:
    """Mark a token with 1 if it is a phrase, plus 2 if a longer one may start at it.

    `firsts` gets the token's meaning. This is a pass of its own, with no branch, because the
    processor cannot predict which tokens start a phrase.
    """
    unpinned, last = len(roots) - 1, len(forms) - 1
    for at in range(len(forms)):
        root = np.uint64(min(forms[np.uint64(at)], unpinned))
        node, meaning = roots[root, CHILD], roots[root, MEANING]
        goes_on = _may_go_on(edge_bits, node, forms[np.uint64(min(at + 1, last))]) & (node > 0)
        is_phrase = (meaning > 0) | (root == CASH)
        openings[np.uint64(at)], firsts[np.uint64(at)] = goes_on << 1 | is_phrase, meaning


@kernel
def match(
    forms: Ids,
    kinds: Bytes,
    starts: Ints,
    roots: Ids,
    meanings: Ints,
    edges: Ids,
    edge_bits: Bytes,
    extended_topics: int,
    openings: Bytes,
    firsts: Ids,
    phrases: Ids,
    phrase_starts: Ints,
    cues: Ints,
    topics: Ints,
) -> int:
    """Give each post its cues and topics, list the phrases that have a role, and count them.

    Of overlapping phrases with roles, the first and then the longest wins. `roots` has the edge
    from the trie's root for each pinned form, then zeros for all other forms.
    """
    _mark_openings(forms, roots, edge_bits, openings, firsts)
    count = phrase_starts[0] = 0
    first = next_marked(openings, 0, len(forms))
    for post in range(np.uint64(len(starts) - 1)):
        post_cues = post_topics = own_topics = role_end = hidden_end = 0
        places = economies = 0  # a bit for each of the post's tokens, wrapping at 64
        start, end = starts[post], starts[post + np.uint64(1)]
        while first < end:
            following = next_marked(openings, first + 1, len(forms))
            takes_role, is_hidden = first >= role_end, first < hidden_end
            meaning = meanings[np.uint64(firsts[np.uint64(first)])]
            role, found_cues, found_topics = meaning[ROLE], meaning[CUE_BITS], meaning[TOPIC_BITS]
            own_topics |= meaning[OWN_TOPIC_BITS]
            phrase_end = at = first + 1
            if openings[np.uint64(first)] > 1:
                node = roots[np.uint64(forms[np.uint64(first)]), CHILD]
                while at < end:
                    edge = edges[_edge(edges, node, forms[np.uint64(at)])]
                    node, meaning = edge[CHILD], meanings[np.uint64(edge[MEANING])]
                    at += 1
                    phrase_end = pick(meaning[ROLE] > 0, at, phrase_end)
                    role = pick(meaning[ROLE] > 0, meaning[ROLE], role)
                    if meaning[CUE_BITS] >= _HIDING and not is_hidden:
                        found_cues, found_topics, hidden_end = 0, 0, at
                    found_cues |= meaning[CUE_BITS]
                    found_topics |= meaning[TOPIC_BITS]
                    own_topics |= meaning[OWN_TOPIC_BITS]
                    after = forms[np.uint64(min(at, end - 1))]
                    if not _may_go_on(edge_bits, node, after) & (node > 0):
                        break
                role_end = pick(takes_role & (role > 0), phrase_end, role_end)
            row = np.uint64(count)
            phrases[row, ROLE], phrases[row, START], phrases[row, END] = role, first, phrase_end
            count += takes_role & (role > 0)
            if found_cues == _CURRENCY and first > start and kinds[first - 1] == NUMBER:
                found_cues = _PRICE
            found_cues *= ~is_hidden
            post_cues |= found_cues | _CASHTAG * (forms[np.uint64(first)] == CASH)
            post_topics |= found_topics * ~is_hidden
            places |= (found_cues & _PLACE > 0) << (first - start & 63)
            economies |= (found_cues & _ECONOMY > 0) << (first - start & 63)
            first = following
        near = places << 1 | places << 2 | places << 3 | places >> 2
        post_cues |= ADDED_WORD * (own_topics & extended_topics != 0)
        cues[post] = post_cues | _LINKED * (near & economies != 0)
        topics[post] = post_topics | own_topics
        phrase_starts[post + np.uint64(1)] = count
    return count
