"""Every kind of recipe is saved, loaded and replayed, and answers as it did in the lab."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
import skops.io
from nltk.tag import PerceptronTagger
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from eurosent.files.options import ReadOptions
from eurosent.runners.replay import replayed
from eurosent.settings import load_settings
from eurosent_core import Classifier
from eurosent_core.errors import InputError
from eurosent_core.lab import tags
from eurosent_core.lab.bench import Bench
from eurosent_core.lab.corpus import Corpus
from eurosent_core.lab.fit import fit_model
from eurosent_core.lab.head import load_head
from eurosent_core.lab.recipes import load_recipe
from eurosent_core.lab.splits import Holdouts, Split
from eurosent_core.lab.tree import GainRatioTree
from eurosent_core.model.file import save_model
from eurosent_core.training.examples import LabelledText
from eurosent_core.training.linear import train_linear
from tests.lab import made
from tests.support import ROOT

LINEAR = [
    "default:selection=chi-squared",
    "thesis-svm",
    "thesis-svm:learner=logistic,weighting=tf",
    "thesis-nb",
    "thesis-nb:learner.events=multinomial,weighting=count",
    "thesis-nb:learner.events=bernoulli,selection=frequency",
    "thesis-nb:selection.kind=hill-climbing,selection.pool=9",
]
HEADED = [
    "thesis-knn",
    "thesis-knn:learner.metric=euclidean,projection=pca",
    "thesis-knn:learner.metric=manhattan,learner.votes=distance,weighting.smooth=true",
    "thesis-knn:learner.metric=hamming,learner.gain_weighted=true,weighting=binary",
    "thesis-nb:weighting=tfidf",
    "thesis-svm:learner.kernel=rbf",
    "thesis-svm:learner.kernel=poly",
    "thesis-svm:learner.kernel=sigmoid",
    "thesis-svm:learner=mlp",
    "thesis-svm:learner=id3",
    "thesis-svm:learner=c4.5",
    "thesis-svm:learner=bagging",
    "thesis-svm:learner=bagging,learner.members=3,learner.of=c4.5",
    "thesis-svm:learner=bagging,learner.members=3,learner.of=knn",
    "thesis-svm:learner=boosting,learner.members=10",
    "thesis-svm:learner=svm-knn",
]
EXAMPLES = sorted(map(str, (ROOT / "examples/recipes").glob("*.toml")))
TRAINING = 120


def in_the_lab(recipe, texts, labels):
    split = Split(np.arange(TRAINING), np.arange(TRAINING, len(texts)))
    return Bench(Corpus(texts, labels), Holdouts("", [split])).run([recipe], timed=True)[0]


@pytest.mark.parametrize(
    ("name", "classes"),
    [(name, 3) for name in LINEAR + HEADED + EXAMPLES]
    + [(name, 2) for name in [*LINEAR[:4], HEADED[0], HEADED[5], HEADED[-1]]],
)
def test_a_saved_model_answers_as_in_the_lab_and_replays(tmp_path, name, classes):
    recipe, (texts, labels) = load_recipe(name), made.posts(150, classes)
    save_model(fit_model(recipe, texts[:TRAINING], labels[:TRAINING]), path := tmp_path / "m")
    classifier = Classifier.load(path)
    served, tried = classifier.classify(texts[TRAINING:]), in_the_lab(recipe, texts, labels)
    assert served.probabilities == pytest.approx(tried.answers.probabilities, abs=1e-4)
    assert tried.accuracy > 0.7
    assert name in EXAMPLES or (classifier.model.head is None) == (name in LINEAR)
    assert classifier.classify([]).labels == []

    archive = made.write(tmp_path / "archive.csv", texts[TRAINING:][:3], labels[:3])
    with replayed([str(archive)], ReadOptions(), load_settings(model=path)) as result:
        assert result.store.totals().counted == sum(served.relevant[:3]) > 0


def test_the_default_recipe_in_the_lab_is_the_one_that_train_fits():
    texts, labels = made.posts(150, noise=0.3)
    model = train_linear(list(map(LabelledText, texts[:TRAINING], labels)))
    served = Classifier(model).classify(texts[TRAINING:]).probabilities
    tried = in_the_lab(load_recipe("default"), texts, labels)
    assert served == pytest.approx(tried.answers.probabilities, abs=0.01)


def test_knn_is_served_without_skops(tmp_path):
    save_model(
        fit_model(load_recipe("thesis-knn:text.stemmer=snowball"), *made.posts()), tmp_path / "m"
    )
    script = (
        "import sys; from eurosent_core import Classifier;"
        "labels = Classifier.load('m').classify(['It soars']).labels;"
        "print(labels, {'skops', 'sklearn'} & {*sys.modules})"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == "['positive'] set()\n"


def test_part_of_speech_tags_are_served(monkeypatch):
    # nltk's trained tagger is a download that CI cannot make, so its tagger is taught here.
    tagger = PerceptronTagger(load=False)
    tagger.train([[("The", "DT"), ("bank", "NN"), ("will", "MD"), ("lend", "VB")]] * 25)
    monkeypatch.setattr(tags, "tagger", lambda: tagger)
    recipe, (texts, labels) = load_recipe("thesis-svm:text.pos_tags=true"), made.posts(150)
    served = Classifier(fit_model(recipe, texts[:TRAINING], labels[:TRAINING]))
    tried = in_the_lab(recipe, texts, labels).answers.probabilities
    assert served.classify(texts[TRAINING:]).probabilities == pytest.approx(tried)
    assert tags.count_tags(["The bank will lend"])[0, tags.TAGS.index("MD")] == 1


def test_missing_tagger_data_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("nltk.data.path", [])
    tags.tagger.cache_clear()
    with pytest.raises(InputError, match=r"nltk\.downloader averaged_perceptron_tagger_eng"):
        fit_model(load_recipe("thesis-svm:text.pos_tags=true"), *made.posts(9))


def head_with(recipe, change):
    head = fit_model(load_recipe(recipe), *made.posts(30)).head
    arrays = dict(np.load(io.BytesIO(head.data)))
    change(arrays)
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def with_estimator(change):
    def rewrite(arrays):
        data = arrays["skops"].tobytes()
        estimator = skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
        arrays["skops"] = np.frombuffer(skops.io.dumps(change(estimator) or estimator), np.uint8)

    return rewrite


def stray_index(estimator):
    match estimator:
        case DecisionTreeClassifier():
            estimator.tree_.children_left[0] = 10**6
        case GainRatioTree():
            estimator.children_[0] = 0
        case SVC():
            estimator._n_support[0] += 1000
        case _:
            estimator.knn_.index_.rows[0] = 10**6


@pytest.mark.parametrize("learner", ["=id3", "=c4.5", ".kernel=rbf", "=svm-knn"])
def test_an_index_out_of_bounds_is_refused_on_load(learner):
    with pytest.raises(InputError, match="inconsistent"):
        load_head(head_with(f"thesis-svm:learner{learner}", with_estimator(stray_index)))


def test_a_tree_without_its_classifier_is_refused():
    def bare(bag):
        bag.estimators_[0] = bag.estimators_[0].tree_

    with pytest.raises(InputError, match="inconsistent"):
        load_head(head_with("thesis-svm:learner=bagging", with_estimator(bare)))


def test_a_damaged_neighbour_index_is_refused():
    with pytest.raises(InputError, match="inconsistent"):
        load_head(head_with("thesis-knn", lambda arrays: arrays["rows"].fill(-1)))


def test_a_type_that_skops_would_trust_is_refused_unless_listed():
    stranger = with_estimator(lambda _: FunctionTransformer(np.sqrt))
    with pytest.raises(InputError, match=r"names sklearn.*FunctionTransformer"):
        load_head(head_with("thesis-svm:learner=id3", stranger))


def test_a_newer_head_and_a_non_head_are_refused():
    newer = np.frombuffer(json.dumps({"version": 99}).encode(), np.uint8)
    with pytest.raises(InputError, match="Upgrade"):
        load_head(head_with("thesis-knn", lambda arrays: arrays.update(header=newer)))
    with pytest.raises(InputError, match="damaged"):
        load_head(b"not a head")
