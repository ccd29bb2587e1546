"""The configured channels, and one attempt to send to one of them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import NamedTuple

import aiohttp
import msgspec
from yarl import URL

from eurosent.delivery.messages import Body, discord_body, generic_body, slack_body
from eurosent.runtime.outgoing import FAILURES, cause_of, read_body
from eurosent.settings import Settings
from eurosent.store.outbox import LONGEST_WAIT_S, Event
from eurosent_core.records import Alert

# Well inside the outbox's claim, so that no second aggregator sends the same message meanwhile.
TIMEOUT_S = 15.0
_MESSAGE_REFUSED = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)


@dataclass(frozen=True)
class Channel:
    name: str
    url: URL = field(repr=False)
    body: Callable[[Alert, Event], Body]


class Failure(NamedTuple):
    """`refused` means that the fault is this message's, so the next one may well pass."""

    cause: str
    refused: bool = False
    retry_after_s: float = 0


class _RateLimit(msgspec.Struct):
    retry_after: float


def channels_from(settings: Settings) -> dict[str, Channel]:
    kinds = (
        ("webhook", settings.webhook_url, generic_body, ""),
        ("slack", settings.slack_webhook_url, slack_body, ""),
        # Without `wait`, Discord reports success before it has taken the message.
        ("discord", settings.discord_webhook_url, discord_body, "wait=true"),
    )
    return {
        name: Channel(name, URL(address.get_secret_value()).extend_query(query), body)
        for name, address, body, query in kinds
        if address
    }


async def send(
    session: aiohttp.ClientSession, channel: Channel, alert: Alert, event: Event
) -> Failure | None:
    try:
        # Following a redirect would turn the POST into a GET and lose the message unnoticed.
        async with session.post(
            channel.url, json=channel.body(alert, event), allow_redirects=False
        ) as response:
            if HTTPStatus.OK <= response.status < HTTPStatus.MULTIPLE_CHOICES:
                return None
            wait_s = _retry_after(response.headers.get("Retry-After"), await read_body(response))
            return Failure(f"HTTP {response.status}", response.status in _MESSAGE_REFUSED, wait_s)
    except FAILURES as error:
        return Failure(cause_of(error))


def _retry_after(header: str | None, body: bytes) -> float:
    try:
        seconds = msgspec.json.decode(body, type=_RateLimit).retry_after
    except (ValueError, RecursionError):
        seconds = int(header) if header and header.isdecimal() else 0
    return min(max(seconds, 0), LONGEST_WAIT_S)
