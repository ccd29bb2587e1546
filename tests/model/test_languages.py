"""Six languages in one model, a post's home, and a seventh language from a folder of data."""

from pathlib import Path

import pytest

from eurosent_core import Classifier
from eurosent_core.errors import InputError
from eurosent_core.model.file import load_model, save_model
from eurosent_core.text.language_packs import built_in_packs, read_pack
from eurosent_core.training.checks import evaluate
from eurosent_core.training.corrections import not_learnt, train_on_top
from eurosent_core.training.examples import LabelledText
from eurosent_core.training.linear import train_linear
from eurosent_core.training.uncertain import UncertainStories

# Good news, then bad.
PAIRS = {
    "en": ("German unemployment falls", "German unemployment rises"),
    "de": ("Arbeitslosigkeit in Spanien sinkt", "Arbeitslosigkeit in Spanien steigt"),
    "fr": ("Le chômage recule en Italie", "Le chômage augmente en Italie"),
    "it": ("Francia, la disoccupazione scende", "Francia, la disoccupazione sale"),
    "es": ("El paro baja en Alemania", "El paro sube en Alemania"),
    "nl": ("Werkloosheid in Duitsland daalt", "Werkloosheid in Duitsland stijgt"),
}


@pytest.fixture(scope="module")
def classifier():
    return Classifier.load()


def test_the_built_in_model_was_built_from_the_packs_in_the_tree(classifier):
    def data(packs):
        return {code: (pack.grammar, pack.lexicon) for code, pack in packs.items()}

    assert data(classifier.model.packs) == data(built_in_packs())
    assert set(classifier.languages) == set(PAIRS)


def test_a_mixed_batch_is_read_in_each_posts_language(classifier):
    result = classifier.classify([text for pair in PAIRS.values() for text in pair])

    assert result.langs == [lang for lang in PAIRS for _ in range(2)]
    assert result.labels == ["positive", "negative"] * len(PAIRS)
    assert all(result.relevant)
    assert {topics[1:] for topics in result.topics} == {("jobs",)}


def test_an_answer_does_not_depend_on_which_language_came_first(classifier):
    texts = [text for pair in PAIRS.values() for text in pair]
    backwards = Classifier.load()
    scores = [backwards.classify([text]).scores[0] for text in reversed(texts)]
    assert scores[::-1] == classifier.classify(texts).scores


def test_a_wrong_tag_for_a_known_language_is_not_believed(classifier):
    assert classifier.classify([PAIRS["de"][0], "zzqx"], ["en", "de"]).langs == ["de", None]


@pytest.mark.parametrize(
    ("text", "home", "relevant", "topics"),
    [
        ("Arbeitslosigkeit steigt", "de", True, ("de", "jobs")),
        ("Arbeitslosigkeit steigt", "at", True, ("at", "jobs")),
        ("Arbeitslosigkeit steigt", "ch", False, ("jobs",)),
        ("Arbeitslosigkeit steigt", None, False, ("jobs",)),
        ("Arbeitslosigkeit in China steigt", "de", False, ("jobs",)),
        ("Arbeitslosigkeit in Spanien steigt", "de", True, ("es", "jobs")),
        ("Unemployment rises", "ie", True, ("ie", "jobs")),
        ("Polizei sucht vermisste Katze", "de", False, ("de",)),
    ],
)
def test_a_headline_that_names_no_place_is_about_its_home(classifier, text, home, relevant, topics):
    result = classifier.classify([text], homes=[home])
    assert (result.relevant[0], result.topics[0]) == (relevant, topics)
    assert classifier.explain(text, home=home).relevant == relevant


@pytest.mark.parametrize(
    ("text", "relevant"),
    [
        ("Just got back from Italy and honestly the coffee alone was worth it", False),
        ("my French teacher would be so proud of me right now", False),
        ("Deutschland ist im Herbst einfach wunderschön", False),
        ("Trump threatens 25% tariffs on EU cars", True),
        ("Gazprom halts gas supplies through Nord Stream", True),
    ],
)
def test_relevance_needs_economics_and_not_a_place(classifier, text, relevant):
    assert classifier.classify([text]).relevant == [relevant]


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("S&P strips France of its double-A rating", "negative"),
        ("Dutch TTF gas jumps 30%", "negative"),
        ("Italian banks have nothing to worry about", "positive"),
        ("European shares hit by profit taking", "negative"),
        ("Deutsche Exporte brechen im Mai ein", "negative"),
        ("Deutsche Exporte legen im Mai zu", "positive"),
        ("L'économie française ne rebondit pas", "negative"),
    ],
)
def test_todays_words_idioms_and_word_orders_have_their_sign(classifier, text, label):
    assert classifier.classify([text]).labels == [label]


