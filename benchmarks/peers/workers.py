"""The three services on other libraries. Those that classify use eurosent's classifier.

workers.py SITE-PACKAGES KIND SERVER GROUP IN OUT
"""

import json
import site
import sys
from datetime import datetime
from pathlib import Path


def classifier():
    from eurosent_core import Classifier

    return Classifier.load()


def faust_agent(server, group, topic, out):
    import faust

    class Tweet(faust.Record):
        id: str
        time: str
        text: str
        source: str

    class Labelled(faust.Record):
        id: str
        time: str
        label: str
        score: float
        topics: list

    app = faust.App(
        group, broker=f"kafka://{server}", broker_commit_interval=1,
        web_enabled=False, web_bind="127.0.0.1",
    )  # fmt: skip
    labelled, classify = app.topic(out, value_type=Labelled), classifier().classify

    @app.agent(app.topic(topic, value_type=Tweet))
    async def label(tweets):
        async for tweet in tweets:
            result = classify([tweet.text])
            verdict = result.labels[0], result.scores[0], list(result.topics[0])
            await labelled.send(value=Labelled(tweet.id, tweet.time, *verdict))

    faust.Worker(app, loglevel="warning", quiet=True).execute_from_commandline()


def _quix(server, group, topic, out, form, step):
    from quixstreams import Application

    app = Application(
        server, consumer_group=group, auto_offset_reset="earliest", commit_interval=1,
        loglevel="ERROR",
    )  # fmt: skip
    frame = app.dataframe(app.topic(topic, value_deserializer=form))
    frame.apply(step).to_topic(app.topic(out, value_serializer=form))
    app.run()


def quix(*places):
    classify = classifier().classify

    def label(tweet):
        result = classify([tweet["text"]])
        verdict = {"label": result.labels[0], "score": result.scores[0], "topics": result.topics[0]}
        return {"id": tweet["id"], "time": tweet["time"], **verdict}

    _quix(*places, "json", label)


def _our_scoring():
    import msgspec

    from eurosent.wire.scored import Arrival, pack_scored
    from eurosent_core.counting.scored import score
    from eurosent_core.records import Batch, Post

    decode, model = msgspec.json.Decoder(Post).decode_lines, classifier()
    return lambda lines: pack_scored(Arrival(score(Batch(decode(lines)), model)))


def quix_packed(*places):
    _quix(*places, "bytes", _our_scoring())


def _batches(server, group, topic):
    """Offsets are committed when the next batch is asked for."""
    from confluent_kafka import Consumer

    options = {"group.id": group, "auto.offset.reset": "earliest", "enable.auto.commit": False}
    consumer = Consumer({"bootstrap.servers": server, **options})
    consumer.subscribe([topic])
    while True:
        if records := consumer.consume(2000, 0.2):
            yield [record.value() for record in records if not record.error()]
            consumer.commit(asynchronous=False)


def bare_loop(server, group, topic, out):
    from confluent_kafka import Producer

    producer, step = Producer({"bootstrap.servers": server}), _our_scoring()
    for values in _batches(server, group, topic):
        producer.produce(out, step(b"\n".join(values)))
        producer.flush()


def aggregator(server, group, topic, redis_url):
    import redis

    from benchmarks.peers.counting import InRedis

    counts = InRedis(redis.Redis.from_url(redis_url))
    for values in _batches(server, group, topic):
        counts.commit(list(map(json.loads, values)))


def collector(server, _, file, out):
    from confluent_kafka import Producer

    producer = Producer({"bootstrap.servers": server, "queue.buffering.max.messages": 0})
    with Path(file).open("rb") as lines:
        for line in lines:
            post = json.loads(line)
            if post["text"] and datetime.fromisoformat(post["time"]):
                producer.produce(out, line, post["id"])
    assert not producer.flush()


if __name__ == "__main__":
    packages, kind, *arguments = sys.argv[1:]
    del sys.argv[1:]  # Faust reads the command line
    site.addsitedir(packages)  # Quix Streams has a venv of its own, and finds ours behind it
    globals()[kind](*arguments)
