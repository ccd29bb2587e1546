import re

import pytest

from tests.stored.samples import SAMPLES, current_formats, read
from tests.support import ROOT


@pytest.mark.parametrize(("name", "version"), current_formats().items())
def test_the_current_version_of_each_format_has_a_sample(name, version):
    sampled = [read(sample / "formats.json")["formats"].get(name) for sample in SAMPLES]

    assert version in sampled, "Run `python -m tests.stored.make RELEASE`, and commit its folder."


def test_no_versioned_format_is_overlooked():
    sources = [*(ROOT / "eurosent_core").rglob("*.py"), *(ROOT / "services").rglob("*.py")]
    # A report is written for others to read, and never opened again.
    stored = [path for path in sources if "reports" not in path.parts]
    versions = [
        (path.name, name)
        for path in stored
        for name in re.findall(r"^(\w*VERSION) = \d", path.read_text(), re.MULTILINE)
    ]

    assert len(versions) == len(current_formats()), versions
