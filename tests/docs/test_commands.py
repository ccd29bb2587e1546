"""Each page's commands and Python, run in order in a folder of invented files.

A new command that needs a file gets one in inputs.py.
"""

import re
import shutil
import sys
from contextlib import ExitStack

import msgspec
import pytest

from eurosent.wire.rejects import pack_reject
from eurosent.wire.sender import Sender
from eurosent_core.records import Batch, Reject
from tests.cluster.harness import Cluster
from tests.cluster.servers import Kafka, Redis
from tests.deploy.compose import program
from tests.docs import inputs
from tests.docs.pages import PAGES, SHELL, blocks, name_of
from tests.docs.terminal import Terminal
from tests.docs.unrun import check_make, check_of, words_of
from tests.mocks import FeedMock, JetstreamMock, WebhookMock, XMock

# These get the checks of unrun.py. Everything else is run.
NOT_RUN = {
    "docker compose ": "it needs an engine; what it runs in an aggregator is run here",
    "make chaos": "it takes minutes; tests/cluster/test_chaos.py runs a short one",
    "make test": "it is what runs this",
    "pip install ": "it needs the network; tests/install does it",
    "python -m training.build": "it needs the reference data, and would replace the built-in model",
    "kafka-consumer-groups.sh": "Kafka's scripts are not among the jars that the tests fetch",
}
IN_AGGREGATOR = re.compile(r"docker compose exec (?:-T )?aggregator (eurosent .*)")
OF_CLUSTER = re.compile(r"eurosent (collector|processor|aggregator|rejects)")
NEEDS_CLUSTER = re.compile(
    f"kafka://|EUROSENT_(KAFKA|REDIS)|{IN_AGGREGATOR.pattern}|{OF_CLUSTER.pattern}"
)
# Before adding a program, see that its defaults lead to no server but the test's own.
KNOWN = re.compile(r"(\w+=\S+ )*(export|eurosent|curl|promtool|prometheus|cp|mv|mkdir) ")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    inputs.write_inputs(folder := tmp_path_factory.mktemp("inputs"))
    inputs.fill_store(data_dir=folder / "eurosent-data")
    return folder


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its topics have the default names, and hold some posts and a reject."""
    folder = tmp_path_factory.mktemp("cluster")
    with (
        Kafka(folder / "kafka") as kafka,
        Redis(folder / "redis") as redis,
        Cluster(folder, kafka, redis, kafka_prefix="eurosent", sources=None) as started,
    ):
        *posts, last = inputs.posts()
        reject = Reject("archive", "line 1", "an earlier release failed", msgspec.json.encode(last))
        with Sender(started.settings) as sender:
            sender.send_batch(Batch(posts), inputs.NOW.timestamp())
            sender.send([pack_reject(started.names.rejects, reject)])
        yield started


@pytest.fixture
def terminal(tmp_path, files):
    with ExitStack() as stack:
        mocks = JetstreamMock(), FeedMock(inputs.posts()[-2:]), XMock(), WebhookMock("slack")
        bluesky, feed, x, slack = map(stack.enter_context, mocks)
        env = {
            "EUROSENT_JETSTREAM_URLS": bluesky.url,
            "EUROSENT_FEEDS": feed.url,
            "EUROSENT_X_URL": x.url,
            "EUROSENT_SLACK_WEBHOOK_URL": slack.url,
        }
        places = {
            r"https://hooks\.slack\.com/\S*": slack.url,
            r"https://\w+\.example/\w+": feed.url,
        }
        opened = Terminal(shutil.copytree(files, tmp_path / "work"), env, places)
        stack.callback(opened.interrupt)
        yield opened


def enter(terminal, command, cluster):
    if command.startswith(tuple(NOT_RUN)):
        check_of(command)(words_of(command))
        if inside := IN_AGGREGATOR.match(command):
            terminal.enter(inside[1], **cluster.env())
    elif command.startswith("make "):
        # Building .venv is what make does before any test.
        terminal.enter(check_make(words_of(command))[-1].replace("exec .venv/bin/", ""))
        terminal.interrupt()
    else:
        assert KNOWN.match(command), f"neither KNOWN nor NOT_RUN covers: {command}"
        if command.startswith(("promtool", "prometheus", "curl")):
            program(command.split()[0])
        terminal.enter(command, **cluster.env() if OF_CLUSTER.search(command) else {})


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, *SHELL, "python")], ids=name_of)
def test_the_page_works_as_typed(page, terminal, request):
    cluster = None
    if any(NEEDS_CLUSTER.search(block.text) for block in blocks(page, *SHELL)):
        cluster = request.getfixturevalue("cluster")
        terminal.places |= {
            r"127\.0\.0\.1:9092": cluster.given["kafka_servers"],
            r"redis://127\.0\.0\.1:6379/0": cluster.given["redis_url"],
        }
    for block in blocks(page, *SHELL, "python"):
        if block.language == "python":
            terminal.run(sys.executable, "-c", block.text)
            continue
        if "127.0.0.1:8050/" in block.text:
            terminal.enter("eurosent run")
        elif "--warm-up" in block.text:
            shutil.rmtree(terminal.folder / "eurosent-data")
        for command in block.commands():
            enter(terminal, command, cluster)
        terminal.interrupt()
