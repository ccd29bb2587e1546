"""The lab's commands, with their reports, against scripts that draw one chart; and serving kNN.

Both sides get one core, and the same posts, folds and settings.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from benchmarks import inputs
from benchmarks.peers.lab import TfIdf, analyser
from benchmarks.table import (
    RATE,
    Row,
    awkward_row,
    command_rows,
    cpu_seconds,
    medians,
    peer_script,
    scaled,
)
from eurosent_core import Classifier
from eurosent_core.lab import splits, studies
from eurosent_core.lab.corpus import Corpus
from eurosent_core.lab.fit import fit_model
from eurosent_core.lab.recipes import BUILT_IN, as_table, load_recipe
from eurosent_core.text.rules import STOP_WORDS
from tests.support import write_posts

THREE = KNN, SVM, BAYES = [BUILT_IN[f"thesis-{name}"] for name in ("knn", "svm", "nb")]
NAMED = "-r thesis-knn -r thesis-svm -r thesis-nb"
GRID = "--k 1..9:2 --kernel rbf --log2-c 0..4:2 --log2-gamma -5..-3:2"
CELLS = studies.k_grid(KNN, range(1, 10, 2)) + studies.svm_grid(SVM, ["rbf"], [0, 2, 4], [-5, -3])
# Command, posts, flags, recipes, and the repeats of 5-fold cross-validation (0 is a hold-out).
STUDIES = [
    ("compare", 300, NAMED, THREE, 10),
    ("compare", 10_000, NAMED, THREE, 1),
    ("grid", 300, GRID, CELLS, 3),
    ("grid", 3000, GRID, CELLS, 0),
    ("curve", 300, NAMED, THREE, 3),
    ("curve", 3000, NAMED, THREE, 1),
    ("select", 300, "--method chi-squared", [BAYES], 1),
    ("select", 10_000, "--method chi-squared", [BAYES], 1),
    ("thesis", 300, "", studies.k_grid(KNN) + studies.svm_grid(SVM), 0),
    ("thesis", 1000, "", studies.k_grid(KNN) + studies.svm_grid(SVM), 0),
]


def study_rows(folder, command, size, flags, recipes, repeats):
    posts = zip(*inputs.labelled(3 * size), strict=True)
    kept = [post for post in posts if command != "thesis" or post[1] != "neutral"]
    texts, labels = zip(*kept[: max(scaled(size), 300)], strict=True)
    corpus = Corpus(texts, labels)
    holdouts = (
        splits.cross_validation(corpus, 5, repeats, 0)
        if repeats
        else splits.hold_out(corpus, 0.2, 0)
    )
    study = {
        "texts": texts,
        "labels": labels,
        "stop_words": sorted(STOP_WORDS),
        "splits": [(split.train.tolist(), split.test.tolist()) for split in holdouts.splits],
        "learners": [as_table(recipe)["learner"] for recipe in recipes],
        "tops": [20, 50, 100, 200, 500, 1000] if command == "select" else [],
    }
    (folder / "study.json").write_text(json.dumps(study))
    file = inputs.write_labelled(folder / "posts.csv", texts, labels)
    flags += f" --jobs 1 --repeats {repeats}" if repeats else " --jobs 1 --split holdout"
    name = "scikit-learn and nltk" + ", the grid alone" * (command == "thesis")
    script = peer_script("lab", "curves" if command == "curve" else "scores", folder / "study.json")
    arguments = "lab", command, file, *flags.split(), "--out", folder
    return command_rows(arguments, f"{len(texts):,} labelled", {name: script})


def map_rows(folder):
    for size in 1000, max(scaled(30_000), 1000):
        file = write_posts(folder / "posts.jsonl", inputs.as_posts(inputs.ordinary(size)))
        for command, *flags in ("similar", "--term", "bank"), ("cluster",):
            others = {"scikit-learn, with no stems": peer_script("maps", command, file)}
            arguments = "lab", command, file, *flags, "--out", folder
            yield from command_rows(arguments, f"{size:,} ordinary", others)


def serving_rows():
    what = "serving `thesis-knn`"
    for size, count in (300, scaled(20_000)), (scaled(10_000), scaled(4000)):
        examples, texts = inputs.labelled(size), inputs.ordinary(count)
        model = fit_model(KNN, *examples)

        def ours(texts=texts, model=model):
            return cpu_seconds(Classifier(model).classify, texts)

        def peer(*front, texts=texts, examples=examples):
            pipeline = make_pipeline(*front, KNeighborsClassifier(6, metric="cosine"))
            return cpu_seconds(pipeline.fit(*examples).predict, texts)

        own, *others = medians(
            ours,
            lambda: peer(CountVectorizer(analyzer=analyser(STOP_WORDS)), TfIdf()),
            lambda: peer(TfidfVectorizer(stop_words="english")),
        )
        for stems, theirs in zip(("nltk's", "no"), others, strict=True):
            input, name = f"{count:,} ordinary, {size:,} taught", f"scikit-learn, {stems} stems"
            yield Row(what, input, count / own, RATE, name, count / theirs)
        quick = fit_model(load_recipe("thesis-knn:text.stemmer=snowball"), *examples)
        (own,) = medians(lambda model=quick: ours(model=model))
        yield Row(f"{what} with Snowball's stems", input, count / own, RATE, name, count / theirs)
    yield awkward_row(what, ours, texts, inputs.awkward(count))


def rows():
    with TemporaryDirectory() as folder:
        for study in STUDIES:
            yield from study_rows(Path(folder), *study)
        yield from map_rows(Path(folder))
    yield from serving_rows()
