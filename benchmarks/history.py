"""What keeping the history costs, and `rescore` against `replay` of the same posts."""

import gzip
import json
import sys
from dataclasses import replace
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import inputs
from benchmarks.process import cost
from benchmarks.table import SECONDS, Row, scaled
from eurosent_core.model.file import load_model, save_model
from tests.support import EUROSENT

REUTERS = inputs.STREAMS[-1]
POSTS_A_DAY = 10_000
# `eurosent run` on the source `files`, until it has read and merged everything.
PIPELINE = """
import sys
from eurosent.history.upkeep import merge
from eurosent.runners import embedded
from eurosent.runtime.clock import Clock
from eurosent.settings import load_settings
from eurosent.sources.registry import build_sources

class UntilDone(embedded.Embedded):
    async def _deliver(self, batch, cursors):
        await super()._deliver(batch, cursors)
        if any(beat.status == "done" for pulse in batch.pulses for beat in pulse.heartbeats):
            self._service.stop.set()

archive, folder, keeps = sys.argv[1:]
settings = load_settings(data_dir=folder, sources="files", files=archive, port=0)
if keeps == "no":
    embedded.keep_history = lambda *_: None
with embedded.sole_store(settings) as store:
    pipeline = UntilDone(store, settings, settings.load_classifier(), Clock())
    pipeline.run(build_sources(settings, Clock()))
    if history := pipeline._history:
        merge(history, list(history.committed_pieces().values()))
    store.watch(settings.alerts_per_year)
"""


def write_dense(path, count):
    """Real headlines at a live pace. Each lap through them has its own ids and stories."""
    with gzip.open(inputs.stream_file(REUTERS)) as lines:
        posts = [(post["id"], post["text"]) for post in map(json.loads, lines)]
    with path.open("w") as file:
        for number, (id, text) in enumerate(islice(cycle(posts), count)):
            time = datetime.fromtimestamp(1_600_000_000 + number * 86_400 // POSTS_A_DAY, UTC)
            lap = number // len(posts)
            post = {"id": f"{id}{lap}", "time": time.isoformat(), "text": f"{text} {lap or ''}"}
            file.write(json.dumps(post) + "\n")
    return path, count


def measure(name, archive, posts, folder, *, against_none=True):
    def pipeline(keeps):
        return cost([sys.executable, "-c", PIPELINE, archive, folder / keeps, keeps]).cpu_s

    with_history = pipeline("yes")
    size = sum(file.stat().st_size for file in (folder / "yes/history").rglob("*.parquet"))
    if against_none:
        note = f"{size / posts:.0f} bytes a post"
        yield Row("`run`", name, with_history, SECONDS, "no history", pipeline("no"), False, note)

    model = load_model(None)
    save_model(replace(model, bias=model.bias * 2), other := folder / "other.model")
    rescore = cost([*EUROSENT, "rescore", "--model", other, "--data-dir", folder / "yes"])
    replay = cost([*EUROSENT, "replay", archive, "--model", other, "--out", folder / "out"])
    note = f"{rescore.wall_s:.0f} s against {replay.wall_s:.0f}; peak {rescore.peak_mb:.0f} MB"
    yield Row("`rescore`", name, rescore.cpu_s, SECONDS, "`replay`", replay.cpu_s, False, note)


def rows():
    """`BENCH_SCALE=10` makes the first input ten million posts."""
    with TemporaryDirectory() as scratch:
        archive, posts = write_dense(Path(scratch, "posts.jsonl"), scaled(1_000_000))
        name = f"{posts:,} headlines, {POSTS_A_DAY:,} a day"
        yield from measure(name, archive, posts, Path(scratch), against_none=posts <= 2_000_000)
    with TemporaryDirectory() as scratch, gzip.open(inputs.stream_file(REUTERS)) as lines:
        posts = sum(1 for _ in lines)
        name = "Reuters, 140 a day"
        yield from measure(name, inputs.stream_file(REUTERS), posts, Path(scratch))
