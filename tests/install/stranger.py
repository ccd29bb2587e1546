"""A clean environment outside the checkout, and a user who can change nothing in it."""

import os
import pwd
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import lacking

NEWEST_PYTHON = "3.14"


def tool(*command, cwd=None):
    env = {"UV_SYSTEM_CERTS": "1", **os.environ}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def uv(*arguments):
    return tool(sys.executable, "-m", "uv", "--no-config", *arguments)


class Stranger:
    def __init__(self, folder, python_version):
        self.folder = Path(folder)
        self.folder.chmod(0o755)
        self.venv = self.folder / "venv"
        # The developer's own Python may be in a home that no other user can enter.
        micromamba = shutil.which("micromamba") or lacking("micromamba")
        python = self.folder / "python"
        tool(
            micromamba,
            "create",
            "-qy",
            "-p",
            python,
            "-c",
            "conda-forge",
            f"python={python_version}",
        )
        uv("venv", "--python", python / "bin" / "python", self.venv)
        nobody = pwd.getpwnam("nobody")
        self._who = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        if os.geteuid() != 0:
            self._who = {}
        self.home, self.work, self.temporary = map(self._own_folder, ("home", "work", "tmp"))
        self.env = {
            "PATH": f"{self.venv / 'bin'}:/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(self.temporary),
        }

    def _own_folder(self, name):
        (path := self.folder / name).mkdir()
        os.chown(path, self._who.get("user", -1), self._who.get("group", -1))
        return path

    def install(self, *what):
        uv("pip", "install", "--python", self.venv / "bin" / "python", *what)
        # Its files are links into uv's cache, so only the folders are locked.
        for folder, _, _ in os.walk(self.venv):
            Path(folder).chmod(0o555)

    def start(self, *command):
        return subprocess.Popen(
            list(map(str, command)),
            cwd=self.work,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **self._who,
        )

    def run(self, *command):
        """What it printed on standard output and standard error."""
        with self.start(*command) as process:
            out, errors = process.communicate()
        assert process.returncode == 0, errors
        return out, errors
