import numpy as np
import pytest
from scipy.stats import binomtest, ttest_rel

from benchmarks.peers import lab as lab_plain
from eurosent_core.errors import InputError
from eurosent_core.lab import splits, studies
from eurosent_core.lab.bench import Bench
from eurosent_core.lab.corpus import Corpus
from eurosent_core.lab.features import Features
from eurosent_core.lab.recipes import BUILT_IN, as_table, load_recipe
from eurosent_core.text.rules import STOP_WORDS
from tests.lab import made

KNN, SVM, BAYES = (BUILT_IN[f"thesis-{name}"] for name in ("knn", "svm", "nb"))


def bench(texts, labels, folds=3, repeats=1, **settings):
    corpus = Corpus(texts, labels)
    return Bench(corpus, splits.cross_validation(corpus, folds, repeats, 0), **settings)


def gibberish(count, words, vocabulary):
    random = np.random.default_rng(0)
    known = ["".join(random.choice(list("bcdfghklmnpqrtvz"), 6)) for _ in range(vocabulary)]
    texts = [" ".join(random.choice(known, words, replace=False)) for _ in range(count)]
    return texts, ["positive", "negative"] * (count // 2)


def test_reworded_copies_do_not_leak_their_label():
    texts, labels = gibberish(100, 10, 300)
    study = bench([*texts, *(f"RT @a: {text} Reuters" for text in texts)], labels * 2)
    for train, test in study.holdouts.splits:
        assert not set(train % 100) & set(test % 100)
    assert study.run([load_recipe("thesis-knn:learner.k=1")])[0].accuracy < 0.65


def test_selection_sees_no_test_label():
    study = bench(*gibberish(120, 30, 600))
    assert (
        study.run([load_recipe("thesis-nb:selection=chi-squared,selection.top=60")])[0].accuracy
        < 0.62
    )


def test_vocabulary_and_idf_come_from_the_training_rows():
    corpus = Corpus(list(made.WORKED), list(made.WORKED.values()))
    features = Features(corpus, KNN, np.array([0, 1]), seed=0)
    assert sorted(features.idf) == pytest.approx([0] + [np.log(2)] * 7)


def test_each_repeat_tests_every_post_once_in_even_folds():
    study = bench(*made.posts(150), folds=5, repeats=2)
    tests = [split.test for split in study.holdouts.splits]
    assert sorted(np.concatenate(tests[:5])) == sorted(np.concatenate(tests[5:])) == [*range(150)]
    assert all(np.bincount(study.corpus.codes[test]).tolist() == [10] * 3 for test in tests)
    assert tests[0].tolist() != tests[5].tolist()


def test_a_split_by_time_tests_on_later_posts_that_are_new():
    texts, labels = gibberish(20, 8, 200)
    texts[0] = texts[19]
    (split,) = splits.by_time(Corpus(texts, labels, range(20, 0, -1)), 0.25).splits
    assert (split.train.tolist(), split.test.tolist()) == ([*range(5, 20)], [1, 2, 3, 4])
    with pytest.raises(InputError, match="needs a time for every post"):
        splits.by_time(Corpus(texts, labels), 0.25)


def test_scores_equal_those_of_grid_search_cv():
    texts, labels = made.posts(noise=0.4)
    study = bench(texts, labels)
    recipes = [
        BAYES,
        *studies.k_grid(KNN, [3, 6]),
        *studies.svm_grid(SVM, log2_cs=[0, 3], log2_gammas=[-3]),
    ]
    plain = {
        "texts": texts,
        "labels": labels,
        "stop_words": STOP_WORDS,
        "splits": study.holdouts.splits,
        "learners": [as_table(recipe)["learner"] for recipe in recipes],
    }
    ours = [outcome.accuracy for outcome in study.run(recipes)]
    assert ours == pytest.approx(lab_plain.accuracies(plain))


def test_scores_depend_on_neither_cores_nor_shared_work(monkeypatch):
    monkeypatch.setattr("eurosent_core.lab.bench._WORTH_WORKERS_S", 0)
    recipes = [*studies.k_grid(KNN, [1, 6]), load_recipe("thesis-svm:learner.kernel=rbf")]
    recipes.append(load_recipe("thesis-svm:learner=bagging,learner.members=2"))
    alone = bench(*made.posts(noise=0.4)).run(recipes, timed=True)
    shared = bench(*made.posts(noise=0.4), jobs=2).run(recipes)
    for one, other in zip(alone, shared, strict=True):
        assert one.answers.probabilities == pytest.approx(other.answers.probabilities, abs=1e-3)


def test_the_paired_tests_are_the_corrected_t_and_mcnemars():
    study = bench(*made.posts(noise=0.4), folds=5, repeats=2)
    knn, svm = study.run([KNN, SVM])
    assert knn.p_value_against(svm) > ttest_rel(knn.fold_accuracies, svm.fold_accuracies).pvalue
    assert knn.p_value_against(knn) == 1
    knn, svm = study.run([KNN, SVM], splits.hold_out(study.corpus, 0.5, 0).splits)
    wins, differing = (knn.right & ~svm.right).sum(), (knn.right != svm.right).sum()
    assert knn.p_value_against(svm) == pytest.approx(binomtest(wins, differing).pvalue)
