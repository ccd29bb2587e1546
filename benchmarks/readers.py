"""Each reader beside the fastest of its peers, from the same file to checked posts in UTC.

python -m benchmarks.readers
"""

import csv
import gzip
import json
import resource
import tempfile
import time
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path

import pandas

from benchmarks.peers.readers import PEERS, X_TIME
from benchmarks.table import RATE, Row, cpu_seconds, medians, need_data, print_table, scaled
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import read_archive
from eurosent.files.values.garbled import mended
from tests.support import SHARED

SMALL, LARGE = 1000, 100_000
GREEK = str.maketrans("abcdefghiklmnoprstuvwxyz", "αβψδεφγηικλμνοπρστθωςχυζ")


def headlines(count):
    with gzip.open(need_data(SHARED / "data/streams/reuters-europe-2007-2013.jsonl.gz")) as lines:
        found = list(map(json.loads, islice(lines, count)))
    texts = mended([post["text"] for post in found])  # the peers mend nothing
    return [
        {"id": str(10**18 + number), "time": post["time"], "text": texts[number]}
        for number, post in enumerate(found)
    ]


def long(post):
    return post | {"text": f"{post['text']}, they said.\n" * 40}


def greek(post):
    return post | {"text": post["text"].translate(GREEK) + " 📉"}


def x_v2(post):
    data = {
        "id": post["id"],
        "edit_history_tweet_ids": [post["id"]],
        "created_at": post["time"].replace("Z", ".000Z"),
        "author_id": post["id"][-7:],
        "lang": "en",
        "text": post["text"].replace("&", "&amp;"),
        "public_metrics": {"retweet_count": 1, "reply_count": 0, "like_count": 4},
    }
    return {"data": data, "matching_rules": [{"id": "41", "tag": "eurosent"}]}


def x_v1(post):
    return {
        "created_at": f"{datetime.fromisoformat(post['time']):{X_TIME}}",
        "id": int(post["id"]),
        "id_str": post["id"],
        "text": post["text"].replace("&", "&amp;"),
        "source": '<a href="http://example.org" rel="nofollow">Web Client</a>',
        "user": {"id_str": post["id"][-7:], "screen_name": "someone", "followers_count": 12},
        "entities": {"hashtags": [], "urls": [], "user_mentions": []},
        "lang": "en",
    }


def write_lines(path, posts):
    content = "".join(json.dumps(post, ensure_ascii=False) + "\n" for post in posts).encode()
    path.write_bytes(gzip.compress(content, 3) if path.suffix == ".gz" else content)


def write_document(path, posts):
    path.write_text(json.dumps(posts), "utf-8")


def write_csv(path, posts):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["id", "time", "text"])
        writer.writeheader()
        writer.writerows(posts)


def write_parquet(path, posts):
    frame = pandas.DataFrame(posts)
    frame.assign(time=pandas.to_datetime(frame["time"])).to_parquet(path)


def write_workbook(path, posts):
    frame = pandas.DataFrame(posts)
    times = pandas.to_datetime(frame["time"]).dt.tz_localize(None)
    frame.assign(time=times).to_excel(path, index=False)


# The name, the file, its writer and peers, each post's shape, and the numbers of posts.
CASES = [
    ("JSON Lines", "jsonl", write_lines, "lines", dict, (SMALL, LARGE)),
    ("JSON Lines, gzip", "jsonl.gz", write_lines, "lines", dict, (SMALL, LARGE)),
    ("JSON Lines, long posts", "jsonl", write_lines, "lines", long, (LARGE // 10,)),
    ("JSON Lines, Greek", "jsonl", write_lines, "lines", greek, (LARGE,)),
    ("JSON document", "json", write_document, "document", dict, (SMALL, LARGE)),
    ("X API v2", "jsonl", write_lines, "x-v2", x_v2, (SMALL, LARGE)),
    ("X API v1.1", "jsonl", write_lines, "x-v1", x_v1, (SMALL, LARGE // 2)),
    ("CSV", "csv", write_csv, "csv", dict, (SMALL, LARGE)),
    ("CSV, long posts", "csv", write_csv, "csv", long, (LARGE // 10,)),
    ("CSV, Greek", "csv", write_csv, "csv", greek, (LARGE,)),
    ("Parquet", "parquet", write_parquet, "parquet", dict, (SMALL, LARGE)),
    ("Excel", "xlsx", write_workbook, "workbook", dict, (SMALL, LARGE // 5)),
]


def ours(path):
    return [post for batch in read_archive([path], ReadOptions()) for post in batch.posts]


def cpu_time():
    """With that of children, since a workbook is opened by one."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def compared(what, path, count, peers):
    records = [(post.id, post.time, post.text) for post in ours(path)]
    assert len(records) == count
    firsts = {name: cpu_seconds(read, path) for name, read in peers.items()}
    close = [name for name in peers if firsts[name] < 2 * min(firsts.values()) or count <= SMALL]
    reads = [ours, *map(peers.get, close)]
    own, *others = medians(*(partial(cpu_seconds, read, path, clock=cpu_time) for read in reads))
    theirs, fastest = min(zip(others, close, strict=True))
    assert [row[1:] for row in peers[fastest](path)] == [row[1:] for row in records]
    return Row(f"read {what}", f"{count:,} posts", count / own, RATE, fastest, count / theirs)


def rows():
    posts = headlines(scaled(LARGE))
    with tempfile.TemporaryDirectory() as scratch:
        for what, suffix, write, peers, shape, counts in CASES:
            for count in map(scaled, counts):
                write(path := Path(scratch) / f"posts.{suffix}", list(map(shape, posts[:count])))
                yield compared(what, path, count, PEERS[peers])


if __name__ == "__main__":
    print_table(rows())
