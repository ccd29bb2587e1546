"""`train`, `evaluate` and `relabel` with scikit-learn and with fastText.

training.py JOB MODEL FILE
"""

import csv
import json
import sys
from pathlib import Path


def labelled(file):
    with file.open(encoding="utf-8", newline="") as rows:
        return zip(*((row["text"], row["label"]) for row in csv.DictReader(rows)), strict=True)


def posts(file):
    return list(dict.fromkeys(json.loads(line)["text"] for line in file.read_bytes().splitlines()))


def write_doubts(file, texts, margins):
    with file.with_suffix(".doubts").open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows(sorted(zip(margins, texts, strict=True))[:200])


def sklearn_train(model, file):
    import joblib
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    terms = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    pipeline = make_pipeline(terms, LogisticRegression(C=4, max_iter=300))
    joblib.dump(pipeline.fit(*labelled(file)), model)


def sklearn_evaluate(model, file):
    import joblib
    from sklearn.metrics import classification_report

    texts, labels = labelled(file)
    print(classification_report(labels, joblib.load(model).predict(texts)))


def sklearn_relabel(model, file):
    import joblib

    shares = joblib.load(model).predict_proba(texts := posts(file))
    shares.sort()
    write_doubts(file, texts, shares[:, -1] - shares[:, -2])


def one_line(text):
    return text.lower().replace("\n", " ")


def for_fasttext(file):
    texts, labels = labelled(file)
    lines = map("__label__{} {}\n".format, labels, map(one_line, texts))
    (own := file.with_suffix(".txt")).write_text("".join(lines), encoding="utf-8")
    return str(own)


def fasttext_train(model, file):
    import fasttext

    # Its tutorial's settings. The default of two million buckets would make a file of 800 MB.
    options = {"lr": 0.5, "epoch": 25, "wordNgrams": 2, "bucket": 200_000, "dim": 50}
    fasttext.train_supervised(for_fasttext(file), **options, thread=1, verbose=0).save_model(model)


def fasttext_evaluate(model, file):
    import fasttext

    print(fasttext.load_model(model).test_label(for_fasttext(file)))


def fasttext_relabel(model, file):
    import fasttext

    _, shares = fasttext.load_model(model).predict(list(map(one_line, texts := posts(file))), k=2)
    write_doubts(file, texts, [first - second for first, second in shares])


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2], Path(sys.argv[3]))
