from dataclasses import replace

from eurosent_core.model.file import load_model
from eurosent_core.model.inspection import describe


def test_a_model_names_every_period_that_it_has_seen_once():
    built_in = load_model()
    corrected = replace(built_in, trained_period=("2007-01-01", "2024-05-01"))

    assert [first[:4] for first, _ in describe(built_in)["trained_periods"]] == [
        "2007",
        "2015",
        "2020",
    ]
    assert describe(corrected)["trained_periods"] == [("2007-01-01", "2026-08-21")]
    assert describe(replace(built_in, data=(), trained_period=None))["trained_periods"] == []
