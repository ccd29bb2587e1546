"""Send to the channels, and leave alone an address that has been refused.

Discord bans a client that keeps calling a deleted webhook. Refusals are kept in memory only, so
a restart with a corrected address sends what is waiting.
"""

import math
from typing import NamedTuple

import aiohttp
import structlog

from eurosent.delivery.channels import Channel, Failure, send
from eurosent.runtime.clock import Clock
from eurosent.runtime.outgoing import backoff_s
from eurosent.store.outbox import Delivery
from eurosent_core.counting.counts import HOUR_S

FIRST_PAUSE_S = 60
LONGEST_PAUSE_S = 6 * HOUR_S

log = structlog.get_logger()


class _Refusal(NamedTuple):
    failure: Failure
    in_a_row: int
    at: float
    pause_s: float


class ChannelSender:
    def __init__(
        self, session: aiohttp.ClientSession, channels: dict[str, Channel], clock: Clock
    ) -> None:
        self._session = session
        self._channels = channels
        self._clock = clock
        self.refusals: dict[str, _Refusal] = {}

    async def send(self, delivery: Delivery) -> Failure | None:
        channel, now = self._channels[delivery.channel], self._clock.now()
        refusal = self.refusals.get(channel.name)
        if refusal and abs(now - refusal.at) < refusal.pause_s:
            return refusal.failure
        try:
            failure = await send(self._session, channel, delivery.alert, delivery.event, now)
        except Exception as error:
            # One bad message must not stop all alerts. The error's text may quote the address.
            return Failure(type(error).__name__, bad_message=True)
        if failure and failure.bad_address:
            self._note_refusal(channel, failure, refusal.in_a_row + 1 if refusal else 1)
        else:
            self.refusals.pop(channel.name, None)
        return failure

    def _note_refusal(self, channel: Channel, failure: Failure, in_a_row: int) -> None:
        final = failure.status in channel.final_statuses
        pause_s = math.inf if final else backoff_s(FIRST_PAUSE_S, LONGEST_PAUSE_S, in_a_row)
        self.refusals[channel.name] = _Refusal(failure, in_a_row, self._clock.now(), pause_s)
        log.error(
            f"The {channel.name} address is refused ({failure.cause}), and is tried "
            f"{'no more' if final else 'ever more rarely'}. Its alerts wait for three days. "
            f"Correct EUROSENT_{channel.setting.upper()} and restart.",
            channel=channel.name,
        )
