"""The one tokeniser: simplified bytes in; each token's span and kind, and story hashes, out.

It knows no recipe and no model.
"""

# Comparing twice is faster in numba than `in` on a tuple.
# ruff: noqa: SIM109

import numpy as np

from eurosent_core.kernels.arrays import Bytes, Ids, Ints, Weights, inlined, kernel
from eurosent_core.kernels.instructions import (
    LANES,
    PADDING,
    bytes_between,
    load8,
    store8,
    trailing_zeros,
)
from eurosent_core.text.characters import END_OF_POST, SYMBOL_MARK
from eurosent_core.text.forms import (
    CAN,
    CASH,
    CASHTAG,
    FIXED_FORMS,
    FROWN,
    LONG,
    MARK,
    MENTION,
    MINUS_NUM,
    NOT,
    NUM,
    NUMBER,
    PLUS_NUM,
    SMILE,
    SYMBOL,
    UNNUMBERED,
    WILL,
    WORD,
    YEAR,
    find_slot,
)  # fmt: skip
from eurosent_core.text.hashing import mixed, span_hash, word_hash

_MARK_FORM = np.array(
    [FIXED_FORMS.index(c) if c in FIXED_FORMS else 0 for c in map(chr, range(256))], np.uint8
)

WIRE_PREFIXES = (
    "rt", "update", "wrapup", "rpt", "refile", "refiled", "corrected", "correction", "repeat",
    "breaking", "exclusive", "urgent", "flash",
)  # fmt: skip
LONGEST_WORD = 64

_PREFIX_HASHES = np.array([word_hash(word) for word in WIRE_PREFIXES])
_RT, _CA, _WO, _HTTP, _HTTPS, _WWW = map(word_hash, ("rt", "ca", "wo", "http", "https", "www"))
_CLITICS = np.array([word_hash(word) for word in ("s", "d", "m", "re", "ve", "ll")])
_IS_LETTER = np.array([97 <= byte <= 122 or 128 <= byte < END_OF_POST for byte in range(256)])
_IS_DIGIT = np.array([48 <= byte <= 57 for byte in range(256)])
_IS_ALNUM = _IS_LETTER | _IS_DIGIT
_SPACE, _DOT, _COMMA, _COLON, _SEMICOLON, _DASH, _PLUS, _SLASH, _QUOTE = b" .,:;-+/'"
_AT, _DOLLAR, _AMPERSAND, _UNDERSCORE, _OPEN, _CLOSE, _BAR, _N, _T, _HASH = b"@$&_()|nt#"
# After a word, these may make it part of a link, an abbreviation or a contraction.
_MAY_JOIN = np.array([byte in b".:'&" for byte in range(256)])


@inlined
def _append(text: Bytes, start: int, end: int, out: Bytes, size: int) -> int:
    while True:
        store8(out, size, load8(text, start))
        store8(out, size + 8, load8(text, start + 8))
        if end - start <= 16:
            return size + end - start
        start += 16
        size += 16


@inlined
def _letters(text: Bytes, at: int) -> int:
    return bytes_between(text, at, 97, 122) | bytes_between(text, at, 128, END_OF_POST - 1)


@inlined
def _letters_end(text: Bytes, at: int) -> int:
    while True:
        run: int = trailing_zeros(~_letters(text, at))
        at += run
        if run < LANES:
            return at


@inlined
def _link_end(text: Bytes, at: int) -> int:
    while True:
        inside = bytes_between(text, at, _SPACE + 1, _BAR - 1)
        run: int = trailing_zeros(~(inside | bytes_between(text, at, _BAR + 1, END_OF_POST - 1)))
        at += run
        if run < LANES:
            return at


@inlined
def _is_among(value: int, values: Ints) -> bool:
    for other in values:  # noqa: SIM110 - numba has no any()
        if value == other:
            return True
    return False


@inlined
def _mention_end(text: Bytes, at: int) -> int:
    """Handles may hold a domain: @ecb.bsky.social, @ecb@social.example."""
    while True:
        inside = _letters(text, at + 1) | bytes_between(text, at + 1, 48, 57)
        run = trailing_zeros(~(inside | bytes_between(text, at + 1, _UNDERSCORE, _UNDERSCORE)))
        at += run + (run < LANES)
        byte, following = text[np.uint64(at)], text[np.uint64(at + 1)]
        if run < LANES and not ((byte == _DOT) | (byte == _AT)) & _IS_ALNUM[following]:
            return at


