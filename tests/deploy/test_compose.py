import re
from pathlib import Path

import pytest

from eurosent.settings import Settings, load_settings
from eurosent.web.guard import require_protection
from tests.deploy.compose import DEPLOY, read_yaml, resolve
from tests.support import ROOT

OURS = ("collector", "processor", "aggregator")
# The stack brings its own servers and ports, so a value meant for others must not reach it.
NOT_PASSED_ON = re.compile(r"(kafka|redis)_(?!partitions|keep_days)|(port|collector_name)$")


@pytest.fixture(scope="module")
def services():
    return resolve()


def test_every_container_restarts_is_checked_and_rotates_its_log(services):
    assert {*OURS, "kafka", "redis", "prometheus", "grafana"} <= services.keys()
    for service in services.values():
        assert service["restart"] == "unless-stopped"
        assert service["healthcheck"]["test"]
        assert service["logging"]["options"].keys() == {"max-size", "max-file"}
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"])


def test_ports_are_published_on_loopback_only(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    assert sorted(port["published"] for port in ports) == ["3000", "8050", "9090", "9092"]


def test_only_aggregators_can_reach_redis(services):
    networks = services["redis"]["networks"].keys()
    near = {name for name, service in services.items() if networks & service["networks"].keys()}
    assert near == {"redis", "aggregator"}


def test_no_password_is_shipped(services):
    names = [name for service in services.values() for name in service["environment"]]
    assert not [name for name in names if re.search("PASSWORD|SECRET|TOKEN|ANONYMOUS", name)]
    assert services["grafana"]["entrypoint"][1].endswith("/with-secrets.sh")


def test_data_is_kept_in_volumes_and_shipped_files_are_read_only(services):
    kept = {}
    for name, service in services.items():
        for volume in service.get("volumes", []):
            if volume["type"] == "bind":
                assert volume["read_only"]
                assert Path(volume["source"]).is_dir()
            else:
                kept[name] = volume["target"]
    assert kept["aggregator"] == services["aggregator"]["environment"]["EUROSENT_HISTORY_URL"]
    assert kept["kafka"] == services["kafka"]["environment"]["KAFKA_LOG_DIRS"]
    assert kept["grafana"] == services["grafana"]["environment"]["GF_PATHS_DATA"]
    assert kept["redis"] in services["redis"]["command"]
    assert f"--storage.tsdb.path={kept['prometheus']}" in services["prometheus"]["command"]


def test_nothing_keeps_a_service_from_scaling_and_prometheus_looks_each_up(services):
    jobs = read_yaml(DEPLOY / "prometheus" / "prometheus.yml")["scrape_configs"]
    assert [job["job_name"] for job in jobs] == list(OURS)
    for job in jobs:
        service, (lookup,) = services[job["job_name"]], job["dns_sd_configs"]
        assert not {"ports", "container_name", "hostname"} & service.keys()
        assert (lookup["names"], lookup["type"]) == ([job["job_name"]], "A")
        assert service["command"] == [job["job_name"], "--port", str(lookup["port"])]


@pytest.mark.parametrize("name", OURS)
def test_a_service_accepts_its_settings_with_no_variable_set(services, name, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for variable, text in services[name]["environment"].items():
        assert variable.removeprefix("EUROSENT_").lower() in Settings.model_fields
        monkeypatch.setenv(variable, text)
    settings = load_settings()
    assert settings.host == "0.0.0.0"
    if name == "aggregator":
        require_protection(settings)


def test_every_setting_that_a_user_may_choose_is_passed_on(services):
    fixed = services["aggregator"]["environment"].keys() - {
        "EUROSENT_LOG_FORMAT",
        "EUROSENT_HISTORY_URL",
    }
    names = {f"EUROSENT_{n.upper()}" for n in Settings.model_fields if not NOT_PASSED_ON.match(n)}
    given = resolve(**dict.fromkeys(names, "chosen"))["aggregator"]["environment"]
    assert {name for name, text in given.items() if text == "chosen"} == names - fixed


def test_secrets_in_an_env_file_arrive_unchanged_and_only_where_needed(tmp_path):
    (tmp_path / "env").write_text(
        "EUROSENT_X_BEARER_TOKEN=AAAA%2Fb%3D\nEUROSENT_WEBHOOK_URL='http://127.0.0.1:1/a?b=$c#d'\n"
    )
    services = resolve(tmp_path / "env")

    def holders(name, text):
        return {each for each in services if services[each]["environment"].get(name) == text}

    assert holders("EUROSENT_X_BEARER_TOKEN", "AAAA%2Fb%3D") == {"collector", "aggregator"}
    assert holders("EUROSENT_WEBHOOK_URL", "http://127.0.0.1:1/a?b=$c#d") == {"aggregator"}


def test_the_image_is_pinned_not_root_and_built_from_named_files():
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    assert re.findall(r"^USER (\S+)", dockerfile, re.MULTILINE) == ["10001"]
    for options in re.findall(r"pip (?:install|wheel) (.*)", dockerfile):
        assert "-c constraints.txt" in options or "--no-deps" in options
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in lines
    assert all((ROOT / line[1:]).exists() for line in lines if line.startswith("!"))
