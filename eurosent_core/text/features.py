"""Turn tokens and their lexicon roles into features.

A feature is one to three parts, each a stem or a symbol, packed into one integer. Beside
n-grams, each clause is read for events: a move of a quantity ("unemployment falls") or a good
or bad word, which negators and words of ending may then reverse. The events' signs are only
features; training decides what they are worth.
"""

# Comparing twice is faster in numba than `in` on a tuple.
# ruff: noqa: SIM109

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Flags, Ids, Ints, Weights, inlined, kernel
from eurosent_core.text.forms import NUMBER, SYMBOL, WORD

ROLES = (
    # subjects
    "good-quantity", "market", "currency", "bad-quantity", "yield", "haven", "price", "rate",
    "good", "bad",
    # moves
    "up", "raise", "high", "down", "cut", "hit", "low", "slow",
    # verdicts, whatever their subject
    "improve", "worsen", "pleasant", "unpleasant", "beat", "miss",
    # modifiers
    "negator", "end", "ended", "hedge", "wish", "versus", "flat", "plain",
    # clause boundaries
    "pause", "stop", "question", "cause", "but", "despite", "ahead",
)  # fmt: skip
ROLE = {name: number for number, name in enumerate(ROLES, 1)}
(
    _GOOD_QUANTITY, _MARKET, _CURRENCY, _BAD_QUANTITY, _YIELD, _HAVEN, _PRICE, _RATE, _GOOD, _BAD,
    _UP, _RAISE, _HIGH, _DOWN, _CUT, _HIT, _LOW, _SLOW, _IMPROVE, _WORSEN,
    _PLEASANT, _UNPLEASANT, _BEAT, _MISS,
    _NEGATOR, _END, _ENDED, _HEDGE, _WISH, _VERSUS, _FLAT, _PLAIN,
    _PAUSE, _STOP, _QUESTION, _CAUSE, _BUT, _DESPITE, _AHEAD,
) = ROLE.values()  # fmt: skip

# Symbols take the first part numbers, so a role is its own part.
_OTHER_SYMBOLS = (
    "=-", "=0", "=+", "reversed", "not", "nothing", "start", "event", "moved", "first", "last",
    "sum-3", "sum-2", "sum-1", "sum0", "sum+1", "sum+2", "sum+3",
)  # fmt: skip
SYMBOLS = tuple(f"[{name}]" for name in ROLES + _OTHER_SYMBOLS)
_SIGN, _SUM = SYMBOLS.index("[=0]") + 1, SYMBOLS.index("[sum0]") + 1
_REVERSED, _NOT, _NOTHING, _START, _EVENT, _MOVED, _FIRST, _LAST = range(_SIGN + 2, _SUM - 3)

PART_BITS = 21
UNKNOWN, DROPPED = 0, -1
MOST_PER_TOKEN, MOST_PER_PHRASE, MOST_PER_POST = 4, 8, 8
EVENT_COLUMNS = 5

_POLARITY = np.zeros(len(ROLES) + 1, np.int64)
_POLARITY[[_GOOD_QUANTITY, _MARKET, _CURRENCY, _GOOD, _UP, _RAISE, _HIGH]] = 1
_POLARITY[[_BAD_QUANTITY, _YIELD, _BAD, _DOWN, _CUT, _HIT, _LOW, _SLOW]] = -1
_POLARITY[[_IMPROVE, _PLEASANT, _BEAT]], _POLARITY[[_WORSEN, _UNPLEASANT, _MISS]] = 1, -1
# How much a clause counts towards the post's sum, by the boundary that opens it.
_CLAUSE_WEIGHT = np.full(len(ROLES) + 1, 2, np.int64)
_CLAUSE_WEIGHT[[_BUT, _CAUSE, _PAUSE, _DESPITE, _AHEAD]] = 3, 1, 1, 0, 0

# Columns of an item: a phrase with a role, within one clause. `match` gives the first three.
_ROLE, _AT, _END_AT, _SUBJECT, _TURN = range(EVENT_COLUMNS)
_FREE, _TAKEN, _ABSORBED = -1, -2, -3
_REACH = 8  # items, so that a clause of any length is read in linear time


