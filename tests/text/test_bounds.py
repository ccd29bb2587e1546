"""The tests of everything that kernels read, once more with every index checked."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKED = ("tests/text", "tests/model/test_classifier.py", "tests/fuzz/test_models.py")


@pytest.mark.timeout(900)
def test_no_kernel_strays_from_its_arrays(tmp_path):
    checks = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    options = ["-q", "-p", "tests.text.tight", "-k", "not strays and not headed"]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *options, *CHECKED],
        cwd=Path(__file__).parents[2], env=os.environ | checks, capture_output=True, text=True,
    )  # fmt: skip
    assert run.returncode == 0, run.stdout[-4000:]
