"""What is remembered of a feed between polls: enough to tell its new items, and its silence."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median

from msgspec import Struct, field
from msgspec.structs import replace
from xxhash import xxh3_64_hexdigest

from eurosent_core.counting.counts import DAY_S
from eurosent_core.records import Batch, Post

# Hashes kept beyond those listed, for a feed that comes back empty or outdated for a while.
SPARE_HASHES = 200
UNDATED_BACKLOG_AGE = timedelta(hours=1)
# A feed is stale after ten times its usual pause between items, within these bounds.
STALE_AFTER_PAUSES = 10
SOONEST_STALE_S = 14 * DAY_S
LATEST_STALE_S = 100 * DAY_S


class FeedMemory(Struct, frozen=True):
    """It holds hashes and no text. A hash is stored, so its recipe must never change."""

    # Of each item's id, and of its date and title. Those still listed come first.
    hashes: list[str] = field(default_factory=list, name="marks")
    # Of the links and titles that only one item had, in the last listing with any items.
    links: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    newest_at: int | None = None
    stale_after_s: int = SOONEST_STALE_S
    etag: str | None = None
    modified: str | None = None

    def stale_since(self, now: float) -> int | None:
        is_stale = self.newest_at is not None and now - self.newest_at > self.stale_after_s
        return self.newest_at if is_stale else None


def new_items(
    listed: Batch, known: FeedMemory | None, now: datetime, seen_at: int, *, after_outage: bool
) -> tuple[Batch, FeedMemory]:
    """What a listing adds to those before it. Items dated `now` or later count as undated."""
    memory = known or FeedMemory()
    links = _unshared(map(_link_hash, listed.posts))
    titles = _unshared(short_hash(post.text) for post in listed.posts)
    familiar = {*memory.hashes, *set(links).intersection(memory.links)}
    kept_titles = set(titles).intersection(memory.titles)
    # Over a long absence a recurring headline can take the place of its predecessor.
    if not after_outage or len(kept_titles) > max(len(titles) / 2, 1):
        familiar |= kept_titles

    # A new feed's undated backlog must not look like a surge.
    undated = datetime.fromtimestamp(seen_at, UTC) - UNDATED_BACKLOG_AGE * (known is None)
    news = Batch()
    hashes: list[str] = []
    for post in listed.posts:
        own = _item_hashes(post, now)
        hashes += own
        if familiar.isdisjoint((*own, _link_hash(post), short_hash(post.text))):
            news.posts.append(post if post.time < now else replace(post, time=undated))
    for reject in listed.rejects:
        hashes.append(xxh3_64_hexdigest(reject.raw))
        if hashes[-1] not in familiar:
            news.rejects.append(reject)

    if memory.newest_at is None:
        newest_at = min(max(_times(listed.posts), default=seen_at), seen_at)
    else:
        newest_at = max([memory.newest_at, *_times(news.posts)])
    if listed.posts:
        memory = replace(memory, links=links, titles=titles, stale_after_s=_stale_after(listed))
    hashes = list(dict.fromkeys(hashes + memory.hashes))[: len(hashes) + SPARE_HASHES]
    return news, replace(memory, hashes=hashes, newest_at=newest_at)


def short_hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode())


def _item_hashes(post: Post, now: datetime) -> tuple[str, str]:
    """An item is known by its id or by its content, since publishers change either."""
    date_or_link = post.time.timestamp() if post.time < now else _without_scheme(post.url)
    return short_hash(post.id), short_hash(f"{date_or_link} {post.text}")


def _link_hash(post: Post) -> str:
    """Empty for a link to a home page, which tells no item from another."""
    link = _without_scheme(post.url)
    return short_hash(f"link {link}") if link.partition("/")[2] else ""


def _without_scheme(url: str | None) -> str:
    return (url or "").partition("//")[2]


def _unshared(hashes: Iterable[str]) -> list[str]:
    return [each for each, count in Counter(hashes).items() if each and count == 1]


def _times(posts: list[Post]) -> list[int]:
    return sorted({int(post.time.timestamp()) for post in posts})


def _stale_after(listed: Batch) -> int:
    pauses = [later - earlier for earlier, later in pairwise(_times(listed.posts))]
    return int(
        min(max(STALE_AFTER_PAUSES * median(pauses or [0]), SOONEST_STALE_S), LATEST_STALE_S)
    )
