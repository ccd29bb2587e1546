"""The one list of sources, from which settings, flags and the collector all read."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from eurosent.settings import Settings


class SourceKind(NamedTuple):
    # Its factory, which takes the settings and the clock. By name, so that unused ones never load.
    build: str
    # The source is on if this setting has a value. With None, only `sources` switches it on.
    needs: str | None = None
    # The settings' values that choose its posts. When they change, its baseline starts afresh.
    selects: "Callable[[Settings], Iterable[str]]" = lambda _: ()
    # Its posts are people's own, so their texts go after `keep_text_days` or the service's limit.
    is_social: bool = False
    text_limit_s: "Callable[[Settings], float]" = lambda _: math.inf
    # Its posts are published headlines, whose texts the history keeps for as long as the counts.
    is_press: bool = False


SOURCE_KINDS = {
    "bluesky": SourceKind(
        "eurosent.sources.jetstream:from_settings",
        "jetstream_urls",
        lambda s: s.keywords or (),
        is_social=True,
    ),
    "feeds": SourceKind(
        "eurosent.sources.feeds:from_settings", "feeds", lambda s: s.feeds, is_press=True
    ),
    "x": SourceKind(
        "eurosent.sources.x:XSource",
        "x_bearer_token",
        lambda s: s.x_rules,
        is_social=True,
        text_limit_s=lambda s: s.keep_x_text_hours * 3600,
    ),
    "mastodon": SourceKind(
        "eurosent.sources.mastodon:Mastodon",
        "mastodon_url",
        lambda s: [s.mastodon_url or "", *s.mastodon_tags],
        is_social=True,
    ),
    "files": SourceKind("eurosent.sources.files:from_settings", "files"),
}
