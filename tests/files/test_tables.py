"""Tables of posts, as people and programs save them."""

import csv
import io
import json
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eurosent.files.options import ReadOptions
from eurosent.files.posts.texts import read_texts
from eurosent.files.unpacking import members
from eurosent.files.values.times import TimeReader
from eurosent.files.writing import write_csv
from eurosent_core.errors import InputError
from tests.support import eurosent

A, B = "Bonds rally, banks too", "Café owners fear a slump"
RIGHT = [
    (datetime(2012, 7, 26, 10, 9, tzinfo=UTC), A),
    (datetime(2012, 8, 2, 14, 0, tzinfo=UTC), B),
]
CLEAN = f'time,text\n2012-07-26 10:09,"{A}"\n2012-08-02 14:00,{B}\n'


def content(batch):
    assert not batch.rejects
    return [(post.time, post.text) for post in batch.posts]


SAVED_AS = {
    "Excel, German": f"sep=;\r\nDatum;Uhrzeit;Titel\r\n26.07.2012;10:09;{A}\r\n02.08.2012;14:00;{B}\r\n;;\r\n".encode("cp1252"),  # noqa: E501
    "Excel, Unicode text": CLEAN.replace("e,t", "e\tt").replace("9,", "9\t").replace("0,", "0\t").encode("utf-16"),  # noqa: E501
    "Excel for Mac": CLEAN.replace("\n", "\r").encode("utf-8-sig"),
    "Google Sheets": f'Timestamp,Headline,,\n7/26/2012 10:09:00,"{A}",,\n8/2/2012 2:00 PM,{B},,',
    "R write.csv": f'"","created","text"\n"1",2012-07-26 10:09:00,"{A}"\n"2",2012-08-02 14:00:00,"{B}"\n',  # noqa: E501
    "R write.table": f'"created"\t"text"\n"1"\t2012-07-26 10:09\t"{A}"\n"2"\t2012-08-02 14:00\t"{B}"\n',  # noqa: E501
    "titled": f"News,\nSource,Reuters\nDate,2013-01-01\n\n{CLEAN}",
    "typed": f'Date, Text\n26 July 2012 10:09, "{A}"\n\n2 Aug 2012 16:00 CEST, {B}\n',
    "joined": CLEAN.replace('"\n', '"\ntime,text\n'),
    "no header": CLEAN.removeprefix("time,text\n"),
    "other names": CLEAN.replace("time,text", "when,what"),
    "serial dates": f"date|text\n41116.42291667|{A}\n41123.58333333|{B}\n",
    "wrapped": json.dumps({"articles": [{"publishedAt": str(t), "title": x} for t, x in RIGHT]}),
    "Python": json.dumps([{"time": str(t), "text": x, "lang": float("nan")} for t, x in RIGHT]),
    "Python lines": "\n".join(json.dumps({"time": str(t), "text": x, "a": float("nan")}) for t, x in RIGHT),  # noqa: E501
    "jq": "\n".join(json.dumps({"time": str(t), "text": x}, indent=2) for t, x in RIGHT),
    "PowerShell": "\r\n".join(json.dumps({"Time": str(t), "Text": x}) for t, x in RIGHT).encode("utf-16"),  # noqa: E501
}  # fmt: skip


