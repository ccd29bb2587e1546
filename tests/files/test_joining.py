"""What `classify` prints can be joined to the file that it read."""

import csv
import io
import json

import pytest

from eurosent.files.options import ReadOptions
from eurosent.files.posts.texts import read_texts
from tests.support import eurosent

SOUND = '{"text": "Up", "desk": "rates"}\n'


@pytest.mark.parametrize(
    ("content", "where"),
    [
        ("text,desk\nUp,rates\n,rates\nUp,rates\nA,b,c\n\nUp,rates\n", {}),
        ("text,desk\nUp,rates\nA,b,c\nUp,rates\nUp,fx\nUp,rates\n", {"desk": "rates"}),
        (f'{SOUND}17\n{SOUND}{{"text":\n\n{SOUND}', {}),
        (f"[{SOUND},null,{SOUND},{{}},{SOUND}]", {}),
    ],
)
def test_a_row_that_is_left_out_shifts_no_later_id(content, where, saved):
    parts = read_texts(saved(content), ReadOptions(where=where))
    assert [id for part in parts for id in part.ids] == ["1", "3", "5"]


def test_ids_go_on_through_blocks_and_files(saved):
    saved("text,desk\n" + "Up,rates\n,fx\nA,b,c\n" * 20_000, "in/a")
    folder = saved("text,desk\nUp,rates\n", "in/b").parent
    ids = [int(id) for part in read_texts(folder, ReadOptions()) for id in part.ids]
    assert ids == list(range(1, 60_002, 3))


def test_a_users_own_columns_can_be_kept(saved):
    path = saved("text,desk,label\nBonds rally,=rates,mine\n,fx,\nBanks fall,macro,\n")
    printed = eurosent("classify", path, "--format", "csv", "--keep", "all").stdout
    rows = list(csv.DictReader(io.StringIO(printed)))
    assert list(rows[0])[-2:] == ["desk", "input_label"]
    assert [(row["id"], row["desk"], row["input_label"]) for row in rows] == [
        ("1", "'=rates", "mine"),
        ("3", "macro", ""),
    ]


def test_kept_values_of_json_stay_as_they_are(saved):
    record = {"text": "Bonds rally", "by": {"desk": "rates"}, "tags": ["a"], "likes": 7}
    (part,) = read_texts(saved(json.dumps(record)), ReadOptions(), keep=["by.desk", "TAGS"])
    assert part.kept == {"by.desk": ["rates"], "tags": [["a"]]}
