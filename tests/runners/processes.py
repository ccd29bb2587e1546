"""`eurosent run` and `eurosent demo` as processes."""

import os
import subprocess
from contextlib import contextmanager, suppress
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

from eurosent.settings import load_settings
from eurosent.store import open_store
from tests.support import EUROSENT, free_port


class Running:
    def __init__(self, process, port, log):
        self.process, self.url, self.log = process, f"http://127.0.0.1:{port}", log

    def metric(self, name, **labels):
        assert self.process.poll() is None, self.log.read_text()
        with urlopen(f"{self.url}/metrics", timeout=30) as page:
            families = text_string_to_metric_families(page.read().decode())
        samples = [sample for family in families for sample in family.samples]
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def healthy(self):
        with suppress(OSError), urlopen(f"{self.url}/healthz", timeout=30):
            return True
        assert self.process.poll() is None, self.log.read_text()
        return False

    def distinct(self):
        outcomes = ("counted", "irrelevant", "undecided", "rejected")
        return sum(self.metric("eurosent_posts_accounted_total", outcome=o) for o in outcomes)


@contextmanager
def running(folder, *arguments, program=EUROSENT, **settings):
    """Feeds and the firehose are off unless the test names its own mocks for them."""
    port, log = free_port(), folder / "log"
    folder.mkdir(exist_ok=True)
    env = {f"EUROSENT_{k.upper()}": str(v) for k, v in ({"sources": "none"} | settings).items()}
    with (
        log.open("a") as errors,
        subprocess.Popen(
            [*program, *map(str, arguments), "--port", str(port)],
            cwd=folder,
            env=os.environ | env,
            stderr=errors,
        ) as process,
    ):
        try:
            yield Running(process, port, log)
        finally:
            process.terminate()
    assert process.returncode in (0, -9), log.read_text()
    assert "Traceback" not in log.read_text()


def stored(folder, create=False):
    return open_store(load_settings(data_dir=folder / "eurosent-data"), create=create)
