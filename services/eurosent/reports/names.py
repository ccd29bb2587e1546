"""What topics, languages and times are called on a page. Pages show every time in UTC."""

import re
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal

from eurosent_core.alerts.names import COUNTRIES
from eurosent_core.counting.counts import DAY_S
from eurosent_core.errors import InputError
from eurosent_core.records import ALL_TOPICS

_TITLES = {**COUNTRIES, ALL_TOPICS: "All topics", "ecb": "ECB"}
_LANGUAGES = {
    "de": "German", "el": "Greek", "en": "English", "es": "Spanish", "fr": "French",
    "it": "Italian", "nl": "Dutch", "pt": "Portuguese",
}  # fmt: skip


def topic_title(topic: str) -> str:
    return _TITLES.get(topic, topic.capitalize())


def language_name(lang: str) -> str:
    return _LANGUAGES.get(lang, lang.upper())


def read_language(option: str, typed: str) -> str | None:
    """None means every language.

    >>> read_language("lang", " DE"), read_language("lang", "German"), read_language("lang", "all")
    ('de', 'de', None)
    """
    typed = typed.strip().lower()
    if typed in ("", "all"):
        return None
    code = next((code for code, name in _LANGUAGES.items() if name.lower() == typed), typed)
    if not re.fullmatch("[a-z]{2,3}", code):
        raise InputError(f"{option} must be one language's code, such as de, or all.")
    return code


def day_name(time: int) -> str:
    moment = datetime.fromtimestamp(time, UTC)
    return f"{moment.day} {moment:%b %Y}"


def minute_name(time: int) -> str:
    return f"{day_name(time)}, {datetime.fromtimestamp(time, UTC):%H:%M} UTC"


def period_name(start: int, end: int | None) -> str:
    """With no `end`, the period runs up to now.

    >>> period_name(0, DAY_S), period_name(0, 3 * DAY_S), period_name(0, None)
    ('on 1 Jan 1970', 'from 1 Jan 1970 to 3 Jan 1970', 'since 1 Jan 1970')
    >>> period_name(1800, 7200)
    'on 1 Jan 1970, 00:30 to 02:00 UTC'
    """
    if end is None:
        return f"since {minute_name(start) if start % DAY_S else day_name(start)}"
    if start % DAY_S or end % DAY_S:
        first, last = minute_name(start).removesuffix(" UTC"), minute_name(end)
        if day_name(start) == day_name(end):
            return f"on {first} to {last.partition(', ')[2]}"
        return f"from {first} to {last}"
    first, last = day_name(start), day_name(end - 1)
    return f"on {first}" if first == last else f"from {first} to {last}"


def signed(value: float) -> str:
    """Halves round away from zero, as in dom.js, so that a tone reads the same all over a page.

    >>> signed(0.125), signed(-0.125), signed(-0.004)
    ('+0.13', '−0.13', '0.00')
    """
    size = Decimal(abs(value)).quantize(Decimal("0.01"), ROUND_HALF_UP)
    return f"{'' if not size else '+' if value > 0 else '−'}{size}"