@pytest.mark.parametrize("producer", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(producer, read):
    assert content(read(SAVED_AS[producer])) == RIGHT


@pytest.mark.filterwarnings("ignore:.*epoch")
@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Athens"])
@pytest.mark.parametrize(
    "how", ["csv", "parquet", "lines", "columns", "records", "split", "index", "table"]
)
def test_what_pandas_writes(how, zone, read, tmp_path):
    frame, path = pd.DataFrame(RIGHT, columns=["created_at", "text"]), tmp_path / "frame"
    frame["created_at"] = frame["created_at"].dt.tz_convert(zone)
    if how in ("csv", "parquet"):
        getattr(frame, f"to_{how}")(path)
    else:
        frame.to_json(path, orient=how.replace("lines", "records"), lines=how == "lines")
    assert content(read(path)) == RIGHT


def test_every_sheet_with_posts_is_read_unless_one_is_named(read, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Made for the board"]}).to_excel(book, sheet_name="Notes")
        for time, text in RIGHT:
            row = {"ID": [8.55029e17], "Date": [time.date()], "Time": [time.time()], "News": [text]}
            pd.DataFrame(row).to_excel(book, sheet_name=f"{time:%B}", startrow=2, startcol=1)
    assert content(read(path)) == RIGHT
    assert len({post.id for post in read(path).posts}) == 2
    assert content(read(path, sheet="august")) == RIGHT[1:]


@pytest.mark.parametrize(
    "written",
    [
        "1343297340", "1343297340000", "1343297340.0", "20120726100900", "2012/07/26 10:09",
        "Thu Jul 26 10:09:00 +0000 2012", "Thu Jul 26 03:09:00 PDT 2012", "26-Jul-12 10:09",
        "Thu Jul 26 2012 12:09:00 GMT+0200 (Central European Summer Time)", "26/07/12 10:09",
        "2012-07-26 10:09:00 UTC", "2012-07-26 12:09:00+02", '"July 26, 2012 at 10:09AM"',
        "26.7.2012 12:09 MESZ", '" 6:09  AM ET Thu, 26 July 2012"', "2012-07-26t10:09:00z",
    ],
)  # fmt: skip
def test_spellings_of_a_time(written, read):
    assert read(f"time,text\n{written},Up\n").posts[0].time == RIGHT[0][0]


@pytest.mark.parametrize(
    "written", ["10:09", "Jul 26", "2012", "2012-26-07", "2012-07-26 1:00 IST"]
)
def test_what_a_time_lacks_is_not_made_up(written, read):
    batch = read(f"{CLEAN}{written},Up\n")
    assert (len(batch.posts), len(batch.rejects)) == (2, 1)


def test_the_zone_flag_knows_summer_time_and_is_noted(read):
    notes = []
    rows = "time,text\n2012-07-26 12:09,a\n2012-01-26 12:09,b\n2012-01-26 12:09Z,c\n"
    batch = read(rows, on_note=notes.append, time_zone="Europe/Berlin")
    assert [post.time.hour for post in batch.posts] == [10, 11, 12]
    assert "taken as Europe/Berlin" in notes[0]


def test_day_and_month_are_settled_by_the_whole_column_or_asked_for(read):
    rows = "date,text\n" + f"03/04/2012,{'Up ' * 300}\n" * 3000
    assert {post.time.month for post in read(f"{rows}13/04/2012,Up\n").posts} == {4}
    assert read(f"{rows}04/13/2012,Up\n").posts[0].time.month == 3
    assert read(rows, day_first=True).posts[0].time.month == 4
    with pytest.raises(InputError, match=r"cannot tell whether '03/04/2012'.*--day-first"):
        read(rows)
    with pytest.raises(InputError, match="others that start with the month"):
        read(f"{rows}04/13/2012,Up\n13/04/2012,Up\n")


@pytest.mark.parametrize("id", ["8.55029E+17", '"8,55029E+17"', "855028819576672000", ""])
def test_rounded_or_missing_ids_merge_nothing_and_are_stable(id, read):
    first, second = read(f"id,time,text\n{id},2012-07-26,a\n{id},2012-07-26,b\n").posts
    assert first.id != second.id
    assert read('{"text": "b", "date": "2012-07-26T00:00:00Z"}').posts == [second]


def test_the_id_made_from_content_never_changes(read):
    assert read(CLEAN).posts[0].id == "ha4e406ce1eab862a"


@pytest.mark.parametrize(
    ("bad", "texts", "rejected"),
    [
        (b'2012-07-27,"Never closed', ['"Never closed'], 0),
        (b'2012-07-27,"Two\nlines"', ["Two\nlines"], 0),
        (b"2012-07-27,Commas, no quotes", [], 1),
        (b"2012-07-27,The caf\xe9 has shut", ["The café has shut"], 0),
        (b"2012-07-27", [], 1),
    ],
)
def test_an_odd_row_costs_no_neighbour(bad, texts, rejected, read):
    rows = CLEAN.removeprefix("time,text\n").encode()
    batch = read(b"time,text\n" + rows + bad + b"\n" + rows)
    assert [post.text for post in batch.posts] == [A, B, *texts, A, B]
    assert [(each.raw, each.where[-2:]) for each in batch.rejects] == [(bad, ":4")] * rejected


@pytest.mark.parametrize("lines", [4000, 60_000])
@pytest.mark.parametrize("before", [0, 1])
def test_an_overlong_text_of_many_lines_is_one_reject(lines, before, read):
    row, text = "2012-07-26,Up\n", 'some ""more"" words\n' * lines
    batch = read(f'time,text\n{row * before}2012-07-27,"{text}"\n{row}')
    assert [post.text for post in batch.posts] == ["Up"] * (before + 1)
    assert [each.reason for each in batch.rejects] == ["the text is over 64 KiB"]


def test_a_stray_quote_does_not_swallow_a_long_file(read):
    rows = "2012-07-26,Up\n" * 40_000
    batch = read(f'time,text\n2012-07-26,"Open\n{rows}2012-07-26,Shut"\n')
    assert (len(batch.posts), batch.rejects) == (40_002, [])


def test_quoted_line_breaks_survive_the_seams_between_blocks(read):
    text = "é word\r\n" * 40 + "end"
    batch = read("time,text\r\n" + f'2012-07-26,"{text}"\r\n' * 9000 + "oops,a\r\n")
    assert [post.text for post in batch.posts] == [text] * 9000
    assert batch.rejects[0].where.endswith(f":{2 + 41 * 9000}")


def test_a_reject_has_its_own_line_though_texts_span_lines_and_blocks(read, monkeypatch):
    monkeypatch.setattr(members, "BLOCK_BYTES", 1000)
    rows = [["2012-07-26 10:09", f'Bonds "rally",\nday {n}\n' + "a" * 50] for n in range(4000)]
    rows[5][0] = rows[3500][0] = "soon"
    csv.writer(content := io.StringIO()).writerows([["Exported news"], ["time", "text"], *rows])
    batch = read(content.getvalue())
    assert [post.text for post in batch.posts] == [text for time, text in rows if time != "soon"]
    assert [(each.where.rpartition(":")[2], each.raw.decode()) for each in batch.rejects] == [
        (str(3 + 3 * row), f'soon,"Bonds ""rally"",\nday {row}\n{"a" * 50}"') for row in (5, 3500)
    ]


def test_a_source_column_counts_unless_it_names_apps(read):
    rows = "time,text,source\n2012-07-26,a,{}\n"
    assert read(rows.format("wire")).posts[0].source == "wire"
    assert read(rows.format("Twitter for iPhone")).posts[0].source == "archive"


def test_flags_choose_columns_and_rows(read):
    rows = "a,b,c,text\n2012-07-26,Up,DE,x\n2012-07-27,Down,FR,y\n"
    batch = read(rows, text_column="B", time_column="1", where={"c": "fr"})
    assert [(post.time.day, post.text) for post in batch.posts] == [(27, "Down")]
    with pytest.raises(InputError, match="It has 'a', 'b', 'c', 'text'"):
        read(rows, text_column="body")


@pytest.mark.parametrize(
    "lines",
    [
        ["Euro falls, bad"],
        ['"Enough", says Draghi', "Bonds up, banks up", "[Reuters] Greece; again, news"],
        ["Growth slows, time, says Merkel", "Up", "Down again"],
        ["@ecb rates up", "@fed rates down", "@boe waits"],
        ["Dow falls to 12,000", "DAX rises to 7,500", "Gold at $1,200"],
        ["[1] Output grows", "{sic} it fell"],
    ],
)
@pytest.mark.parametrize("header", ["", "Headline\n"])
def test_plain_text_is_one_post_a_line(lines, header, saved):
    (texts,) = read_texts(saved(header + "\n\n".join(lines) + "\n"), ReadOptions())
    assert texts.texts == lines
    assert (texts.ids[0], texts.times[0], texts.langs[0]) == ("1", None, None)


CELLS = st.text("'=+-@\t\r\n\",;1 aé\u2028", min_size=1).filter(str.strip)


@given(st.lists(CELLS, min_size=1, max_size=5))
def test_our_csv_holds_no_formula_and_reads_back_unchanged(tmp_path_factory, cells):
    path = tmp_path_factory.mktemp("csv") / "out.csv"
    write_csv(path, ["id", "text", "score"], [["a", cell, -0.5] for cell in cells])
    assert [t for each in read_texts(path, ReadOptions()) for t in each.texts] == cells
    for cell in pd.read_csv(path, dtype=str, keep_default_na=False)["text"]:
        assert cell[0] not in "=+-@\t\r" or float(cell) < 0


def test_numbers_stay_numbers():
    write_csv(out := io.StringIO(), ["a"], [[-1], ["-0.25"], ["-1+1"]])
    assert out.getvalue().split() == ["a", "-1", "-0.25", "'-1+1"]


def test_peek_reads_standard_input_and_exits_2_on_bad_flags():
    facts = json.loads(eurosent("peek", "-", "--json", stdin=CLEAN).stdout)
    assert (facts["kind"], facts["rows"]) == ("posts", 2)
    assert facts["columns"] == {"time": "time", "text": "text"}
    refused = eurosent("peek", "-", "--time-zone", "Frankfurt", stdin=CLEAN)
    assert refused.returncode == 2
    assert "Europe/Berlin" in refused.stderr


def test_a_workbooks_dates_are_local_midnights():
    cells = [date(2012, 7, 26), datetime.fromisoformat("2012-07-26 10:09"), date(2012, 1, 1)]
    clock = TimeReader(ZoneInfo("Europe/Berlin"))
    assert [f"{each:%F %R %Z}" for each in map(clock.one, cells)] == [
        "2012-07-25 22:00 UTC",
        "2012-07-26 08:09 UTC",
        "2011-12-31 23:00 UTC",
    ]
