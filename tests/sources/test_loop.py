import asyncio
import itertools

import pytest
from structlog.testing import capture_logs

from eurosent.sources import loop
from eurosent.sources.source import Cursor, Update, read_cursor
from eurosent_core.errors import InputError
from eurosent_core.records import Batch, Heartbeat
from tests.sources.harness import Collecting, HastyClock, post_at


class Counting:
    """Post n is stamped n, and its update vouches for it."""

    def __init__(self, name="count", last=None, crashes_at=(), each=1):
        self.name, self.last, self.crashes_at, self.each = name, last, list(crashes_at), each
        self.made = 0

    async def updates(self, cursor):
        for n in itertools.count(int(cursor or 0) + 1):
            if n in self.crashes_at:
                self.crashes_at.remove(n)
                raise ValueError("https://secret")
            self.made = n
            heartbeat = Heartbeat(self.name, "done" if n == self.last else "live", 1, n + 1)
            posts = [post_at(n, f"{self.name}{n}")] * self.each
            yield Update(Batch(posts), b"%d" % n, heartbeat)
            if n == self.last:
                return


def run(sources, deliver, stop):
    return loop.collect(sources, {}, deliver, HastyClock(), name="test", stop=stop)


def test_cursors_and_pulses_never_run_ahead_of_the_posts():
    with Collecting(Counting(last=20_000)) as collecting:
        collecting.thread.join(60)
    delivered = 0
    for batch, cursors in collecting.deliveries:
        delivered += len(batch.posts)
        assert len(batch.posts) <= loop.BATCH_RECORDS
        assert int(cursors.get("count", 0)) == delivered
        assert all((p.heartbeats[0].complete_to or 1) == delivered + 1 for p in batch.pulses)
    assert delivered == 20_000
    assert collecting.beats()[-1].status == "done"


def test_a_crashed_source_shows_down_backs_off_and_resumes_while_the_rest_go_on():
    clock = HastyClock(frozen=4)
    shaky, steady = Counting("shaky", last=5, crashes_at=[3, 3, 4]), Counting("steady", last=3)
    with capture_logs() as logs, Collecting(shaky, steady, clock=clock) as collecting:
        collecting.until(lambda: clock.slept == [1, 2, 4])
        down = collecting.until_beat(lambda beat: (beat.status, beat.complete_to) == ("down", 4))
        collecting.until_status("done", "steady")
        clock.frozen = 99
        collecting.thread.join(30)
    assert "secret" not in down.detail
    assert [id for id in collecting.ids if "shaky" in id] == [f"shaky{n}" for n in range(1, 6)]
    assert [entry["event"] for entry in logs].count("source crashed") == 3


def test_slow_delivery_holds_the_source_back_and_a_stop_delivers_what_is_held():
    source, got, saved = Counting(each=1000), Batch(), {}

    async def main():
        stop = asyncio.Event()

        async def deliver(batch, cursors):
            await asyncio.sleep(0.2)
            got.extend(batch)
            saved.update(cursors)
            stop.set()

        await run([source], deliver, stop)

    asyncio.run(main())
    assert source.made <= loop.BATCH_RECORDS / 1000 + loop.QUEUE_UPDATES + 1
    assert len(got.posts) == int(saved["count"]) * 1000 == (source.made - 1) * 1000


def test_a_failed_delivery_ends_the_run():
    async def deliver(batch, cursors):
        raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        asyncio.run(run([Counting()], deliver, asyncio.Event()))


def test_with_no_sources_it_ticks_and_keeps_the_cursors_of_those_switched_off():
    with Collecting(cursors={"x": b"spent"}) as collecting:
        collecting.until(lambda: len(collecting.got.pulses) >= 3)
    assert {(p.collector, p.heartbeats) for p in collecting.got.pulses} == {("test", ())}
    assert collecting.cursors == {"x": b"spent"}


@pytest.mark.parametrize(("saved", "words"), [(b'{"version":2}', "newer"), (b"{", "damaged")])
def test_an_unusable_cursor_is_refused(saved, words):
    with pytest.raises(InputError, match=words):
        read_cursor(saved, Cursor)
