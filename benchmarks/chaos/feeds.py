"""Two ways in for posts. Each sends them a portion at a time, beside whatever else goes on."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import groupby

import msgspec
from kafka import KafkaProducer

from eurosent.wire.sender import Sender
from eurosent_core.counting.counts import BUCKET_S, DAY_S, HOUR_S
from eurosent_core.counting.progress import MAX_TICK_S
from eurosent_core.records import Pulse
from tests.cluster.traffic import START, day_of_posts
from tests.support import write_posts


def _split(items, parts):
    return [items[len(items) * n // parts : len(items) * (n + 1) // parts] for n in range(parts)]


def _afternoon(day):
    end = int(START.timestamp()) + (day + 1) * DAY_S
    return end - DAY_S // 2, end


class Archives:
    """Files for `eurosent collector FILE`, each of whole days and with one broken line."""

    POSTS_A_DAY = 1000  # at least, or the planted fall would be too faint
    MOST_DAYS = 100

    def __init__(self, stage, posts, portions):
        self._stage, self.files, self.collector = stage, [], None
        days = min(posts // self.POSTS_A_DAY, self.MOST_DAYS)
        self._a_day, self._gloomy_day = posts // days, days * 4 // 5
        self._portions = iter(_split(range(days), portions))
        self.gloomy = _afternoon(self._gloomy_day)

    def send(self):
        self.finish()
        posts = [
            post
            for day in next(self._portions)
            for post in day_of_posts(day, self._a_day, gloomy=day == self._gloomy_day)
        ]
        file = write_posts(self._stage.folder / f"{len(self.files):02}.jsonl", posts)
        with file.open("ab") as lines:
            lines.write(b'{"id": "broken-%d",\n' % len(self.files))
        self.files.append(file)
        self._stage.expect(posts, rejects=1)
        self.collector = self._stage.cluster.launch("collector", file)

    def finish(self):
        if self.collector:
            self._stage.wait(lambda: not self.collector.running, "the collector")
            self._stage.demand_clean_exit(self.collector)


class Desk:
    """Weeks of history for a warm-up, and then a gloomy day from another program's producer.

    It also stands in for the collector's clock, so that the day passes in seconds.
    """

    POSTS_A_DAY, HISTORY_DAYS = 1000, 21

    def __init__(self, stage, portions):
        self._stage, self._sending = stage, None
        history = [post for day in range(self.HISTORY_DAYS) for post in self._day(day)]
        self.history = write_posts(stage.folder / "history.jsonl", history)
        stage.expect(history)
        self.gloomy = _afternoon(self.HISTORY_DAYS)
        self.start_s = self.gloomy[1] - DAY_S
        live = groupby(self._day(self.HISTORY_DAYS), lambda post: post.time.timestamp() // BUCKET_S)
        self._posts = {number * BUCKET_S: list(posts) for number, posts in live}
        # The last buckets close only once the clock is well past them.
        starts = range(self.start_s, self.gloomy[1] + HOUR_S, BUCKET_S)
        self._portions = iter(_split(starts, portions))

    def _day(self, day):
        return day_of_posts(day, self.POSTS_A_DAY, gloomy=day == self.HISTORY_DAYS, source="desk")

    def send(self):
        self.finish()
        starts = next(self._portions)
        self._stage.expect([post for start in starts for post in self._posts.get(start, ())])
        thread = ThreadPoolExecutor(1)
        self._sending = thread.submit(self._produce, starts)
        thread.shutdown(wait=False)

    def finish(self):
        if self._sending:
            self._stage.wait(self._sending.done, "the outside producer")
            self._sending.result()

    def _produce(self, starts):
        cluster = self._stage.cluster
        producer = KafkaProducer(bootstrap_servers=cluster.settings.kafka_servers)
        with closing(producer), Sender(cluster.settings) as clock:
            for start in starts:
                receipts = [
                    producer.send(cluster.names.posts, msgspec.json.encode(post), post.id.encode())
                    for post in self._posts.get(start, ())
                ]
                for receipt in receipts:
                    receipt.get(120)
                # A longer step between pulses would be taken for a clock that jumps, and a rebuild
                # that reads the posts first would then never come to the end of the day.
                ticks = range(start + MAX_TICK_S, start + BUCKET_S + 1, MAX_TICK_S)
                clock.send_pulses([Pulse("collector", at, ()) for at in ticks])
