import pytest

from eurosent.files.options import ReadOptions
from eurosent.files.posts.archive import read_archive
from eurosent_core.records import Batch


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes under a name that gives no hint of the format."""

    def save(content, name="file"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    """Reads content, or a path, as an archive, into one batch."""

    def read(content, on_note=None, **options):
        path = saved(content) if isinstance(content, str | bytes) else content
        whole = Batch()
        for batch in read_archive([path], ReadOptions(**options), on_note=on_note):
            whole.extend(batch)
        return whole

    return read
