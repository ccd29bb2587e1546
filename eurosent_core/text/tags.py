"""Read a source's language tag. One that names no language says nothing."""

from functools import lru_cache

import pycld2

_OTHER_NAMES = {
    "en": "eng", "de": "deu ger deutsch", "fr": "fra fre français francais",
    "it": "ita italiano", "es": "spa español espanol", "nl": "nld dut nederlands",
    "pt": "por", "el": "ell gre", "pl": "pol", "ru": "rus", "tr": "tur", "ja": "jpn",
    "zh": "zho chi", "ar": "ara", "sv": "swe", "fi": "fin", "he": "he", "no": "nb",
}  # fmt: skip
# "na" is a missing value far more often than it is Nauruan.
_NO_LANGUAGE = ("na", "un", "xx", "xxx")
_CODES = {
    tag.lower(): code
    for name, code in pycld2.LANGUAGES
    for tag in (name, code)
    if code.isalpha() and code not in _NO_LANGUAGE
} | {tag: code for code, tags in _OTHER_NAMES.items() for tag in tags.split()}


@lru_cache(maxsize=1024)
def language_of_tag(tag: str | None) -> str | None:
    """
    >>> [language_of_tag(tag) for tag in ("de-AT", "Deutsch", "Polish", "und", "NA", "Python")]
    ['de', 'de', 'pl', None, None, None]
    """
    return _CODES.get((tag or "").strip().lower().replace("_", "-").partition("-")[0])
