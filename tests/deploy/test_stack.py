"""One run of the whole stack but Grafana, in which a shift is planted in the mock X stream."""

import math
import re
import threading
import urllib.error
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import redis

from eurosent.cluster.aggregator.service import DURABLE_REDIS
from tests.deploy.compose import dashboard, grafana_rules, prometheus_rules, query_of
from tests.deploy.stack import Stack, fetch
from tests.mocks.webhook import WebhookMock
from tests.mocks.x import XMock
from tests.runners.streams import shifted_stream
from tests.support import wait_until, write_posts

pytestmark = pytest.mark.timeout(600)

TOKEN = "dashboard-token"
SHIFT = timedelta(hours=8)


@contextmanager
def repeating(x, post):
    """A quiet stream would vouch for all time up to now, and so close the buckets too early."""
    done = threading.Event()

    def repeat():
        while not done.wait(2):
            x.add([post])

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def firing(stack):
    return [a["labels"] for a in stack.ask("alerts")["alerts"] if a["state"] == "firing"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    now = datetime.now(UTC)
    posts = shifted_stream(now - SHIFT - timedelta(days=6), days=7, shift_day=6)
    history = [post for post in posts if post.time < now - SHIFT - timedelta(hours=2)]
    calm = [post for post in posts[len(history) :] if post.time < now - SHIFT]
    shifted = [post for post in posts[len(history) + len(calm) :] if post.time < now]
    with (
        XMock(calm, keep_alive_s=math.inf) as x,
        WebhookMock() as hook,
        Stack(
            tmp_path_factory.mktemp("stack"),
            **x.env,
            EUROSENT_SOURCES="x",
            EUROSENT_WEBHOOK_URL=hook.url,
            EUROSENT_TOKEN=TOKEN,
            WARM_UP="last week.jsonl",
        ) as stack,
    ):
        for server in [stack.create(name).launch() for name in ("redis", "kafka")]:
            server.wait_ready()
        first = stack.create("aggregator")
        write_posts(first.path("/files/last week.jsonl"), history)
        for service in [first.launch(), stack.create("processor").launch()]:
            service.wait_ready()
        with repeating(x, calm[-1]):
            later = ("collector", "processor", "aggregator", "dashboard", "prometheus")
            for service in [stack.create(name).launch() for name in later]:
                service.wait_ready()
            watched = f"eurosent_closed_to_seconds > {calm[-1].time.timestamp() - 600}"
            wait_until(lambda: stack.query(watched), what="the calm hours to be scraped")
            # A rate needs a sample from before the posts arrive, from whoever will handle them.
            scraped = "count(eurosent_service_posts_total) == 5"
            wait_until(lambda: stack.query(scraped), what="all five services to be scraped")
            before = stack.query("eurosent_alert_active"), firing(stack)
        x.add(shifted)
        x.keep_alive_s = 1
        wait_until(lambda: firing(stack), what="a rule to fire")
        yield SimpleNamespace(
            stack=stack, x=x, hook=hook, before=before, posts=len(history + calm + shifted)
        )


def test_a_shift_in_the_x_stream_fires_the_shipped_rule_and_no_other(run):
    assert run.before == ([], [])
    (alert,) = firing(run.stack)
    assert (alert["alertname"], alert["direction"]) == ("SentimentShift", "negative")


def test_prometheus_grafana_and_the_webhook_tell_of_the_same_shift_once(run):
    (message,) = wait_until(lambda: run.hook.accepted, what="the webhook")
    (alert,) = firing(run.stack)
    ((seen_by_grafana, _),) = run.stack.query(query_of(grafana_rules()["SentimentShift"]))
    assert seen_by_grafana == {"topic": message["topic"], "direction": message["direction"]}
    assert seen_by_grafana.items() <= alert.items()


def test_every_replica_is_scraped_and_the_store_is_not_counted_twice(run):
    def replicas():
        return {labels["job"]: count for labels, count in run.stack.query("sum by (job) (up)")}

    wait_until(lambda: replicas() == {"collector": 1, "processor": 2, "aggregator": 2})
    counted = 'max(eurosent_posts_accounted_total{outcome="counted"})'
    wait_until(lambda: run.stack.query(counted) == [({}, run.posts)], what="every post")


def test_every_grafana_panel_has_data(run):
    board = dashboard()
    queries = [target["expr"] for panel in board["panels"] for target in panel.get("targets", [])]
    topic, window = board["templating"]["list"]
    assert topic["query"] == "label_values(eurosent_stories, topic)"
    assert "all" in run.stack.ask("label/topic/values", **{"match[]": "eurosent_stories"})

    def has_data(query):
        found = run.stack.query(query)
        return found and all(math.isfinite(value) for _, value in found)

    for span in window["query"].split(","):
        for query in queries:
            query = query.replace("$__rate_interval", "5m")
            query = query.replace("$topic", "all").replace("$window", span)
            wait_until(lambda query=query: has_data(query), 60, query)


def test_the_other_grafana_rules_are_quiet(run):
    # The shift came with hours of posts at once, and until then the pipeline did lag.
    for title in grafana_rules().keys() - {"SentimentShift"}:
        query = query_of(grafana_rules()[title])
        wait_until(lambda query=query: not run.stack.query(query), 60, title)


def test_every_metric_that_a_rule_names_is_exported(run):
    expressions = " ".join(rule["expr"] for rule in prometheus_rules().values())
    exported = run.stack.ask("label/__name__/values")
    assert set(re.findall(r"eurosent_\w+", expressions)) <= set(exported)


def test_the_published_port_leads_to_the_dashboard_and_keeps_its_guard(run):
    (published,) = run.stack.services["dashboard"]["ports"]
    url = f"http://127.0.0.1:{run.stack.ports[str(published['target'])]}/"
    assert "<title>" in fetch(url, {"Authorization": f"Bearer {TOKEN}"})
    with pytest.raises(urllib.error.HTTPError, match="401"):
        fetch(url)


def test_redis_is_durable(run):
    with redis.Redis("127.0.0.1", run.stack.ports["6379"], decode_responses=True) as client:
        assert client.config_get(*DURABLE_REDIS) == DURABLE_REDIS
    assert any(run.stack.replicas["redis"][0].path("/data").iterdir())


def test_the_services_write_nothing_in_their_read_only_folder_and_log_no_secret(run):
    for name in ("collector", "processor", "aggregator"):
        for container in run.stack.replicas[name]:
            assert {file.name for file in container.folder.iterdir()} <= {"log", "last week.jsonl"}
            assert not any(secret in container.log for secret in (TOKEN, run.x.token, run.hook.url))
