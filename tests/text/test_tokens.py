import pytest

from eurosent_core.text.packing import pack
from eurosent_core.text.tokens import Tokeniser


def tokens(text):
    tokeniser = Tokeniser(slots=256)
    return " ".join(tokeniser.spell(tokeniser.read(pack([text])))[0])


def story(text):
    return int(Tokeniser(slots=256).read(pack([text])).stories[0])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Greece won’t pay, can't pay", "greece will not pay , can not pay"),
        ("ECB's Écofin, IMF`s", "ecb ecofin , imf"),
        ("see https://t.co/a?b=1 www.ft.com reut.rs/3x now", "see now"),
        ("@ecb.bsky.social hi @a@b.example", "hi"),
        ("#EuroCrisis #ecb", "euro crisis ecb"),
        ("$AAPL -3.4% to $1,200 in 2012", "<cash> <-num> % to $ <num> in <year>"),
        ("30-year high - report", "<num> year high | report"),
        ("U.S. and S&P; agree", "u.s and s&p agree"),
        ("a &amp;amp; b &euro;5 &#39;c&#x27;", "a b € <num> c"),
        ("bad:( 📉📉 🇩🇪👍🏽", "bad :( 📉 📉 🇩🇪 👍"),
        ("𝗚𝗗𝗣 ｕｐ", "gdp up"),
        ("RT @x: RPT-UPDATE 2-Spain", "spain"),
        ("a\0b\ud800c", "a b c"),
        ("x" * 100, "<long>"),
    ],
)
def test_text_is_read_as_a_person_reads_it(text, expected):
    assert tokens(text) == expected


ORIGINAL = "Spain's #EuroZone yield rises to 7.5%"


@pytest.mark.parametrize(
    "copy",
    [
        ORIGINAL.upper(),
        f"RT @news: {ORIGINAL} https://t.co/abc",
        f"UPDATE 2-{ORIGINAL}!!",
        f"RPT-{ORIGINAL} @friend",
        "Spain’s euro-zone yield, rises to 7.5",
    ],
)
def test_copies_are_one_story(copy):
    assert story(copy) == story(ORIGINAL)


@pytest.mark.parametrize(("old", "new"), [("rises", "falls"), ("7.5", "75"), ("7.5", "-7.5")])
def test_other_numbers_and_directions_are_other_stories(old, new):
    assert story(ORIGINAL.replace(old, new)) != story(ORIGINAL)


def test_the_story_hash_that_stores_hold_never_changes():
    assert story(ORIGINAL) == 3921596922900459643


def test_a_full_table_forgets_or_grows_and_reads_the_same():
    words = ["".join(chr(97 + int(digit)) for digit in f"{number:04}") for number in range(900)]
    tokeniser = Tokeniser(slots=64)
    for size in (5, 5, 400, 10, 900, 20):
        words = words[7:] + words[:7]
        assert tokeniser.spell(tokeniser.read(pack([" ".join(words[:size])]))) == [words[:size]]
    assert tokeniser.evictions > 2
