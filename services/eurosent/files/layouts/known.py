"""Where each kind of file keeps a post's fields: the one table that all readers use.

A path is a CSV column's name, or JSON keys joined by dots, where 0 is a list's first item.
Of a role's paths, the first that holds a value counts.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from functools import partial
from itertools import accumulate, chain
from typing import Any

import msgspec

from eurosent.files.layouts import envelopes
from eurosent.files.layouts.envelopes import Record
from eurosent.files.layouts.rows import Chunk, Column, as_batch
from eurosent.files.unpacking.blocks import Broken
from eurosent.files.values import markup
from eurosent.files.values.times import TimeReader
from eurosent_core.records import Batch, Deletion


@dataclass(frozen=True)
class Layout:
    """A file has this layout if it has every path of one of the `marks`."""

    title: str
    marks: Sequence[str]
    paths: Mapping[str, str]
    clean: Callable[[str], str] | None = None
    opener: Callable[[Record], list[Any]] | None = None
    labels: Mapping[str, str] | None = None
    # The social service that it comes from. There an id names one post, whatever its text becomes.
    network: str | None = None
    is_social: bool = True  # its posts are people's own, and so have no home

    def fits(self, names: Collection[str]) -> bool:
        return any(all(path in names for path in mark.split()) for mark in self.marks)

    @property
    def roles(self) -> dict[str, list[str]]:
        return {role: paths.split() for role, paths in self.paths.items()}


def _under(prefixes: str, paths: str) -> str:
    """A repost's own text is cut short, so the original's comes first."""
    return " ".join(prefix + path for prefix in [*prefixes.split(), ""] for path in paths.split())


_X_V2_TEXT = "note_tweet.text note_post.text text"
_MASTODON = Layout(
    "Mastodon statuses",
    ["uri content created_at account.acct"],
    {
        "id": "uri id",  # a status has another id on each server
        "time": "created_at",
        "text": "reblog.content content",
        "author": "account.acct",
        "url": "url reblog.url",
        "lang": "reblog.language language",
    },
    markup.without_html,
    network="mastodon",
)

LAYOUTS: dict[str, Layout] = {
    "twarc-csv": Layout(
        "twarc CSV",
        ["text referenced_tweets.retweeted.id"],
        {"id": "id", "time": "created_at", "text": "text", "author": "author_id", "lang": "lang"},
        markup.without_twarc_escapes,
        network="x",
    ),
    "x-v2": Layout(
        "X API v2",
        [
            "data.id data.text data.created_at",
            "data.text data.edit_history_tweet_ids",
            "data.id data.text matching_rules",
            "meta.result_count",
            "text created_at author_id",
            "text edit_history_tweet_ids",
            "text edit_history_post_ids",
            "text created_at referenced_tweets",
            "text created_at note_tweet",
        ],
        {
            "id": "edit_history_tweet_ids.0 edit_history_post_ids.0 id",
            "time": "created_at",
            "text": _under("original.", _X_V2_TEXT),
            "author": "author_id",
            "lang": "lang",
        },
        markup.without_entities,
        envelopes.open_x_v2,
        network="x",
    ),
    "x-archive": Layout(
        "an X account archive",
        ["tweet.full_text"],
        {
            "id": "tweet.edit_info.edit.initialTweetId tweet.id_str tweet.id",
            "time": "tweet.created_at",
            "text": "tweet.full_text",
            "lang": "tweet.lang",
        },
        markup.without_entities,
        network="x",
    ),
    "x-archive-csv": Layout(
        "an X account archive",
        ["tweet_id timestamp text retweeted_status_id"],
        {"id": "tweet_id", "time": "timestamp", "text": "text"},
        markup.without_entities,
        network="x",
    ),
    "x-v1": Layout(
        "X API v1.1",
        [
            "id_str created_at text",
            "id_str created_at full_text",
            "user.screen_name created_at",
            "statuses.id_str statuses.created_at",
        ],
        {
            "id": "id_str id",
            "time": "created_at",
            "text": _under("retweeted_status.", "extended_tweet.full_text full_text text"),
            "author": "user.id_str user.screen_name",
            "lang": "lang",
        },
        markup.without_entities,
        envelopes.open_x_v1,
        network="x",
    ),
    "x-web": Layout(
        "X's web pages, as Zeeschuimer saves them",
        ["data.legacy.full_text data.legacy.created_at"],
        {
            "id": "data.legacy.id_str data.rest_id",
            "time": "data.legacy.created_at",
            "text": " ".join(
                f"data.{repost}{path}"
                for repost in ("legacy.retweeted_status_result.result.", "")
                for path in ("note_tweet.note_tweet_results.result.text", "legacy.full_text")
            ),
            "author": "data.legacy.user_id_str data.core.user_results.result.rest_id",
            "lang": "data.legacy.lang",
        },
        markup.without_entities,
        network="x",
    ),
    "factiva": Layout(
        "Factiva",
        ["HD PD"],
        {"id": "AN", "time": "PD", "clock": "ET", "text": "HD", "lang": "LA"},
        is_social=False,
    ),
    "snscrape": Layout(
        "snscrape",
        ["renderedContent date", "rawContent date"],
        {
            "id": "id",
            "time": "date",
            "text": _under("retweetedTweet.", "rawContent content renderedContent"),
            "author": "user.username username",
            "url": "url",
            "lang": "lang",
        },
        markup.without_entities,
        network="x",
    ),
    "twint": Layout(
        "twint",
        ["tweet created_at timezone"],
        {
            "id": "id",
            "time": "created_at",
            "offset": "timezone",
            "text": "tweet",
            "author": "username",
            "url": "link",
            "lang": "language",
        },
        markup.without_entities,
        network="x",
    ),
    "jetstream": Layout(
        "Bluesky Jetstream",
        ["did time_us kind", "$type payload.did"],
        {
            "id": "uri",
            "time": "time",
            "text": "record.text",
            "author": "did",
            "url": "url",
            "lang": "record.langs.0",
        },
        opener=envelopes.open_jetstream,
        network="bluesky",
    ),
    "mastodon-saved": replace(_MASTODON, paths={**_MASTODON.paths, "id": "id uri"}),
    "mastodon": _MASTODON,
    "outbox": Layout(
        "a Mastodon account archive",
        ["published to object.content"],
        {
            "id": "object.id",
            "time": "published",
            "text": "object.content",
            "author": "actor",
            "url": "object.url",
        },
        markup.without_html,
        envelopes.open_activity,
        network="mastodon",
    ),
    "facebook": Layout(
        "a Facebook download",
        ["timestamp data.post"],
        {"time": "timestamp", "text": "post"},
        opener=envelopes.open_facebook,
    ),
    "sentiment140": Layout(
        "Sentiment140",
        ["target ids date flag user text"],
        {"id": "ids", "time": "date", "text": "text", "author": "user", "label": "target"},
        markup.without_entities,
        labels={"0": "negative", "2": "neutral", "4": "positive"},
        network="x",
    ),
}
_EMPTY: Record = {}
OWN_FIELDS = ("id", "time", "text", "author", "source", "url", "lang", "home", "edited")
OWN = Layout("posts", [], {role: role for role in OWN_FIELDS}, is_social=False)

# Names for a text that more often stands beside the post than is the post.
DESCRIPTIONS = "document description summary"
# Any other table: the names that people give each role, likeliest first. Letter case,
# spaces and punctuation do not count.
ALIASES = {
    "text": "text fulltext tweettext tweet tweets headline headlines headlinetext title newstitle "
    "sentence hitsentence content rawcontent body message post posttext news comment review phrase "
    "originaltweet tweetcontent sentimenttext newsheadline titel schlagzeile titre texte texto "
    f"titular testo titolo caption snippet {DESCRIPTIONS}",
    "time": "time timestamp datetime createdat createdutc created tweetcreated publishedat "
    "published publisheddate publishdate pubdate publicationdate postedat posted indexedat date "
    "observationdate timeperiod period day month tweetat timeutc dateutc datetimeutc "
    "datum zeit fecha data ts",
    "id": "id idstr tweetid postid statusid guid uri",
    "author": "author username screenname userscreenname authorname user authorid userid",
    "source": "source",
    "outlet": "source sourcename sourcetitle publisher publishertitle outlet outletname "
    "publication media medianame",
    "url": "url link permalink",
    "edited": "edited isedited",
    "lang": "lang language",
    "home": "home homecountry",
    "label": "label sentiment polarity sentimentlabel labels target class",
    "relevant": "relevant relevance",
    "value": "close closelast closingprice closeprice last lastprice pxlast zuletzt schluss "
    "schlusskurs dernier clôture último ultimo cierre zamkniecie zamknięcie laatste "
    "slotkoers chiusura adjclose price obsvalue value",
}


def columns_at(records: Column, paths: Collection[str]) -> dict[str, Column]:
    """The values at each path. A path that no record has is left out.

    >>> columns_at([{"a": {"b": [7]}}, {"a": 1, "c.d": 8}], ["a.b.0", "c.d", "e"])
    {'c.d': [None, 8], 'a.b.0': [7, None]}
    """
    if set(map(type, records)) != {dict}:
        records = [each if type(each) is dict else _EMPTY for each in records]
    keys = set().union(*records)
    columns: dict[str, Column] = {}
    inner: dict[str, list[str]] = {}
    for path in paths:
        key, _, rest = path.partition(".")
        if path in keys:
            columns[path] = [each.get(path) for each in records]
        elif key in keys:
            inner.setdefault(key, []).append(rest)
    for key, rests in inner.items():
        values = [each.get(key) for each in records]
        if rests == ["0"]:
            columns[f"{key}.0"] = [
                each[0] if type(each) is list and each else None for each in values
            ]
        else:
            columns |= {f"{key}.{rest}": each for rest, each in columns_at(values, rests).items()}
    return columns


def record_chunk(
    records: Sequence[Any],
    origin: Callable[[int], tuple[str, bytes]],
    layout: Layout,
    paths: Collection[str],
) -> Chunk:
    """Decoded JSON records as columns. A list of records counts as a page of them.

    A `Broken` stands in for a record that could not be decoded.
    """
    chunk = Chunk(origin=origin)
    posts = records
    if layout.opener or set(map(type, records)) != {dict}:
        opener = layout.opener or _as_it_is
        pages: list[list[Any]] = []
        rows = 0
        for place, record in enumerate(records):
            page = []
            try:
                if type(record) is Broken:
                    chunk.broken.append(record._replace(rows_before=rows))
                else:
                    page = opener(record) if type(record) is dict else _page(record, opener)
            except (AttributeError, KeyError, TypeError, envelopes.RejectedError) as error:
                where, raw = origin(place)
                has_reason = isinstance(error, envelopes.RejectedError)
                reason = str(error) if has_reason else f"not in the layout of {layout.title}"
                chunk.broken.append(Broken(where, reason, raw, rows))
            pages.append(page)
            rows += len(page)
        posts = list(chain.from_iterable(pages))
        if Deletion in set(map(type, posts)):
            chunk.deleted = [post for post in posts if type(post) is Deletion]
            pages = [[post for post in page if type(post) is not Deletion] for page in pages]
            posts = list(chain.from_iterable(pages))
        ends = list(accumulate(map(len, pages)))
        chunk.origin = partial(_origin_in_page, origin, posts, ends, {})
    chunk.size = len(posts)
    chunk.columns = columns_at(posts, paths)
    return chunk


def _origin_in_page(
    origin: Callable[[int], tuple[str, bytes]],
    posts: Sequence[Any],
    ends: list[int],
    asked: dict[int, tuple[int, str]],
    row: int,
) -> tuple[str, bytes]:
    """A page's first reject keeps the whole page, and the others only their own part of it."""
    page = bisect_right(ends, row)
    first, where = asked.get(page, (row, ""))
    if row != first:
        return f"{where} post {row + 1 - (ends[page - 1] if page else 0)}", raw_bytes(posts[row])
    where, raw = origin(page)
    asked[page] = row, where
    return where, raw


