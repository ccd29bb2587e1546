"""TLS, logins, settings and `doctor`."""

import json
import logging

import pytest
from kafka.admin import UserScramCredentialUpsertion
from kafka.errors import KafkaConnectionError, KafkaTimeoutError

from eurosent.settings import load_settings
from eurosent.wire.archive import read_topic
from eurosent.wire.connection import BrokerError, connect, open_admin, tls_context
from eurosent_core.errors import InputError
from tests.cluster.harness import Cluster
from tests.cluster.servers import Kafka, Redis
from tests.cluster.traffic import day_of_posts
from tests.support import eurosent, wait_until, write_posts

PASSWORD = "open-sesame"


@pytest.fixture
def logins(cluster, kafka, certificate):
    with open_admin(cluster.settings) as admin:
        user = UserScramCredentialUpsertion("analyst", "SCRAM-SHA-512", PASSWORD)
        admin.alter_user_scram_credentials([user])
    trust = {"kafka_ca_file": certificate / "cert.pem"}
    scram = trust | {
        "kafka_servers": kafka.sasl_address,
        "kafka_username": "analyst",
        "kafka_password": PASSWORD,
    }
    own = {"kafka_cert_file": certificate / "cert.pem", "kafka_key_file": certificate / "key.pem"}
    return {
        "scram": scram,
        "plain": scram | {"kafka_sasl_mechanism": "plain"},
        "certificate": trust | own | {"kafka_servers": kafka.tls_address},
    }


@pytest.mark.parametrize("way", ["scram", "plain", "certificate"])
def test_every_service_works_over_tls_and_logs_no_secret(logins, way, tmp_path, kafka):
    given = logins[way] | {"redis_password": PASSWORD, "log_level": "debug"}
    with (
        Redis(tmp_path / "redis", password=PASSWORD) as redis,
        Cluster(tmp_path, kafka, redis, **given) as cluster,
    ):
        services = cluster.start("processor", "aggregator")
        sent = cluster.command("collector", write_posts(tmp_path / "a.jsonl", day_of_posts(0, 900)))
        wait_until(lambda: cluster.distinct() == 900)
        assert sent.returncode == 0
        assert PASSWORD not in sent.stderr + "".join(service.log for service in services)


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"kafka_password": "wrong"}, "refused the login"),
        ({"kafka_ca_file": None, "kafka_tls": True}, "kafka_ca_file"),
        ({"kafka_ca_file": None}, "TLS"),
    ],
)
def test_a_refused_connection_says_what_to_check(logins, changes, advice):
    settings = load_settings(**logins["scram"] | changes)
    with pytest.raises(BrokerError, match=advice), open_admin(settings) as admin:
        admin.list_topics()


def test_a_broker_that_hangs_up_on_a_login_is_explained_in_a_plain_sentence():
    def client(**_):
        cause = KafkaConnectionError("socket disconnected")
        logging.getLogger("kafka.net.manager").warning("Bootstrap failed: %s", cause)
        raise KafkaTimeoutError

    settings = load_settings(kafka_username="analyst", kafka_password="wrong")
    with pytest.raises(BrokerError, match=r"^Cannot use Kafka at 127.0.0.1:9092: it hung up, "):
        connect(client, settings)


def test_doctor_passes_a_sound_cluster_and_creates_nothing(cluster):
    done = cluster.command("doctor", "--json")
    assert done.returncode == 0
    assert [c["name"] for c in json.loads(done.stdout)] == [
        "settings",
        "model",
        "redis",
        "history",
        "kafka",
    ]
    with open_admin(cluster.settings) as admin:
        assert cluster.names.posts not in admin.list_topics()


def test_doctor_names_absent_servers_and_passes_a_broker_that_has_seen_no_group(tmp_path):
    kafka, redis = Kafka(tmp_path / "kafka"), Redis(tmp_path / "redis")
    with Cluster(tmp_path, kafka, redis) as cluster:
        checks = json.loads(cluster.command("doctor", "--json").stdout)
        assert [check["name"] for check in checks if not check["ok"]] == ["redis", "kafka"]
        with kafka, redis:
            cluster.produce([b"waiting"])
            done = cluster.command("doctor")
    assert done.returncode == 0, done.stdout
    assert "Records waiting: 1 for the processors" in done.stdout


def test_a_redis_that_can_forget_fails_doctor_and_worries_the_aggregator(cluster, tmp_path):
    options = "--appendfsync", "everysec", "--maxmemory-policy", "allkeys-lru"
    with Redis(tmp_path / "redis", *options) as careless:
        done = cluster.command("doctor", redis_url=careless.url)
        aggregator = cluster.launch("aggregator", redis_url=careless.url).wait_ready()
    assert done.returncode == 1
    for said in (done.stdout, aggregator.log):
        assert "`appendfsync everysec` and `maxmemory-policy allkeys-lru`, so it can lose" in said


def test_doctor_without_a_cluster_checks_the_model_and_the_folder(tmp_path):
    (tmp_path / "taken").write_text("not a model")
    quiet = {"cwd": tmp_path, "env": {"EUROSENT_SOURCES": "none"}}
    missing = {"EUROSENT_SOURCES": "files", "EUROSENT_FILES": "absent.jsonl"}
    assert eurosent("doctor", "--sources", "none", cwd=tmp_path, env=missing).returncode == 0
    done = eurosent("doctor", "--model", "taken", "--data-dir", "taken/data", **quiet)
    assert done.returncode == 1
    failed = [line.split(":")[0] for line in done.stdout.splitlines() if line.startswith("FAIL")]
    assert failed == ["FAIL  model", "FAIL  data folder"]


def test_servers_are_read_as_people_write_them():
    servers = load_settings(kafka_servers="kafka://a:1, b,[::1]:9093").kafka_servers
    assert servers == ["a:1", "b:9092", "[::1]:9093"]


@pytest.mark.parametrize(
    "given",
    [
        {"kafka_servers": f"me:{PASSWORD}@a:1"},
        {"kafka_servers": "a:99999"},
        {"kafka_password": PASSWORD},
        {"kafka_username": "me", "kafka_password": PASSWORD, "kafka_sasl_mechanism": "PLAIN"},
        {"kafka_ca_file": "no-such.pem"},
    ],
)
def test_unusable_settings_are_refused_without_their_values(given):
    with pytest.raises(InputError, match="kafka_") as refusal:
        tls_context(load_settings(**given))
    assert PASSWORD not in str(refusal.value)


@pytest.mark.parametrize("url", ["kafka://a:1", "kafka:///posts", f"kafka://me:{PASSWORD}@a:1/t"])
def test_a_mistyped_archive_address_is_explained(url):
    with pytest.raises(InputError, match="kafka://HOST:PORT/TOPIC") as refusal:
        next(read_topic(url, load_settings()))
    assert PASSWORD not in str(refusal.value)
