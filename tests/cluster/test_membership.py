import asyncio
from types import SimpleNamespace

from aiokafka import TopicPartition

from eurosent.runtime.service import Service
from eurosent.settings import load_settings
from eurosent.wire.group import Membership


def test_no_offset_is_sent_during_a_rebalance_and_it_is_sent_afterwards():
    place, sent, rebalancing = TopicPartition("scored", 0), [], [True, False]

    async def commit(offsets):
        sent.append(offsets)

    async def main():
        member = Membership(
            Service("aggregator"), load_settings(), lambda: {place}, commit, lambda: rebalancing[0]
        )
        member.finish([SimpleNamespace(topic="scored", partition=0, offset=41)])
        await member.leave(lambda: asyncio.sleep(0))
        assert sent == []
        del rebalancing[0]
        await member.leave(lambda: asyncio.sleep(0))

    asyncio.run(main())
    assert sent == [{place: 42}]
