"""A wheel built from the source distribution, under the oldest Python, with the pinned set."""

import zipfile

import pytest

from tests.install.checks import COMPILING, check_demo, check_replay
from tests.install.stranger import tool, uv
from tests.support import ROOT


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    uv("build", "--out-dir", out := tmp_path_factory.mktemp("dist"), ROOT)
    (built,) = out.glob("*.whl")
    return built


def test_the_wheel_has_every_file_of_the_packages_and_no_other(wheel):
    listed = tool(
        "git", "ls-files", "-co", "--exclude-standard", "eurosent_core", "services", cwd=ROOT
    )
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}

    assert packed == {name.removeprefix("services/") for name in listed.splitlines()}


@pytest.mark.parametrize("stranger", ["3.11"], indirect=True)
def test_the_wheel_compiles_once_into_the_users_home(stranger, wheel):
    stranger.install(wheel, "--constraint", ROOT / "constraints.txt")

    (notice,) = check_replay(stranger)
    assert notice.startswith(COMPILING)
    assert COMPILING not in check_demo(stranger)

    assert list(stranger.home.rglob("*.nbc"))
    assert not list(stranger.temporary.iterdir())
    # Nothing that a command imports may come from the development tools alone.
    stranger.run("python", "-c", IMPORT_EVERYTHING)


IMPORT_EVERYTHING = """
import importlib, pkgutil, eurosent, eurosent_core
for package in (eurosent, eurosent_core):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
"""
