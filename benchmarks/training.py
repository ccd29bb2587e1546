"""`train`, `evaluate` and `relabel`, each as a whole command, against scripts."""

from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import inputs
from benchmarks.table import (
    awkward_row,
    command_rows,
    cpu_seconds,
    need_module,
    peer_script,
    scaled,
)
from eurosent_core.records import CLASSES
from eurosent_core.training.examples import LabelledText
from eurosent_core.training.linear import train_linear
from tests.support import write_posts

PEERS = {"sklearn": "scikit-learn", "fasttext": "fastText"}


def training_seconds(texts):
    return cpu_seconds(train_linear, list(map(LabelledText, texts, cycle(CLASSES))))


def rows():
    need_module("fasttext")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def scripts(job, file):
            return {
                name: peer_script("training", f"{library}_{job}", folder / library, file)
                for library, name in PEERS.items()
            }

        for size in 300, scaled(18_000):
            file = inputs.write_labelled(folder / "examples.csv", *inputs.labelled(size))
            input, train = (
                f"{size:,} labelled",
                ("train", file, "--no-check", "--out", folder / "m"),
            )
            yield from command_rows(train, input, scripts("train", file))
            yield from command_rows(("evaluate", file), input, scripts("evaluate", file))
        for size in 1000, scaled(200_000):
            posts = inputs.as_posts(inputs.ordinary(size))
            file = write_posts(folder / "posts.jsonl", posts)
            relabel = "relabel", file, "--out", folder / f"{size}.csv"
            yield from command_rows(relabel, f"{size:,} ordinary", scripts("relabel", file))
    training_seconds(inputs.ordinary(100))
    count = scaled(5000)
    what, usual = "training, on arbitrary labels", inputs.ordinary(count)
    yield awkward_row(what, training_seconds, usual, inputs.awkward(count))
