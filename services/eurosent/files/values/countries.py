"""Countries as people write them, for a post's `home`."""

from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from eurosent.files.values.labels import plain_name

_LONGEST = 60
# Beside each country's ISO code and English name. The EU writes Greece as EL and Britain as UK.
_OTHER_NAMES = {
    "at": "aut österreich", "be": "bel belgië belgique belgien", "bg": "bgr българия",
    "ch": "che schweiz suisse svizzera", "cy": "cyp κύπρος", "cz": "cze czechia",
    "de": "deu ger deutschland", "ee": "est eesti", "es": "esp españa espana", "fi": "fin suomi",
    "fr": "fra", "gb": "gbr uk britain greatbritain unitedkingdom", "gr": "grc el ελλάδα",
    "hr": "hrv hrvatska", "ie": "irl éire", "it": "ita italia", "kr": "kor southkorea",
    "lt": "ltu lietuva", "lu": "lux luxemburg", "lv": "lva latvija", "mt": "mlt",
    "nl": "nld nederland thenetherlands holland", "pt": "prt", "si": "svn slovenija",
    "sk": "svk slovensko", "tr": "tur türkiye", "us": "usa unitedstatesofamerica",
}  # fmt: skip


def country_code(value: Any) -> str | None:
    """The lower-case ISO 3166 code of the country that a cell names, if it names one.

    >>> [country_code(cell) for cell in ("DE", " Germany ", "España", "U.K.", "Arsenal", "N/A")]
    ['de', 'de', 'es', 'gb', None, None]
    """
    return _code(value) if type(value) is str and len(value) <= _LONGEST else None


@lru_cache(maxsize=1024)
def _code(text: str) -> str | None:
    name = plain_name(text)
    # In a table, NA is a missing value far more often than Namibia.
    return None if name == "na" and text != "na" else _codes().get(name)


@cache
def _codes() -> dict[str, str]:
    table = (files("tzdata.zoneinfo") / "iso3166.tab").read_text("utf-8")
    rows = [line.split("\t") for line in table.splitlines() if not line.startswith("#")]
    names = [(name, code.lower()) for code, english in rows for name in (code, english)]
    names += [(name, code) for code, others in _OTHER_NAMES.items() for name in others.split()]
    return {plain_name(name): code for name, code in names}
