import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eurosent_core import Classifier
from eurosent_core.errors import InputError
from eurosent_core.model.terms import count_terms
from eurosent_core.model.vectors import Columns
from eurosent_core.records import LABELS
from eurosent_core.text.rules import TextRules
from eurosent_core.training.examples import LabelledText
from eurosent_core.training.relevance import GateRows


@pytest.fixture(scope="module")
def classifier():
    return Classifier.load()


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Spanish unemployment falls to a record low", "positive"),
        ("Spanish unemployment rises to a record high", "negative"),
        ("There is no hope for the eurozone", "negative"),
        ("European shares end higher", "positive"),
        ("European shares end lower", "negative"),
        ("Bad loans at Italian banks rise", "negative"),
        ("Euro zone debt fears ease", "positive"),
        ("France avoids recession", "positive"),
        ("German exports miss forecasts", "negative"),
        ("Italian stocks rally despite recession fears", "positive"),
        ("Eurogroup to meet on Monday", "neutral"),
        ("zzqx qqzv", "undecided"),
        ("12 34 !", "undecided"),
        ("", "undecided"),
    ],
)
def test_it_reads_direction_and_subject(classifier, text, label):
    assert classifier.classify([text]).labels == [label]


@pytest.mark.parametrize(
    ("text", "relevant", "reason"),
    [
        ("ECB holds rates", True, "euro area"),
        ("Greek economy shrinks again", True, "member country"),
        ("Euro 2012: Spain beat Italy", False, "sport"),
        ("Bought shoes for 50 euros", False, "price"),
        ("Best hostels for my trip to Portugal", False, "travel"),
        ("The EU costs British jobs #VoteLeave", False, "Brexit"),
        ("US unemployment falls", False, "nothing in the euro area"),
        ("Trending: $AAPL $EURUSD $FB", False, "spam"),
        ("ECB to host youth dialogue", True, "euro area"),
        ("Luis de Guindos: Interview with El Pais", True, "euro area"),
        ("Eurozone unemployment is rising again #Brexit #VoteLeave", True, "euro area"),
        ("$ACME - European stocks end lower on weak data", True, "euro area"),
    ],
)
def test_relevance_comes_with_a_reason(classifier, text, relevant, reason):
    why = classifier.explain(text)
    assert why.relevant == relevant
    assert reason in why.reason


def test_topics_respect_longer_phrases(classifier):
    texts = ["Irish banks cut jobs", "Northern Ireland", "French Open", "European Central Bank"]
    assert classifier.classify(texts).topics == [("ie", "jobs", "banks"), (), (), ("ecb",)]


@pytest.mark.parametrize("text", ["EURO GOVT-Bunds dip", "Irish yields fall", "Spreads widen"])
def test_bond_reports_are_about_markets(classifier, text):
    assert "markets" in classifier.classify([text]).topics[0]


def test_a_signed_figure_is_a_move():
    assert "[good-quantity] [moved] [down]" in count_terms(["Exports -3%"], TextRules())[1]


def test_an_explanation_shows_figures_as_written(classifier):
    shown = classifier.explain("$ACME sales +5.2% in 2012").summary()
    assert "+5.2" in shown
    assert "<" not in shown


def test_only_words_added_to_a_built_in_topic_make_a_post_relevant():
    own = Classifier.load(
        topics={"chips": ["Semiconductor", "G7 summit"], "de": ["Bremen"], "GR": ["Patras"]}
    )
    result = own.classify(["semiconductors!", "G7 summit", "G20 summit", "Bremen", "Patras"])
    assert result.topics == [("chips",), ("chips",), (), ("de",), ("GR",)]
    assert result.relevant == [False, False, False, True, True]
    assert result.topic_masks[0] == 1 << own.topic_names.index("chips")
    assert own.model_id == Classifier.load().model_id


@pytest.mark.parametrize(
    "topics", [{"all": ["a"]}, {"a": []}, {"a": ["#"]}, {f"t{n}": ["a"] for n in range(36)}]
)
def test_unusable_topics_are_refused(topics):
    with pytest.raises(InputError):
        Classifier.load(topics=topics)


@pytest.mark.parametrize("name", ["chps", "de"])
def test_only_a_new_topic_can_stand_alone(name):
    with pytest.raises(InputError, match=f"'{name}' cannot stand alone"):
        Classifier.load(None, {"chips": ["chip"], "de": ["Bremen"]}, [name])


@pytest.mark.parametrize(
    "text",
    [
        "Inflação na zona euro sobe para 10% em outubro",
        "Desemprego em Portugal cai para mínimo de 20 anos",
        "L'atur puja a Catalunya per tercer mes consecutiu",
        "Bezrobocie w strefie euro rośnie",
        "Arbetslösheten i euroområdet ökar",
        "Inflația din zona euro a crescut în octombrie",
        "Suomen talous on taantumassa",
        "Η ανεργία στην Ελλάδα αυξάνεται, GDP",
    ],
)
@pytest.mark.parametrize("tag", [None, "en"])
def test_other_languages_are_undecided(classifier, text, tag):
    result = classifier.classify([text], [tag])
    assert (result.labels, result.scores) == (["undecided"], [0])


