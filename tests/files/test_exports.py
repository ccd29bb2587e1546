"""Invented posts in the layouts of services for which the readers have no entry of their own."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest

from eurosent.files.options import ReadOptions
from eurosent.files.posts.texts import read_texts
from eurosent.files.survey import survey
from eurosent_core.errors import InputError

TEXTS = [
    "Euro zone economy grows faster than expected",
    "German factory orders plunge in May",
    "Greek banks slump on default fears",
    "French business confidence rises again",
]
TIMES = [datetime(2024, 7, 15, 15, 45 + n, tzinfo=UTC) for n in range(4)]
BIO, LONG_AGO = "Views are my own, on economics and cycling", "2015-03-03T10:00:00Z"
BERLIN = timedelta(hours=2)


def each(record):
    return [record(n, TIMES[n], TEXTS[n]) for n in range(4)]


def iso(time):
    return f"{time:%FT%TZ}"


def unix(time):
    return int(time.timestamp())


def lines(records):
    return "\n".join(map(json.dumps, records))


def table(record, above="", delimiter=","):
    rows = each(record)
    writer = csv.DictWriter(file := io.StringIO(), list(rows[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    return above + file.getvalue()


def telegram(n, time, text):
    first, rest = text.split(" ", 1)
    pieces = [{"type": "bold", "text": first}, " " + rest]
    return {
        "id": n, "type": "message", "date": f"{time + BERLIN:%FT%T}",
        "date_unixtime": str(unix(time)), "from": "Wire A", "text": pieces if n % 3 else text,
        "text_entities": [{"type": "plain", "text": word} for word in text.split()],
    }  # fmt: skip


def article(n, time, text):
    return {
        "source": {"id": None, "name": "The Irish Times"}, "author": "Ann Other",
        "title": f"{text} - The Irish Times", "description": f"More on this story, part {n}.",
        "publishedAt": iso(time), "content": f"The story opens here {n} [+200 chars]",
    }  # fmt: skip


def plain(n, time, text):
    return {"date": iso(time), "headline": text}


CHATS = [{"name": "Wire", "id": 1, "messages": each(telegram)[n : n + 2]} for n in (0, 2)]
EXPORTS = {
    "Telegram": {"name": "Wire A", "type": "public_channel", "messages": each(telegram)},
    "Telegram, all chats": {"about": "Here is your data.", "chats": {"list": CHATS}},
    "a list of chats": CHATS,
    "Discord": {
        "channel": {"topic": "News of the day"}, "exportedAt": LONG_AGO,
        "messages": each(lambda n, t, x: {
            "id": str(n), "timestamp": iso(t), "timestampEdited": None, "content": x,
            "author": {"name": "a"}, "embeds": [{"title": BIO, "timestamp": LONG_AGO}]}),
    },
    "Discord CSV": table(lambda n, t, x: {"AuthorID": 7, "Author": "a", "Date": iso(t), "Content": x}),  # noqa: E501
    "Slack": each(lambda n, t, x: {"type": "message", "ts": f"{unix(t)}.000000", "text": x}),
    "Reddit listing": {"kind": "Listing", "data": {"children": each(lambda n, t, x: {
        "kind": "t3", "data": {"id": f"a{n}", "title": x, "selftext": "", "link_flair_text": "Big news",  # noqa: E501
        "created": unix(t) + 8 * 3600.0, "created_utc": float(unix(t))}})}},
    "Reddit dump": lines(each(lambda n, t, x: {
        "id": f"a{n}", "body" if n % 2 else "title": x, "created": unix(t) + 8 * 3600,
        "created_utc": unix(t), "retrieved_on": 1730000000, "author_flair_text": BIO})),
    "Meltwater": table(lambda n, t, x: {
        "Date": f"{t:%d-%b-%Y %I:%M%p}", "Headline": "" if n else x, "URL": f"https://s.example/{n}",
        "Opening Text": "" if n else BIO, "Hit Sentence": x, "Source": "Twitter" if n else "Daily",
        "Reach": 100, "Alternate Date Format": f"{t:%b %d, %Y}", "Time": f"{t:%I:%M %p}",
    }, delimiter="\t").encode("utf-16"),
    "Brandwatch": table(lambda n, t, x: {
        "Query Id": 7, "Query Name": "Euro zone", "Date": f"{t:%F %T}.0", "Title": x,
        "Snippet": x[:20], "Url": "https://s.example/", "Full Text": x if n % 2 else "",
        "Added": LONG_AGO,
    }, above='"Report:","Bulk Mentions Download"\n"From:","Mon Jul 01 00:00:00 UTC 2024"\n\n'),
    "Factiva": table(lambda n, t, x: {
        "HD": x, "BY": "By Ann Other", "WC": "300 words", "PD": f"{t:%d %B %Y}",
        "ET": f"{t:%I:%M %p} GMT", "SN": "Daily Example", "LP": f"{BIO} {n}", "AN": f"Document A{n}"}),  # noqa: E501
    "Media Cloud": table(lambda n, t, x: {
        "id": f"a{n}", "indexed_date": LONG_AGO, "language": "en", "media_name": "s.example",
        "publish_date": f"{t:%F %T}", "title": x}),
    "CrowdTangle": table(lambda n, t, x: {
        "Page Name": "Daily Example", "Page Description": BIO, "Page Created": LONG_AGO,
        "Post Created": f"{t + BERLIN:%F %T} CEST", "Message": x, "Link Text": BIO}),
    "NewsAPI": {"status": "ok", "totalResults": 4, "articles": each(article)},
    "NewsAPI, a page a line": lines({"articles": each(article)[n : n + 2]} for n in (0, 2)),
    "GDELT": {"articles": each(lambda n, t, x: {
        "title": x, "seendate": f"{t:%Y%m%dT%H%M%SZ}", "sourcecountry": "United Kingdom"})},
    "the Guardian": {"response": {"status": "ok", "results": each(lambda n, t, x: {
        "sectionName": "World news", "webPublicationDate": iso(t), "webTitle": x})}},
    "the New York Times": {"copyright": BIO, "response": {"docs": each(lambda n, t, x: {
        "abstract": BIO, "headline": {"main": x, "print_headline": BIO},
        "pub_date": f"{t:%FT%T%z}", "source": "The New York Times"})}},
    "WordPress": each(lambda n, t, x: {
        "id": n, "date": f"{t + BERLIN:%FT%T}", "date_gmt": f"{t:%FT%T}",
        "title": {"rendered": x}, "content": {"rendered": f"<p>{BIO}</p>"}}),
    "JSON Feed": {"title": "The Daily Example's feed", "items": each(lambda n, t, x: {
        "id": str(n), "title": x, "date_published": iso(t), "date_modified": LONG_AGO})},
    "YouTube": {"items": each(lambda n, t, x: {"id": f"U{n}", "snippet": {"topLevelComment": {
        "snippet": {"textDisplay": f"<b>{x}</b>", "textOriginal": x, "authorDisplayName": "Ann Other",  # noqa: E501
        "publishedAt": iso(t), "updatedAt": LONG_AGO}}}})},
    "comments under a title": table(lambda n, t, x: {"title": BIO, "comment": x, "date": iso(t)}),
    "a Bluesky feed": {"feed": each(lambda n, t, x: {"post": {
        "uri": f"at://{n}", "author": {"description": BIO, "createdAt": LONG_AGO},
        "record": {"text": x, "createdAt": iso(t)}, "indexedAt": iso(t + timedelta(seconds=2))}})},
    "Zeeschuimer": lines(each(lambda n, t, x: {"timestamp_collected": 1730000000000, "data": {
        "rest_id": str(n), "note_tweet": {"note_tweet_results": {"result": {"text": x}}},
        "core": {"user_results": {"result": {"legacy": {"created_at": LONG_AGO, "description": BIO}}}},  # noqa: E501
        "legacy": {"created_at": f"{t:%a %b %d %T %z %Y}", "full_text": x[:20], "id_str": str(n)}}})),  # noqa: E501
    "prefixed columns": table(lambda n, t, x: {
        "user_name": "Ann Other", "user_description": BIO, "user_created": LONG_AGO,
        "status_body": x, "status_created": iso(t), "description": BIO}),
    "columns with paths": table(lambda n, t, x: {
        "item/summary": BIO, "item/title": x, "item/publishedAt": iso(t)}),
    "names in another language": table(lambda n, t, x: {
        "Ημερομηνία": iso(t), "Συντάκτης": "Ann Other", "Τίτλος": x}),
    "a usual name on another column": table(lambda n, t, x: {"post": f"a{n}", "said": x, "time": iso(t)}),  # noqa: E501
    "a prefix that names the author": table(lambda n, t, x: {"when": iso(t), "user_comment": x}),
    "an empty text column": table(lambda n, t, x: {"date": iso(t), "title": "", "said": x}),
    "a list for each day": {"monday": each(plain)[:3], "tuesday": each(plain)[3:]},
    "records by their ids": {f"t3_{n}": record for n, record in enumerate(each(plain))},
    **{
        start: start + json.dumps(each(plain), indent=1) + end
        for start, end in [
            ("var posts = ", ";"), ("Grailbird.data.tweets_2024_07 = \n", ""),
            ("export default ", "\n"), ("callback(", ");"), ("// saved\nwindow.data = ", ""),
        ]
    },
}  # fmt: skip


@pytest.mark.parametrize("service", EXPORTS)
def test_an_export_gives_its_posts_with_their_true_times(service, saved, read):
    content = EXPORTS[service]
    path = saved(content if isinstance(content, str | bytes) else json.dumps(content))
    batch = read(path)
    assert [(post.time, post.text) for post in batch.posts] == list(zip(TIMES, TEXTS, strict=True))
    assert (batch.rejects, {post.source for post in batch.posts}) == ([], {"archive"})
    assert survey(path, ReadOptions())["kind"] == "posts"


@pytest.mark.parametrize(
    ("record", "question"),
    [
        (lambda n, t, x: {"time": iso(t), "n": n, "a": x, "b": BIO + x}, "'a', 'b'.*--text-column"),
        (lambda n, t, x: {"time": iso(t), "a_text": x, "b_text": BIO}, "'a_text', 'b_text'"),
        (lambda n, t, x: {"joined": LONG_AGO, "seen": iso(t), "text": x}, "'seen'.*--time-column"),
    ],
)
def test_an_unsure_guess_is_a_question(record, question, saved, read):
    with pytest.raises(InputError, match=f"cannot tell which.*{question}"):
        read(table(record))
    with pytest.raises(InputError, match="cannot tell which"):
        survey(saved(table(record)), ReadOptions())


@pytest.mark.parametrize(
    "code",
    [
        'var posts = [\n  {text: "Euro zone economy grows"},\n  {text: "Banks fall"},\n];',
        "\n".join(map(str, each(plain))),
        "function show() {\n  draw(1);\n  draw(2);\n}\n",
        "{\\rtf1\\ansi\n\\par Euro zone economy grows\n\\par Banks fall\n}",
        "<posts>\n<post>Euro zone economy grows</post>\n<post>Banks fall</post>\n</posts>",
    ],
)
def test_lines_of_code_are_never_posts(code, saved):
    with pytest.raises(InputError, match=r"JSON|code or markup"):
        list(read_texts(saved(code), ReadOptions()))


@pytest.mark.parametrize(
    ("header", "name", "source"),
    [
        ("Date,Headline,Source", "Daily Example", "archive"),
        ("date,title,source", "reuters", "archive"),
        ("time,text,source", "Daily Example", "archive"),
        ("time,text,source", "desk", "desk"),
    ],
)
def test_an_outlet_is_not_a_source(header, name, source, read):
    content = f"{header}\n2024-07-15,Banks fall,{name}\n"
    assert read(content).posts[0].source == source
    assert read(content, source_column="source").posts[0].source == name


def test_a_channel_that_starts_with_photos_gives_its_texts_and_not_its_notices(read):
    photo = telegram(0, TIMES[0], TEXTS[0]) | {"text": "", "file": "(This file is not included.)"}
    batch = read(json.dumps({"messages": [photo] * 30 + each(telegram)}))
    assert ([post.text for post in batch.posts], len(batch.rejects)) == (TEXTS, 30)


def test_our_own_layout_may_name_any_source(read):
    record = {"time": LONG_AGO, "text": "Banks fall", "source": "Rates Desk"}
    assert read(json.dumps(record)).posts[0].source == "Rates Desk"


@pytest.mark.parametrize("ending", ["export default posts;", "module.exports = posts"])
def test_json_in_a_script_may_be_followed_by_its_export(read, ending):
    posts = json.dumps(each(lambda _, time, text: {"time": iso(time), "text": text}), indent=1)

    assert [post.text for post in read(f"const posts = {posts};\n\n{ending}\n").posts] == TEXTS


def test_a_script_whose_data_is_no_json_is_refused_as_such(read):
    with pytest.raises(InputError, match=r"JavaScript.*JSON\.stringify"):
        read("var posts = [\n{date: '2024-07-15', title: 'Euro zone economy grows'},\n];\n")
