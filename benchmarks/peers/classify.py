"""`classify FILE --format jsonl` with fastText, and with scikit-learn.

classify.py LIBRARY MODEL FILE
"""

import json
import sys
from pathlib import Path

from benchmarks.peers.training import one_line


def fasttext_labels(model, texts):
    import fasttext

    labels, shares = fasttext.load_model(model).predict(list(map(one_line, texts)))
    return [label[0] for label in labels], [float(share[0]) for share in shares]


def sklearn_labels(model, texts):
    import joblib

    shares = (pipeline := joblib.load(model)).predict_proba(texts)
    return pipeline.classes_[shares.argmax(axis=1)].tolist(), shares.max(axis=1).tolist()


if __name__ == "__main__":
    library, model, file = sys.argv[1:]
    posts = list(map(json.loads, Path(file).read_bytes().splitlines()))
    answers = globals()[f"{library}_labels"](model, [post["text"] for post in posts])
    for post, label, score in zip(posts, *answers, strict=True):
        print(json.dumps({**post, "label": label, "score": score}))
