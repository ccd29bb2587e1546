"""The processor's account of which part of which posts topic it has read."""

import asyncio
from contextlib import nullcontext
from types import SimpleNamespace

from eurosent.cluster.processor import runs
from eurosent.cluster.processor.inbox import Parcel
from eurosent.settings import load_settings


def test_a_topic_that_was_made_again_is_noticed_even_if_the_offsets_go_on(monkeypatch):
    broker = SimpleNamespace(topic_id="old", now=0, asked=0)

    def topic_id(*_):
        broker.asked += 1
        return broker.topic_id

    monkeypatch.setattr(runs, "open_admin", nullcontext)
    monkeypatch.setattr(runs, "offsets_at", lambda *_: {0: 0})
    monkeypatch.setattr(runs, "topic_id", topic_id)
    monkeypatch.setattr(runs, "monotonic", lambda: broker.now)
    service = SimpleNamespace(retry=lambda _, attempt, *__, **___: attempt())
    joiner = runs.Runs(service, load_settings())

    def topic_of(offset):
        record = SimpleNamespace(topic="posts", partition=0, offset=offset)
        [run] = asyncio.run(joiner.join([Parcel([record], asked_for=offset)]))
        return run.topic_id

    assert (topic_of(0), topic_of(1), broker.asked) == ("old", "old", 1)
    broker.topic_id = "new"
    for broker.now in range(1, 30):
        latest = topic_of(broker.now + 1)
    assert latest == "new"