def _as_it_is(record: Record) -> list[Any]:
    return [record]


def _page(records: Any, opener: Callable[[Record], list[Any]]) -> list[Any]:
    if type(records) is not list or not all(type(each) is dict for each in records):
        raise TypeError
    return [post for record in records for post in opener(record)]


def by_role(chunk: Chunk, roles: Mapping[str, Sequence[str]], layout: Layout) -> Chunk:
    """The same rows with one column for each role, and the text as its author wrote it."""
    columns: dict[str, Column] = {}
    for role, paths in roles.items():
        for column in (chunk.columns[path] for path in paths if path in chunk.columns):
            if role in columns:
                if all(columns[role]):
                    break
                column = [a or b for a, b in zip(columns[role], column, strict=True)]
            columns[role] = column
    if (clean := layout.clean) and "text" in columns:
        columns["text"] = [clean(each) if type(each) is str else each for each in columns["text"]]
    service_ids = chunk.service_ids or layout.network is not None
    return replace(chunk, columns=columns, service_ids=service_ids, network=layout.network)


def batch_from(
    found: Record | list[Record], layout: str, source: str, where: str, lines: Sequence[bytes] = ()
) -> Batch:
    """The posts, rejects and deletions in a live source's decoded records. Never raises.

    Many at once cost far less each. A reject keeps the line that it was decoded from, if given.
    """
    records = found if isinstance(found, list) else [found]
    chosen = LAYOUTS[layout]
    roles = chosen.roles
    paths = [path for each in roles.values() for path in each]
    chunk = record_chunk(
        records, lambda at: (where, lines[at] if lines else raw_bytes(records[at])), chosen, paths
    )
    if not (chunk.size or chunk.broken or chunk.deleted):
        return Batch()
    return as_batch(by_role(chunk, roles, chosen), TimeReader(UTC), source)


def raw_bytes(record: Any) -> bytes:
    try:
        return msgspec.json.encode(record, enc_hook=str)
    except (RecursionError, ValueError):
        return b""
