"""Send what is in the outbox. store/outbox.py explains claiming and settling."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

import structlog

from eurosent.delivery.channels import TIMEOUT_S, channels_from
from eurosent.delivery.ping import keep_pinging
from eurosent.delivery.sender import ChannelSender
from eurosent.runtime.clock import Clock, pause
from eurosent.runtime.outgoing import backoff_s, open_session
from eurosent.settings import Settings
from eurosent.store import Store, StoreError
from eurosent.store.outbox import Delivery

# Each channel gets one message in this time, which is the rate that Slack allows.
POLL_S = 1.0
GRACE_S = 3.0
FIRST_RETRY_S = 5
LONGEST_RETRY_S = 300
# About three days: a receiver that breaks on a Friday night still gets everything on Monday.
MOST_TRIES = 870
REFUSED_TRIES = 3

log = structlog.get_logger()


async def deliver_alerts(
    store: Store, settings: Settings, clock: Clock, stop: asyncio.Event
) -> None:
    """Run until `stop` is set. It outlasts an outage of the store or of any receiver."""
    channels = channels_from(settings)
    log.info(f"alerts go to: {', '.join(['the dashboard', *channels])}")
    sending: set[asyncio.Task[None]] = set()
    async with open_session(TIMEOUT_S) as session, asyncio.TaskGroup() as tasks:
        sender = ChannelSender(session, channels, clock)
        pinging = tasks.create_task(keep_pinging(session, settings, store, clock, sender.refusals))
        while not stop.is_set():
            # The runner reports a store that is down; the messages wait in it.
            with suppress(StoreError):
                for delivery in await asyncio.to_thread(_claim, store, channels, clock.now()):
                    task = tasks.create_task(_deliver(sender, delivery, store, clock))
                    sending.add(task)
                    task.add_done_callback(sending.discard)
            await pause(stop, POLL_S)
        pinging.cancel()
        if sending:
            await asyncio.wait(sending, timeout=GRACE_S)
        for task in sending:
            task.cancel()


def _claim(store: Store, channels: Collection[str], now: float) -> list[Delivery]:
    """Claim only if something is due, or a receiver that is down would cost a write a second."""
    outbox = store.outbox()
    due = {
        name
        for name in channels
        if name not in outbox.channels or outbox.channels[name].is_due(now)
    }
    if any(
        not message.admitted or due - message.settled or message.settled.issuperset(channels)
        for message in outbox.messages
    ):
        return store.claim(list(channels), now)
    return []


async def _deliver(sender: ChannelSender, delivery: Delivery, store: Store, clock: Clock) -> None:
    about = log.bind(channel=delivery.channel, alert=delivery.alert.id, part=delivery.event)
    failure, retry_at = await sender.send(delivery), None
    if failure is None:
        about.info("alert sent")
    elif delivery.tries >= (REFUSED_TRIES if failure.bad_message else MOST_TRIES):
        about.error("alert not delivered; giving up", cause=failure.cause, tries=delivery.tries)
    else:
        wait_s = backoff_s(FIRST_RETRY_S, LONGEST_RETRY_S, delivery.tries)
        wait_s = max(wait_s, failure.retry_after_s)
        retry_at = clock.now() + wait_s
        about.warning("alert not delivered", cause=failure.cause, retry_in_s=wait_s)
    try:
        await asyncio.to_thread(store.settle, delivery, retry_at)
    except StoreError as error:
        about.warning("the outbox cannot be updated, so this may be sent again", cause=str(error))