@inlined
def _body_start(text: Bytes, start: int) -> int:
    """Skip "RT @x:", "UPDATE 2-" and their like."""
    while True:
        while text[start] == _SPACE:
            start += 1
        at = _letters_end(text, start)
        word = span_hash(text, start, at)
        if not _is_among(word, _PREFIX_HASHES):
            return start
        while text[at] == _SPACE or _IS_DIGIT[text[at]]:
            at += 1
        if word == _RT and text[at] == _AT:
            at = _mention_end(text, at)
            start = at + (text[at] == _COLON)
        elif text[at] == _DASH or text[at] == _COLON:
            start = at + 1
        else:
            return start


@inlined
def _is_link(text: Bytes, start: int, end: int) -> bool:
    """Whether this word opens a link: a scheme, www, or a host with a path."""
    word = span_hash(text, start, end)
    if text[np.uint64(end)] == _COLON:
        return word == _HTTP or word == _HTTPS
    at, last = end, 0
    while text[at] == _DOT and _IS_LETTER[text[at + 1]] and at < end + LONGEST_WORD:
        last = at
        at = _letters_end(text, at + 1)
    return last > 0 and (word == _WWW or (text[at] == _SLASH and at - last > 2))


@inlined
def _number(text: Bytes, at: int) -> tuple[int, float, float]:
    """The end of a number, and its value where decimals follow a point and where a comma.

    The other mark groups thousands if three digits follow it.
    """
    digits, by_point, by_comma = 0.0, 0.0, 0.0
    while True:
        if _IS_DIGIT[text[at]]:
            digits = digits * 10 + (text[at] - 48)
            by_point, by_comma = by_point * 10, by_comma * 10
        elif (text[at] == _DOT or text[at] == _COMMA) and _IS_DIGIT[text[at + 1]]:
            may_group = _IS_DIGIT[text[at + 2]] and _IS_DIGIT[text[at + 3]]
            by_point = by_point if may_group and text[at] == _COMMA else 1.0
            by_comma = by_comma if may_group and text[at] == _DOT else 1.0
        else:
            return at, digits / max(by_point, 1.0), digits / max(by_comma, 1.0)
        at += 1


@inlined
def _symbol_end(text: Bytes, start: int) -> int:
    """A flag is two regional indicators; the mark between them stays in the form."""
    end = start + (2 if text[start] < 0xE0 else 3 if text[start] < 0xF0 else 4)
    is_flag = text[start] == 0xF0 and text[start + 2] == 0x87
    if is_flag and text[end] == SYMBOL_MARK and text[end + 1] == 0xF0 and text[end + 3] == 0x87:
        return end + 5
    return end


@inlined
def _plain_words(
    text: Bytes, at: int, forms: Ids, kinds: Bytes, spans: Ids, count: int, story: Bytes, size: int
) -> tuple[int, int, int]:
    """Take the words up to the next byte that is no letter or blank, from one read of LANES bytes.

    Returns the new `at`, `count` and `size` of the story.
    """
    letters = _letters(text, at)
    blanks = bytes_between(text, at, _SPACE, _SPACE) | bytes_between(text, at, _HASH, _HASH)
    stop = trailing_zeros(~(letters | blanks) | 1 << LANES - 3)
    byte, following = text[np.uint64(at + stop)], text[np.uint64(at + stop + 1)]
    may_join = _MAY_JOIN[byte] & ((byte != _DOT) | _IS_LETTER[following])
    firsts = (letters & ~(letters << 1)) & (1 << stop) - 1 | 1 << stop
    ends = ~letters & letters << 1 & (1 << stop + 1 - may_join) - 1
    while ends:
        start, end = at + trailing_zeros(firsts), at + trailing_zeros(ends)
        firsts &= firsts - 1
        ends &= ends - 1
        size = _append(text, start, end, story, size)
        count = _add(forms, kinds, spans, count, UNNUMBERED, WORD, start, end)
    return at + trailing_zeros(firsts), count, size


@inlined
def _add(
    forms: Ids, kinds: Bytes, spans: Ids, count: int, form: int, kind: int, start: int, end: int
) -> int:
    token = np.uint64(count)
    forms[token], kinds[token], spans[token, 0], spans[token, 1] = form, kind, start, end
    return count + 1


@inlined
def _joined_word(text: Bytes, start: int, end: int) -> tuple[int, int, bool]:
    """Read on through "U.S.", "S&P", "ECB's" and "isn't".

    Returns where the word itself ends, where the next token may start, and whether it is negated.
    """
    at, byte = end, text[np.uint64(end)]
    if at - start == 1 and (byte == _DOT or byte == _AMPERSAND):
        while text[at] == byte and _letters_end(text, at + 1) == at + 2:
            end = at = at + 2
        if at - start > 1 and text[at] == (_DOT if byte == _DOT else _SEMICOLON):
            at += 1
    if text[np.uint64(at)] == _QUOTE:
        tail = _letters_end(text, at + 1)
        is_not = tail == at + 2 and text[at + 1] == _T and text[at - 1] == _N
        if is_not and end == at and end - start > 1:
            return end - 1, tail, True
        if _is_among(span_hash(text, at + 1, tail), _CLITICS):
            at = tail
    return end, at, False