def test_an_explanation_shows_the_parts_of_a_compound(classifier):
    why = classifier.explain("Exporteinbruch in Deutschland")
    assert (why.lang, why.label) == ("de", "negative")
    assert "einbruch" in why.words[0].word.split()


def test_thirty_five_topics_of_ones_own_fit_beside_the_themes():
    words = [f"zorb{first}{second}" for first in "abcde" for second in "abcdefg"]
    own = Classifier.load(topics={word: [word] for word in words} | {"energy": ["zorbwatt"]})
    result = own.classify([f"Greek debt {word}" for word in [*words, "zorbwatt"]])

    assert result.topics == [("gr", "debt", name) for name in [*words, "energy"]]
    assert result.topic_masks[34] >> 66 == 1


def test_a_users_topic_with_a_new_themes_name_changes_no_verdict():
    own = Classifier.load(None, {"energy": ["zorbwatt"]}, ["energy"])
    result = own.classify(["zorbwatt", "German electricity prices soar"])

    assert ["energy" in topics for topics in result.topics] == [True, True]
    assert result.relevant == [False, True]


def test_corrections_are_learnt_in_every_language():
    corrections = [LabelledText(good, "neutral", True) for good, _ in PAIRS.values()]
    corrections += [
        LabelledText("Kegelverein feiert Zorbelfest", "positive", True, home="de"),
        LabelledText("El paro sube en Zorbia", "neutral", False, home="es"),
    ]
    assert len(not_learnt(load_model(), corrections)) == len(corrections)
    assert not_learnt(train_on_top(load_model(), corrections), corrections) == []


def test_uncertain_stories_come_from_every_language(classifier):
    texts = ["Arbeitslosigkeit steigt", "Le chômage augmente", "Arbeitslosigkeit sinkt"]
    uncertain = UncertainStories(classifier, 5)
    uncertain.add(texts, [None] * 3, ["feeds"] * 3, ["1", "2", "3"], ["de", "fr", None])
    assert {row.id for row in uncertain.most_uncertain()} == {"1", "2"}


def test_scores_are_given_by_language(classifier):
    examples = [LabelledText(PAIRS[lang][0], "positive") for lang in ("de", "fr")]
    examples.append(LabelledText(PAIRS["fr"][1], "positive", lang="fr-BE"))
    languages = evaluate(classifier, examples).languages

    assert {lang: (each.rows, each.accuracy) for lang, each in languages.items()} == {
        "de": (1, 1.0),
        "fr": (2, 0.5),
    }


def test_a_model_trained_afresh_reads_its_examples_with_their_own_pack():
    examples = [
        LabelledText("Die Exporte legen im Frühjahr wieder zu", "positive"),
        LabelledText("Die Aufträge brechen in der Industrie ein", "negative"),
    ]
    result = Classifier(train_linear(examples * 3)).classify(["Die Arbeitslosigkeit steigt"])
    assert (result.langs, result.labels) == (["de"], ["negative"])


def test_a_seventh_language_is_a_folder_of_data(classifier, tmp_path):
    examples = [
        LabelledText(
            "Economia portuguesa cresce mais do que o previsto", "positive", True, lang="pt"
        ),
        LabelledText("Produção em Portugal cai pelo terceiro mês", "negative", True, lang="pt"),
        LabelledText("Governo de Portugal apresenta o orçamento", "neutral", True, lang="pt"),
    ]
    packs = {"pt": read_pack(Path(__file__).with_name("pt"))}
    save_model(train_on_top(load_model(), examples, more_packs=packs), tmp_path / "seven.model")
    # No example has these subjects, so their signs come from what the other languages taught.
    texts = ["Desemprego em Portugal dispara", "Desemprego em Portugal recua", PAIRS["es"][1]]
    result = Classifier.load(tmp_path / "seven.model").classify(texts)

    assert classifier.classify(texts).langs == [None, None, "es"]
    assert result.langs == ["pt", "pt", "es"]
    assert result.labels == ["negative", "positive", "negative"]
    assert (result.relevant[0], result.topics[0]) == (True, ("pt", "jobs"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('stemmer = "klingon"', "klingon"),
        ("compound = true", "compound"),
        ("stop_words = 3", "int"),
    ],
)
def test_a_faulty_pack_is_refused_with_its_cause(tmp_path, content, cause):
    (tmp_path / "pack.toml").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_pack(tmp_path)
