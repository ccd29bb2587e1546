"""Files whose columns, zones or numbering invite a wrong reading."""

import io
import json
import tarfile
import zipfile
from datetime import UTC, date, datetime, time, timedelta

import openpyxl
import pandas as pd
import pytest

from eurosent.files.markets.series import read_market
from eurosent.files.options import ReadOptions
from eurosent.files.posts.labelled import read_labelled
from eurosent.files.posts.texts import read_texts
from eurosent.files.survey import survey
from eurosent_core.errors import InputError

WHEN = datetime(2012, 4, 3, 10, 9, tzinfo=UTC)
PLAIN = ReadOptions()


@pytest.mark.parametrize(
    "spelling",
    [
        "Tue {}/04/2012 10:09", "10:09 {}/04/2012", "{}/04/2012 10.09", "{}.4.2012 10.09.00",
        "{}.04.2012, 10:09 Uhr", "{} 04 2012 10:09", "2012-04-{} 10.09", "{} avr. 2012 10h09",
        "{} de abril de 2012 10:09", "10:09 AM · Apr {}, 2012", "2012-04-{} 12:09 Europe/Berlin",
        "{}.04.2012 12:09 (GMT+02:00)", "2012-04-{}T12:09+02:00[Europe/Berlin]",
    ],
)  # fmt: skip
def test_no_spelling_swaps_day_and_month_or_loses_the_minutes(spelling, read):
    rows = "".join(f'"{spelling.format(day)}",Up\n' for day in ("03", "13"))
    assert [post.time for post in read(f"time,text\n{rows}").posts] == [WHEN, WHEN.replace(day=13)]


@pytest.mark.parametrize("written", ["1.3433E+12", "at about 10:09 03/04/2012", "2,100.5"])
def test_a_time_that_could_only_be_guessed_is_a_reject(written, read):
    batch = read(f'time,text\n2012-04-03,Up\n"{written}",Down\n')
    assert (len(batch.posts), len(batch.rejects)) == (1, 1)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Date (CET)", "2012-04-03 12:09"),
        ("time_et", "2012-04-03 06:09"),
        ("Date,Time (CET)", "2012-04-03,12:09"),
        ("date,time,timezone", "2012-04-03,12:09,Europe/Berlin"),
        ("date,timezone", "2012-04-03 15:39,+0530"),
        ("date,published_time", "2012-04-03,2012-04-03 10:09"),
        ("user_created_at,tweet_created_at", "2009-01-01 08:00,2012-04-03 10:09"),
        ("scraped_at,article_date", "2020-01-01 08:00,2012-04-03 10:09"),
        ("post_date", "1333447740"),
        ("year,month,day,time", "2012,4,3,10:09"),
    ],
)
def test_the_time_is_put_together_from_all_that_the_table_says(header, row, read):
    assert read(f"{header},text\n{row},Up\n").posts[0].time == WHEN


def test_the_zone_flag_beats_a_heading(read):
    assert read("Date (CET),text\n2012-04-03 10:09,Up\n", time_zone="UTC").posts[0].time == WHEN


def test_a_repeat_with_another_time_keeps_its_id(saved, read):
    saved("id,time,text\n1,2012-04-03,Up\n", "in/a")
    folder = saved("id,time,text\n1,2012-04-04,Up\n", "in/b").parent
    assert [post.id for post in read(folder).posts] == ["1", "1"]


TWEET = {"id_str": "12", "created_at": "Tue Apr 03 10:09:00 +0000 2012", "full_text": "Up"}


def test_pages_of_a_v1_search(read):
    page = json.dumps({"statuses": [TWEET, TWEET], "search_metadata": {}})
    assert [(post.time, post.text) for post in read(f"{page}\n{page}\n").posts] == [
        (WHEN, "Up")
    ] * 4


def test_half_an_emoji_does_not_cost_a_document(read):
    post = json.dumps({**TWEET, "full_text": "\\ud83d \U0001f4c8 \ud83d"})
    batch = read(f"[{post},\n{post}]")
    assert [each.text for each in batch.posts] == ["\\ud83d \U0001f4c8 \ufffd"] * 2


def test_of_an_account_archive_only_the_posts_are_texts(saved, tmp_path):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(
            "data/tweets.js", f"window.YTD.tweets.part0 = {json.dumps([{'tweet': TWEET}])}"
        )
        for name in "data/README.txt", "data/manifest.js", "assets/js/main.js":
            archive.writestr(name, "Some words\n")
        archive.extractall(tmp_path / "unpacked")
    for path in saved(packed.getvalue()), tmp_path / "unpacked":
        assert [text for each in read_texts(path, PLAIN) for text in each.texts] == ["Up"]


def test_a_tar_file_is_named_as_one(read):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("posts.csv"))
    with pytest.raises(InputError, match="is a tar file"):
        read(packed.getvalue())


