import pytest

from eurosent.sources.keywords import Keywords, default_keywords

DEFAULT = Keywords(default_keywords())


@pytest.mark.parametrize(
    "text",
    [
        "ECB holds",
        "EURO-ZONE output",
        "Bulgaria’s budget",
        "the Maltese economy",
        "Schäuble says no",
        "#GreekDebt talks",
        "#ECBMeeting",
        "#No2EU",
        "single\ncurrency",
        "😀🇩🇪 GDP",
        "𝐄𝐮𝐫𝐨 falls",
    ],
)
def test_the_defaults_let_through(text):
    assert DEFAULT.match(text)


@pytest.mark.parametrize(
    "text", ["neuron", "germane", "a single day", "currency, single", "neuró", ""]
)
def test_only_whole_words_and_phrases_match(text):
    assert not DEFAULT.match(text)


def test_keywords_need_not_be_latin():
    assert Keywords(["ευρώ"]).match("Το ΕΥΡΩ πέφτει")
