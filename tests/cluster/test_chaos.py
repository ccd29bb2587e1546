"""A small chaos run passes, and fails once a bug is planted in the services."""

import os
import random
import subprocess
import sys

import pytest

from benchmarks.chaos.__main__ import SHORT, report
from benchmarks.chaos.acts import load_archives, warm_up_and_go_live
from benchmarks.chaos.stage import ChaosError, Stage
from tests.cluster.servers import Program
from tests.support import ROOT

pytestmark = pytest.mark.timeout(900)

OFFSETS_BEFORE_THE_ACKNOWLEDGEMENT = """
from eurosent.cluster.processor.service import _Processor
forward = _Processor._forward

async def hasty(self, run):
    self._member.finish(run.records[-1:])
    await forward(self, run)

_Processor._forward = hasty
"""
NO_WATCH = """
from redis.client import Pipeline
watch = Pipeline.watch
Pipeline.watch = lambda self, *keys: watch(self, "a key that nobody writes")
"""
ONE_IN_TEN_TAKEN_FOR_A_REPEAT = """
from eurosent.store import commit
first_sightings = commit.first_sightings

def forgetful(*arguments):
    fresh = first_sightings(*arguments)
    fresh[9::10] = False
    return fresh

commit.first_sightings = forgetful
"""


@pytest.fixture
def stage(cluster, kafka, tmp_path):
    with Stage(tmp_path, [kafka], random.Random(1), partitions=2) as stage:
        yield stage


def test_archives_are_counted_exactly_through_kills_a_rollback_and_a_flush(stage):
    blows = ["kill redis", "refuse and kill processor", "delay a write", "roll back redis"]
    blows += ["flush redis", "kill aggregator"]
    load_archives(stage, blows, 25_000, copies=1)
    rows, failed = report([stage], blows)
    assert not failed, str(rows)
    assert rows["posts sent"] == 25_000


def test_an_outside_producer_after_a_warm_up_is_counted_exactly_and_alerts(stage):
    blows = ["roll back redis", "flush redis"]
    warm_up_and_go_live(stage, blows, copies=1)
    rows, failed = report([stage], blows)
    assert not failed, str(rows)


@pytest.mark.parametrize(
    ("service", "bug", "blow"),
    [
        ("processor", OFFSETS_BEFORE_THE_ACKNOWLEDGEMENT, "refuse and kill processor"),
        ("aggregator", NO_WATCH, "delay a write"),
        ("aggregator", ONE_IN_TEN_TAKEN_FOR_A_REPEAT, "kill collector"),
    ],
    ids=["offsets too soon", "no WATCH", "false repeats"],
)
def test_a_planted_bug_fails_the_run(stage, service, bug, blow, tmp_path, monkeypatch):
    plant = f"import sys\nif {service!r} in sys.orig_argv:\n    exec({bug!r})\n"
    (tmp_path / "sitecustomize.py").write_text(plant)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert blow in SHORT

    load_archives(stage, [blow], 2000, copies=1)
    rows, failed = report([stage], [blow])
    assert failed
    assert rows["posts lost"] >= 100
    assert rows["counts too low"]


def test_an_exit_that_no_blow_caused_fails_the_run_even_with_code_0(stage, tmp_path):
    quitter = Program(tmp_path / "quitter", [sys.executable, "-c", ""]).launch()
    stage.programs["processor"].append(quitter)
    quitter.process.wait()
    with pytest.raises(ChaosError, match="quitter exited unasked, with 0"):
        load_archives(stage, ["kill redis"], 1000, copies=0)


def test_the_plain_count_loads_none_of_the_product():
    probe = "import sys, benchmarks.chaos.plain; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", probe], cwd=ROOT, capture_output=True, check=True)
    assert b"benchmarks.chaos.plain" in done.stdout
    assert not {b"eurosent", b"eurosent_core"} & set(done.stdout.split())