@pytest.mark.parametrize(
    ("header", "first", "second", "asks"),
    [
        ("predicted,gold", "neutral,pos", "neutral,neg", None),
        ("label,gold", "neutral,pos", "neutral,neg", None),
        ("label,label_text", "1,pos", "0,neg", None),
        ("label,vader", "1,neg", "0,pos", "--labels"),
        ("label,other", "1,neg", "0,neg", "--labels"),
        ("anna,ben", "pos,neg", "neg,neg", "--label-column"),
    ],
)
def test_a_second_opinion_is_not_taken_for_the_label(header, first, second, asks, saved):
    path = saved(f"text,{header}\nUp we go,{first}\nDown we go,{second}\n")
    if asks:
        with pytest.raises(InputError, match=asks):
            read_labelled([path], PLAIN)
    else:
        assert read_labelled([path], PLAIN).labels == ["positive", "negative"]


MONTHS = [date(2012 + n // 12, n % 12 + 1, 1) for n in range(14)]
VALUES = [90.5 + n for n in range(14)]
GERMAN = ["Jan", "Feb", "Mrz", "Apr", "Mai", "Jun", "Jul", "Aug", "Sep", "Okt", "Nov", "Dez"]


def down(header, cells):
    return "\n".join([header, *map(cells, MONTHS, VALUES)])


def across(start, cells):
    return "\t".join([start, *cells]) + "\n"


SURVEYS = {
    "German Excel": down("Monat;ifo", lambda m, v: f"{GERMAN[m.month - 1]} {m:%y};{v}".replace(".", ",")),  # noqa: E501
    "year and month": down("Year,Month,ESI", lambda m, v: f"{m.year},{m.month},{v}"),
    "month by name": down("Year,Month,ESI", lambda m, v: f"{m:%Y,%B},{v}"),
    "day first": down("Date,ESI", lambda m, v: f"{m:%d/%m/%Y},{v}"),
    "month first": down("Date,ESI", lambda m, v: f"{m:%m/%d/%Y},{v}"),
    "flagged": down("TIME,Value", lambda m, v: f"{m:%YM%m},{v} p"),
    "Eurostat TSV": across("freq,geo\\TIME_PERIOD", (f"{m:%Y-%m} " for m in MONTHS))
    + across("M,EA20", (f"{v} " for v in VALUES)),
}  # fmt: skip


@pytest.mark.parametrize("producer", SURVEYS)
def test_monthly_tables(producer, saved):
    found = read_market(saved(SURVEYS[producer]), PLAIN)
    assert (found.dates, found.values) == (MONTHS, VALUES)


def test_a_workbook_with_a_country_in_each_row(tmp_path):
    rows = [["Last updated:", "30/01/2024"], ["TIME", *(f"{m:%Y-%m}" for m in MONTHS)], ["GEO"]]
    rows += [["Germany", *[":"] * 13, 1], ["Euro area", *VALUES]]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path := tmp_path / "esi.xlsx")
    assert survey(path, PLAIN)["choices"] == ["Germany", "Euro area"]
    found = read_market(path, ReadOptions(value_column="euro area"))
    assert (found.dates, found.values) == (MONTHS, VALUES)


WEEK = [date(2012, 7, 2) + timedelta(days) for days in range(5)]


@pytest.mark.filterwarnings("ignore:.*epoch")
@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Tokyo", "America/New_York"])
def test_local_midnights_written_in_utc_keep_their_day(zone, tmp_path):
    frame = pd.DataFrame({"Close": VALUES[:5]}, pd.DatetimeIndex(WEEK, tz=zone))
    frame.to_json(path := tmp_path / "series")
    assert read_market(path, PLAIN).dates == WEEK


@pytest.mark.parametrize(
    ("header", "start"),
    [
        ("Data Source in SDW: x\n,{}\nCollection:,Average\nPeriod\\Unit:,[US dollar ]", ""),
        ("Series key: {}\n\nperiod,value", ""),
        ("KEY,TIME_PERIOD,OBS_VALUE", "{},"),
    ],
)
def test_the_ecbs_fixing_is_known_wherever_its_key_stands(header, start, saved):
    key = "EXR.D.USD.EUR.SP00.A"
    rows = "\n".join([header, *(f"{start}{day},1.2{day.day}" for day in WEEK)])
    found = read_market(saved(rows.replace("{}", key)), PLAIN)
    assert (found.name, found.dates, found.close_time) == (key, WEEK, time(14, 15))


@pytest.mark.parametrize(("values", "kept"), [([2100, 0, 2110], 2), ([0.25, 0, 0.25], 3)])
def test_nought_is_a_blank_in_an_index_but_a_value_in_a_rate(values, kept, saved):
    rows = "".join(f"{day},{value}\n" for day, value in zip(WEEK, values, strict=False))
    assert len(read_market(saved(f"Date,Close\n{rows}"), PLAIN).values) == kept
