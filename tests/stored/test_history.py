import pytest

from tests.stored.samples import SAMPLES, assert_as_written, history_rows, read


@pytest.mark.parametrize(
    "sample", [s for s in SAMPLES if (s / "history").exists()], ids=lambda s: s.name
)
def test_the_history_opens_whole(sample):
    expected = read(sample / "expected-history.json.xz")

    assert len(expected) == 3
    assert_as_written(history_rows(sample / "history"), expected)
