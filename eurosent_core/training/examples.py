"""Labelled examples, as training and evaluation take them."""

from collections.abc import Sequence

from msgspec import Struct


class LabelledText(Struct, frozen=True, gc=False):
    """`relevant` is None where nobody judged it. An off-topic row's label teaches nothing.

    `lang` is the source's language tag, and `home` the outlet's country.
    """

    text: str
    label: str
    relevant: bool | None = None
    weight: float = 1.0
    lang: str | None = None
    home: str | None = None


def texts_of(examples: Sequence[LabelledText]) -> list[str]:
    return [example.text for example in examples]


def langs_of(examples: Sequence[LabelledText]) -> list[str | None]:
    return [example.lang for example in examples]


def homes_of(examples: Sequence[LabelledText]) -> list[str | None]:
    return [example.home for example in examples]


def may_train_on(source: str) -> bool:
    """X's terms forbid training on what is collected from it."""
    return source.strip().lower() != "x"
