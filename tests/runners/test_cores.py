"""A large file gives the same on several cores as on one."""

import os
import pty
import signal
import subprocess
from contextlib import suppress

import msgspec
import pytest

from eurosent_core.cores import usable_cores
from tests.runners.streams import shifted_stream
from tests.support import EUROSENT

pytestmark = pytest.mark.skipif(
    usable_cores() < 2 or not hasattr(os, "sched_setaffinity"), reason="needs two cores on Linux"
)
ODD_LINES = (
    b'{"id": "a", "time": "1965-01-01T01:02:03.5+02:00", "text": "Euro zone \\ud83d grows"}\n'
    b'{"id": "b", "time": "2021-03-02T01:02:03.5+02:00", "text": "ECB \xf0\x9f\x93\x89 fears"}\n'
    b'{"id": "c", "time": "9999-12-31T00:00:00Z", "text": "Euro zone grows"}\n'
    b"\xff broken\n"
)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    lines = msgspec.json.Encoder().encode_lines(shifted_stream(days=60, shift_day=50))
    (folder / "1.jsonl").write_bytes(lines + ODD_LINES)
    (folder / "2.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(99))
    return folder


def run(cores, *arguments):
    chosen = sorted(os.sched_getaffinity(0))[:cores]
    command = ["taskset", "--cpu-list", ",".join(map(str, chosen)), *EUROSENT, *arguments]
    done = subprocess.run(command, capture_output=True, check=False)
    return done.returncode, done.stdout, done.stderr


def test_replay_writes_the_same_files(archive, tmp_path):
    def results(cores):
        done = run(cores, "replay", archive, "--out", tmp_path)
        return done, {file.name: file.read_bytes() for file in tmp_path.iterdir()}

    (code, _, _), files = one = results(1)
    assert results(2) == one
    assert code == 0
    assert files["alerts.jsonl"]
    assert b"2.png" in files["summary.json"]


def test_classify_prints_the_same(archive):
    code, rows, _ = one = run(1, "classify", archive, "--format", "jsonl")
    assert run(2, "classify", archive, "--format", "jsonl") == one
    assert code == 0
    assert rows.count(b"\n") > 57_600


def test_an_error_comes_after_the_rows_that_were_read(archive):
    code, rows, message = run(2, "classify", archive / "1.jsonl", archive / "2.png")
    assert code == 2
    assert rows.count(b"\n") > 57_600
    assert b"2.png" in message.splitlines()[-1]


def test_ctrl_c_gives_the_terminal_its_cursor_back(archive, tmp_path):
    hide, show = b"\x1b[?25l", b"\x1b[?25h"
    ours, theirs = pty.openpty()
    arguments = [*EUROSENT, "replay", *[archive] * 20, "--out", tmp_path]
    options = {"stderr": theirs, "start_new_session": True, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen(arguments, **options) as command, os.fdopen(ours, "rb", 0) as terminal:
        os.close(theirs)
        shown = b""
        while b"Reading" not in shown:
            shown += terminal.read(4096)
        os.killpg(command.pid, signal.SIGINT)
        with suppress(OSError):  # how Linux ends a terminal's output
            while more := terminal.read(4096):
                shown += more
    assert command.returncode == 130
    assert shown.rfind(show) > shown.rfind(hide)
