"""Large files use several cores, and give what one core gives."""

import os
import pty
import signal
import subprocess
from contextlib import suppress

import msgspec
import psutil
import pytest

from eurosent.files.posts.texts import Texts, gathered
from eurosent.runners.beside import LARGE_BYTES, is_worth_a_process
from eurosent_core.cores import usable_cores
from tests.runners.streams import shifted_stream
from tests.support import EUROSENT, wait_until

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
    assert len(lines) > LARGE_BYTES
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


@pytest.mark.parametrize("output", ["jsonl", "csv", "table"])
def test_classify_prints_the_same(archive, output):
    code, rows, _ = one = run(1, "classify", archive, "--format", output)
    assert run(2, "classify", archive, "--format", output) == one
    assert code == 0
    assert rows.count(b"\n") > 57_600


def test_an_error_comes_after_the_same_rows(archive):
    code, rows, message = one = run(1, "classify", archive / "1.jsonl", archive / "2.png")
    assert run(2, "classify", archive / "1.jsonl", archive / "2.png") == one
    assert code == 2
    assert rows.count(b"\n") > 57_600
    assert b"2.png" in message.splitlines()[-1]


@pytest.fixture
def stalled(archive):
    """A command whose output nobody reads yet, and its second process."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*EUROSENT, "classify", archive, archive], **pipes) as command:
        (worker,) = wait_until(psutil.Process(command.pid).children)
        yield command, worker
        command.kill()


def test_the_second_process_ends_with_the_first(stalled):
    command, worker = stalled
    command.send_signal(signal.SIGKILL)
    assert wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)


def test_a_second_process_that_is_killed_is_no_success(stalled):
    command, worker = stalled
    worker.kill()
    _, message = command.communicate()
    assert command.returncode == 2
    assert b"want of memory" in message


def test_ctrl_c_gives_the_terminal_its_cursor_back(archive, tmp_path):
    hide, show = b"\x1b[?25l", b"\x1b[?25h"
    ours, theirs = pty.openpty()
    arguments = [*EUROSENT, "replay", *[archive] * 20, "--out", tmp_path]
    options = {"stderr": theirs, "start_new_session": True, "env": os.environ | {"TERM": "xterm"}}
    with subprocess.Popen(arguments, **options) as command, os.fdopen(ours, "rb", 0) as terminal:
        os.close(theirs)
        shown = b""
        while hide not in shown:
            shown += terminal.read(4096)
        # With the first process stopped, the second comes to wait between two batches.
        command.send_signal(signal.SIGSTOP)
        (worker,) = psutil.Process(command.pid).children()
        wait_until(lambda: worker.cpu_percent(0.3) < 10 and worker.status() == "sleeping")
        os.killpg(command.pid, signal.SIGINT)
        command.send_signal(signal.SIGCONT)
        with suppress(OSError):  # how Linux ends a terminal's output
            while more := terminal.read(4096):
                shown += more
    assert command.returncode == 130
    assert shown.rfind(show) > shown.rfind(hide)


def test_a_pipe_is_not_left_to_a_second_process(archive, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert is_worth_a_process([archive])
    assert not is_worth_a_process([archive, tmp_path / "pipe"])


def piece_of(text, rows):
    return Texts(["1"] * rows, [None] * rows, [text] * rows, [None] * rows, [None] * rows, [])


def test_long_posts_are_gathered_in_small_batches():
    sizes = [len(batch.ids) for batch in gathered(piece_of("a" * 50_000, 100) for _ in range(9))]
    assert sizes == [100] * 9


def test_rows_that_were_read_before_a_disk_failed_are_kept():
    def pieces():
        yield from (piece_of("a", 1) for _ in range(3))
        raise OSError("the disk failed")

    batches = gathered(pieces())
    assert [len(next(batches).ids), len(next(batches).ids)] == [1, 2]
    with pytest.raises(OSError, match="disk"):
        next(batches)
