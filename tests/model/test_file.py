import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest

from eurosent_core.errors import InputError
from eurosent_core.model.file import DEFAULT_MODEL, load_model, save_model


def test_a_saved_model_keeps_its_bytes_and_id(tmp_path):
    save_model(load_model(), tmp_path / "copy")
    assert load_model(tmp_path / "copy").id == load_model().id
    assert DEFAULT_MODEL.stat().st_size < 5_000_000


def rewritten(tmp_path, name, change):
    with zipfile.ZipFile(DEFAULT_MODEL) as old, zipfile.ZipFile(tmp_path / "m", "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return tmp_path / "m"


def test_a_changed_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="hash"):
        load_model(rewritten(tmp_path, "bias.npy", lambda data: data[:-1] + b"\1"))


def test_a_newer_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="Upgrade"):
        load_model(rewritten(tmp_path, "eurosent.json", lambda _: b'{"version": 99}'))


def test_arrays_that_do_not_fit_are_refused(tmp_path):
    model = load_model()
    save_model(replace(model, weights=model.weights[:, :5]), tmp_path / "m")
    with pytest.raises(InputError, match="weights"):
        load_model(tmp_path / "m")


@pytest.mark.parametrize(
    ("field", "change", "cause"),
    [
        ("weights", lambda weights: weights * 1e30, "out of range"),
        ("classes", lambda _: (), "classes"),
        ("vocabulary", lambda terms: [terms[1], *terms[1:]], "repeated"),
        ("vocabulary", lambda terms: ["a b c d", *terms[1:]], "three parts"),
        ("trained_period", lambda _: ("then", "now"), "then"),
    ],
)
def test_values_that_training_never_writes_are_refused(tmp_path, field, change, cause):
    model = load_model()
    save_model(replace(model, **{field: change(getattr(model, field))}), tmp_path / "m")
    with pytest.raises(InputError, match=cause):
        load_model(tmp_path / "m")


@pytest.mark.parametrize("size", [0, 100, 300_000])
def test_a_cut_file_is_refused(tmp_path, size):
    (tmp_path / "m").write_bytes(DEFAULT_MODEL.read_bytes()[:size])
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "m")


def test_heavy_libraries_load_only_when_needed():
    code = """import sys, eurosent_core.errors
assert "numpy" not in sys.modules
eurosent_core.Classifier.load().classify(["Euro falls"])
assert not {"sklearn", "nltk", "scipy.sparse"} & set(sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
