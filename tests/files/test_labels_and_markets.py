from datetime import date, time

import pandas as pd
import pytest

from eurosent.files.markets.events import read_events
from eurosent.files.markets.series import read_market
from eurosent.files.options import ReadOptions
from eurosent.files.posts.labelled import read_labelled
from eurosent.files.survey import survey
from eurosent_core.errors import InputError

CLASSES = ["positive", "negative", "neutral"]
TEXTS = ["Bonds rally today", "Banks fall again", "ECB meets soon"]


@pytest.fixture
def labelled(saved):
    def read(written, row="{text},{label}", header="text,label\n", **options):
        rows = [row.format(text=t, label=label) for t, label in zip(TEXTS, written, strict=True)]
        return read_labelled([saved(header + "\n".join(rows))], ReadOptions(**options))

    return read


@pytest.mark.parametrize(
    "labels", [["POS", " Neg", "neu"], ["+", "−", "="], ["Bullish", "bearish", "Neutral."]]
)
@pytest.mark.parametrize(
    ("row", "header"),
    [
        ("{text},{label}", "Sentence,Sentiment\n"),
        ("{text};{label}", "What;My view\n"),
        ("{label}\t{text}", ""),
        ("{text}@{label}", ""),
        ('{{"text": "{text}", "label": "{label}"}}', ""),
    ],
)
def test_labels_as_people_write_them(labels, row, header, labelled):
    found = labelled(labels, row, header)
    assert (found.texts, found.labels, found.relevant, found.times) == (TEXTS, CLASSES, None, None)


@pytest.mark.parametrize("header", ["text,label\n", ""])
@pytest.mark.parametrize("codes", [["1", "0", "2"], ["1", "-1", "0"], ["4", "0", "2.0"]])
def test_numbers_need_a_stated_meaning(codes, header, labelled):
    with pytest.raises(InputError, match=r"Add --labels .*0=CLASS"):
        labelled(codes, header=header)
    assert (
        labelled(codes, header=header, labels=dict(zip(codes, CLASSES, strict=True))).labels
        == CLASSES
    )


def test_a_row_without_a_usable_label_is_accounted_for(labelled):
    found = labelled(["pos", "", "negtive"])
    assert found.labels == ["positive"]
    assert [each.reason for each in found.rejects] == ["no label", "unknown label 'negtive'"]
    with pytest.raises(InputError, match="mixed=CLASS"):
        labelled(["pos", "mixed", "mixed"])
    assert not labelled(["pos", "mixed", "mixed"], labels={"Mixed": "skip"}).rejects


def test_optional_columns_line_up_across_files(saved):
    full = saved("text,label,relevant,day\nUp,pos,No,20100906\n", "a")
    found = read_labelled([saved("text,label\nDown,neg\n", "b"), full], ReadOptions())
    assert (found.relevant, found.sources) == ([None, False], ["b", "a"])
    assert [each and each.date() for each in found.times] == [None, date(2010, 9, 6)]


@pytest.fixture
def market(saved):
    return lambda content, **options: read_market(saved(content), ReadOptions(**options))


SERIES = {
    "French Excel": "Date;Dernier\n13/07/2015;1 234,50 €\n14/07/2015;#N/A\n15/07/2015;1 240,25 €",
    "Nasdaq": 'Date,Close/Last\n07/15/2015,"$1,240.25"\n07/13/2015,"$1,234.50"\n',
    "yfinance": "Date,Close\n2015-07-13 00:00:00+02:00,1234.5\n2015-07-15 00:00:00+02:00,1240.25",
    "Yahoo page": 'Date,Close*\n"Jul 15, 2015","1,240.25"\n"Jul 13, 2015","1,234.50"\n*Adjusted,',
    "quantmod": '"","X.Open","X.Close"\n"2015-07-13",1,1234.5\n"2015-07-15",2,1240.25\n',
    "Stooq": "<TICKER>,<DATE>,<CLOSE>\nX,20150713,1234.5\nX,20150715,1240.25\n",
    "FRED": "observation_date,X1\n2015-07-13,1234.5\n2015-07-14,\n2015-07-15,1240.25\n",
    "SDMX": "TITLE,TIME_PERIOD,OBS_VALUE\nA rate,2015-07-13,1234.5\nA rate,2015-07-15,1240.25\n",
    "pandas": ",day,level\n0,2015-07-13,1234.5\n1,2015-07-15,1240.25\n",
    "pandas JSON": '{"Close":{"1436745600000":1234.5,"1436918400000":1240.25}}',
    "no header": "13.07.2015;1234,5\n15.07.2015;1240,25\n15.07.2015;1240,25\n",
    "a total": "My index\n\nDate,Level\n2015-07-13,1234.5\n2015-07-15,1240.25\nAverage,1237\n",
}


