import csv

import pytest

from eurosent.sources.keywords import DefaultKeywords, Keywords
from eurosent_core import Classifier
from tests.support import ROOT

DEFAULT = DefaultKeywords()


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
        "Trump doubles tariffs on steel",
        "Gas supply is cut off",
        "Die EZB senkt die Zinsen",
        "La BCE baisse ses taux",
        "Nuovi dazi in arrivo",
        "El paro baja en España",
        "Recessie in Duitsland",
        "Schlimmer als in der ersten Ölkrise",
        "Der Deutschlandfonds kommt",
    ],
)
def test_the_defaults_let_through(text):
    assert DEFAULT.match(text)


@pytest.mark.parametrize(
    "text",
    [
        "neuron",
        "germane",
        "a single day",
        "currency, single",
        "neuró",
        "",
        "It is important",
        "Ich habe heute gut geschlafen",
    ],
)
def test_only_whole_words_and_phrases_match(text):
    assert not DEFAULT.match(text)


def test_the_defaults_miss_no_post_that_would_be_counted():
    data = ROOT / "training/data"
    texts = [
        row["text"]
        for path in [data / "written-posts.csv", *sorted(data.glob("written/*.csv"))]
        for row in csv.DictReader(path.read_text("utf-8").splitlines())
    ]
    result = Classifier.load().classify(texts)
    rows = zip(texts, result.langs, result.relevant, strict=True)
    counted = [text for text, lang, is_relevant in rows if lang and is_relevant]

    assert len(counted) > 100
    assert [text for text in counted if not DEFAULT.match(text)] == []


@pytest.mark.parametrize(
    "text",
    [
        "my cat knocked the coffee over and I am late for work",
        "Heute gibt es Kuchen, und danach gehen wir mit dem Hund spazieren",
        "Je viens de finir un très bon roman, quelle soirée",
        "Stasera pizza con gli amici e poi un bel film",
        "Qué ganas de que llegue el fin de semana para dormir",
        "Vandaag lekker gefietst, maar het begon hard te regenen",
    ],
)
def test_the_defaults_keep_out_everyday_talk(text):
    assert not DEFAULT.match(text)


def test_keywords_need_not_be_latin():
    assert Keywords(["ευρώ"]).match("Το ΕΥΡΩ πέφτει")
