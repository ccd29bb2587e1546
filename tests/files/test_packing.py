"""Compression, folders, damage and the stated limits."""

import bz2
import gzip
import io
import json
import lzma
import zipfile

import openpyxl
import pytest
import zstandard

from eurosent.files import limits
from eurosent.files.limits import MIB
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import archive_size, read_archive
from eurosent_core.errors import InputError


def lines(count, start=0):
    return b"".join(
        b'{"id":"%d","time":"2012-07-26T10:09:00Z","text":"Output grows %d"}\n' % (id, id**3)
        for id in range(start, start + count)
    )


def zipped(content=None, **files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, each in (files or {"inner": content}).items():
            archive.writestr(name, each)
    return buffer.getvalue()


STREAMS = {
    "gzip": lambda data: gzip.compress(data, 6),
    "zstd": zstandard.compress,
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
}
PACKERS = {**STREAMS, "zip": zipped}


@pytest.mark.parametrize("name", PACKERS)
def test_packed_files_read_like_plain_ones(name, read):
    assert read(PACKERS[name](lines(30_000))) == read(lines(30_000))


@pytest.mark.parametrize("name", STREAMS)
def test_packed_files_joined_end_to_end(name, read):
    assert read(STREAMS[name](lines(3)) + STREAMS[name](lines(2, 3))) == read(lines(5))


@pytest.mark.parametrize("name", STREAMS)
def test_a_cut_file_keeps_what_was_readable_and_says_so(name, read):
    packed = STREAMS[name](lines(20_000))
    batch = read(packed[: len(packed) * 3 // 4])
    assert len(batch.posts) > 11_000
    assert [post.id for post in batch.posts] == list(map(str, range(len(batch.posts))))
    (reject,) = batch.rejects
    assert "cut short" in reject.reason
    assert reject.where.endswith(f":{len(batch.posts) + 1}")


@pytest.mark.parametrize("name", STREAMS)
def test_a_damaged_later_part_is_never_silent(name, read):
    batch = read(STREAMS[name](lines(3)) + b"?" + STREAMS[name](lines(2, 3))[1:])
    assert (len(batch.posts), len(batch.rejects)) == (3, 1)


@pytest.mark.parametrize("count", [5, 20_000])
def test_a_gzip_with_rubbish_behind_it_keeps_its_posts(count, read):
    batch = read(gzip.compress(lines(count)) + b"rubbish")
    assert (len(batch.posts), len(batch.rejects)) == (count, 1)


@pytest.mark.parametrize("count", [5, 20_000])
def test_a_wrong_checksum_is_never_silent(count, read):
    (reject,) = read(gzip.compress(lines(count))[:-8] + bytes(8)).rejects
    assert "damaged" in reject.reason


def test_a_folder_is_read_in_name_order_and_strangers_are_named(saved, read):
    saved(gzip.compress(lines(2, 2)), "in/b")
    saved(b"\x89PNG\r\n\x1a\n" + bytes(99), "in/chart.png")
    saved(lines(1, 9), "in/.hidden")
    notes = []
    batch = read(saved(lines(2), "in/a").parent, on_note=notes.append)
    assert [post.id for post in batch.posts] == ["0", "1", "2", "3"]
    assert len(notes) == 2
    assert "JSON Lines" in notes[0]
    assert "chart.png" in notes[1]


def test_an_x_account_archive_gives_its_posts_and_not_its_messages(read):
    tweet = {"id_str": "7", "created_at": "Thu Jul 26 10:09:00 +0000 2012", "full_text": "Up"}
    private = {"text": "A secret", "createdAt": "2012-07-26T10:09:00Z"}
    files = {
        "data/tweets.js": f"window.YTD.tweets.part0 = {json.dumps([{'tweet': tweet}])}",
        "data/dm.js": f"window.YTD.direct_messages.part0 = {json.dumps([private])}",
        "Your archive.html": "<!doctype html><html></html>",
    }
    assert [post.text for post in read(zipped(**files)).posts] == ["Up"]


def test_progress_adds_up_and_batches_are_bounded(saved):
    paths = [saved(lines(90_000), "a"), saved(zipped(lines(10)), "b")]
    steps = []
    sizes = [len(b.posts) for b in read_archive(paths, ReadOptions(), on_bytes=steps.append)]
    assert (sum(sizes), sum(steps)) == (90_010, archive_size(paths))
    assert max(sizes) <= 50_000
    assert len(steps) > 4


def test_a_missing_file_is_refused_before_any_is_read(saved, tmp_path):
    with pytest.raises(InputError, match="typo: no such file"):
        read_archive([saved(lines(1)), tmp_path / "typo"], ReadOptions())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (gzip.compress(b""), "is empty"),
        (gzip.compress(lines(1))[:12], "cut short"),
        (b"id,time,text\n", "no rows"),
        (b"[]", "no rows"),
        (bytes(range(256)) * 9, "is not text"),
        (zipped(lines(9))[:60], "damaged"),
        (b"PAR1 and no more", "damaged Parquet"),
        (b'[{"text": "a"},\n', "broken JSON"),
        (b"[" * 1_000_000, "nested too deeply"),
        (b"Just some words\nand more\n", "no time column"),
        (b"time,text\nsoon,Up\n", "unreadable time 'soon'"),
        (b"time,text\n" + b"1,a\n" * 300_000, "stopped after"),
        (gzip.compress(zipped(gzip.compress(zipped(lines(1))))), "3 levels deep"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_unusable_file_gets_one_clear_sentence(content, message, read):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("name", ["gzip", "zstd", "zip"])
@pytest.mark.parametrize("filler", [b"\n", b"a"])
def test_a_file_that_unpacks_past_the_limit_is_refused(name, filler, read):
    with pytest.raises(InputError, match="over 500 times its size"):
        read(PACKERS[name](lines(3) + filler * 80 * MIB))


def test_an_endless_line_is_rejected_and_the_next_is_read(read):
    batch = read(lines(2) + b"a" * (limits.MAX_LINE_BYTES + 1) + b"\n" + lines(2, 2) + b"{")
    assert len(batch.posts) == 4
    assert [reject.where[-2:] for reject in batch.rejects] == [":3", ":6"]
    assert "over 16 MiB" in batch.rejects[0].reason


def test_a_document_past_the_limit_is_refused_unread(saved, read):
    path = saved(b"[\n" + b'{"text": "a"},\n' * 40_000)
    with path.open("ab") as file:
        file.truncate(limits.MAX_DOCUMENT_BYTES + 1)
    with pytest.raises(InputError, match="1024 MiB at most"):
        read(path)


def test_a_sheet_with_a_far_off_cell_is_refused(tmp_path, read):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1000000"] = "text"
    workbook.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="far from the rest"):
        read(tmp_path / "far.xlsx")
