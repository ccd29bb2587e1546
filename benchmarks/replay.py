"""`eurosent replay`, file to report, against a pandas and scikit-learn script."""

import gzip
import json
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import inputs
from benchmarks.process import cost
from benchmarks.table import (
    RATE,
    Row,
    awkward_row,
    command_rows,
    need_data,
    peer_script,
    scaled,
)
from tests.support import EUROSENT, SHARED, write_posts

LARGEST = inputs.STREAMS[-1]


def write_laps(path, laps):
    """The largest archive over and over, each lap with its own ids, stories and times."""
    with path.open("w") as large:
        for lap in range(laps):
            with gzip.open(inputs.stream_file(LARGEST)) as lines:
                for post in map(json.loads, lines):
                    time = datetime.fromisoformat(post["time"]) + timedelta(weeks=73 * lap)
                    text = f"{post['text']} {lap}"
                    again = {"id": f"{post['id']}-{lap}", "time": time.isoformat(), "text": text}
                    large.write(json.dumps(again) + "\n")
    return path


def rows():
    with TemporaryDirectory() as scratch:
        model, out, made = (Path(scratch, name) for name in ("model", "out", "posts.jsonl"))
        sets = [
            need_data(SHARED / f"data/labelled/{name}-train.csv.gz") for name in inputs.LABELLED
        ]
        cost(peer_script("replay", "train", model, *sets))

        def replay(archive):
            spent = cost([*EUROSENT, "replay", archive, "--out", out])
            return json.loads((out / "summary.json").read_text())["read"] / spent.cpu_s, spent

        # First, while this process is small: a child's peak starts at its parent's size.
        laps = scaled(10)
        (usual, once), (rate, again) = replay(write_laps(made, 1)), replay(write_laps(made, laps))
        note = f"it peaks at {again.peak_mb:.0f} MB against {once.peak_mb:.0f}"
        yield Row("`replay`", f"{LARGEST}, {laps} times", rate, RATE, "once", usual, False, note)

        archives = {name: inputs.stream_file(name) for name in inputs.STREAMS}
        small = write_posts(made, inputs.as_posts(inputs.ordinary(1000), step_s=600))
        for input, archive in {"1,000 ordinary": small, **archives}.items():
            peer = {"pandas and scikit-learn": peer_script("replay", model, archive, out)}
            yield from command_rows(("replay", archive, "--out", out), input, peer)

        def seconds(texts):
            return replay(write_posts(made, inputs.as_posts(texts)))[1].cpu_s

        count = scaled(100_000)
        yield awkward_row("`replay`", seconds, inputs.ordinary(count), inputs.awkward(count))
