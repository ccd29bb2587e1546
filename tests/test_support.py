import pytest

from tests.support import lacking, shared_file


@pytest.mark.parametrize("ask", [shared_file, lacking])
@pytest.mark.parametrize(("ci", "outcome"), [("true", pytest.fail), ("", pytest.skip)])
def test_what_is_missing_fails_in_ci_and_skips_elsewhere(monkeypatch, ask, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match="no-such") as raised:
        ask("no-such-thing")
    assert raised.type is outcome.Exception


def test_the_index_of_sample_files_is_there():
    """The tests of the samples are made from it, so without it there are none to fail."""
    assert "kind" in shared_file("formats/expected.json").read_text()
