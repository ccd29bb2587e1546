import shutil
import subprocess
import sys

from tests.support import ROOT

HEAD = "from eurosent_core.kernels.arrays import kernel\n"
INNER = HEAD + "@kernel\ndef inner():\n    return {}\n"
OUTER = HEAD + "from eurosent_core.inner import inner\n@kernel\ndef outer():\n    return inner()\n"


def test_an_upgrade_that_changes_only_what_a_kernel_calls_takes_effect(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    core = shutil.copytree(ROOT / "eurosent_core", tmp_path / "eurosent_core", ignore=ignored)
    (core / "outer.py").write_text(OUTER)
    call = [sys.executable, "-B", "-c", "from eurosent_core.outer import outer; print(outer())"]

    for answer in (1, 2):
        (core / "inner.py").write_text(INNER.format(answer))
        assert int(subprocess.check_output(call, cwd=tmp_path)) == answer


def test_an_edit_that_no_kernel_can_reach_compiles_nothing(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    core = shutil.copytree(ROOT / "eurosent_core", tmp_path / "eurosent_core", ignore=ignored)
    (core / "inner.py").write_text(INNER.format(1))
    script = "from eurosent_core.inner import inner; inner(); print(len(inner.stats.cache_hits))"
    call = [sys.executable, "-B", "-c", script]

    assert int(subprocess.check_output(call, cwd=tmp_path)) == 0
    (core / "unrelated.py").write_text("ANSWER = 2\n")
    assert int(subprocess.check_output(call, cwd=tmp_path)) == 1
