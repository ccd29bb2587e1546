import uuid

import pytest

from eurosent.history.history import keep_history
from eurosent.settings import load_settings
from eurosent.store import open_store


@pytest.fixture(params=["sqlite", "redis"])
def settings(request, tmp_path):
    if request.param == "sqlite":
        return load_settings(data_dir=tmp_path)
    url = f"redis://127.0.0.1:{request.getfixturevalue('redis_port')}"
    return load_settings(data_dir=tmp_path, redis_url=url, redis_prefix=uuid.uuid4().hex)


@pytest.fixture
def history(settings):
    with open_store(settings, create=True) as store:
        yield keep_history(store, settings)
