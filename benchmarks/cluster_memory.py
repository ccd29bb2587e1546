"""Each service's memory over ten million posts: python -m benchmarks.cluster_memory

The texts are real, and come round again under new ids. One in ten ends in a word never seen
before, so that the cache of words and the table of stories keep growing.
"""

import argparse
import tempfile
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from string import ascii_lowercase

import psutil

from benchmarks.inputs import ordinary
from eurosent_core.records import Post
from tests.cluster.harness import Cluster
from tests.cluster.servers import Kafka, Redis
from tests.cluster.traffic import START
from tests.support import write_posts

FILE_POSTS, POSTS_A_SECOND = 100_000, 100
_LETTERS = str.maketrans("0123456789", ascii_lowercase[10:20])


def write_archive(folder, total):
    texts = ordinary(650_000)
    folder.mkdir()
    for first in range(0, total, FILE_POSTS):
        posts = []
        for start in range(first, first + FILE_POSTS, POSTS_A_SECOND):
            moment = START + timedelta(seconds=start // POSTS_A_SECOND)
            for number in range(start, start + POSTS_A_SECOND):
                id, text = str(number), texts[number % len(texts)]
                text = text if number % 10 else f"{text} {id.translate(_LETTERS)}"
                posts.append(Post(id, moment, text, "archive"))
        write_posts(folder / f"{first:09}.jsonl", posts)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--millions", type=int, default=10)
    total = parser.parse_args().millions * 1_000_000
    with (
        tempfile.TemporaryDirectory() as folder,
        Kafka(Path(folder, "kafka")) as kafka,
        Redis(Path(folder, "redis")) as redis,
        Cluster(folder, kafka, redis, kafka_partitions=6) as cluster,
    ):
        archive = write_archive(Path(folder, "archive"), total)
        processor, aggregator = cluster.start("processor", "aggregator")
        collector = cluster.launch("collector", archive).wait_ready()
        services = {"collector": collector, "processor": processor, "aggregator": aggregator}
        programs = services | {"Kafka": kafka, "Redis": redis}
        processes = {name: psutil.Process(each.process.pid) for name, each in programs.items()}
        peaks = {name: [0] * 5 for name in programs}
        stored = 0
        while stored < total:
            time.sleep(0.5)
            stored = cluster.distinct()
            assert processor.running, processor.log
            assert aggregator.running, aggregator.log
            assert not collector.process.poll(), collector.log
            for name, process in processes.items():
                with suppress(OSError, psutil.Error):  # the collector is the first to finish
                    own = name in services and services[name].metric("eurosent_service_posts_total")
                    fifth = min(int((own if name in services else stored) * 5 // total), 4)
                    peaks[name][fifth] = max(peaks[name][fifth], process.memory_info().rss)
        counted = cluster.store.totals().counted
        logs = Path(folder, "kafka/data").rglob("*.log")
        on_disk = sum(log.stat().st_size for log in logs)

    print("| process | peak MB in each fifth of the run |\n|---|--:|")
    for name in programs:
        megabytes = ", ".join(f"{peak / 1e6:,.0f}" for peak in peaks[name])
        print(f"| {name} | {megabytes} |")
    print(
        f"\n{total:,} posts, {counted:,} counted; Kafka holds {on_disk / total:.0f} bytes a post."
    )


if __name__ == "__main__":
    main()
