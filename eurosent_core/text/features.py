"""Turn a post's tokens and clauses into features.

A feature is one to three parts, each a stem or a symbol, packed into one integer key. Beside
n-grams there are features for the events that `clauses` finds. Their signs are only features:
training decides what they are worth.
"""

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Flags, Ids, Ints, Weights, inlined, kernel
from eurosent_core.text import clauses
from eurosent_core.text.clauses import ABOUT, AT, LINK, MOOD, OPENER, PAUSE, ROLE, SIGN, START, WAY
from eurosent_core.text.forms import SYMBOL

# Symbols take the first part numbers, so a role's number is also its part's.
_OTHER_SYMBOLS = (
    "nothing", "start", "=-", "=0", "=+", "reversed", "not", "event", "moved", "first", "last",
    "sum-3", "sum-2", "sum-1", "sum0", "sum+1", "sum+2", "sum+3",
)  # fmt: skip
SYMBOLS = tuple(f"[{name}]" for name in clauses.ROLES + _OTHER_SYMBOLS)
_NO_SIGN, _NO_SUM = SYMBOLS.index("[=0]") + 1, SYMBOLS.index("[sum0]") + 1
_REVERSED, _NOT, _EVENT, _MOVED, _FIRST, _LAST = range(_NO_SIGN + 2, _NO_SUM - 3)

PART_BITS = 21
UNKNOWN, DROPPED = 0, -1

# How much a clause counts towards the post's sum, by the boundary that opens it.
_USUAL_WEIGHT = 2
_CLAUSE_WEIGHT = np.full(START + 1, _USUAL_WEIGHT)
_CLAUSE_WEIGHT[[clauses.BUT, clauses.CAUSE, PAUSE, clauses.DESPITE, clauses.AHEAD]] = 3, 1, 1, 0, 0


def most_features(tokens: int, phrases: int, posts: int) -> int:
    return 4 * tokens + 8 * phrases + 8 * posts


@inlined
def _emit(keys: Ints, origins: Ids, size: int, a: int, b: int, c: int, at: int, to: int) -> int:
    """Add a feature that came from the tokens `at` and `to`, unless a part is not a term."""
    keys[np.uint64(size)] = a | b << PART_BITS | c << 2 * PART_BITS
    if len(origins):
        origins[size, 0], origins[size, 1] = at, to
    return size + ((a > 0) & (b > 0))


@inlined
def _emit_events(
    clause: Ints,
    opener: int,
    mood: int,
    parts: Ids,
    first: int,
    keys: Ints,
    origins: Ids,
    size: int,
) -> int:
    for item in range(np.uint64(len(clause))):
        about, link, way = clause[item, ABOUT], clause[item, LINK], clause[item, WAY]
        if not about:
            continue
        at = to = clause[item, AT]
        # With no subject in the lexicon, the word before a move stands for one.
        subject, noun = clauses.NOTHING, max(first, at - 1)
        if link >= 0:
            subject, to, noun = about, clause[link, AT], clause[link, clauses.END_AT] - 1
        if way:
            size = _emit(keys, origins, size, parts[noun], _MOVED, way, at, noun)
            size = _emit(keys, origins, size, subject, _MOVED, way, at, to)
        sign = _NO_SIGN + clause[item, SIGN]
        turn = _REVERSED if clause[item, clauses.TURN] < 0 else _EVENT
        size = _emit(keys, origins, size, turn, about, clause[item, ROLE], at, to)
        size = _emit(keys, origins, size, turn, sign, mood, at, to)
        size = _emit(keys, origins, size, opener, sign, mood, at, to)
        size = _emit(keys, origins, size, parts[at], sign, 0, at, to)
    return size


@inlined
def _emit_clauses(
    items: Ints, parts: Ids, first: int, end: int, keys: Ints, origins: Ids, size: int
) -> int:
    """Each pair of neighbouring roles, and after each clause its events."""
    start, previous, previous_at = 0, START, -1
    for item in range(len(items)):
        role, at = items[np.uint64(item), clauses.OWN_ROLE], items[np.uint64(item), AT]
        if role < PAUSE or previous < PAUSE or role > clauses.STOP:  # not just more punctuation
            at = at if at < end else previous_at
            size = _emit(keys, origins, size, previous, role, 0, previous_at, at)
            previous, previous_at = role, at
        if role >= PAUSE:
            opener, mood = items[item, OPENER], items[item, MOOD]
            size = _emit_events(items[start:item], opener, mood, parts, first, keys, origins, size)
            start = item + 1
    return size


