"""A reader's terminal, from which every address leads to a mock or a server of the test's own."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from tests.cluster.servers import Program, lasting_port
from tests.deploy.stack import fetch

# These run until they are stopped. Each is ready when it answers at its path.
_SERVERS = {
    r"(\w+=\S+ )*eurosent (run|demo|processor|aggregator|collector(?! [^-]))\b": "/healthz",
    r"prometheus ": "/-/ready",
}


class _Server(Program):
    def __init__(self, folder, command, env, address):
        super().__init__(folder, command, env)
        self._address = address

    def is_ready(self):
        return fetch(self._address) is not None


class Terminal:
    """`places` maps a pattern for an address in the pages to the one that stands in for it."""

    def __init__(self, folder, env, places):
        self.folder, self.places = folder, dict(places)
        self.env = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}", **env}
        self._servers = []

    def enter(self, command, **env):
        if own_port := re.search(r"(?<=listen-address=)127\.0\.0\.1:\d+", command):
            self.places[own_port[0]] = f"127.0.0.1:{lasting_port()}"
        command = self._moved(command)
        if command.startswith("export "):
            self.env |= dict(word.split("=", 1) for word in shlex.split(command)[1:])
        elif path := next((p for start, p in _SERVERS.items() if re.match(start, command)), None):
            address = self.places[own_port[0]] if own_port else f"127.0.0.1:{lasting_port()}"
            self._serve(command, self.env | env, address, path)
        else:
            # curl exits with 0 on an HTTP error, unless it is told not to.
            self.run(
                "bash", "-o", "pipefail", "-c", re.sub("^curl ", "curl --fail ", command), **env
            )

    def run(self, *words, **env):
        done = subprocess.run(
            words,
            cwd=self.folder,
            env=os.environ | self.env | env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert done.returncode == 0, f"{words[-1]}\n{done.stdout[-2000:]}{done.stderr[-2000:]}"

    def _moved(self, command):
        ours = {urlsplit(f"//{to.split('//')[-1]}").netloc for to in self.places.values()}
        for shown, standing_in in self.places.items():
            command = re.sub(shown, standing_in, command)
        named = re.findall(r"://([^/\s'\"]+)|\b([\w.]+:\d{4,5})\b", command)
        assert {*map("".join, named)} <= ours, f"nothing stands in for an address in: {command}"
        return command

    def _serve(self, command, env, address, path):
        port = address.split(":")[1]
        if address not in command:
            command += f" --port {port}"
        script = f"cd {shlex.quote(str(self.folder))}; exec env {command}"
        logs = self.folder.parent / f"server-{port}"
        self._servers.append(_Server(logs, ["bash", "-c", script], env, f"http://{address}{path}"))
        self._servers[-1].start()
        if re.search(r"eurosent (run|demo|aggregator)", command):
            self.places[r"127\.0\.0\.1:8050"] = address

    def interrupt(self):
        """Ctrl-C for whatever is still running."""
        servers, self._servers = self._servers, []
        try:
            for server in servers:
                server.process.send_signal(signal.SIGINT)
            for server in servers:
                assert server.process.wait(60) == 0, server.log
        finally:
            for server in servers:
                server.kill()
