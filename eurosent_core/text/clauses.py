"""Read a post's clauses for events, and give each event a sign.

An event is a move of a subject ("unemployment falls"), a verdict ("beats forecasts"), or a good
or bad noun that nothing moves ("hope"). The steps work on items: rows of a matrix, one for each
phrase that has a role. `list_items` makes them, and `read_clauses` runs the other steps in order.
"""

# Comparing twice is faster in numba than `in` on a tuple.
# ruff: noqa: SIM109

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Ids, Ints, Weights, inlined, kernel
from eurosent_core.text.forms import NUMBER, SYMBOL

# The steps test for ranges of roles, so the order matters.
ROLES = (
    # subjects: quantities, then nouns that are good or bad by themselves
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
ROLE_NUMBERS = {name: number for number, name in enumerate(ROLES, 1)}
(
    GOOD_QUANTITY, MARKET, CURRENCY, BAD_QUANTITY, YIELD, HAVEN, PRICE, RATE, GOOD, BAD,
    UP, RAISE, HIGH, DOWN, CUT, HIT, LOW, SLOW, IMPROVE, WORSEN, PLEASANT, UNPLEASANT, BEAT, MISS,
    NEGATOR, END, ENDED, HEDGE, WISH, VERSUS, FLAT, PLAIN,
    PAUSE, STOP, QUESTION, CAUSE, BUT, DESPITE, AHEAD,
) = ROLE_NUMBERS.values()  # fmt: skip
# These stand in for the role of a missing subject, and of the boundary before the first clause.
NOTHING, START = AHEAD + 1, AHEAD + 2

_POLARITY = np.zeros(NOTHING + 1, np.int64)
_POLARITY[[GOOD_QUANTITY, MARKET, CURRENCY, GOOD, UP, RAISE, HIGH, NOTHING]] = 1
_POLARITY[[BAD_QUANTITY, YIELD, BAD, DOWN, CUT, HIT, LOW, SLOW]] = -1
_POLARITY[[IMPROVE, PLEASANT, BEAT]], _POLARITY[[WORSEN, UNPLEASANT, MISS]] = 1, -1

# Columns of an item:
#   ROLE, AT, END_AT  its role, first token and end, as in a row of phrases
#   OWN_ROLE          its role before `join_compounds` gave it its neighbour's
#   LINK              the place in the clause of a move's subject, or one of the states below
#   TURN              -1 if it is reversed, else 1
#   ABOUT, SIGN, WAY  of an event: its subject's role, +1 if it is good news, and UP or DOWN
#   OPENER, MOOD      of a boundary: the boundary before it, and the mood of the clause between
#   LOOKS_BACK        of a negator: whether it may reverse what stands before it
#   IS_FIXED          whether nothing reverses it, as with an emoji
ITEM_COLUMNS = 13
(
    ROLE, AT, END_AT, OWN_ROLE, LINK, TURN, ABOUT, SIGN, WAY, OPENER, MOOD, LOOKS_BACK, IS_FIXED,
) = range(ITEM_COLUMNS)  # fmt: skip
# An item is TAKEN as a move's subject, or ABSORBED into another item that speaks for it.
FREE, TAKEN, ABSORBED = -1, -2, -3
_REACH = 8  # items, so that a clause of any length is read in linear time
# A language's habits, as bits. `Grammar` has a switch for each.
LATE_NEGATORS, PAIRED_NEGATORS, NEGATORS_TURN_EMOJI = 1, 2, 4
_NEGATOR_SPAN = 5  # words between two of a pair, or between a verb and its late negator


@inlined
def _is_figure(kinds: Bytes, values: Weights, at: int) -> bool:
    return bool(kinds[at] == NUMBER and not 1900 <= values[at] < 2100)


@kernel
def compare_figures(kinds: Bytes, values: Weights, first: int, at: int, end: int) -> int:
    """The role of the "vs" at `at`: LOW in "49.4 vs 51.0", and PLAIN without two such figures."""
    for later in range(at + 1, min(end, at + 6)):
        if _is_figure(kinds, values, later):
            for earlier in range(at - 1, max(first, at - 8) - 1, -1):
                if _is_figure(kinds, values, earlier):
                    new, old = values[earlier], values[later]
                    return HIGH if new > old else LOW if new < old else PLAIN
            break
    return PLAIN


@inlined
def list_items(
    phrases: Ids, kinds: Bytes, values: Weights, first: int, end: int, habits: int, items: Ints
) -> int:
    """Fill and count the items of the post with tokens `first` to `end`. The last is a STOP."""
    count, pair_end = np.uint64(0), -1
    spares_emoji = not habits & NEGATORS_TURN_EMOJI
    for phrase in range(np.uint64(len(phrases))):
        role, at = int(phrases[phrase, ROLE]), int(phrases[phrase, AT])
        if role == VERSUS:
            role = compare_figures(kinds, values, first, at, end)
        elif role == NEGATOR and habits & PAIRED_NEGATORS:  # "ne ... pas" negates once
            role = PLAIN if at <= pair_end else role
            pair_end = -1 if at <= pair_end else at + _NEGATOR_SPAN
        pair_end = -1 if role >= PAUSE else pair_end
        items[count, LOOKS_BACK] = habits & LATE_NEGATORS
        items[count, IS_FIXED] = (kinds[np.uint64(at)] == SYMBOL) & spares_emoji
        items[count, ROLE] = items[count, OWN_ROLE] = role
        items[count, AT], items[count, END_AT] = at, phrases[phrase, END_AT]
        items[count, LINK], items[count, TURN] = FREE, 1
        items[count, ABOUT] = items[count, SIGN] = items[count, WAY] = 0
        count += np.uint64(role != PLAIN)
    items[count, ROLE], items[count, OWN_ROLE], items[count, AT] = STOP, STOP, end
    return int(np.int64(count)) + 1


@inlined
def join_compounds(clause: Ints) -> None:
    """Of two subjects side by side, one speaks for both: "growth fears", "jobless rate"."""
    for item in range(1, len(clause)):
        left, right = clause[item - 1, ROLE], clause[item, ROLE]
        if left <= BAD and right <= BAD and clause[item - 1, END_AT] == clause[item, AT]:
            clause[item - 1, LINK] = ABSORBED
            if left == HAVEN and right == YIELD:  # "Bund yields" are neither good nor bad
                clause[item, ROLE] = RATE
            elif right < GOOD and (left >= GOOD or right <= MARKET or right == RATE):
                clause[item, ROLE] = left if left != CURRENCY else right


@inlined
def _nearest_subject(clause: Ints, move: int) -> int:
    """Distance is in half tokens, with a penalty for the wrong side, a noun or a taken subject."""
    role = clause[move, ROLE]
    takes_object = role == RAISE or CUT <= role <= HIT
    best, least = FREE, 1000
    for item in range(max(0, move - _REACH), min(len(clause), move + _REACH)):
        if clause[item, ROLE] > BAD or clause[item, LINK] == ABSORBED:
            continue
        if item < move:
            distance = 2 * (clause[move, AT] - clause[item, END_AT]) + 7 * takes_object
        else:
            distance = 2 * (clause[item, AT] - clause[move, END_AT]) + 3 * (not takes_object)
        distance += 3 * (clause[item, ROLE] >= GOOD) + 4 * (clause[item, LINK] == TAKEN)
        if distance < least:
            best, least = item, distance
    if 0 < best < move and clause[best, ROLE] <= MARKET and clause[best - 1, LINK] == FREE:
        is_close = clause[best, AT] - clause[best - 1, END_AT] <= 3
        if is_close and BAD_QUANTITY <= clause[best - 1, ROLE] <= PRICE:
            return best - 1  # "bad loans at banks rise"
    return best


@inlined
def _level_follows(clause: Ints, move: int) -> bool:
    for item in range(move + 1, min(len(clause), move + 3)):
        if clause[item, ROLE] == HIGH or clause[item, ROLE] == LOW:
            return True
    return False


@inlined
def pair_moves(clause: Ints) -> None:
    """Link each move to its subject, unless it only qualifies another move."""
    last = -1
    for item in range(len(clause)):
        role = clause[item, ROLE]
        if not UP <= role <= WORSEN:
            continue
        subject = _nearest_subject(clause, item)
        if role == HIT and (subject < item or _level_follows(clause, item)):
            clause[item, LINK] = ABSORBED  # "hits 25%", "hits a low"
        elif last >= 0 and role == SLOW and clause[item, AT] == clause[last, END_AT]:
            clause[item, LINK] = ABSORBED  # "decline slows"
            clause[last, TURN] *= -1
        elif last >= 0 and (role == HIGH or role == LOW) and subject == clause[last, LINK]:
            clause[item, LINK] = ABSORBED  # "falls from a record high"
        else:
            clause[item, LINK], last = subject, item
            if subject >= 0:
                clause[subject, LINK] = TAKEN


@inlined
def _is_reversible(clause: Ints, item: int) -> bool:
    is_event = GOOD <= clause[item, ROLE] <= MISS and clause[item, LINK] >= FREE
    return bool(is_event and not clause[item, IS_FIXED])


@inlined
def _governed(clause: Ints, item: int) -> int:
    """The item that a negator or a word of ending reverses, or -1."""
    role, before, after, quantity = clause[item, ROLE], -1, -1, -1
    for other in range(max(0, item - _REACH), item):
        if _is_reversible(clause, other):
            before = other
    for other in range(min(len(clause), item + _REACH) - 1, item, -1):
        if clause[other, AT] - clause[item, END_AT] <= (7 if role == NEGATOR else 5):
            if _is_reversible(clause, other):
                after = other
            elif clause[other, ROLE] < GOOD and clause[other, LINK] == FREE:
                quantity = other
            elif clause[other, ROLE] == ENDED and before >= 0:  # "the crisis is not over"
                after = before
    if role == ENDED and before >= 0:
        return before
    if after >= 0:
        return after
    if quantity >= 0 and clause[quantity, AT] - clause[item, END_AT] <= 2:
        return quantity  # "no growth"
    if role == NEGATOR and before >= 0 and clause[item, LOOKS_BACK]:  # "wächst nicht"
        return before if clause[item, AT] - clause[before, END_AT] <= _NEGATOR_SPAN else -1
    return before if role == END and before == item - 1 else -1  # "the recession ends"


@inlined
def reverse_events(clause: Ints) -> None:
    for item in range(len(clause)):
        role = clause[item, ROLE]
        target = _governed(clause, item) if NEGATOR <= role <= ENDED else -1
        if target < 0:
            continue
        clause[target, TURN] *= -1
        step = 1 if target > item else -1  # "no risk of a default" denies both nouns
        for other in range(target + step, max(-1, min(len(clause), target + 4 * step)), step):
            is_alike = clause[other, ROLE] == clause[target, ROLE] <= BAD
            is_close = abs(clause[other, AT] - clause[target, AT]) <= 5
            if is_alike and is_close and _is_reversible(clause, other):
                clause[other, TURN] *= -1


@inlined
def sign_events(clause: Ints, opener: int, last_quantity: int) -> int:
    """Fill ABOUT, SIGN and WAY, and return the role of the last quantity that was a subject.

    After a comma or "but", that quantity is the subject of a move that has none.
    """
    for item in range(np.uint64(len(clause))):
        role, link, turn = clause[item, ROLE], clause[item, LINK], clause[item, TURN]
        if role > MISS or link < FREE or (role < GOOD and turn > 0):
            continue
        sign, about = _POLARITY[role] * turn, clause[link, ROLE] if link >= 0 else NOTHING
        last_quantity = about if about < GOOD else last_quantity
        if UP <= role <= SLOW:
            if link < 0 and (opener == PAUSE or opener == BUT):
                about = last_quantity
            clause[item, WAY] = UP if sign > 0 else DOWN
            sign *= _POLARITY[about]
        clause[item, ABOUT], clause[item, SIGN] = about, sign
    return last_quantity


@inlined
def mood_of(clause: Ints, boundary: int) -> int:
    """QUESTION, WISH or HEDGE, whichever comes first in this list, or 0 for a plain statement."""
    mood = QUESTION if boundary == QUESTION else 0
    for item in range(np.uint64(len(clause))):
        if HEDGE <= clause[item, ROLE] <= WISH:
            mood = max(mood, clause[item, ROLE])
    return mood


@inlined
def read_clauses(items: Ints) -> None:
    """Run the steps on each clause."""
    start, opener, last_quantity = 0, START, NOTHING
    for end in range(len(items)):
        boundary = items[np.uint64(end), ROLE]
        if boundary < PAUSE:
            continue
        clause, start = items[start:end], end + 1
        if len(clause) > 1:
            join_compounds(clause)
            pair_moves(clause)
            reverse_events(clause)
        last_quantity = sign_events(clause, opener, last_quantity)
        items[end, OPENER], items[end, MOOD] = opener, mood_of(clause, boundary)
        if len(clause) or boundary > PAUSE:  # in "but, ..." the "but" opens the clause
            opener = boundary