@inlined
def _emit(keys: Ints, origins: Ids, size: int, a: int, b: int, c: int, at: int, to: int) -> int:
    """Add a feature that came from the tokens `at` and `to`, unless a part is not a term."""
    keys[np.uint64(size)] = a | b << PART_BITS | c << 2 * PART_BITS
    if len(origins):
        origins[size, 0], origins[size, 1] = at, to
    return size + ((a > 0) & (b > 0))


@inlined
def _join_compounds(items: Ints, count: int) -> None:
    """Of two subjects side by side one speaks for both: "growth fears", "jobless rate"."""
    for item in range(1, count):
        left, right = items[item - 1, _ROLE], items[item, _ROLE]
        if left <= _BAD and right <= _BAD and items[item - 1, _END_AT] == items[item, _AT]:
            items[item - 1, _SUBJECT] = _ABSORBED
            if left == _HAVEN and right == _YIELD:
                items[item, _ROLE] = _RATE
            elif right < _GOOD and (left >= _GOOD or right <= _MARKET or right == _RATE):
                items[item, _ROLE] = left if left != _CURRENCY else right


@inlined
def _nearest_subject(items: Ints, count: int, move: int) -> int:
    role = items[move, _ROLE]
    takes_object = role == _RAISE or _CUT <= role <= _HIT
    best, least = _FREE, 1000
    for item in range(max(0, move - _REACH), min(count, move + _REACH)):
        if items[item, _ROLE] > _BAD or items[item, _SUBJECT] == _ABSORBED:
            continue
        if item < move:
            distance = 2 * (items[move, _AT] - items[item, _END_AT]) + 7 * takes_object
        else:
            distance = 2 * (items[item, _AT] - items[move, _END_AT]) + 3 * (not takes_object)
        distance += 3 * (items[item, _ROLE] >= _GOOD) + 4 * (items[item, _SUBJECT] == _TAKEN)
        if distance < least:
            best, least = item, distance
    if 0 < best < move and items[best, _ROLE] <= _MARKET and items[best - 1, _SUBJECT] == _FREE:
        is_close = items[best, _AT] - items[best - 1, _END_AT] <= 3
        if is_close and _BAD_QUANTITY <= items[best - 1, _ROLE] <= _PRICE:
            return best - 1  # "bad loans at banks rise"
    return best


@inlined
def _is_event(items: Ints, item: int) -> bool:
    return bool(_GOOD <= items[item, _ROLE] <= _MISS and items[item, _SUBJECT] >= _FREE)


@inlined
def _level_follows(items: Ints, count: int, move: int) -> bool:
    for item in range(move + 1, min(count, move + 3)):
        if items[item, _ROLE] == _HIGH or items[item, _ROLE] == _LOW:
            return True
    return False


@inlined
def _pair_moves(items: Ints, count: int) -> None:
    last_move = -1
    for item in range(count):
        role = items[item, _ROLE]
        if not _UP <= role <= _WORSEN:
            continue
        subject = _nearest_subject(items, count, item)
        if role == _HIT and (subject < item or _level_follows(items, count, item)):
            items[item, _SUBJECT] = _ABSORBED  # "hits 25%", "hits a low"
            continue
        if last_move >= 0 and role <= _SLOW:
            gap = items[item, _AT] - items[last_move, _END_AT]
            if role == _SLOW and gap == 0:  # "decline slows"
                items[last_move, _TURN] *= -1
                items[item, _SUBJECT] = _ABSORBED
                continue
            if subject == items[last_move, _SUBJECT] and (role == _HIGH or role == _LOW):
                items[item, _SUBJECT] = _ABSORBED  # "falls from a record high"
                continue
        items[item, _SUBJECT] = subject
        last_move = item
        if subject >= 0:
            items[subject, _SUBJECT] = _TAKEN


