import shutil
import subprocess
import sys

from tests.support import ROOT

HEAD = "from eurosent_core.text.arrays import kernel\n"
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
