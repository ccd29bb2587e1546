import uuid

import pytest

from eurosent.store import Store, StoreError
from eurosent.store.redis import RedisBackend
from eurosent.store.sqlite import SqliteBackend
from tests.web.harness import add_shift


@pytest.fixture
def store(tmp_path):
    with Store(SqliteBackend(tmp_path / "eurosent.sqlite")) as store:
        yield store


@pytest.fixture
def redis_store(redis_port):
    with Store(RedisBackend(f"redis://127.0.0.1:{redis_port}", uuid.uuid4().hex)) as store:
        yield store


@pytest.fixture(scope="session")
def shifted(tmp_path_factory):
    """A store with an open tone alert, for tests that only read."""
    with Store(SqliteBackend(tmp_path_factory.mktemp("shifted") / "eurosent.sqlite")) as store:
        add_shift(store)
        yield store


@pytest.fixture
def break_store(store, monkeypatch):
    """Make every read of the store fail, until the returned function is called."""

    def refuse(work):
        raise StoreError("The store is away.")

    def start():
        monkeypatch.setattr(store.backend, "read", refuse)
        return lambda: monkeypatch.delattr(store.backend, "read")

    return start


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error or a request to another host."""
    context = browser.new_context(viewport={"width": 1400, "height": 900})
    context.set_default_timeout(30_000)
    page, faults = context.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
    local = ("http://127.0.0.1", "file:", "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield page
    context.close()
    assert not faults