@inlined
def _reverse(items: Ints, count: int) -> None:
    """Let each negator or word of ending turn the event that it governs."""
    for item in range(count):
        role = items[item, _ROLE]
        if not _NEGATOR <= role <= _ENDED:
            continue
        before = after = quantity = -1
        for other in range(max(0, item - _REACH), item):
            if _is_event(items, other):
                before = other
        for other in range(min(count, item + _REACH) - 1, item, -1):
            if items[other, _AT] - items[item, _END_AT] <= (7 if role == _NEGATOR else 5):
                if _is_event(items, other):
                    after = other
                elif items[other, _ROLE] < _GOOD and items[other, _SUBJECT] == _FREE:
                    quantity = other
                elif items[other, _ROLE] == _ENDED and before >= 0:  # "the crisis is not over"
                    after = before
        target = before if role == _ENDED and before >= 0 else after
        if target < 0 and quantity >= 0 and items[quantity, _AT] - items[item, _END_AT] <= 2:
            target = quantity  # "no growth"
        elif target < 0 and role == _END and before == item - 1:
            target = before
        if target < 0:
            continue
        items[target, _TURN] *= -1
        step = 1 if target > item else -1  # "no risk of a default" denies both
        for other in range(target + step, max(-1, min(count, target + 4 * step)), step):
            is_twin = items[other, _ROLE] == items[target, _ROLE] <= _BAD and _is_event(
                items, other
            )
            if is_twin and abs(items[other, _AT] - items[target, _AT]) <= 5:
                items[other, _TURN] *= -1


@kernel
def _compared(kinds: Bytes, values: Weights, first: int, at: int, end: int) -> int:
    """The move in "49.4 vs 51.0": the sign of the last figure before `at` less the next."""
    for later in range(at + 1, min(end, at + 6)):
        if kinds[later] == NUMBER and not 1900 <= values[later] < 2100:
            for earlier in range(at - 1, max(first, at - 8) - 1, -1):
                if kinds[earlier] == NUMBER and not 1900 <= values[earlier] < 2100:
                    return int(values[earlier] > values[later]) - int(
                        values[earlier] < values[later]
                    )
            break
    return 0


@inlined
def _read_events(
    parts: Ids,
    kinds: Bytes,
    values: Weights,
    phrases: Ids,
    first: int,
    end: int,
    items: Ints,
    keys: Ints,
    origins: Ids,
    size: int,
) -> int:
    count = total = first_sign = second_sign = last_sign = mood = post_mood = moved = 0
    opener, previous, carried = _START, _START, _NOTHING
    lead_at = lead_to = previous_at = -1
    for phrase in range(len(phrases) + 1):
        at, role = end, _STOP
        if phrase < len(phrases):
            at, role = phrases[np.uint64(phrase), _AT], phrases[np.uint64(phrase), _ROLE]
        if role == _PLAIN:
            continue
        if role == _VERSUS:
            move = _compared(kinds, values, first, at, end)
            if not move:
                continue
            role = _HIGH if move > 0 else _LOW
        if role < _PAUSE or previous < _PAUSE or role > _STOP:
            here = at if at < end else previous_at
            size = _emit(keys, origins, size, previous, role, 0, previous_at, here)
            previous, previous_at = role, here
        if role < _PAUSE:
            items[count, _ROLE], items[count, _AT] = role, at
            items[count, _END_AT] = phrases[np.uint64(phrase), _END_AT]
            items[count, _SUBJECT], items[count, _TURN] = _FREE, 1
            count += 1
            if role == _HEDGE or role == _WISH:
                mood = max(mood, role)
            continue
        if role == _QUESTION:
            mood = post_mood = _QUESTION
        if count > 1:
            _join_compounds(items, count)
            _pair_moves(items, count)
            _reverse(items, count)
        for item in range(count):
            kind, subject, turn = items[item, _ROLE], items[item, _SUBJECT], items[item, _TURN]
            if kind > _MISS or subject < _FREE or (kind < _GOOD and turn > 0):
                continue
            here = there = items[item, _AT]
            sign, about = _POLARITY[kind] * turn, _NOTHING
            if subject >= 0:
                there, about = items[subject, _AT], items[subject, _ROLE]
                carried = about if about < _GOOD else carried
            if _UP <= kind <= _SLOW:
                way = _UP if sign > 0 else _DOWN
                noun = items[subject, _END_AT] - 1 if subject >= 0 else max(first, here - 1)
                size = _emit(keys, origins, size, parts[noun], _MOVED, way, here, noun)
                size = _emit(keys, origins, size, about, _MOVED, way, here, there)
                if subject < 0 and (opener == _PAUSE or opener == _BUT):
                    about = carried
                if about != _NOTHING:
                    sign *= _POLARITY[about]
                if not moved:
                    moved = about << PART_BITS | way
            signed = _SIGN + sign
            flipped = _REVERSED if turn < 0 else _EVENT
            size = _emit(keys, origins, size, flipped, about, kind, here, there)
            size = _emit(keys, origins, size, flipped, signed, mood, here, there)
            size = _emit(keys, origins, size, opener, signed, mood, here, there)
            size = _emit(keys, origins, size, parts[here], signed, 0, here, there)
            if sign:
                total += sign * _CLAUSE_WEIGHT[opener if opener != _START and first_sign else _STOP]
                if not first_sign:
                    first_sign, lead_at, lead_to = sign, here, there
                    post_mood = max(post_mood, mood)
                elif not second_sign:
                    second_sign = sign
                last_sign = sign
        if count or role > _PAUSE:
            opener = role
        count = mood = 0
    level = _SUM + max(-3, min(3, (total + (total > 0)) >> 1))
    lead, next_ = _SIGN + first_sign, _SIGN + second_sign
    size = _emit(keys, origins, size, level, _EVENT, post_mood, lead_at, lead_to)
    size = _emit(keys, origins, size, _FIRST, lead, next_, lead_at, lead_to)
    size = _emit(keys, origins, size, _LAST, _SIGN + last_sign, post_mood, lead_at, lead_to)
    about, way = moved >> PART_BITS, moved & (1 << PART_BITS) - 1
    return _emit(keys, origins, size, about, way, level, lead_at, lead_to)


