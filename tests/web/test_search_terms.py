import pyarrow as pa
import pytest

from eurosent.web import search_terms
from eurosent.web.search_terms import compile_search
from eurosent_core.errors import InputError


def matching(texts, terms):
    return search_terms.matching(pa.chunked_array([texts]), terms).tolist()


@pytest.mark.parametrize(
    ("typed", "found", "not_found"),
    [
        ("oil", ["Oil falls", "price of OIL.", "oil-rich"], ["turmoil", "oily", "oilé"]),
        (
            '"bond yields"',
            ["Bond  yields", "bond\u00a0yields", "bond-yields"],
            ["yields on a bond"],
        ),
        ("“bond yields” italy", ["Italy's bond yields"], ["bond yields", "Italy: yields, bond"]),
        ('"bond yields', ["bond yields rise"], ["yields on a bond"]),
        ("bond yields,", ["yields on a bond"], ["bonds yields"]),
        ("Italy’s", ["Italy's debt", "ITALY’S debt"], ["Italy debt"]),
        ("Italy's", ["Italy’s debt"], ["Italys"]),
        ("infla*", ["inflation", "Inflated"], ["disinflation"]),
        ("*flation", ["stagflation"], ["inflationary"]),
        ("conomie", [], ["économie", "e\u0301conomie"]),
        ("ÉCONOMIE", ["l’économie", "e\u0301conomie"], ["economie"]),
        ("strasse", ["Straße"], []),
        ("Kursssturz", ["Kurßsturz"], []),
        ("ΚΡΊΣΗ", ["η κρίση"], []),
        ("euro-zone", ["euro zone", "Euro-zone"], []),
        ("-0.5%", ["fell -0.5% on"], ["fell 0.5%", "-0x5%"]),
        ("#ecb", ["the #ECB"], ["the ECB"]),
        ("欧元", ["今天欧元下跌"], []),
        ("a|b [c \\E *", ["a|b [c \\E *"], ["a", "b"]),
        ('  "" ', ["anything"], []),
    ],
)
def test_a_search_finds_whole_words_and_phrases(typed, found, not_found):
    assert matching(found + not_found, compile_search(typed)) == list(range(len(found)))


def test_every_character_is_searched_for_as_itself():
    for character in map(chr, [*range(0x250), *range(0x2010, 0x2030), 0x1F4C9]):
        if character not in '"“”„«»':
            text = f"a{character}b"
            assert matching([text, "cd"], compile_search(text)) == [0], repr(character)


def test_an_endless_search_is_refused():
    with pytest.raises(InputError, match="at most 1,000"):
        compile_search("oil " * 251)