@kernel
def scan(
    text: Bytes,
    table: Ints,
    keep_all: bool,
    forms: Ids,
    kinds: Bytes,
    spans: Ids,
    values: Weights,
    starts: Ints,
    stories: Ints,
    story: Bytes,
) -> int:
    """Fill the token arrays, and return the count of tokens.

    A token with a span is still to be looked up, and its form is the one to take if that fails.
    A mention is dropped unless `table` has it or `keep_all` is set. `story` is scratch space for
    a post's letters and digits, run together, of which `written` are there so far.
    """
    count = post = written = symbol_end = 0
    starts[0] = 0
    at = first = _body_start(text, 0)
    while at < len(text) - PADDING:
        start, count, written = _plain_words(text, at, forms, kinds, spans, count, story, written)
        byte, following = text[np.uint64(start)], text[np.uint64(start + 1)]
        at = start + 1
        if byte == END_OF_POST:
            stories[np.uint64(post)] = mixed(span_hash(story, 0, written))
            post += 1
            starts[np.uint64(post)] = count
            written = 0
            if at < len(text) - PADDING:
                at = first = _body_start(text, at)
            continue
        if _IS_LETTER[byte]:
            end = _letters_end(text, start)
            if _is_link(text, start, end):
                at = _link_end(text, end)
                continue
            written = _append(text, start, end, story, written)
            word_end, at, negated = _joined_word(text, start, end)
            for place in range(end, at):
                story[np.uint64(written)] = text[np.uint64(place)]
                written += _IS_LETTER[text[np.uint64(place)]]
            form = LONG if word_end - start > LONGEST_WORD else UNNUMBERED
            if negated:
                base = span_hash(text, start, word_end)
                form = CAN if base == _CA else WILL if base == _WO else form
            end = word_end if form == UNNUMBERED else start
            count = _add(forms, kinds, spans, count, form, WORD, start, end)
            if negated:
                count = _add(forms, kinds, spans, count, NOT, WORD, at, at)
            continue
        after_word = (start > first) & (start != symbol_end) & _IS_ALNUM[text[start - 1]]
        signed = ((byte == _DASH) | (byte == _PLUS)) & _IS_DIGIT[following] & ~after_word
        if _IS_DIGIT[byte] | signed:
            at, number, with_comma = _number(text, start + signed)
            sign = -1 if byte == _DASH else 1
            values[count, 0], values[count, 1] = sign * number, sign * with_comma
            written = _append(text, start, at, story, written) + 1
            story[np.uint64(written - 1)] = _SPACE
            is_year = (at - start == 4) & (number >= 1900) & (number < 2100)
            form = (MINUS_NUM if byte == _DASH else PLUS_NUM) if signed else YEAR * is_year + NUM
            count = _add(forms, kinds, spans, count, form, NUMBER, start, start if signed else at)
        elif (byte == _DOLLAR) & _IS_LETTER[following] & ~after_word:
            at = _letters_end(text, at)
            written = _append(text, start + 1, at, story, written)
            count = _add(forms, kinds, spans, count, CASH, CASHTAG, start, at)
        elif (byte == _AT) & ~after_word:
            at = _mention_end(text, start)
            if keep_all or table[np.uint64(find_slot(table, span_hash(text, start, at)))]:
                count = _add(forms, kinds, spans, count, UNNUMBERED, MENTION, start, at)
        elif byte == SYMBOL_MARK:
            at = symbol_end = _symbol_end(text, at)
            count = _add(forms, kinds, spans, count, UNNUMBERED, SYMBOL, start + 1, at)
        else:
            form, kind = int(_MARK_FORM[byte]), MARK
            mouth = at + (following == _DASH)
            is_mouth = (text[np.uint64(mouth)] == _CLOSE) | (text[np.uint64(mouth)] == _OPEN)
            has_eyes = byte == _COLON or byte == _SEMICOLON
            if is_mouth and has_eyes and not _IS_ALNUM[text[mouth + 1]]:
                form, kind = SMILE if text[mouth] == _CLOSE else FROWN, SYMBOL
                at = mouth + 1
            is_pause = (byte == _DASH) & ((following == _SPACE) | (following == _DASH))
            form = _MARK_FORM[_BAR] if is_pause else form
            is_first = count == starts[np.uint64(post)]
            is_new = is_first | (forms[np.uint64(count - 1 + is_first)] != form)
            _add(forms, kinds, spans, count, form, kind, at, at)
            count += (form > 0) & is_new
    return count
