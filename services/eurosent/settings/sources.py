"""Settings for the live sources. docs/sources.md describes each."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, SecretStr
from pydantic_settings import NoDecode

from eurosent.settings.lists import BETWEEN_ADDRESSES, COMMAS, require_address
from eurosent.settings.source_kinds import SOURCE_KINDS

JETSTREAM_URLS = [
    f"wss://jetstream{number}.{region}.bsky.network/subscribe"
    for number in (1, 2)
    for region in ("us-east", "us-west")
]
FEEDS = [
    "https://www.ecb.europa.eu/rss/press.html",
    "https://www.ecb.europa.eu/rss/statpress.html",
    "https://ec.europa.eu/commission/presscorner/api/rss?language=en",
    "https://www.bundesbank.de/service/rss/en/633306/feed.rss",
    "https://www.centralbank.ie/feeds/news-media-feed",
    "https://www.bde.es/wbe/en/inicio/rss/rss-noticias/",
    "https://www.bancaditalia.it/util/index.rss.html?sezione=/media/notizia&lingua=en",
    "https://rss.dw.com/rdf/rss-en-bus",
    "https://www.france24.com/en/business/rss",
    "https://www.euronews.com/rss?format=mrss&level=theme&name=business",
    "https://www.politico.eu/section/economy/feed/",
    "https://www.theguardian.com/business/economics/rss",
    "https://feeds.bbci.co.uk/news/business/rss.xml",
]
# By host, the country of each national publisher above. The others write for all of Europe or
# the world.
FEED_HOMES = {
    "www.bundesbank.de": "de",
    "www.centralbank.ie": "ie",
    "www.bde.es": "es",
    "www.bancaditalia.it": "it",
    "www.theguardian.com": "gb",
    "feeds.bbci.co.uk": "gb",
}
# X bills for every post, so these are far narrower than the firehose's keywords.
X_RULES = [
    '(eurozone OR "euro zone" OR "euro area" OR "European Central Bank" '
    "OR (ECB (rates OR inflation OR euro OR bonds))) lang:en -is:retweet -is:reply"
]
MASTODON_TAGS = ["eurozone", "euro", "ecb", "economy", "inflation"]


def _plain_token(token: SecretStr) -> SecretStr:
    # HTTP libraries quote a header that they refuse, which would put the token in the log.
    value = token.get_secret_value().strip().removeprefix("Bearer ")
    if not (value and value.isascii() and value.isprintable()):
        raise ValueError("must be one line of ASCII characters")
    return SecretStr(value)


def _known_source(name: str) -> str:
    if name.lower() not in (*SOURCE_KINDS, "none"):
        raise ValueError(f"must be {', '.join(SOURCE_KINDS)} or none")
    return name.lower()


SourceName = Annotated[str, AfterValidator(_known_source)]
WebAddress = Annotated[str, AfterValidator(lambda url: require_address(url, "https", "http"))]
SocketAddress = Annotated[
    str, AfterValidator(lambda url: require_address(url, "wss", "ws", "https", "http"))
]
Token = Annotated[SecretStr, AfterValidator(_plain_token)]
# A rule also serves as the search query that fills gaps, and X allows those 512 characters.
Rule = Annotated[str, Field(min_length=1, max_length=512)]
Tag = Annotated[str, Field(pattern=r"^#?\w+$"), AfterValidator(lambda tag: tag.lstrip("#").lower())]


class SourceSettings(BaseModel):
    sources: Annotated[list[SourceName] | None, NoDecode, COMMAS] = None

    keywords: Annotated[list[str] | None, NoDecode, COMMAS] = None
    jetstream_urls: Annotated[list[SocketAddress], NoDecode, BETWEEN_ADDRESSES] = JETSTREAM_URLS

    feeds: Annotated[list[WebAddress], NoDecode, BETWEEN_ADDRESSES] = FEEDS
    # Polls must come well within 15 minutes, after which a source counts as silent.
    poll_seconds: float = Field(120, ge=0.1, le=300)

    x_bearer_token: Token | None = None
    x_rules: Annotated[list[Rule], NoDecode, COMMAS, Field(min_length=1)] = X_RULES
    x_daily_posts: int = Field(1000, ge=1)
    x_url: WebAddress = "https://api.x.com"

    mastodon_url: WebAddress | None = None
    mastodon_tags: Annotated[list[Tag], NoDecode, COMMAS, Field(min_length=1)] = MASTODON_TAGS
    mastodon_token: Token | None = None

    files: Annotated[list[Path], NoDecode, COMMAS] = []

    @property
    def reads_x(self) -> bool:
        return bool(self.x_bearer_token) and (self.sources is None or "x" in self.sources)
