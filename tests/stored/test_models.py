from importlib.metadata import version

import pytest

from eurosent_core import Classifier
from eurosent_core.errors import InputError
from eurosent_core.model.file import load_model, save_model
from tests.stored.samples import SAMPLES, read, readings
from tests.support import ROOT, eurosent

MODELS = [path for sample in SAMPLES for path in sorted(sample.glob("*.model"))]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_model_reads_posts_as_it_did(path):
    written = read(path.with_name("expected-models.json.xz"))
    expected = written["models"][path.stem]
    expected["scores"] = pytest.approx(expected["scores"], abs=1e-5)

    try:
        classifier = Classifier.load(path)
    except InputError as refusal:
        # Under the pinned scikit-learn every model must load; under another, say which to install.
        pins = (ROOT / "constraints.txt").read_text().splitlines()
        if f"scikit-learn=={version('scikit-learn')}" in pins:
            raise
        made_with = read(path.with_name("formats.json"))["libraries"]["scikit-learn"]
        if f"Install scikit-learn {made_with}" not in str(refusal):
            raise
        pytest.xfail(f"scikit-learn {version('scikit-learn')} cannot load it")

    assert readings(classifier, written["texts"]) == expected


def test_a_model_saved_again_keeps_the_id_that_its_counts_name(sample, tmp_path):
    model = load_model(sample / "default.model")
    save_model(model, tmp_path / "again.model")

    assert load_model(tmp_path / "again.model").id == model.id


def test_a_model_can_still_be_corrected(sample, tmp_path):
    wrong = "Euro zone finance ministers to discuss a haircut"
    rows = [f"{wrong} {number},negative\n" for number in range(5)]
    (tmp_path / "mended.csv").write_text("".join(["text,label\n", *rows]))
    base, out = sample / "default.model", tmp_path / "new.model"

    done = eurosent("train", tmp_path / "mended.csv", "--base", base, "--no-check", "--out", out)

    assert done.returncode == 0, done.stderr
    assert Classifier.load(base).classify([wrong]).labels == ["neutral"]
    texts = [wrong, "Euro zone economy grows 2 percent, beating forecasts"]
    assert Classifier.load(out).classify(texts).labels == ["negative", "positive"]
