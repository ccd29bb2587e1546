"""What every install must do. Each check returns what the command wrote on standard error."""

import json

from tests.deploy.stack import fetch
from tests.runners.streams import shifted_stream
from tests.support import free_port, wait_until, write_posts

COMPILING = "Compiling eurosent's kernels"


def check_demo(stranger):
    address = f"http://127.0.0.1:{(port := free_port())}"
    with stranger.start("eurosent", "demo", "--port", port) as demo:

        def has_alerted():
            assert demo.poll() is None, demo.stderr.read()
            return json.loads(fetch(f"{address}/api/status"))["open_alerts"]

        try:
            wait_until(has_alerted, 240, "the demo's alert")
            assert "<title>" in fetch(address)
        finally:
            demo.terminate()
        _, errors = demo.communicate()
    assert demo.returncode == 0, errors
    return errors


def check_replay(stranger):
    write_posts(stranger.work / "posts.jsonl", shifted_stream())

    out, errors = stranger.run("eurosent", "replay", "posts.jsonl", "--out", "results")

    assert "8,640 counted" in out
    assert "Alerts: 1." in out
    assert "<title>" in (stranger.work / "results" / "report.html").read_text()
    return [line for line in errors.splitlines() if not line.startswith("posts.jsonl: ")]
