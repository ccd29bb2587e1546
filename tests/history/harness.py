"""Posts go in as the pipeline sends them, and are read back with pandas alone."""

import io
from dataclasses import replace
from functools import cache

import pandas as pd

from eurosent.history.upkeep import merge
from eurosent.reports.counts_csv import write_counts
from eurosent.store import Store
from eurosent.store.sqlite import SqliteBackend
from eurosent_core import Classifier
from eurosent_core.counting.scored import score
from eurosent_core.model.file import load_model
from eurosent_core.records import Batch

NOW = 1_800_000_000
DAY = 86_400


@cache
def built_in():
    return Classifier.load()


def contrary_model():
    """For it, good news is bad."""
    model = load_model(None)
    return replace(model, weights=model.weights[..., [1, 0, 2]], bias=model.bias[..., [1, 0, 2]])


@cache
def contrary():
    """Its stand-alone topic also counts some of the chatter."""
    return Classifier(contrary_model(), {"dogs": ["dog"]}, ["dogs"])


def commit(store, posts=(), now=NOW, classifier=None, **more):
    return store.commit([score(Batch(list(posts), **more), classifier or built_in())], now)


def merged(history):
    merge(history, list(history.committed_pieces().values()))
    return pd.read_parquet(history.folder.local)


def exported(store, width_s=3600):
    file = io.StringIO()
    write_counts(file, store, width_s=width_s)
    return file.getvalue()


def replay_of(posts, classifier, width_s=3600):
    with Store(SqliteBackend(None)) as store:
        commit(store, posts, classifier=classifier)
        return exported(store, width_s)
