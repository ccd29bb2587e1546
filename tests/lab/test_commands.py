import json

import pytest

from eurosent_core.errors import InputError
from tests.lab import made
from tests.legibility import layout_faults, least_contrast
from tests.support import eurosent

QUICK = ["--folds", 2, "--repeats", 1, "--jobs", 1]


@pytest.fixture
def study(cli, tmp_path, browser):
    def run(command, *words):
        printed = json.loads(cli("lab", command, *words, "--json"))
        assert printed == json.loads((tmp_path / f"eurosent-lab/{command}.json").read_text())
        assert layout_faults(browser, tmp_path / f"eurosent-lab/{command}.html") == []
        return printed

    return run


def test_compare_prints_a_table_and_writes_a_page_where_posts_stay_text(tmp_path, browser):
    texts, labels = made.posts()
    texts[1] = "Eurozone economy soars, rallies, thrives <img src=x> $a_b$ \x1b[2J"
    made.write(tmp_path / "posts.csv", texts, labels)
    done = eurosent("lab", "compare", "posts.csv", "--repeats", 1, "--out", "r.html", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert all(
        word in done.stdout for word in ("thesis-knn", "95% interval", "p vs best", "posts/s")
    )
    assert "20 of 20 fits" in done.stderr
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "r.html").as_uri())
    text = page.inner_text("main")
    assert all(word in text for word in ("ROC: neutral", "Precision and recall", "<img src=x>"))
    assert (page.locator("img").count(), len(requests)) == (0, 1)
    page.close()
    for scheme in "light", "dark":
        assert least_contrast(browser, tmp_path / "r.html", "Confusion", scheme) > 100


@pytest.mark.parametrize(("split", "said"), [("holdout", "hold-out of 1"), ("time", "2012-03-13")])
def test_other_splits(cli, labelled, split, said):
    flags = ["--split", split, "-r", "thesis-nb", "--no-report", "--jobs", 1]
    assert said in cli("lab", "compare", labelled, *flags)


def test_grid(study, labelled):
    found = study("grid", labelled, *QUICK, "--k", "1..3", "--log2-c", "0,2", "--log2-gamma", "-3")
    assert [row["k"] for row in found["k"]] == [1, 2, 3]
    assert [row["kernel"] for row in found["kernels"]] == ["linear", "rbf", "poly", "sigmoid"]
    assert len(found["cells"]) == 8


def test_curve(study, labelled):
    first, *_, last = study("curve", labelled, *QUICK, "-r", "thesis-svm")["curve"]
    assert first["posts"] == 10
    assert first["accuracy"] < last["accuracy"] < last["train_accuracy"]


def test_select(study, labelled):
    methods = ["--method", "frequency,information-gain,chi-squared,beam"]
    found = study("select", labelled, *QUICK, *methods, "--top", "1,9")
    cues = {cue[:4] for words in made.CUES.values() for cue in words}
    assert {row["term"] for row in found["frequency"][:2]} == {"economi", "eurozon"}
    for method in "information-gain", "chi-squared", "beam":
        assert found[method][0]["term"][:4] in cues


def test_thesis(study, labelled, tmp_path):
    found = study("thesis", labelled, *QUICK, "--sample", "positive=20,negative=18")
    assert "38 posts (20 positive, 18 negative)" in found["method"]
    reported = [row.get("thesis_accuracy") for row in found["recipes"]]
    assert reported == [0.71, 0.72, 0.73, None, None, None]
    assert {"later", "k", "kernels", "curve", "classes"} < set(found)
    tested = {frozenset((row["recipe"], row["against"])) for row in found["pairs"]}
    assert len(tested) == 15
    assert frozenset(("SVM, linear, binary", "kNN, cosine, tf-idf, k=6")) in tested
    page = (tmp_path / "eurosent-lab/thesis.html").read_text()
    for said in "90 labelled posts from", "posts.csv", "30 neutral posts", "22 posts that --sample":
        assert said in page
    assert "The linear SVM" in found["verdict"]
    assert "head start of default recipe" in found["verdict"]


@pytest.fixture
def archive(tmp_path):
    texts = [f"German factory exports soar on {word}" for word in made.FILLER[4:14]]
    texts += [f"Greek debt crisis deepens on {word}" for word in made.FILLER[14:]]
    (tmp_path / "archive.csv").write_text("\n".join(["text", *texts, texts[0], "Lovely \x1b[2J"]))
    return tmp_path / "archive.csv"


def test_cluster(study, cli, archive):
    found = study("cluster", archive, "--themes", 2, "--dimensions", 2)
    bad, good = sorted(found["themes"], key=lambda theme: theme["tone"])
    assert (bad["stories"], good["stories"], good["posts"]) == (10, 10, 11)
    assert bad["tone"] < 0 < good["tone"]
    assert "greek" in bad["terms"]
    assert all("German" in text for text in good["examples"])
    assert "The other 1" in found["verdict"]
    relevant = cli("lab", "cluster", archive, "--themes", 2, "--relevant-only", "--no-report")
    assert "The other" not in relevant


def test_similar(study, cli, archive):
    found = study("similar", archive, "--text", "debts", "--show", 3)
    assert all("Greek" in row["text"] for row in found["posts"])
    assert study("similar", archive)["terms"][0]["stories"] == 10
    printed = cli("lab", "similar", archive, "--term", "Greek", "--show", 99, "--no-report")
    assert "Lovely" in printed
    assert "\x1b" not in printed
    with pytest.raises(InputError, match="Try greek"):
        cli("lab", "similar", archive, "--term", "greak")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("compare --sample positive=9", "every example is positive"),
        ("compare --sample positive=9,negative=3", "needs 5 posts of each class.*negative has 3"),
        ("compare --sample positive=99", "99 positive posts out of 30"),
        ("compare --sample lots", "write 3000"),
        ("compare -r thesis-nb:min_frequency=999 --jobs 2", "lower min_frequency"),
        ("compare --out posts.csv", "is a file"),
        ("grid --k 9..1", "rising range"),
        ("grid --kernel cubic", "none of linear"),
        ("grid --kernel rbf --log2-c -20..20 --log2-gamma -9..0 --repeats 999 --jobs 1 "
         "--max-minutes 5", "would take about"),
        ("cluster --themes 200", "Lower --themes"),
    ],
)  # fmt: skip
def test_a_study_that_cannot_work_is_refused_up_front(cli, labelled, words, message):
    command, *flags = words.split()
    with pytest.raises(InputError, match=message):
        cli("lab", command, labelled, *flags)
