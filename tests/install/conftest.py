from tempfile import TemporaryDirectory

import pytest

from tests.install.stranger import Stranger


@pytest.fixture
def stranger(request):
    # pytest's own folders are closed to other users.
    with TemporaryDirectory(prefix="eurosent-install-") as folder:
        yield Stranger(folder, request.param)
