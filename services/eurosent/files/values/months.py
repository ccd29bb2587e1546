"""Month names as spreadsheets write them in the euro area's larger languages."""

import re

_NAMES = {
    "Jan": "januar jänner jän janvier janv enero ene gennaio gen januari janeiro",
    "Feb": "februar février févr fév febrero febbraio februari fevereiro fev",
    "Mar": "märz mär mrz mars marzo maart mrt março",
    "Apr": "avril avr abril abr aprile",
    "May": "mai mayo maggio mag mei maio",
    "Jun": "juni juin junio giugno giu junho",
    "Jul": "juli juillet juil julio luglio lug julho",
    "Aug": "août agosto ago augustus",
    "Sep": "septembre sept septiembre settembre set setembro",
    "Oct": "oktober okt octobre octubre ottobre ott outubro out",
    "Nov": "novembre noviembre novembro",
    "Dec": "dezember dez décembre déc diciembre dicembre dic dezembro",
}
MONTHS = {name: f"{number:02}" for number, name in enumerate(_NAMES, 1)}
_ENGLISH = {word: name for name, words in _NAMES.items() for word in (name.lower(), *words.split())}
# Some are English words too, so a name counts only before a year.
_WORD = re.compile(r"(?:(?<=\d)\.? (?:de )?)?([^\W\d_]{3,})\.?(?: de)?(?=[ -]\d\d)")
# A weekday says nothing new, and Tuesday's "mar" would pass for March.
_WEEKDAY = re.compile(rf"^[^\W\d][^\d\s,]*,? (?:den |le )?(?=\d\d? (?:{'|'.join(MONTHS)})\b)")


def in_english(text: str) -> str:
    """
    >>> in_english("3. März 2012"), in_english("3 de agosto de 2012"), in_english("févr.-12")
    ('3 Mar 2012', '3 Aug 2012', 'Feb-12')
    """
    return _WEEKDAY.sub("", _WORD.sub(_english, text))


def _english(word: re.Match[str]) -> str:
    name = _ENGLISH.get(word[1].lower())
    return " " * (word.start() < word.start(1)) + name if name else word[0]
