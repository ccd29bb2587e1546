"""Messages waiting to be sent, and muted topics.

A sender claims a message, which keeps other senders off it for CLAIM_S. It sends the message and
then settles it: records that it is done, or when to try again. If the sender dies in between, the
message is sent again, so delivery is at least once. Each channel gets its messages in order and is
retried on its own.
"""

import logging
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from msgspec import Struct, field

from eurosent.store.backend import Transaction
from eurosent.store.tables import load, pack
from eurosent_core.records import ALL_TOPICS, Alert

CLAIM_S = 60
LONGEST_WAIT_S = 3600
MAX_WAITING = 1000

Event = Literal["start", "end"]

log = logging.getLogger(__name__)


class Message(Struct):
    alert_id: str
    topic: str
    event: Event
    admitted: bool = False  # checked against the mutes, and not muted
    settled: set[str] = field(default_factory=set)  # the channels that are done with it


class ChannelState(Struct):
    due: float = 0
    tries: int = 0

    def is_due(self, now: float) -> bool:
        # A time beyond the longest wait was set by a clock that has been put back since.
        return not now < self.due <= now + LONGEST_WAIT_S + CLAIM_S


class Delivery(Struct, frozen=True):
    """A claimed message. `tries` counts this attempt."""

    channel: str
    alert: Alert
    event: Event
    tries: int


class Outbox(Struct):
    messages: list[Message] = field(default_factory=list)
    channels: dict[str, ChannelState] = field(default_factory=dict)
    mutes: dict[str, int] = field(default_factory=dict)
    # Episodes whose start was muted, so that their end is not sent either.
    unannounced: set[str] = field(default_factory=set)

    def claim(
        self, channels: Collection[str], alerts: Mapping[str, Alert], now: float
    ) -> list[Delivery]:
        self.messages = [
            message
            for message in self.messages
            if self._admit(message, now)
            and message.alert_id in alerts
            and not message.settled.issuperset(channels)
        ]
        claimed = []
        for name in channels:
            channel = self.channels.setdefault(name, ChannelState())
            message = next((m for m in self.messages if name not in m.settled), None)
            if message and channel.is_due(now):
                channel.due = now + CLAIM_S
                channel.tries += 1
                claimed.append(
                    Delivery(name, alerts[message.alert_id], message.event, channel.tries)
                )
        return claimed

    def settle(self, delivery: Delivery, retry_at: float | None) -> None:
        if retry_at is not None:
            self.channels[delivery.channel].due = retry_at
            return
        self.channels[delivery.channel] = ChannelState()
        for message in self.messages:
            if (message.alert_id, message.event) == (delivery.alert.id, delivery.event):
                message.settled.add(delivery.channel)

    def _admit(self, message: Message, now: float) -> bool:
        if message.admitted:
            return True
        if message.event == "start" and is_muted(message.topic, self.mutes, now):
            self.unannounced.add(message.alert_id)
        message.admitted = message.alert_id not in self.unannounced
        if message.event == "end":
            self.unannounced.discard(message.alert_id)
        return message.admitted


def is_muted(topic: str, mutes: Mapping[str, int], now: float) -> bool:
    """Muting `all` mutes every topic."""
    return max(mutes.get(topic, 0), mutes.get(ALL_TOPICS, 0)) > now


def enqueue(tx: Transaction, alerts: Iterable[Alert], started: set[str]) -> None:
    """`started` holds the ids of the episodes that were raised before."""
    outbox = load(tx, "outbox", Outbox)
    for alert in alerts:
        if alert.id not in started:
            started.add(alert.id)
            outbox.messages.append(Message(alert.id, alert.topic, "start"))
        if alert.end is not None:
            outbox.messages.append(Message(alert.id, alert.topic, "end"))
    if dropped := outbox.messages[:-MAX_WAITING]:
        log.error("The outbox is full, so its %d oldest messages will not be sent.", len(dropped))
        del outbox.messages[:-MAX_WAITING]
    tx.save("outbox", pack(outbox))