@pytest.mark.parametrize("producer", SERIES)
def test_a_series_reads_the_same_from_any_producer(producer, market, saved):
    found = market(SERIES[producer])
    assert (found.dates, found.values) == (
        [date(2015, 7, 13), date(2015, 7, 15)],
        [1234.5, 1240.25],
    )
    assert survey(saved(SERIES[producer]), ReadOptions())["kind"] == "market"


@pytest.mark.parametrize("how", ["to_parquet", "to_excel"])
def test_a_series_with_dates_as_its_index(how, tmp_path):
    days = pd.DatetimeIndex(["2015-07-13", "2015-07-15"])
    getattr(pd.DataFrame({"Close": [1.5, 2]}, days), how)(tmp_path / "series.xlsx")
    found = read_market(tmp_path / "series.xlsx", ReadOptions())
    assert (found.dates, found.values) == (list(days.date), [1.5, 2])


@pytest.mark.parametrize(
    "spelling", ["%Y-%m", "%YM%m", "%Y%b", "%b-%y", "%B %Y", "%m/%Y", "%Y%m", "%Y %^b"]
)
def test_spellings_of_a_month(spelling, market):
    months = [date(2012, month, 1) for month in (9, 10, 11)]
    found = market("Month,Value\n" + "".join(f"{each:{spelling}},-1.5\n" for each in months))
    assert (found.dates, found.frequency) == (months, "monthly")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('Date,Close\n2015-07-13,"1,234"', "--decimal-comma"),
        ("Date;Close\n2015-07-13;1.234", "--decimal-comma"),
        ("Date,Close\n01/07/2015,1\n02/07/2015,2", "--day-first"),
        ("Date,Close\n2015-07-13,1.5\n2015-07-14,1.2.3", r"file:3: '1.2.3' is not a number"),
        ("Date,Close\n2015-07-13,1.5\n2015-02-30,1.5", r"file:3: '2015-02-30' is not a date"),
        ("Date,Close\n2015-07-13,1\n2015-07-14,1,5", "3 cells under 2 columns"),
        ("Date,geo,Value\n2015-07-13,DE,1\n2015-07-13,FR,2", "--where 'geo=DE'"),
        ("Date,DAX,CAC\n2015-07-13,1.5,2.5", "--value-column"),
        ("Price,Close,Close\nTicker,A,B\nDate,,\n2015-07-13,1.5,2.5", "--value-column"),
        ("Date,Close\n2015-07-13,1\n2015-07-20,2", "every 7 days"),
    ],
)
def test_doubt_is_an_error_that_names_the_cause(rows, message, market):
    with pytest.raises(InputError, match=message):
        market(rows)


def test_flags_settle_the_doubt(market):
    assert market("Date;Close\n2015-07-13;1.234", decimal_comma=True).values == [1234]
    long = "date,country,series,value\n2015-07-31,EA,ESI,1\n2015-07-31,EL,ESI,2\n2015-07-31,EA,X,3"
    assert "series=ESI and country=EA" in market(long).note
    assert market(long, where={"Country": "el"}).values == [2]


def test_a_fixing_has_its_own_time(market):
    found = market("Date,USD,JPY,\n2015-07-13,1.1049,136.3,\n", value_column="jpy")
    assert (found.name, found.close_time, found.close_zone) == (
        "EUR/JPY",
        time(14, 15),
        "Europe/Berlin",
    )
    assert market("DATE,DEXUSEU\n2015-07-13,1.1\n").close_zone == "America/New_York"


def test_events_are_sorted_and_a_slip_is_an_error(saved):
    rows = "Date;Country;Direction;Event\n2012-07-26;EZ;Good;A speech\n2010-04-23;GR;bad;Aid\n"
    events = read_events(saved(rows))
    assert [(e.topic, e.direction, e.name) for e in events] == [
        ("gr", "negative", "Aid"),
        ("all", "positive", "A speech"),
    ]
    with pytest.raises(InputError, match="file:3: the direction 'odd'"):
        read_events(saved(rows.replace("bad", "odd")))
