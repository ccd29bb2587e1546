"""A national headline is read in its language and is about its home, wherever it goes."""

import csv
import io
import json
import shutil

import pytest
from msgspec.structs import replace
from typer.testing import CliRunner

from eurosent.cli import build_app
from eurosent.history.folder import Folder
from eurosent.history.history import History
from eurosent.history.rescore import rescore
from eurosent.sources.keywords import DefaultKeywords
from eurosent.store import Store
from eurosent.store.sqlite import SqliteBackend
from eurosent.wire.posts import pack_batch
from eurosent_core.errors import InputError
from eurosent_core.records import Batch
from tests.cluster.test_records import through_processor
from tests.history.harness import commit, contrary, exported, replay_of
from tests.support import ROOT
from tests.web.harness import NOW, classifier, fetch, fetch_json, serving, story

GERMAN, FRENCH = "Die Arbeitslosigkeit steigt im März deutlich", "Le chômage recule au printemps"
POSTS = [
    story(NOW - 1, GERMAN, home="at", lang="en"),  # as from a feed that calls everything English
    story(NOW - 2, FRENCH, home="fr"),
    story(NOW - 3, "Die Arbeitslosigkeit sinkt im April leicht", home="ch"),
    story(NOW - 4, "Die Arbeitslosigkeit sinkt im Mai leicht"),
]


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def store():
    with Store(SqliteBackend(None)) as store:
        yield store


@pytest.fixture
def history(store, tmp_path):
    history = History(store, Folder(str(tmp_path / "history")))
    store.append_to_history = history.append
    return history


def run(*arguments):
    result = CliRunner().invoke(build_app(), list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_through_kafka_a_post_counts_for_its_home_and_in_the_language_it_is_in():
    [arrival] = through_processor(pack_batch(Batch(POSTS), 1), classifier())
    assert [post.home for post in arrival.scored.posts] == ["at", "fr", "ch", None]
    cells = {(cell.lang, cell.topics) for cell in arrival.scored.cells.values()}
    assert cells == {("de", ("at", "jobs")), ("fr", ("fr", "jobs"))}


def test_a_home_that_another_program_wrote_into_our_record_is_checked():
    posts = [replace(POSTS[0], home="Austria"), replace(POSTS[1], source="bluesky")]
    [arrival] = through_processor(pack_batch(Batch(posts), 1), classifier())
    assert [post.home for post in arrival.scored.posts] == ["at", None]


def test_a_rescore_remembers_homes_and_so_equals_a_replay(history):
    commit(history.store, POSTS)
    rescore(history, contrary(), 0, 2**40)
    assert exported(history.store) == replay_of(POSTS, contrary())
    assert {row["topic"] for row in rows_of(exported(history.store))} == {"all", "at", "fr", "jobs"}


@pytest.mark.parametrize("has_history", [False, True])
def test_the_dashboard_explains_and_corrects_a_story_with_its_home(store, has_history, request):
    history = request.getfixturevalue("history") if has_history else None
    commit(store, POSTS, NOW)
    with serving(store, history=history) as url:
        [found] = fetch_json(url + "api/stories?lang=de")["stories"]
        why = fetch_json(url + "api/explain", found)
        uncertain = fetch_json(url + "api/uncertain")["stories"]
        [row] = rows_of(fetch(url + "api/corrections.csv", [found | {"relevant": True}])[1])
    assert (why["relevant"], why["topics"], why["lang"]) == (True, ["at", "jobs"], "de")
    assert {each["text"] for each in uncertain} == {GERMAN, FRENCH}
    assert (row["lang"], row["home"]) == ("de", "at")


def test_classify_takes_a_home_and_gives_the_language():
    texts = "--text", GERMAN, "--text", "Ο πληθωρισμός μειώθηκε τον Μάρτιο"
    german, greek = rows_of(run("classify", *texts, "--home", "DE", "--format", "csv"))
    assert (german["relevant"], german["topics"], german["lang"]) == ("true", "de jobs", "de")
    assert (greek["label"], greek["lang"]) == ("undecided", "")
    assert rows_of(run("classify", *texts, "--format", "csv"))[0]["relevant"] == "false"
    assert "outlet's country" in run("classify", *texts, "--home", "de", "--explain")
    with pytest.raises(InputError, match="'dd' is not a country"):
        run("classify", *texts, "--home", "dd")


def test_a_seventh_language_is_trained_on_request_and_gets_past_the_keywords(tmp_path):
    good, bad = "A economia cresce mais uma vez", "O desemprego sobe muito na Alemanha"
    (tmp_path / "pt.csv").write_text(f"text,label,lang\n{good},positive,pt\n{bad},negative,pt\n")
    pack = shutil.copytree(ROOT / "tests/model/pt", tmp_path / "pt")
    (pack / "places.toml").write_text('[topics]\nde = "alemanha"')
    run("train", "pt.csv", "--base", "default", "--language", pack, "--out", "m")

    [row] = rows_of(run("classify", "--text", bad, "--model", "m", "--format", "csv"))
    assert (row["lang"], row["label"]) == ("pt", "negative")
    assert DefaultKeywords(model=tmp_path / "m").match(bad)
    assert not DefaultKeywords().match(bad)


def test_what_relabel_writes_is_evaluated_with_its_homes_and_by_language(tmp_path):
    (tmp_path / "posts.csv").write_text(f"text,home\n{GERMAN},\n{FRENCH},fr\n")
    run("relabel", "posts.csv", "--home", "de", "--out", "todo.csv")
    rows = rows_of((tmp_path / "todo.csv").read_text("utf-8-sig"))
    assert {(row["lang"], row["home"]) for row in rows} == {("de", "de"), ("fr", "fr")}

    languages = json.loads(run("evaluate", "todo.csv", "--json"))["languages"]
    assert {lang: each["relevant_kept"] for lang, each in languages.items()} == {"de": 1, "fr": 1}
    *_, heading, german, french = map(str.split, run("evaluate", "todo.csv").splitlines())
    assert (heading[0], german[:3], french[0]) == ("language", ["de", "1", "100.0"], "fr")
