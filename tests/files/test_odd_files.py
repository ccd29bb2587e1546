"""Files that are unusual, but not wrong, and damage that the fuzzers are unlikely to repeat."""

import io
import json
import os
import zipfile
from datetime import UTC, datetime

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from eurosent.files.tables.feeds import parse_feed
from eurosent_core.errors import InputError
from tests.fuzz.files import ISO, OWN
from tests.fuzz.mutations import zipped

TIME = datetime.fromisoformat(ISO)


def parquet(columns, **options):
    pyarrow.parquet.write_table(pyarrow.table(columns), buffer := io.BytesIO(), **options)
    return buffer.getvalue()


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Berlin", "+05:30"])
@pytest.mark.parametrize("unit", ["ms", "ns"])
def test_parquet_times_with_a_gap(zone, unit, read):
    times = pyarrow.array([TIME, None, TIME], pyarrow.timestamp(unit, zone))
    batch = read(parquet({"time": times, "text": ["Up"] * 3}, row_group_size=2))
    assert [post.time for post in batch.posts] == [TIME] * 2
    assert [(each.where[-5:], each.reason) for each in batch.rejects] == [("row 2", "no time")]


def test_parquet_with_lists_and_structs(read):
    columns = {
        "id": ["7", "8"],
        "edit_history_tweet_ids": [["6", "7"], []],
        "created_at": [ISO] * 2,
        "text": [b"Cut", b"Up"],
        "image": [b"\xff", None],
        "note_tweet": [{"text": "Whole", "tags": ["a"]}, None],
    }
    assert [(p.id, p.text) for p in read(parquet(columns)).posts] == [("6", "Whole"), ("8", "Up")]


def test_no_byte_of_a_parquet_footer_ends_the_process(read):
    sound = parquet({"time": [ISO], "text": ["Up"]}, store_schema=False)
    refused = 0
    for at in range(len(sound) - 8 - int.from_bytes(sound[-8:-4], "little"), len(sound) - 8):
        try:
            read(sound[:at] + bytes([sound[at] ^ 0x10]) + sound[at + 1 :])
        except InputError:
            refused += 1
    assert refused > 20


def test_a_sheets_rows_and_columns_keep_their_numbers(tmp_path, read):
    book = openpyxl.Workbook()
    cells = {"C4": "time", "D4": "a", "E4": "b", "C5": ISO, "E5": "Up", "C9": "soon", "E9": "Down"}
    for place, value in cells.items():
        book.active[place] = value
    book.save(tmp_path / "a.xlsx")
    batch = read(tmp_path / "a.xlsx", text_column="5")
    assert ([post.text for post in batch.posts], batch.rejects[0].where[-5:]) == (["Up"], "row 9")


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_other_zip_methods(method, read):
    lines = "".join(json.dumps(OWN | {"id": str(n)}) + "\n" for n in range(5000))
    assert read(zipped({"a": lines}, method)) == read(lines)


def test_an_id_loses_its_spaces_among_sound_lines_too(read):
    assert read(json.dumps(OWN | {"id": " 7", "source": "a "})) == read(json.dumps(OWN))


def test_a_page_is_kept_once_however_many_rejects_it_has(read):
    page = json.dumps([OWN, {"id": "8", "body": "Up"}, {"id": "9"}])
    first, second = read(f"{json.dumps(OWN)}\n{page}\n").rejects
    assert (first.raw, second.raw, second.where[-9:]) == (page.encode(), b'{"id":"9"}', ":2 post 3")


def test_a_name_that_is_not_utf8_can_be_stored(saved, read):
    path = saved(f"time,text\n{ISO},Up\nsoon,Up\n", os.fsdecode(b"caf\xe9"))
    assert read(path).rejects[0].where.endswith("caf\ufffd:3")


@pytest.mark.parametrize("preface", ["```json", "// exported today"])
@pytest.mark.parametrize("indent", [None, 1])
def test_json_under_a_comment_is_not_taken_for_plain_text(preface, indent, read):
    content = f"{preface}\n{json.dumps([OWN] * 3, indent=indent)}\n"
    if indent:
        with pytest.raises(InputError, match="above its JSON"):
            read(content)
    else:
        batch = read(content)
        assert (len(batch.posts), len(batch.rejects)) == (3, 1)


def test_nan_is_null_except_in_a_text(read):
    record = OWN | {"text": 'a "NaN": NaN, b', "author": float("nan")}
    for content in json.dumps([record]), json.dumps(record):
        assert [(p.text, p.author) for p in read(content).posts] == [(record["text"], None)]


def test_a_feeds_title_keeps_what_looks_like_an_unused_tag():
    body = b"""<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>7</id><author><name>A</name>
    <uri>http://a.example/</uri></author><title type="text"><![CDATA[An <author> writes]]></title>
    <link href="http://b.example/"/></entry></feed>"""
    (post,) = parse_feed(body, "s", "here", datetime.now(UTC)).posts
    assert (post.id, post.text, post.url) == ("7", "An <author> writes", "http://b.example/")
