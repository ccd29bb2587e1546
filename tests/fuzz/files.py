"""Small files of every kind, each made wrong in a few places by a `random.Random`."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zipfile
from datetime import date, time, timedelta
from decimal import Decimal

import openpyxl
import pyarrow
import pyarrow.parquet
import zstandard

from tests.fuzz.mutations import NAMES, ODD_TEXTS, garbled, mutated, unzipped, zipped

ISO, X_TIME, TEXT = "2012-07-26T10:09:00Z", "Thu Jul 26 10:09:00 +0000 2012", "Yields fall, again"
OWN = {"id": "7", "time": ISO, "text": TEXT, "source": "a", "author": "b", "url": "c", "lang": "en"}
_X_V2 = {
    "id": "228431253291298816",
    "created_at": ISO,
    "text": TEXT,
    "edit_history_tweet_ids": ["6"],
    "referenced_tweets": [{"type": "retweeted", "id": "5"}],
}
_X_V1 = {"id_str": "7", "created_at": X_TIME, "full_text": TEXT, "user": {"screen_name": "a"}}
_COMMIT = {"collection": "app.bsky.feed.post", "rkey": "k", "operation": "create"}
_BLUESKY = {**_COMMIT, "record": {"text": TEXT, "langs": ["en"]}}
RECORDS = [
    OWN,
    {"headline": TEXT, "published": 1343297340, "label": "positive", "by": {"name": "a"}},
    {"date": "2012-07-26", "close": 1.5},
    _X_V2,
    {"data": [_X_V2, _X_V2], "includes": {"tweets": [{"id": "5", "text": "Up"}]}, "meta": {}},
    {**_X_V1, "retweeted_status": _X_V1},
    {"statuses": [_X_V1]},
    {"tweet": _X_V1},
    {"did": "d", "time_us": 1343297340000000, "kind": "commit", "commit": _BLUESKY},
    {"$type": "message", "payload": {"did": "d", "time": ISO, **_BLUESKY}},
    {"uri": "u", "content": "<p>Up</p>", "created_at": ISO, "account": {"acct": "a"}},
    {"date": ISO, "rawContent": TEXT, "id": 7, "user": {"username": "a"}},
]
_DAYS = [date(2012, 7, 9) + timedelta(n) for n in range(8)]
TABLES = [
    [["id", "time", "text"], *([str(n), ISO, f"{TEXT} {n}"] for n in range(5))],
    [["Date", "Time (CET)", "Headline"], *([f"{day:%d/%m/%Y}", "10:09", TEXT] for day in _DAYS)],
    [
        ["year", "month", "day", "hour", "tz", "text"],
        *[["2012", "7", "26", "9:00", "CET", "a"]] * 3,
    ],
    [["text", "label", "relevant", "date"], *[[TEXT, "positive", "yes", "2012-07-26"]] * 3],
    [["4", "7", X_TIME, "NO_QUERY", "a", TEXT]] * 4,
    [["id", "created_at", "timezone", "tweet"], *[["7", "2012-07-26 10:09:00", "+0200", TEXT]] * 3],
    [["Date", "Open", "Close"], *([str(day), "1,5", f"1.{day.day}"] for day in _DAYS)],
    [["Price", "Close"], ["Ticker", "^VIX"], ["Date", ""], *([str(day), "20"] for day in _DAYS)],
    [["series", "country", "date", "value"], *(["ESI", "EA", f"2012M0{n}", "99"] for n in (1, 2))],
    [["geo", *(f"2012-0{n}" for n in range(1, 8))], ["EA", *"1234567"], ["DE", *"7654321"]],
    [["time", "topic", "direction", "event"], *[[ISO, "ECB", "good", TEXT]] * 2],
    [[TEXT]] * 3,
]
_FEEDS = [
    f"""<?xml version="1.0" encoding="utf-8"?><!DOCTYPE rss [\n<!ENTITY e "euro">]><rss
version="2.0"><channel><language>en</language><item><title>{TEXT} &e;</title><guid>7</guid>
<link>http://a.example/</link><pubDate>Thu, 26 Jul 2012 10:09:00 CEST</pubDate></item></channel>
</rss>""",
    f"""<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="en"><entry><id>7</id><title
