"""The front door. It stands above the lab, so that it can serve the lab's models too."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from eurosent_core.model.classifier import BaseClassifier, HeadLearner
from eurosent_core.model.file import load_model


class Classifier(BaseClassifier):
    """A frozen model of any recipe, ready to serve. Safe to share between threads.

    >>> result = Classifier.load().classify(["Spanish unemployment falls to a record low"])
    >>> result.labels, result.relevant, result.topics
    (['positive'], [True], [('es', 'jobs')])
    """

    @classmethod
    def load(
        cls,
        path: Path | str | None = None,
        topics: Mapping[str, Sequence[str]] | None = None,
        standalone_topics: Collection[str] = (),
    ) -> "Classifier":
        """The model at `path`, or the built-in one. `topics` maps your own names to words and
        phrases. Only words added to a built-in name make a post relevant. The counting step
        also counts the irrelevant posts of `standalone_topics`, in those topics alone.
        """
        return cls(load_model(path), topics, standalone_topics)

    def _load_head(self, data: bytes) -> HeadLearner:
        from eurosent_core.lab.head import load_head  # slow to import, and few models have one

        return load_head(data).probabilities
