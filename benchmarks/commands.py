"""The commands that have no peer, beside the least that Python needs for a like job."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import psutil

from benchmarks import inputs
from benchmarks.long_store import store_of
from benchmarks.table import SECONDS, Row, command_rows, medians, scaled
from tests.cluster.servers import Program, lasting_port
from tests.mocks.webhook import WebhookMock
from tests.support import EUROSENT, wait_until, write_posts
from tests.web.harness import fetch

NOTHING = {"`python -c pass`": [sys.executable, "-c", "pass"]}
NUMPY = {"importing numpy": [sys.executable, "-c", "import numpy"]}
NUMBA = {"importing numba": [sys.executable, "-c", "import numba"]}
_COPY = "import csv, sys; csv.writer(sys.stdout).writerows(csv.reader(open(sys.argv[1])))"
_READ = "import json, sys; all(map(json.loads, open(sys.argv[1], 'rb')))"
_SERVE = (
    "import sys; from aiohttp import web; "
    "web.run_app(web.Application(), host='127.0.0.1', port=int(sys.argv[-1]))"
)


def beside(baseline, input, *arguments, rounds=1):
    return command_rows(arguments, input, baseline, peer=False, rounds=rounds)


def first_page_seconds(folder, command):
    """CPU time until the page is served."""
    port = lasting_port()
    with Program(folder, [*command, "--port", port]) as program:

        def answers():
            assert program.running, program.log
            return fetch(f"http://127.0.0.1:{port}/")

        wait_until(answers, 180)
        return sum(psutil.Process(program.process.pid).cpu_times()[:2])


def first_page_row(folder, input, name, *flags):
    commands = [*EUROSENT, name, *flags], [sys.executable, "-c", _SERVE]
    ours, bare = medians(*(lambda c=c: first_page_seconds(folder, c) for c in commands), rounds=1)
    return Row(f"`{name}`, to the first page", input, ours, SECONDS, "bare aiohttp", bare, False)


def stored_rows(folder, days):
    with store_of(data := folder / str(days), days):
        input, flags, out = f"{days:,} days", ("--data-dir", data), folder / "counts.csv"
    copying = {"`csv` copying the result": [sys.executable, "-c", _COPY, out]}
    yield from beside(copying, input, "export", *flags, "--out", out)
    for words in "export alerts", "alerts list", "alerts mute gr", "alerts unmute gr":
        yield from beside(NUMPY, input, *words.split(), *flags)
    yield from beside(NUMBA, input, "doctor", "--sources", "none", *flags)
    yield first_page_row(folder, input, "run", "--sources", "none", *flags)


def rows():
    yield from beside(NOTHING, "", "--help", rounds=3)
    yield from beside(NUMPY, "", "lab", "recipe", rounds=3)
    yield from beside(NUMPY, "the built-in model", "inspect", rounds=3)
    with WebhookMock() as hook, patch.dict("os.environ", EUROSENT_WEBHOOK_URL=hook.url):
        aiohttp = {"importing aiohttp": [sys.executable, "-c", "import aiohttp"]}
        yield from beside(aiohttp, "one webhook", "alerts", "test", rounds=3)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield first_page_row(folder, "", "demo")
        for days in 16, max(scaled(730), 30):
            yield from stored_rows(folder, days)
        for count in 1000, scaled(500_000):
            file = write_posts(folder / "a.jsonl", inputs.as_posts(inputs.ordinary(count)))
            reading = {"`json` reading it": [sys.executable, "-c", _READ, file]}
            yield from beside(reading, f"{count:,} ordinary", "peek", file)
