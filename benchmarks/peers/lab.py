"""The lab's studies as one would write them with nltk and GridSearchCV.

It imports nothing of eurosent's, and takes its posts, folds and settings from a JSON file.

lab.py scores|curves STUDY
"""

import json
import re
import sys
from functools import cache
from pathlib import Path

import numpy as np
from nltk.stem import PorterStemmer
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import GridSearchCV, learning_curve
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Binarizer, normalize
from sklearn.svm import SVC, LinearSVC

NOISE = re.compile(r"https?://\S+|[@$][a-z]\w*|'s\b|^update \d+|^corrected|^exclusive")


def analyser(stop_words):
    stem = cache(PorterStemmer().stem)

    def terms(text):
        text = NOISE.sub(" ", text.lower().replace("u.s.", "usa").replace("n't", " not"))
        return [stem(word) for word in re.findall(r"[a-z]+", text) if word not in stop_words]

    return terms


class TfIdf(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.idf_ = np.log(X.shape[0] / X.getnnz(axis=0))
        return self

    def transform(self, X):
        return normalize(X, "l1").multiply(self.idf_).tocsr()


class SixThenThree(KNeighborsClassifier):
    def predict(self, X):
        distances, rows = self.kneighbors(X)
        votes = (self._y[rows][:, :, None] == range(len(self.classes_))) * (distances < 1)[
            ..., None
        ]
        given = np.full(len(rows), np.bincount(self._y).argmax())
        for k in 1, 3, self.n_neighbors:
            tally = votes[:, :k].sum(axis=1)
            clear = (tally == tally.max(axis=1, keepdims=True)).sum(axis=1) == 1
            given[clear] = tally.argmax(axis=1)[clear]
        return self.classes_[given]


class PresenceBayes(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, sizes = np.unique(y, return_counts=True)
        added = sizes / sizes.mean()
        present = X.T @ (np.array(y)[:, None] == self.classes_)
        self.logs_, self.prior_ = np.log((present + added) / (sizes + 2 * added)), np.log(sizes)
        return self

    def predict(self, X):
        return self.classes_[(X @ self.logs_ + self.prior_).argmax(axis=1)]


def candidate(learner):
    if learner["kind"] == "knn":
        return {"weights": [TfIdf()], "learner": [SixThenThree(learner["k"], metric="cosine")]}
    if learner["kind"] == "naive-bayes":
        model = PresenceBayes()
    elif learner["kernel"] == "linear":
        model = LinearSVC(C=learner["C"], random_state=0)
    else:
        settings = {key: learner[key] for key in ("kernel", "C", "gamma")}
        model = SVC(**settings, break_ties=True)
    return {"weights": [Binarizer()], "learner": [model]}


def pipeline(study, **steps):
    counter = CountVectorizer(analyzer=analyser(set(study["stop_words"])))
    usual = {"terms": counter, "selection": "passthrough", "weights": Binarizer(), "learner": SVC()}
    return Pipeline(list((usual | steps).items()))


def folds(study):
    return [(np.array(train), np.array(test)) for train, test in study["splits"]]


def accuracies(study):
    """Each learner's share of right answers over all the tests."""
    splits, grid = folds(study), list(map(candidate, study["learners"]))
    if tops := study.get("tops"):
        grid[0]["selection"] = ["passthrough", *(SelectKBest(chi2, k=top) for top in tops)]
    search = GridSearchCV(pipeline(study), grid, cv=splits, refit=False, error_score="raise")
    results = search.fit(study["texts"], study["labels"]).cv_results_
    scores = [results[f"split{split}_test_score"] for split in range(len(splits))]
    return np.average(scores, axis=0, weights=[len(test) for _, test in splits]).tolist()


def curves(study):
    options = {"cv": folds(study), "train_sizes": np.geomspace(1 / 32, 1, 6), "shuffle": True}
    for learner in study["learners"]:
        model = pipeline(study, **{name: step for name, (step,) in candidate(learner).items()})
        scores = learning_curve(model, study["texts"], study["labels"], **options)[2]
        yield from scores.mean(axis=1)


if __name__ == "__main__":
    from matplotlib.figure import Figure

    file = Path(sys.argv[2])
    found = list(
        {"scores": accuracies, "curves": curves}[sys.argv[1]](json.loads(file.read_text()))
    )
    print(found)
    (figure := Figure()).subplots().plot(found)
    figure.savefig(file.with_suffix(".svg"))
