"""The configured channels, and one attempt to send to one of them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import NamedTuple

import aiohttp
import msgspec
from yarl import URL

from eurosent.delivery.messages import Body, discord_body, generic_body, slack_body
from eurosent.runtime.outgoing import FAILURES, cause_of, read_body, retry_after
from eurosent.settings import Settings
from eurosent.store.outbox import LONGEST_WAIT_S, Event
from eurosent_core.records import Alert

# Well under the outbox's CLAIM_S, after which another aggregator may send the same message.
TIMEOUT_S = 15.0
_BAD_MESSAGE = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)
_GONE = (HTTPStatus.UNAUTHORIZED, HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_BAD_ADDRESS = (*_GONE, HTTPStatus.FORBIDDEN, HTTPStatus.METHOD_NOT_ALLOWED)


@dataclass(frozen=True)
class Channel:
    name: str
    setting: str
    url: URL = field(repr=False)
    body: Callable[[Alert, Event], Body]
    # Statuses after which the address will never work again.
    final_statuses: tuple[int, ...]


class Failure(NamedTuple):
    cause: str
    status: int | None = None
    retry_after_s: float = 0
    # The fault is this message's, so the next one may well pass.
    bad_message: bool = False

    @property
    def bad_address(self) -> bool:
        return self.status in _BAD_ADDRESS


class _RateLimit(msgspec.Struct):
    retry_after: float


def channels_from(settings: Settings) -> dict[str, Channel]:
    kinds = (
        # A user's own server may answer 404 for a while, as during a deployment.
        ("webhook", "webhook_url", generic_body, "", ()),
        ("slack", "slack_webhook_url", slack_body, "", _GONE),
        # Without `wait`, Discord reports success before it has taken the message.
        ("discord", "discord_webhook_url", discord_body, "wait=true", _GONE),
    )
    return {
        name: Channel(
            name, setting, URL(address.get_secret_value()).extend_query(query), body, gone
        )
        for name, setting, body, query, gone in kinds
        if (address := getattr(settings, setting))
    }


async def send(
    session: aiohttp.ClientSession, channel: Channel, alert: Alert, event: Event, now: float
) -> Failure | None:
    try:
        # Following a redirect would turn the POST into a GET and lose the message unnoticed.
        async with session.post(
            channel.url, json=channel.body(alert, event), allow_redirects=False
        ) as response:
            if HTTPStatus.OK <= (status := response.status) < HTTPStatus.MULTIPLE_CHOICES:
                return None
            wait_s = retry_after(response.headers, now)
            with suppress(ValueError, RecursionError):  # only Discord's answer says
                wait_s = msgspec.json.decode(await read_body(response), type=_RateLimit).retry_after
    except FAILURES as error:
        return Failure(cause_of(error))
    return Failure(f"HTTP {status}", status, min(wait_s, LONGEST_WAIT_S), status in _BAD_MESSAGE)
