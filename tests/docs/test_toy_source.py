"""The steps of contributing.md, in a copy of the package."""

import shutil

from tests.docs.pages import blocks, code_spans
from tests.runners.processes import running
from tests.support import ROOT, eurosent, wait_until

PAGE = ROOT / "docs/contributing.md"


def test_the_toy_source_is_counted_across_a_restart(tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "services/eurosent", tmp_path / "services/eurosent")
    (module,) = blocks(PAGE, "python")
    (row,) = [span for span in code_spans(PAGE) if "SourceKind(" in span]
    (package / "sources/toy.py").write_text(module.text, "utf-8")
    table, opening = package / "settings/source_kinds.py", "SOURCE_KINDS = {"
    table.write_text(table.read_text("utf-8").replace(opening, opening + row), "utf-8")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))

    assert "ok    toy" in eurosent("doctor", "--sources", "toy", cwd=tmp_path).stdout
    for _ in range(2):
        with running(tmp_path, "run", "--sources", "toy") as run:
            wait_until(run.healthy)
            before = run.distinct()
            wait_until(lambda: run.distinct() > before)  # noqa: B023
            assert run.metric("eurosent_posts", window="1h", topic="es", label="positive") > 0
            assert run.metric("eurosent_posts_accounted_total", outcome="repeated") == 0
