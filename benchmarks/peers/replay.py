"""Replay's job as an analyst would write it with pandas and scikit-learn.

replay.py train MODEL LABELLED...
replay.py MODEL ARCHIVE OUT
"""

import base64
import io
import json
import sys
from pathlib import Path

import joblib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

TOPICS = {
    "at": "austria|vienna", "be": "belgi", "bg": "bulgaria", "cy": "cypr|nicosia",
    "de": "german|berlin|merkel|bundesbank", "ee": "estonia", "es": "spain|spanish|madrid",
    "fi": "finland|finnish", "fr": "france|french|paris", "gr": "greece|greek|athens",
    "hr": "croatia", "ie": "ireland|irish|dublin", "it": "ital|rome", "lt": "lithuania",
    "lu": "luxembourg", "lv": "latvia", "mt": "malta|maltese", "nl": "netherlands|dutch",
    "pt": "portug|lisbon", "si": "sloven", "sk": "slovak", "ecb": "ecb|draghi|trichet",
    "jobs": "job|unemploy|wage", "growth": "growth|gdp|recession|output",
    "inflation": "inflation|cpi|prices", "debt": "debt|deficit|bond|bailout",
    "banks": "bank|lender|loan", "markets": "shares|stocks|forex|yield",
}  # fmt: skip
PLACE = "|".join(["euro", *list(TOPICS.values())[:22]])


def train(model, *files):
    rows = pd.concat(map(pd.read_csv, files))
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    terms = vectorizer.fit_transform(rows.text)
    judged = rows.relevant.notna().to_numpy()
    label = LogisticRegression(max_iter=300).fit(terms, rows.label)
    relevance = LogisticRegression().fit(terms[judged], rows.relevant[judged] == "yes")
    joblib.dump((vectorizer, label, relevance), model)


def replay(model, archive, out):
    vectorizer, label, relevance = joblib.load(model)
    read = pd.read_json(archive, lines=True, dtype=False)
    read["time"] = pd.to_datetime(read.time, errors="coerce", utc=True)
    bad = read.time.isna() | read.text.isna() | (read.text.str.len() > 65_536)
    posts = read[~bad].drop_duplicates("id").copy()

    clean = posts.text.str.lower().str.replace(r"^rt @\w+:|https?://\S+|@\w+", " ", regex=True)
    terms = vectorizer.transform(clean)
    known = terms.getnnz(axis=1) > 0
    posts["label"] = label.predict(terms)
    keep = known & relevance.predict(terms) & clean.str.contains(rf"\b(?:{PLACE})")
    counted, clean = posts[keep].copy(), clean[keep]

    counted["words"] = clean.str.replace(r"\W+", " ", regex=True).str.strip()
    counted["day"] = counted.time.dt.floor("D")
    counted["story"] = ~counted.sort_values("time").duplicated(["day", "words"])
    counted["time"] = counted.time.dt.floor("5min")
    by_topic = pd.concat(
        [counted.assign(topic="all")]
        + [counted[clean.str.contains(rf"\b(?:{w})")].assign(topic=t) for t, w in TOPICS.items()]
    )
    grouped = by_topic.groupby(["time", "topic", "label"]).story
    counts = grouped.size().unstack(fill_value=0)
    counts = counts.join(grouped.sum().unstack(fill_value=0), rsuffix="_stories")

    stories = counts.xs("all", level="topic").filter(like="_stories")
    hourly = stories.resample("h").sum()
    total, negative = hourly.sum(axis=1), hourly.negative_stories
    usual = (negative.rolling(672).sum() / total.rolling(672).sum()).shift(24)
    excess = (negative - total * usual).ewm(halflife=12).mean()
    unusual = (excess / excess.rolling(1344).std()).abs() > 3.2
    alerts = [
        {"time": str(time), "examples": counted.text[counted.time <= time].tail(5).tolist()}
        for time in hourly.index[unusual & ~unusual.shift(fill_value=False)]
    ]

    out = Path(out)
    out.mkdir(exist_ok=True)
    counts.to_csv(out / "counts.csv")
    read[bad].to_json(out / "rejects.jsonl", lines=True, orient="records", date_format="iso")
    (out / "alerts.jsonl").write_text("".join(json.dumps(alert) + "\n" for alert in alerts))
    summary = {"read": len(read), "counted": len(counted), "undecided": int(np.sum(~known))}
    (out / "summary.json").write_text(json.dumps(summary))
    daily = stories.resample("D").sum()
    _, (upper, lower) = plt.subplots(2, figsize=(10, 6))
    upper.plot((daily.positive_stories - daily.negative_stories) / daily.sum(axis=1))
    lower.plot(daily.sum(axis=1))
    plt.savefig(picture := io.BytesIO())
    image = base64.b64encode(picture.getvalue()).decode()
    (out / "report.html").write_text(f'<p>{summary}</p><img src="data:image/png;base64,{image}">')


if __name__ == "__main__":
    train(*sys.argv[2:]) if sys.argv[1] == "train" else replay(*sys.argv[1:])
