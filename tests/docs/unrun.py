"""Commands that are checked without being run: against the real program, as far as that goes."""

import os
import re
import shlex
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from itertools import pairwise, takewhile
from pathlib import Path

from typer.main import get_command

from eurosent.cli import build_app
from eurosent.settings import load_settings
from eurosent.wire.topics import names
from tests.deploy.compose import compose, resolve
from tests.support import ROOT


def words_of(command):
    """Without the brackets round optional flags, or what follows a pipe or a redirection."""
    words = shlex.split(re.sub(r"\[(-[^]]*)]", r"\1", command))
    return list(takewhile(lambda word: word not in ("|", ">", "<", "&&"), words))


def flags_in(words):
    return {word.partition("=")[0] for word in words if re.match(r"--?[a-z]", word)}


def flags_of(command):
    return {"--help"} | {flag for p in command.params for flag in (*p.opts, *p.secondary_opts)}


@cache
def command_line():
    return get_command(build_app())


def check_eurosent(words):
    command, words = command_line(), words[1:]
    while hasattr(command, "commands") and words and re.fullmatch(r"[a-z][\w-]*", words[0]):
        assert words[0] in command.commands, f"there is no command {words[0]}"
        command, words = command.commands[words[0]], words[1:]
    assert flags_in(words) <= flags_of(command)


@cache
def _services():
    return resolve().keys()


def check_compose(words):
    if len(words) == 2:
        return
    verb, *rest = words[2:]
    # With --help first, Compose parses the flags and stops before it looks for an engine.
    done = subprocess.run([*compose(), verb, "--help", *rest], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert re.search(rf"Usage:\s+docker compose {verb}\b", done.stdout)
    named = [match[0] for word in rest if (match := re.match(r"[a-z]+(?=$|[:=])", word))]
    assert set(named[:1] if verb in ("exec", "run") else named) <= _services()
    if verb == "run":
        check_eurosent(rest[rest.index(named[0]) :])
    elif "eurosent" in rest:
        check_eurosent(rest[rest.index("eurosent") :])


def check_make(words):
    """Returns the commands that make would run."""
    dry_run = ["make", "--dry-run", "--no-print-directory", *words[1:]]
    # Under `make test ARGS=...`, those arguments would be handed down.
    env = {name: text for name, text in os.environ.items() if name not in ("MAKEFLAGS", "ARGS")}
    done = subprocess.run(dry_run, cwd=ROOT, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def check_module(words):
    found = find_spec(words[2])
    assert found, f"there is no module {words[2]}"
    if flags := flags_in(words[3:]):
        # Read and not asked for its --help, since a benchmark with no flags would start.
        is_package = found.parent == found.name
        source = Path((find_spec(f"{found.name}.__main__") if is_package else found).origin)
        assert flags <= set(re.findall(r'"(--?[\w-]+)"', source.read_text()))


def check_rewind(words):
    given, ours = dict(pairwise(words)), names(load_settings())
    assert (given["--group"], given["--topic"]) == (ours.processor, ours.posts)


def check_pip(words):
    assert "eurosent" not in words, "eurosent is in no package index"
    subprocess.run(
        [sys.executable, "-m", "pip", words[1], "--help", *words[2:]],
        check=True,
        capture_output=True,
    )


CHECKS = {
    "eurosent": check_eurosent,
    "docker compose": check_compose,
    "make ": check_make,
    "python -m ": check_module,
    "kafka-consumer-groups.sh ": check_rewind,
    "pip install ": check_pip,
}


def check_of(command):
    starts = (start for start in CHECKS if f"{command} ".startswith(start.strip() + " "))
    return CHECKS.get(next(starts, None))
