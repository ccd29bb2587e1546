import csv
import io
import json
import random

import pytest
from typer.testing import CliRunner

from eurosent.cli import build_app
from eurosent_core.errors import InputError
from tests.support import ROOT, eurosent

GOOD = "Spanish unemployment falls to a record low"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def write(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header.split(), *rows])
    return path


def test_classify_reads_standard_input_in_order():
    lines = [
        {"id": "b", "time": "2012-07-26T10:09:00Z", "text": GOOD},
        {"id": "a", "time": "2012-07-26T10:08:00Z", "text": "PKB w strefie euro", "lang": "pl"},
    ]
    stdin = "\n".join(map(json.dumps, lines))
    done = eurosent("classify", "-", "--format", "jsonl", "--explain", stdin=stdin)
    first, second = map(json.loads, done.stdout.splitlines())

    assert " ".join(first) == "id time text label score relevant topics why lang"
    assert (first["time"], first["label"]) == ("2012-07-26T10:09:00Z", "positive")
    assert (second["id"], second["label"], second["score"]) == ("a", "undecided", 0)
    assert "language" in second["why"]["undecided"]


def test_a_posts_text_stays_text():
    (row,) = csv.DictReader(
        io.StringIO(run("classify", "--text", "=1+1", "--format", "csv").stdout)
    )
    assert row["text"] == "'=1+1"
    assert "\x1b" not in run("classify", "--text", "ECB \x1b]0;x\x07", "--explain").stdout


def test_own_topics_come_from_the_settings(tmp_path):
    (tmp_path / "eurosent.toml").write_text('[topics]\nchips = ["wafer"]')
    row = json.loads(run("classify", "--text", "Wafers are scarce", "--format", "jsonl").stdout)
    assert (row["topics"], row["relevant"]) == (["chips"], False)


def test_a_damaged_model_exits_2_with_one_sentence(tmp_path):
    (tmp_path / "m").write_text("nonsense")
    done = eurosent("classify", "--text", GOOD, "--model", "m")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_the_correction_loop(tmp_path):
    with (ROOT / "training/written-first.csv").open() as file:
        rows = list(csv.DictReader(file))[:120]
    posts = [(row["text"], "x" if n % 2 else "rss") for n, row in enumerate(rows)]
    run("relabel", write(tmp_path / "posts.csv", "text source", posts), "--out", "todo.csv")
    with (tmp_path / "todo.csv").open() as file:
        picked = list(csv.DictReader(file))
    assert {row["source"] for row in picked} == {"rss"}
    with pytest.raises(InputError, match="corrections"):
        run("relabel", "posts.csv", "--out", "todo.csv")

    from_x = write(tmp_path / "x.csv", "text label source", [("zorbled", "negative", "x")])
    trained = run("train", "todo.csv", from_x, "--base", "default", "--out", "mine.model")
    assert "Left out 1 posts from X" in trained.stderr
    assert ["old", "new"] in map(str.split, trained.stdout.splitlines())
    facts = json.loads(run("inspect", "mine.model", "--json").stdout)
    assert "zorbl" not in facts["vocabulary"]
    assert len(facts["vocabulary"]) == len(facts["idf"])
    both = run("evaluate", "todo.csv", "--model", "mine.model", "--against", "default", "--json")
    report = json.loads(both.stdout)
    assert report["model"] == facts["id"] != report["against"]["model"]


def test_train_names_each_correction_that_it_could_not_learn(tmp_path):
    rows = [
        (GOOD, "negative", "yes"),
        ("Greek yields fall", "positive", "yes"),
        ("GREEK YIELDS FALL", "negative", "yes"),
        ("The central bank holds rates", "neutral", "yes"),
        ("Bezrobocie w strefie euro nadal rośnie", "negative", ""),
    ]
    fixes = write(tmp_path / "fixes.csv", "text label relevant", rows)
    trained = run("train", fixes, "--base", "default", "--out", "m")
    copy, placeless, foreign = (line for line in trained.stderr.splitlines() if "Not le" in line)

    assert "learnt 2 of the 5" in trained.stdout
    assert "'GREEK YIELDS FALL' is still positive: another row has the same words" in copy
    assert "still irrelevant: a fixed rule drops it (names nothing in the euro area)" in placeless
    assert "still undecided: not in a language" in foreign


def test_training_on_noise_warns_and_on_sense_does_not(tmp_path):
    with (ROOT / "training/written-first.csv").open() as file:
        rows = [(row["text"], row["label"]) for row in csv.DictReader(file)][::5]
    choose = random.Random(1).choice
    noise = [(text, choose(["positive", "negative"])) for text, _ in rows]
    for examples, warned in ((noise, True), (rows, False)):
        trained = run("train", write(tmp_path / "t.csv", "text label", examples), "--out", "m")
        assert ("no better" in trained.stderr) == warned
