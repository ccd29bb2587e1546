import os
import tempfile

import pytest

from eurosent.cli.first_start import find_cache_folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", {"HOME": os.devnull})
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"eurosent-cache-{os.geteuid()}"


def test_a_user_with_no_home_gets_a_private_folder(folder):
    find_cache_folder()

    assert os.environ["XDG_CACHE_HOME"] == str(folder)
    assert folder.stat().st_mode & 0o777 == 0o700


def test_a_home_that_can_be_written_is_left_alone(folder):
    os.environ["HOME"] = str(folder.parent)

    find_cache_folder()

    assert "XDG_CACHE_HOME" not in os.environ


@pytest.mark.parametrize("fault", ["open to all", "a link", "a file", "another user's"])
def test_a_folder_that_others_could_have_filled_is_not_used(folder, fault, monkeypatch):
    if fault == "open to all":
        folder.mkdir()
        folder.chmod(0o777)
    elif fault == "a link":
        folder.symlink_to(folder.parent)
    elif fault == "a file":
        folder.touch(0o600)
    else:
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)

    find_cache_folder()

    assert "XDG_CACHE_HOME" not in os.environ
