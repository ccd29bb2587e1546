"""What travels between the pipeline's steps.

A post's `time` is a datetime with a zone. Every other time is whole Unix seconds,
and every span is half open.
"""

from datetime import UTC, datetime
from typing import Literal

from msgspec import Struct, field

# A label's code is its place here; count columns follow the same order.
LABELS = ("positive", "negative", "neutral", "undecided")
POSITIVE, NEGATIVE, NEUTRAL, UNDECIDED = range(4)
CLASSES = LABELS[:UNDECIDED]

ALL_TOPICS = "all"
MAX_TEXT_BYTES = 64 * 1024
# Their posts are people's own, and so have no `home`.
SOCIAL_SOURCES = ("bluesky", "mastodon", "x")


def iso_time(seconds: float) -> str:
    """
    >>> iso_time(1_343_297_340)
    '2012-07-26T10:09:00Z'
    """
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Post(Struct, frozen=True, gc=False, omit_defaults=True):
    """One post or headline. Encoded as JSON, it is a line of the documented input format.

    `local_id` says that other posts of the source may have the same id, as row numbers do.
    `lang` is the source's language tag. `home` is the outlet's country, as a lower-case ISO code.
    """

    id: str
    time: datetime
    text: str
    source: str
    author: str | None = None
    url: str | None = None
    lang: str | None = None
    local_id: bool = False
    home: str | None = None
    network: str | None = None  # the social service it was posted on, if `source` names another


class Reject(Struct, frozen=True):
    """Input that can never become a post. `where` is its file and line, or its offset."""

    source: str
    where: str
    reason: str
    raw: bytes


class Deletion(Struct, frozen=True, omit_defaults=True):
    """The author withdrew a post: its text must go, its count stays.

    A deleted account is one with an `author` and an empty `id`, which the history looks up.
    """

    source: str
    id: str
    author: str | None = None


SourceStatus = Literal["starting", "live", "waiting", "down", "done"]


class Heartbeat(Struct, frozen=True):
    """A source's promise that it has handed over every post from `since` to `complete_to`.

    A later `since` says that the time between was lost for good. `done` is for sources
    with an end, such as files. `detail` is a sentence for people and never holds a secret.
    """

    source: str
    status: SourceStatus
    since: int | None = None
    complete_to: int | None = None
    detail: str = ""


class Pulse(Struct, frozen=True):
    """One tick of a collector's clock, with the latest heartbeat of each of its sources."""

    collector: str
    at: int
    heartbeats: tuple[Heartbeat, ...]
    partition: int = 0
    partitions: int = 1


class Batch(Struct):
    """What sources hand on. The pulses vouch for this batch's posts and all earlier ones."""

    posts: list[Post] = field(default_factory=list)
    rejects: list[Reject] = field(default_factory=list)
    deletions: list[Deletion] = field(default_factory=list)
    pulses: list[Pulse] = field(default_factory=list)

    def extend(self, other: "Batch") -> None:
        self.posts += other.posts
        self.rejects += other.rejects
        self.deletions += other.deletions
        self.pulses += other.pulses


class Gap(Struct, frozen=True):
    """A span in which a source's counts say nothing. `end` is None while it lasts.

    It is an outage if the source should have been delivering; otherwise the source had
    not started yet, had finished or was switched off.
    """

    source: str
    start: int
    end: int | None
    outage: bool


class Example(Struct, frozen=True, gc=False, array_like=True):
    """A counted post, kept with its text to show what a bucket held."""

    key: int
    story: int
    time: int
    label: str
    score: float
    topics: tuple[str, ...]
    source: str
    id: str
    text: str
    url: str | None
    in_all: bool = True  # false if only a stand-alone topic wanted it
    lang: str = "en"  # 0.2.0 stored none, and read only English
    home: str | None = None

    def is_on(self, topic: str) -> bool:
        return self.in_all if topic == ALL_TOPICS else topic in self.topics


class Alert(Struct, frozen=True):
    """One episode. `time` is when it could first be known; `end` is None while it lasts.

    `start` is when the change began. The id follows from kind, topic and start.
    """

    id: str
    time: int
    start: int
    end: int | None
    kind: Literal["tone", "surge", "silence"]
    topic: str
    direction: Literal["positive", "negative"] | None
    summary: str
    topics: tuple[str, ...] = ()
    source: str | None = None
    terms: tuple[str, ...] = ()
    examples: tuple[Example, ...] = ()