type="html">{TEXT}</title><link href="http://a.example/"/><updated>{ISO}</updated></entry></feed>""",
]
_ARROW_COLUMNS = [
    ([0, 2**63 - 1, -(2**63), None, 1343297340], pyarrow.timestamp("ms", zone))
    for zone in (None, "UTC", "Europe/Berlin", "Nowhere/Land")
] + [
    ([1343297340 * 10**9 + 1, None], pyarrow.timestamp("ns", "+01:00")),
    ([15547, 2**31 - 1, None], pyarrow.date32()),
    ([1, 2**62], pyarrow.duration("ms")),
    ([time(10, 9)], pyarrow.time64("us")),
    ([b"Up", b"\xff"], pyarrow.binary()),
    ([b"Up", b"\xff"], pyarrow.large_binary()),
    ([Decimal("1.5"), None], pyarrow.decimal128(5, 1)),
    ([1.5, float("nan"), float("inf")], pyarrow.float64()),
    ([7, None], pyarrow.int64()),
    ([True], pyarrow.bool_()),
    ([None], pyarrow.null()),
    ([["a"], [], None], pyarrow.list_(pyarrow.string())),
    ([{"text": "Up"}, None], pyarrow.struct({"text": pyarrow.string()})),
    ([[("a", 1)]], pyarrow.map_(pyarrow.string(), pyarrow.int8())),
    (["Up", ISO, None], pyarrow.dictionary(pyarrow.int8(), pyarrow.string())),
]


def _encoded(text, random):
    encoding = random.choice(["utf-8"] * 6 + ["utf-8-sig", "utf-16", "cp1252"])
    return text.encode(encoding, "replace" if encoding == "cp1252" else "surrogatepass")


def _rows(random):
    rows = [list(row) for row in random.choice(TABLES)]
    for _ in range(random.randint(0, 4)):
        row, odd = random.choice(rows), random.choice(ODD_TEXTS + NAMES)
        column, roll = random.randrange(len(row) + 1), random.random()
        if roll < 0.5:
            row[column : column + 1] = [odd]
        elif roll < 0.7:
            for each in rows[1:]:
                each[column : column + 1] = [odd]
        elif roll < 0.8:
            rows[0][column : column + 1] = [random.choice(NAMES)]
        elif roll < 0.9:
            del row[column:]
        else:
            rows.insert(random.randrange(len(rows)), random.choice([[odd], [], list(row)]))
    return rows


def table(random):
    csv.writer(text := io.StringIO(), delimiter=random.choice(",,,;\t|")).writerows(_rows(random))
    data = _encoded(text.getvalue(), random)
    return garbled(data, random) if random.random() < 0.3 else data


def records(random):
    found = [random.choice(RECORDS)] * random.randint(1, 4)
    for _ in range(random.randint(1, 4)):
        place = random.randrange(len(found))
        found[place] = mutated(found[place], random)
    return found[-1:] * 3 if random.random() < 0.2 else found


def json_lines(random):
    data = "".join(json.dumps(record) + "\n" for record in records(random)).encode()
    return garbled(data, random) if random.random() < 0.2 else data


def json_document(random):
    (names, *rows), listed = random.choice(TABLES), records(random)
    columns = dict(zip(names, map(list, zip(*rows, strict=True)), strict=False))
    document = random.choice(
        [
            listed,
            {"articles": listed},
            columns,
            {"columns": names, "data": rows},
            {name: dict(enumerate(column)) for name, column in columns.items()},
            {row[0]: dict(zip(names, row, strict=True)) for row in rows},
        ]
    )
    text = json.dumps(mutated(document, random), indent=random.choice([None, 1]))
    return _encoded(random.choice([""] * 5 + ["window.YTD.tweets.part0 = "]) + text, random)


def _with_odd_text(markup, random):
    """One attribute's value, or one element's text, replaced."""
    start, end = random.choice(
        [m.span() for m in re.finditer(rb'(?<=[">])[^"<>]+(?=["<])', markup)]
    )
    odd = random.choice([*ODD_TEXTS, "A1:XFD1048576", "A0", "ZZZZZZZZ1", "e", "s", "d"])
    return markup[:start] + odd.encode(errors="surrogatepass") + markup[end:]


def feed(random):
    return random.choice([_with_odd_text, garbled])(random.choice(_FEEDS).encode(), random)


def workbook(random):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    typed = [date(2012, 7, 26), time(10, 9), timedelta(3), True, 1.5, 1e308, 7]
    for row in _rows(random):
        cells = [cell if cell.isprintable() else "" for cell in row]
        book.active.append([random.choice([cell] * 60 + typed) for cell in cells])
    book.save(buffer)
    members = unzipped(buffer.getvalue())
    if random.random() < 0.5:
        name = random.choice([name for name in members if name.startswith("xl/")])
        members[name] = random.choice([_with_odd_text, garbled])(members[name], random)
    return zipped(members)


def parquet(random):
    names, *rows = random.choice(TABLES)
    columns = [pyarrow.array(column) for column in zip(*rows, strict=True)]
    for _ in range(random.randint(0, 2)):
        values, kind = random.choice(_ARROW_COLUMNS)
        odd = pyarrow.array(random.choices(values, k=len(rows)), kind)
        columns[random.randrange(len(columns))] = odd
    names = [random.choice([name] * 15 + ["a.b", "text"]) for name in names]
    made, buffer = pyarrow.table(columns, names=names), io.BytesIO()
    pyarrow.parquet.write_table(made, buffer, random.choice([2, 99]), compression="none")
    return garbled(buffer.getvalue(), random) if random.random() < 0.4 else buffer.getvalue()


def packed(random):
    data = random.choice([table, json_lines, json_document, parquet, feed])(random)
    methods = [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA]
    for _ in range(random.choice([1, 1, 2])):
        if random.random() < 0.5:
            data = zipped({"a": data, "é/b": table(random)}, random.choice(methods))
        else:
            streams = [gzip.compress, bz2.compress, zstandard.compress]
            data = random.choice([*streams, lambda data: lzma.compress(data, preset=0)])(data)
        if random.random() < 0.7:
            data = garbled(data, random)
    return data