@inlined
def _emit_summary(items: Ints, keys: Ints, origins: Ids, size: int) -> int:
    """The post's weighted sum of signs, its first, second and last sign, and its first move."""
    start = total = first = second = last = mood = about = way = 0
    at = to = -1
    for end in range(len(items)):
        if items[np.uint64(end), ROLE] < PAUSE:
            continue
        for item in range(np.uint64(start), np.uint64(end)):
            if not way and items[item, WAY]:
                about, way = items[item, ABOUT], items[item, WAY]
            sign = items[item, SIGN]
            if not sign:
                continue
            if first:
                total += sign * _CLAUSE_WEIGHT[items[end, OPENER]]
                second = second or sign
            else:
                total, first, mood = sign * _USUAL_WEIGHT, sign, max(mood, items[end, MOOD])
                at, link = items[item, AT], items[item, LINK]
                to = items[start + link, AT] if link >= 0 else at
            last = sign
        mood = clauses.QUESTION if items[end, ROLE] == clauses.QUESTION else mood
        start = end + 1
    level = _NO_SUM + max(-3, min(3, (total + (total > 0)) >> 1))
    size = _emit(keys, origins, size, level, _EVENT, mood, at, to)
    size = _emit(keys, origins, size, _FIRST, _NO_SIGN + first, _NO_SIGN + second, at, to)
    size = _emit(keys, origins, size, _LAST, _NO_SIGN + last, mood, at, to)
    return _emit(keys, origins, size, about, way, level, at, to)


@inlined
def _mark_negated(
    parts: Ids,
    kinds: Bytes,
    phrases: Ids,
    negator: int,
    end: int,
    habits: int,
    keys: Ints,
    origins: Ids,
    size: int,
) -> int:
    """A negator marks five tokens, or those up to the next boundary or negator."""
    at = phrases[negator, AT]
    end = min(end, at + 6)
    for later in range(negator + 1, min(len(phrases), negator + 6)):
        if phrases[later, ROLE] >= PAUSE or phrases[later, ROLE] == clauses.NEGATOR:
            end = min(end, phrases[later, AT])
    for negated in range(at + 1, end):
        if kinds[np.uint64(negated)] == SYMBOL and not habits & clauses.NEGATORS_TURN_EMOJI:
            continue
        size = _emit(keys, origins, size, _NOT, parts[np.uint64(negated)], 0, at, negated)
    return size


@kernel
def extract(
    parts: Ids,
    kinds: Bytes,
    values: Weights,
    starts: Ints,
    phrases: Ids,
    phrase_starts: Ints,
    langs: np.ndarray,
    habits_of: Ints,
    ngrams: int,
    negation: bool,
    direction: bool,
    items: Ints,
    keys: Ints,
    origins: Ids,
    key_starts: Ints,
    known: Flags,
) -> None:
    """Fill `keys`, whether each post has any `known` word and, unless it is empty, `origins`."""
    size = key_starts[0] = 0
    for post in range(len(starts) - 1):
        first, end = starts[post], starts[post + 1]
        habits = habits_of[np.uint64(langs[post])]
        previous = before_previous = previous_at = 0
        is_known = False
        for at in range(first, end):
            part = int(parts[np.uint64(at)])
            if part == DROPPED:
                continue
            is_known |= (kinds[np.uint64(at)] <= SYMBOL) & (part > 0)
            keys[np.uint64(size)] = part
            if len(origins):
                origins[size, 0], origins[size, 1] = at, at
            size += part > 0
            if ngrams > 1:
                size = _emit(keys, origins, size, previous, part, 0, previous_at, at)
            if ngrams > 2 and part > 0:
                size = _emit(keys, origins, size, before_previous, previous, part, previous_at, at)
            before_previous, previous, previous_at = previous, part, at
        own = phrases[phrase_starts[post] : phrase_starts[post + 1]]
        for phrase in range(len(own)):
            role, here = own[np.uint64(phrase), ROLE], np.uint64(own[np.uint64(phrase), AT])
            if not is_known and direction and role <= clauses.MISS:
                is_known = kinds[here] <= SYMBOL and parts[here] != DROPPED
            if role == clauses.NEGATOR and negation:
                size = _mark_negated(parts, kinds, own, phrase, end, habits, keys, origins, size)
        if direction:
            listed = items[: clauses.list_items(own, kinds, values, first, end, habits, items)]
            clauses.read_clauses(listed)
            size = _emit_clauses(listed, parts, first, end, keys, origins, size)
            size = _emit_summary(listed, keys, origins, size)
        key_starts[post + 1], known[post] = size, is_known
