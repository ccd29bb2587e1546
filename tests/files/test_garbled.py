"""Texts and dates that another program has garbled or decorated."""

from datetime import UTC, datetime

import pytest

from eurosent.files.options import ReadOptions
from eurosent.files.posts.texts import read_texts
from eurosent.files.tables.feeds import parse_feed
from eurosent.files.writing import write_csv

TEXTS = ["Greece’s economy isn’t growing", "Café owners\nfear a slump 📉", "Banks fall"]
GARBLERS = {
    "read as Windows-1252": lambda text: text.encode().decode("cp1252"),
    "read as Latin-1": lambda text: text.encode().decode("latin-1"),
    "read on a Mac": lambda text: text.encode().decode("mac-roman"),
    "twice": lambda text: text.encode().decode("latin-1").encode().decode("latin-1"),
    "Python's bytes": lambda text: str(text.encode()),
    "JSON's escapes": lambda text: text.replace("’", "\\u2019").replace("📉", "\\ud83d\\udcc9"),
    "R's escapes": lambda text: text.replace("’", "<U+2019>").replace("📉", "<U+0001F4C9>"),
}
SOUND = ["NÃO É “assim” – €5 à la fête", "Ελλάδα", "b'day wishes for the '90s", "C:\\users <U+>"]


@pytest.mark.parametrize("how", GARBLERS)
def test_garbled_texts_are_mended_and_sound_ones_are_left(how, tmp_path, read):
    texts = [*map(GARBLERS[how], TEXTS), *SOUND]
    write_csv(path := tmp_path / "a", ["time", "text"], [["2024-07-15", text] for text in texts])
    assert [post.text for post in read(path).posts] == TEXTS + SOUND
    assert next(read_texts(path, ReadOptions())).texts == TEXTS + SOUND


GREEK = ["Η ελληνική οικονομία αναπτύσσεται", "Άνοδος για τις τράπεζες στο χρηματιστήριο"]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1253", GREEK),
        ("iso8859-7", GREEK),
        ("cp1250", ["Slovenská ekonomika rastie", "Nezamestnanosť klesá a ceny sú vyššie"]),
        ("cp1251", ["Икономиката на България расте", "Инфлацията се забавя"]),
        ("cp1257", ["Lietuvos ekonomika augo sparčiau nei tikėtasi", "Kainų augimas lėtėja"]),
        ("mac-roman", ["Die Wirtschaft wächst stärker", "Die Börse fällt wegen der Zölle"]),
        ("cp1252", ["Ørsted shares rise after the results", "Banks fall on the news"]),
        ("cp1252", ["Greece’s debt rises by €5bn", "La città è più ricca"]),
    ],
)
def test_the_code_pages_of_the_euro_area(encoding, texts, read):
    content = "date;text\n" + "".join(f"2024-07-15;{text}\n" for text in texts)
    assert [post.text for post in read(content.encode(encoding)).posts] == texts


def feed(item):
    return f'<rss version="2.0"><channel><item>{item}</item></channel></rss>'.encode()


@pytest.mark.parametrize(
    ("more", "text"),
    [
        ('<source url="https://a.example">The Irish Times</source>', "Japan shrinks - data"),
        ("<link>https://news.google.com/rss/articles/a</link>", "Japan shrinks - data"),
        ("<link>https://a.example/</link>", "Japan shrinks - data - The Irish Times"),
    ],
)
def test_an_aggregators_title_loses_the_outlets_name(more, text, read):
    body = feed(
        "<title>Japan shrinks - data - The Irish Times</title>"
        f"<pubDate>Mon, 15 Jul 2024 10:00:00 GMT</pubDate>{more}"
    )
    for batch in read(body), parse_feed(body, "feeds", "here", datetime.now(UTC)):
        assert [post.text for post in batch.posts] == [text]


@pytest.mark.parametrize(
    "written",
    [
        "mar, 04 ott 2022 18:55:00 GMT", "mar., 04 oct. 2022 20:55:00 +0200",
        "Di, 04 Okt 2022 20:55:00 MESZ", "Tue, 04 Oct 2022 20:55:00 MEST",
        "martes, 4 de octubre de 2022 a las 18:55", "terça-feira, 4 de outubro de 2022 18:55",
        "dinsdag 4 oktober 2022 om 18:55", "Dienstag, den 4. Oktober 2022, 18:55 Uhr",
    ],
)  # fmt: skip
def test_weekdays_in_other_languages(written, read):
    for content in (
        feed(f"<title>Up</title><pubDate>{written}</pubDate>"),
        f"date;text\n{written};Up\n",
    ):
        assert read(content).posts[0].time == datetime(2022, 10, 4, 18, 55, tzinfo=UTC)


@pytest.mark.parametrize(
    "garbled",
    [
        "Greece\\'s economy isn\\'t\ngrowing",
        "Greece''s economy isn''t\ngrowing",
        "Greece?s economy isn?t\ngrowing",
        "Greece???s economy isn???t\ngrowing",
        "Greece\ufffds economy isn\ufffdt\ngrowing",
        "Greece's economy isn't\\ngrowing",
        "Greece's economy isn't\\r\\ngrowing",
        "<p><b>Greece&#39;s</b> economy <em>isn't</em></p><p>growing</p>\n",
    ],
)
def test_a_negation_outlasts_a_lost_apostrophe_an_escaped_line_and_html(garbled, tmp_path, read):
    sound = ["See https://n.example/a?s=1 or n.example/?t", "In C:\\news", "<b>Why?</b> It is <p>"]
    write_csv(
        path := tmp_path / "a", ["time", "text"], [["2024-07-15", t] for t in [garbled, *sound]]
    )
    assert [post.text for post in read(path).posts] == ["Greece's economy isn't\ngrowing", *sound]
