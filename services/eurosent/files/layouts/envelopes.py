"""Take posts out of what services wrap them in.

An opener returns the posts of one record: none for a notice, many for a page. The result
may hold deletions, with no source yet. It may raise on a record of the wrong shape.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from eurosent_core.records import Deletion

Record = dict[str, Any]

OLD_POST = "written over a day before it reached Bluesky, so it is not news"

_POSTS = "app.bsky.feed.post"
_EVERYONE = "https://www.w3.org/ns/activitystreams#Public"
_X_EPOCH_MS = 1_288_834_974_657
_X_NOTICES = {"delete", "limit", "scrub_geo", "status_withheld", "warning", "disconnect"}


class RejectedError(Exception):
    """The record has the right shape but must not be counted. The message is the reason."""


def open_x_v2(record: Record) -> list[Any]:
    if "data" not in record:
        if "id" not in record and "text" not in record and ("meta" in record or "errors" in record):
            return []
        posts = [record]
    else:
        data = record["data"]
        posts = data if isinstance(data, list) else [data]
    included = None
    for place, post in enumerate(posts):
        if not isinstance(post, dict):
            posts[place] = {}
            continue
        if "created_at" not in post:
            post["created_at"] = _time_in_id(post.get("id"))
        for reference in post.get("referenced_tweets") or post.get("referenced_posts") or ():
            if reference.get("type") == "retweeted":
                if included is None:
                    includes = record.get("includes") or {}
                    others = includes.get("tweets") or includes.get("posts") or ()
                    included = {other.get("id"): other for other in others}
                post["original"] = included.get(reference.get("id"), reference)
    return posts


def _time_in_id(id: Any) -> int | None:
    """X sends `created_at` only when asked, but ids since 2010 hold it, in milliseconds."""
    if isinstance(id, str) and 15 <= len(id) <= 19 and id.isdecimal():
        return (int(id) >> 22) + _X_EPOCH_MS
    return None


def open_x_v1(record: Record) -> list[Any]:
    if "statuses" in record:  # a page of search results
        return [post if isinstance(post, dict) else {} for post in record["statuses"]]
    return [] if len(record) == 1 and _X_NOTICES.intersection(record) else [record]


def open_activity(activity: Record) -> list[Any]:
    """An outbox also holds direct messages, and boosts that are only a link."""
    audience = [*activity["to"], *(activity.get("cc") or ())]
    is_public = _EVERYONE in audience or activity["to"] == _EVERYONE
    return [activity] if is_public and isinstance(activity["object"], dict) else []


def open_facebook(entry: Record) -> list[Any]:
    """The entry's own title is only a notice, such as "… updated her status"."""
    posts = (part["post"] for part in entry.get("data") or () if "post" in part)
    return [{"timestamp": entry.get("timestamp"), "post": next(posts, None)}]


def open_jetstream(frame: Record) -> list[Any]:
    event = frame.get("payload") or frame
    if (event.get("account") or {}).get("status") == "deleted":
        return [Deletion("", "", event["did"])]
    commit = event.get("commit") or event
    if commit.get("collection") != _POSTS:
        return []
    did, key = event["did"], commit["rkey"]
    uri = f"at://{did}/{_POSTS}/{key}"
    if commit.get("operation") == "delete":
        return [Deletion("", uri)]
    # The record's own createdAt is whatever the author's app claimed, so it dates no post.
    stamp, record = event.get("time_us") or event.get("time"), commit.get("record")
    created_at = record.get("createdAt") if isinstance(record, dict) else None
    if isinstance(created_at, str) and _is_old(created_at, stamp):
        raise RejectedError(OLD_POST)
    url = f"https://bsky.app/profile/{did}/post/{key}"
    return [{"uri": uri, "did": did, "time": stamp, "url": url, "record": record}]


def _is_old(created_at: str, arrived_at: Any) -> bool:
    """Imported archives and resynced accounts arrive like new posts, but keep their dates.

    A day is more than a wrong time zone or a slow relay explains.
    """
    try:
        return _jetstream_time(arrived_at) - _jetstream_time(created_at) > timedelta(days=1)
    except (TypeError, ValueError, OverflowError, OSError):
        return False


def _jetstream_time(value: Any) -> datetime:
    """From Unix microseconds or ISO 8601."""
    if type(value) is int:
        return datetime.fromtimestamp(value / 1e6, UTC)
    time = datetime.fromisoformat(value)
    return time if time.tzinfo else time.replace(tzinfo=UTC)
