"""The domain of eurosent: text, models, signals. No network, clock or terminal."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eurosent_core.classifier import Classifier

__all__ = ["Classifier"]


def __getattr__(name: str) -> Any:
    # Imported on first use: numpy and numba would slow every `eurosent --help`.
    if name == "Classifier":
        from eurosent_core.classifier import Classifier

        return Classifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
