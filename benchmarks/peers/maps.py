"""`lab similar` and `lab cluster` with scikit-learn, less the stems, stories and tone.

maps.py similar|cluster POSTS
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize


def similar(words, texts, space, points):
    terms = normalize(space.components_.T * space.singular_values_)
    asked = terms[words.vocabulary_["bank"]]
    nearest = (terms @ asked).argsort()[-11:]
    print(words.get_feature_names_out()[nearest])
    print([texts[row] for row in (points @ asked).argsort()[-10:]])
    return TruncatedSVD(2).fit_transform(terms[nearest]), None


def cluster(words, texts, space, points):
    from sklearn.cluster import KMeans
    from sklearn.manifold import TSNE

    means = KMeans(8, n_init=10, random_state=0).fit(points)
    telling = space.inverse_transform(means.cluster_centers_).argsort()[:, -8:]
    print(words.get_feature_names_out()[telling])
    print([texts[row] for row in (points @ means.cluster_centers_.T).argmax(axis=0)])
    return TSNE(metric="cosine", max_iter=400).fit_transform(points[:600]), means.labels_[:600]


if __name__ == "__main__":
    file = Path(sys.argv[2])
    texts = list(dict.fromkeys(json.loads(line)["text"] for line in file.read_bytes().splitlines()))
    words, space = TfidfVectorizer(stop_words="english", min_df=2), TruncatedSVD(100)
    points = normalize(space.fit_transform(words.fit_transform(texts)))
    places, colours = globals()[sys.argv[1]](words, texts, space, points)
    (figure := Figure()).subplots().scatter(*places.T, c=colours)
    figure.savefig(file.with_suffix(".svg"))
