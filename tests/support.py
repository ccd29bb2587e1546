"""Helpers that tests and benchmarks share."""

import os
import socket
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import msgspec
import pytest

from eurosent_core.records import Post

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("EUROSENT_TEST_DATA", ROOT.parent / "shared"))
EUROSENT = [sys.executable, "-m", "eurosent"]


def shared_file(name):
    """A file of the reference data, which belongs to others and is not in the repository."""
    path = SHARED / name
    if not path.exists():
        _skip_outside_ci(f"the reference data has no {name}")
    return path


def lacking(what):
    """Skip for want of a real component."""
    _skip_outside_ci(f"{what} is not installed")


def _skip_outside_ci(reason):
    """CI has every component and the reference data, so there a skip would hide a broken set-up."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout_s=90, what="the condition"):
    """Poll until `condition` returns something true; a refused connection is "not yet"."""
    deadline = time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        try:
            if result := condition():
                return result
        except OSError:
            pass
        time.sleep(0.1)
    raise AssertionError(f"waited {timeout_s} s for {what}")


def eurosent(*args, cwd=None, stdin=None, env=None):
    """Run the command line as a user does."""
    return subprocess.run(
        [*EUROSENT, *map(str, args)],
        cwd=cwd,
        input=stdin,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
        check=False,
    )


def post(
    id="1", time="2012-07-26T10:09:00Z", text="Euro zone economy grows", source="test", **more
):
    return Post(id, datetime.fromisoformat(time), text, source, **more)


def write_posts(path, posts):
    path.write_bytes(msgspec.json.Encoder().encode_lines(posts))
    return path