def test_a_wrong_or_odd_tag_does_not_lose_a_post_in_plain_english(classifier):
    text = "The euro zone economy grew faster than expected in the first quarter"
    assert classifier.classify([text] * 3, ["fi", "null", "NA"]).langs == ["en"] * 3


def test_a_tag_for_another_language_is_believed(classifier):
    result = classifier.classify(["Euro zone economy grows"] * 4, ["pl", "en-GB", "und", None])
    assert result.labels == ["undecided", "positive", "positive", "positive"]


@given(st.lists(st.text(st.characters()) | st.sampled_from(["ECB fails", "\ud800\0"]), max_size=8))
def test_a_post_scores_the_same_in_any_batch(classifier, texts):
    together = classifier.classify(texts)
    assert together.scores == [classifier.classify([text]).scores[0] for text in texts]
    assert together.labels == [LABELS[code] for code in together.label_codes]
    np.testing.assert_allclose(together.probabilities.sum(axis=1), 1)
    for text in texts:
        assert msgspec.json.encode(classifier.explain(text))


def test_serving_agrees_with_the_training_matrix(classifier):
    texts = ["Greek yields fall, fall and fall as fears ease", "$AAPL misses, not good?"]
    model = classifier.model
    counts, names = count_terms(texts, model.recipe.text, model.language_set)
    known = sorted(set(names) & set(model.vocabulary))
    rows = counts[:, [names.index(name) for name in known]].toarray()
    weights = model.weights[:, [model.vocabulary.index(name) for name in known]]
    domains = GateRows([LabelledText(text, "") for text in texts], model.language_set).domains
    odds = np.exp([row @ weights[d] + model.bias[d] for row, d in zip(rows, domains, strict=True)])

    expected = odds / odds.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(classifier.classify(texts).probabilities, expected, atol=1e-5)


@pytest.mark.parametrize(
    "unit", ["up ", "no fears rise ", "a.", "!?", "1 vs ", "rt:", "&amp;", "#aB"]
)
def test_the_longest_and_densest_posts_fit_their_buffers(classifier, unit):
    post = unit * (65_536 // len(unit))
    assert classifier.classify([post, "Euro zone economy grows"]).labels[1] == "positive"


def test_two_threads_get_the_answers_of_one(classifier):
    texts = [f"Greek debt w{'abcdefghij'[n % 10] * (n % 50)} falls {n}" for n in range(5000)]
    shared = Classifier.load()
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(shared.classify, [texts, texts[::-1]]))
    assert results[0].scores == results[1].scores[::-1] == classifier.classify(texts).scores


def test_an_explanation_names_the_deciding_words(classifier):
    strongest = classifier.explain("Spanish unemployment falls again").words[0]
    assert strongest.word == "unemployment falls"
    assert strongest.weight > 0


@given(st.sets(st.integers(1, 2**63 - 1), max_size=300))
def test_every_key_finds_its_own_column(keys):
    keys = np.array([*keys], np.int64)
    found = Columns(keys[1:]).count(keys, np.array([0, len(keys)]))
    assert found.columns.tolist() == list(range(len(keys) - 1))


def test_a_batch_that_is_spread_over_cores_gets_the_answers_of_its_parts(classifier):
    texts = [
        f"{('Greek debt falls', 'ECB fears', 'Hola')[n % 3]} {'w' * (n % 700 * (n < 5000))} {n}"
        for n in range(20_000)
    ]
    langs = ["pl" if n % 7 == 0 else None for n in range(len(texts))]
    whole = classifier.classify(texts, langs)
    parts = [
        classifier.classify(texts[n : n + 999], langs[n : n + 999]) for n in range(0, 20_000, 999)
    ]

    for name in ("labels", "scores", "relevant", "topics", "stories"):
        assert list(getattr(whole, name)) == [x for part in parts for x in getattr(part, name)]
    assert whole.unknown_terms == sum(part.unknown_terms for part in parts) > 0


def test_the_built_in_model_is_served_without_the_lab_or_training():
    program = (
        "import sys, eurosent_core\n"
        "eurosent_core.Classifier.load().explain('Euro zone economy grows')\n"
        "print({'sklearn', 'eurosent_core.lab', 'eurosent_core.training'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"set()"]


def test_a_thread_that_outlives_the_main_one_can_classify_a_large_batch():
    program = (
        "import threading, eurosent_core\n"
        "classify = eurosent_core.Classifier.load().classify\n"
        "def late():\n"
        "    threading.main_thread().join()\n"
        "    print(classify(['Euro zone economy grows'] * 20_000).labels.count('positive'))\n"
        "threading.Thread(target=late).start()"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"20000"]


@pytest.mark.parametrize("other", [None, float("nan"), b"bytes", 7, 59, 65, ["nested"], object()])
def test_what_is_no_string_is_refused(classifier, other):
    with pytest.raises(TypeError, match="str"):
        classifier.classify(["Euro zone economy grows &amp", other])
    assert classifier.classify(np.array(["Euro zone economy grows"])).labels == ["positive"]


def test_a_text_past_the_limit_is_refused(classifier):
    with pytest.raises(InputError, match="Text 2 is over 16 MiB"):
        classifier.classify(["short", "a " * (9 << 20)])
