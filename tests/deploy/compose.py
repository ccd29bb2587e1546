"""docker-compose.yml as Compose itself resolves it."""

import json
import os
import shutil
import subprocess
from functools import cache

import yaml

from tests.support import ROOT, lacking

DEPLOY = ROOT / "deploy"
PROVISIONING = DEPLOY / "grafana" / "provisioning"


def program(name):
    return shutil.which(name) or lacking(name)


def resolve(env_file=os.devnull, **variables):
    """The services, with these variables set and no others. It needs no Docker engine."""
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    arguments = ["--env-file", env_file, "-f", ROOT / "docker-compose.yml"]
    done = subprocess.run(
        [*compose(), *arguments, "config", "--format", "json"],
        env=env | variables,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    # Its output is a Compose file again, in which a dollar sign is doubled.
    services = json.loads(done.stdout.replace("$$", "$"))["services"]
    for service in services.values():
        given = service.get("environment", {})
        service["environment"] = {name: text for name, text in given.items() if text is not None}
    return services


@cache
def compose():
    fetched = str(ROOT / ".tools" / "compose" / "bin" / "docker-compose")
    for command in (["docker", "compose"], [fetched]):
        if shutil.which(command[0]):
            found = subprocess.run([*command, "version"], capture_output=True)
            if found.returncode == 0:
                return command
    return lacking("Docker Compose 2 or later")


def read_yaml(path):
    return yaml.safe_load(path.read_text())


def prometheus_rules():
    groups = read_yaml(DEPLOY / "prometheus" / "rules.yml")["groups"]
    return {rule["alert"]: rule for group in groups for rule in group["rules"]}


def grafana_rules():
    groups = read_yaml(PROVISIONING / "alerting" / "rules.yml")["groups"]
    return {rule["title"]: rule for group in groups for rule in group["rules"]}


def query_of(grafana_rule):
    return grafana_rule["data"][0]["model"]["expr"]


def dashboard():
    return json.loads((DEPLOY / "grafana" / "dashboards" / "eurosent.json").read_text())
