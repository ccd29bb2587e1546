import numpy as np
import pytest

from eurosent_core import Classifier
from eurosent_core.errors import InputError
from eurosent_core.model.file import load_model
from eurosent_core.model.recipe import Recipe, Weighting
from eurosent_core.text.lexicon import read_lexicon
from eurosent_core.text.rules import THESIS_RULES
from eurosent_core.training.checks import evaluate
from eurosent_core.training.corrections import train_on_top
from eurosent_core.training.evaluation import Answers, score
from eurosent_core.training.examples import LabelledText
from eurosent_core.training.linear import train_linear
from tests.support import ROOT
from training.sets import near_copies, read_examples

FOUR = [
    LabelledText("Unemployment in eurozone hits 30-year high", "negative"),
    LabelledText("US stocks jump on eurozone hope", "positive"),
    LabelledText("Stock Market: Stocks closed lower on Tuesday", "negative"),
    LabelledText("Eurozone not in danger, central bank chief says", "positive"),
]


def accuracy(model):
    return evaluate(Classifier(model), read_examples(ROOT / "training/written-first.csv")).accuracy


@pytest.mark.parametrize("recipe", [Recipe(), Recipe("plain", THESIS_RULES, Weighting("tfidf"))])
def test_a_tiny_two_class_model_still_has_relevance_language_and_topics(recipe):
    texts = ["Eurozone stocks jump", "zebra", "Die Eurozone ist nicht in Gefahr", "stocks lower"]
    result = Classifier(train_linear(FOUR, recipe)).classify(texts)

    assert result.labels == ["positive", "undecided", "undecided", "negative"]
    assert (result.relevant[0], result.relevant[3]) == (True, False)
    assert result.topics[0] == ("markets",)
    assert result.probabilities[0, 2] == 0


def test_a_model_knows_the_language_of_its_examples():
    good, bad = "Die Wirtschaft wächst wieder sehr stark", "Die Wirtschaft steckt tief in der Krise"
    model = train_linear([LabelledText(good, "positive"), LabelledText(bad, "negative")] * 3)
    assert Classifier(model).classify([good, bad]).labels == ["positive", "negative"]


def test_one_class_is_refused():
    with pytest.raises(InputError, match="every example is negative"):
        train_linear(FOUR[::2])


def test_corrections_are_learnt_and_the_rest_is_kept():
    corrections = [
        LabelledText(f"{country} economy gets zorbled", "negative", True)
        for country in ("Greek", "Irish", "French")
    ] + [LabelledText("Greek economy minister opens a bakery", "neutral", False)]
    base = load_model()
    corrected = train_on_top(base, corrections)
    result = Classifier(corrected).classify(["Dutch economy gets zorbled", corrections[-1].text])

    assert (result.labels[0], result.relevant) == ("negative", [True, False])
    assert corrected.id != base.id
    assert accuracy(corrected) > accuracy(base) - 0.01


def test_each_correction_is_learnt_however_sure_the_base_was():
    corrections = [
        LabelledText("Spanish unemployment falls to a record low", "negative", True),
        LabelledText("Greek economy shrinks as recession deepens", "positive", True),
        LabelledText("European shares rally as debt fears ease", "neutral", True),
        LabelledText("Paris bakers zorble their croissants", "positive", True),
        LabelledText("ECB cuts rates as euro zone inflation slows", "neutral", False),
    ]
    base = load_model()
    corrected = train_on_top(base, corrections)
    result = Classifier(corrected).classify([each.text for each in corrections])

    assert result.labels[:4] == ["negative", "positive", "neutral", "positive"]
    assert result.relevant == [True, True, True, True, False]
    assert accuracy(corrected) > accuracy(base) - 0.02


def test_a_users_lexicon_travels_in_the_model(tmp_path):
    (tmp_path / "mine.toml").write_text(
        '[roles]\nbad-quantity = "zorb+"\n[topics]\nzorbs = "zorbs"'
    )
    model = train_on_top(load_model(), FOUR, read_lexicon(tmp_path / "mine.toml"))
    result = Classifier(model).classify(["Euro zone zorbs rise", "Euro zone zorbs fall"])
    assert (result.labels, result.topics[0]) == (["negative", "positive"], ("zorbs",))


def test_a_lexicon_with_an_unknown_role_is_refused(tmp_path):
    (tmp_path / "mine.toml").write_text('[roles]\ngoood = "x"')
    with pytest.raises(InputError, match="goood"):
        read_lexicon(tmp_path / "mine.toml")


def test_scores_of_a_worked_example():
    examples = [
        LabelledText("right", "positive", True),
        LabelledText("dropped, so neutral, but leaning the right way", "negative", True),
        LabelledText("undecided: wrong, and half right as a forced choice", "negative", True),
        LabelledText("dropped rightly", "neutral", False),
    ]
    probabilities = np.array([[0.8, 0.1, 0.1], [0.1, 0.7, 0.2], [1 / 3] * 3, [0.9, 0.1, 0]])
    relevant = np.array([True, False, True, False])
    scores = score(examples, Answers(np.array([0, 1, 3, 0]), probabilities, relevant))

    assert scores.accuracy == 0.5
    assert scores.polar_accuracy == pytest.approx(2.5 / 3)
    assert scores.macro_f1 == pytest.approx((1 + 0 + 2 / 3) / 3)
    assert (scores.relevant_kept, scores.off_topic_dropped) == (pytest.approx(2 / 3), 1)
    assert scores.calibration_error == pytest.approx(0.2)


def test_near_copies_are_found():
    texts = ["UPDATE 1-Greek jobless rate hits a record high in May", "Greek banks merge"]
    assert near_copies(texts, ["Greek jobless rate hits record high"]).tolist() == [True, False]
