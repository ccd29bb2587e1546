"""The periods whose texts a model has seen."""

from eurosent_core.model.file import Model

Period = tuple[str, str]  # the first and the last day, as ISO dates

# A model's file holds one period, which for the built-in model is that of its Reuters headlines.
# Its other dated sets are known by their names, which `train --base` hands on.
_PERIODS_OF_SETS: dict[str, Period] = {
    "ecosent": ("2015-01-01", "2015-12-31"),
    **{
        f"headlines-{lang}": ("2020-01-02", "2026-08-21")
        for lang in ("de", "en", "es", "fr", "it", "nl")
    },
}


def trained_periods(model: Model) -> list[Period]:
    """In order, with those that overlap joined."""
    periods = [model.trained_period, *(_PERIODS_OF_SETS.get(each.name) for each in model.data)]
    joined: list[Period] = []
    for first, last in sorted(filter(None, periods)):
        if joined and first <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(last, joined[-1][1]))
        else:
            joined.append((first, last))
    return joined
