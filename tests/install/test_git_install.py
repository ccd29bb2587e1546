"""The last commit, under the newest Python, with the newest libraries and a read-only home."""

import shutil

import pytest

from tests.install.checks import COMPILING, check_demo, check_replay
from tests.install.stranger import NEWEST_PYTHON
from tests.stored.samples import SAMPLES
from tests.support import ROOT


@pytest.mark.parametrize("stranger", [NEWEST_PYTHON], indirect=True)
def test_an_install_from_git_compiles_once_even_with_a_read_only_home(stranger):
    stranger.install(f"git+{ROOT.as_uri()}")
    stranger.home.chmod(0o555)

    assert check_demo(stranger).count(COMPILING) == 1
    assert check_replay(stranger) == []

    assert not list(stranger.home.iterdir())
    # The scikit-learn here is the newest, and so not the one that wrote this model.
    model = shutil.copy(SAMPLES[0] / "rbf-on-lsa.model", stranger.work)
    text = "Euro zone economy shrinks as recession deepens"
    out, errors = stranger.run("eurosent", "classify", "--model", model, "--text", text)
    assert "negative" in out, errors
