"""The test alert. It goes straight to the channels and is never stored."""

import asyncio
from collections.abc import Mapping

from eurosent.delivery.channels import TIMEOUT_S, Channel, Failure, send
from eurosent.delivery.messages import TEST_ID
from eurosent.runtime.outgoing import open_session
from eurosent_core.records import ALL_TOPICS, Alert, Example


async def send_test_alert(channels: Mapping[str, Channel], now: int) -> dict[str, Failure | None]:
    text = "The stories behind a real alert are quoted here."
    example = Example(0, 0, now, "neutral", 0.0, (), "test", "1", text, None)
    summary = "This is a test, sent with `eurosent alerts test`. Nothing has happened."
    alert = Alert(
        f"{TEST_ID}{now}", now, now, None, "tone", ALL_TOPICS, None, summary, examples=(example,)
    )
    async with open_session(TIMEOUT_S) as session:
        sends = [send(session, channel, alert, "start", now) for channel in channels.values()]
        return dict(zip(channels, await asyncio.gather(*sends), strict=True))
