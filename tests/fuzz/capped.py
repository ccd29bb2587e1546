"""Run as a program: read a file under caps on memory and CPU time, and print what came of it."""

import resource
import sys
from collections import Counter

from eurosent.files.markets.series import read_market
from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import read_archive
from eurosent.files.posts.labelled import read_labelled
from eurosent_core.errors import InputError

MEMORY_BYTES, CPU_SECONDS = 768 << 20, 60


def posts(path):
    count, reasons = 0, Counter()
    for batch in read_archive([path], ReadOptions()):
        count += len(batch.posts)
        reasons.update(reject.reason for reject in batch.rejects)
    return f"{count} posts, rejects: {dict(reasons)}"


def market(path):
    return len(read_market(path, ReadOptions()).dates)


def labelled(path):
    return len(read_labelled([path], ReadOptions()).texts)


def model(path):
    from eurosent_core.model.file import load_model

    return load_model(path).id


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    try:
        print(globals()[sys.argv[1]](sys.argv[2]))
    except InputError as error:
        print(error)