@inlined
def _mark_negated(
    parts: Ids, phrases: Ids, negator: int, end: int, keys: Ints, origins: Ids, size: int
) -> int:
    """A negator marks five tokens, or those up to the next boundary or negator."""
    at = phrases[negator, _AT]
    end = min(end, at + 6)
    for later in range(negator + 1, min(len(phrases), negator + 6)):
        if phrases[later, _ROLE] >= _PAUSE or phrases[later, _ROLE] == _NEGATOR:
            end = min(end, phrases[later, _AT])
    for negated in range(at + 1, end):
        size = _emit(keys, origins, size, _NOT, parts[np.uint64(negated)], 0, at, negated)
    return size


@kernel
def find_parts(
    forms: Ids, kinds: Bytes, part_of_form: Ids, kept_kinds: int, parts: Ids
) -> tuple[int, int]:
    """Returns how many words there are, and how many of them unknown."""
    words = unknown = 0
    for at in range(np.uint64(len(forms))):
        parts[at] = part_of_form[np.uint64(forms[at])] | (kept_kinds >> kinds[at] & 1) - 1
    for at in range(np.uint64(len(forms))):
        words += (kinds[at] == WORD) & (parts[at] != DROPPED)
        unknown += (kinds[at] == WORD) & (parts[at] == UNKNOWN)
    return words, unknown


@kernel
def extract(
    parts: Ids,
    kinds: Bytes,
    values: Weights,
    starts: Ints,
    phrases: Ids,
    phrase_starts: Ints,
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
            role, here = own[np.uint64(phrase), _ROLE], np.uint64(own[np.uint64(phrase), _AT])
            if not is_known and direction and role <= _MISS:
                is_known = kinds[here] <= SYMBOL and parts[here] != DROPPED
            if role == _NEGATOR and negation:
                size = _mark_negated(parts, own, phrase, end, keys, origins, size)
        if direction:
            size = _read_events(parts, kinds, values, own, first, end, items, keys, origins, size)
        key_starts[post + 1], known[post] = size, is_known
