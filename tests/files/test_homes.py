"""A post's home comes from its row or from --home, and a person's post has none."""

import json

import pytest

from eurosent.files.options import ReadOptions, read_home
from eurosent.files.posts.labelled import read_labelled
from eurosent.files.survey import survey
from eurosent.settings.source_kinds import SOURCE_KINDS
from eurosent.wire.posts import read_plain
from eurosent_core.errors import InputError
from eurosent_core.records import SOCIAL_SOURCES

TIME = "2025-03-04T10:00:00Z"


def as_csv(cells, heading="home"):
    rows = [f"{TIME},Exports rise for the {n}th month,{cell}" for n, cell in enumerate(cells)]
    return "\n".join([f"time,text,{heading}", *rows])


def as_json(*more):
    posts = ({"time": TIME, "text": f"Exports rise {n}", **each} for n, each in enumerate(more))
    return "".join(json.dumps(post) + "\n" for post in posts)


def homes(batch):
    return [post.home for post in batch.posts]


@pytest.mark.parametrize("heading", ["home", " Home ", "HOME_COUNTRY"])
def test_a_country_is_read_however_it_is_spelt(read, heading):
    cells = ["DE", "de", " Germany ", "DEU", "Österreich", "UK", "EL", "", "NA", "EU"]
    assert homes(read(as_csv(cells, heading))) == [*["de"] * 4, "at", "gb", "gr", None, None, None]


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("home", ["Arsenal", "Monaco", "Lyon"]),
        ("home", ["https://news.example/de", "https://news.example/fr"]),
        ("home", ["no", "no", "no", "no", "yes"]),
        ("home,away", ["Germany,France", "Spain,Italy"]),
    ],
)
def test_a_column_of_something_else_is_no_home(read, heading, cells):
    assert set(homes(read(as_csv(cells, heading)))) == {None}


def test_a_home_may_first_turn_up_far_down_the_file(read):
    assert homes(read(as_csv([""] * 3000 + ["fr"])))[-1] == "fr"
    assert homes(read(as_json(*[{}] * 3000, {"home": "fr"})))[-1] == "fr"
    assert homes(read(as_json(*[{"home": None}] * 3000, {"home": "fr"})))[-1] == "fr"


def test_the_flag_serves_the_rows_that_name_no_home(read):
    assert homes(read(as_csv(["at", ""]), home="de")) == ["at", "de"]
    assert homes(read(as_json({}), home="de")) == ["de"]


def test_a_persons_post_has_no_home(read):
    assert set(SOCIAL_SOURCES) == {name for name, kind in SOURCE_KINDS.items() if kind.is_social}
    own_layout = as_json({"source": "bluesky", "home": "fr"}, {"source": "x"}, {"source": "wire"})
    assert homes(read(own_layout, home="de")) == [None, None, "de"]

    notes = []
    tweet = {"id_str": "1", "created_at": TIME, "text": "Exports rise", "home": "fr"}
    assert homes(read(json.dumps(tweet), notes.append, home="de")) == [None]
    assert "--home is not used" in notes[0]


def test_an_outside_producers_home_is_read_and_an_odd_one_costs_no_post():
    record = as_json({"home": "Spain"}, {"home": 7}, {"home": ["de"]}, {"home": "Arsenal"})
    assert homes(read_plain(record.encode(), "outside", "")) == ["es", None, None, None]


def test_labelled_rows_keep_their_language_and_home(saved):
    rows = "text,label,lang,home\nExporte steigen,positive,de,AT\nA,,fr,fr\nExports fall,negative,,"
    found = read_labelled([saved(rows)], ReadOptions())
    assert (found.langs, found.homes) == (["de", None], ["at", None])


def test_peek_counts_the_posts_of_each_home(saved):
    facts = survey(saved(as_csv(["DE", "de", "fr", ""])), ReadOptions())
    assert (facts["home"], facts["columns"]["home"]) == ({"de": 2, "fr": 1}, "home")


@pytest.mark.parametrize("typed", ["xx", "en", "eu", "de,fr"])
def test_an_unknown_country_is_refused(typed):
    with pytest.raises(InputError, match=f"--home: '{typed}' is not a country.*such as de"):
        read_home("--home", typed)
