"""The tables of the studies that need no labels."""

from collections.abc import Sequence

import numpy as np

from eurosent.reports.lab_report import Column, Section
from eurosent_core.lab.space import Space, flattened, nearest
from eurosent_core.lab.themes import Theme
from eurosent_core.model.terms import document_frequency

_COSINE = Column("cosine", "cosine", ".2f")
_MAPPED_TERMS, _MAPPED_STORIES = 32, 600
_MAP_NOTE = "The map keeps two directions of many, so trust the cosines over its distances."


def neighbours(
    space: Space, words: Sequence[str], texts: Sequence[str], limit: int
) -> list[Section]:
    asked = [space.term_of(word) for word in words]
    points = [*space.term_points[asked], *map(space.point_of, texts)]
    term_rows, post_rows, mapped = [], [], dict.fromkeys(asked)
    for query, point, own in zip([*words, *texts], points, asked + [-1] * len(texts), strict=True):
        found = zip(*nearest(space.term_points, point, limit + 1), strict=True)
        for term, cosine in [pair for pair in found if pair[0] != own][:limit]:
            term_rows.append({"query": query, "term": space.terms[term], "cosine": cosine})
            mapped[term] = None
        for row, cosine in zip(*nearest(space.post_points, point, limit), strict=True):
            post_rows.append({"query": query, "text": space.texts[row], "cosine": cosine})
    shown = list(mapped)[:_MAPPED_TERMS]
    names = [space.terms[term] for term in shown] + [f"“{text[:25]}”" for text in texts]
    places = flattened(np.vstack([space.term_points[shown], *points[len(asked) :]]))
    marked = [term in asked for term in shown] + [True] * len(texts)
    near, figures = Column("query", "near"), [("term_map", names, places, marked)]
    terms, posts = [near, _COSINE, Column("term", "term")], [near, _COSINE, Column("text", "post")]
    return [
        Section("terms", "Nearest terms", _MAP_NOTE, terms, term_rows, figures),
        Section("posts", "Nearest posts", "", posts, post_rows),
    ]


def commonest(space: Space, limit: int) -> list[Section]:
    stories = document_frequency(space.matrix)
    common, rows = np.argsort(-stories, kind="stable")[:_MAPPED_TERMS], []
    for term in common[:limit]:
        found, _ = nearest(space.term_points, space.term_points[term], 7)
        names = [space.terms[other] for other in found if other != term]
        rows.append({"term": space.terms[term], "stories": int(stories[term]), "nearest": names})
    columns = [Column("term", "term"), Column("stories", "stories", ","), Column("nearest", "near")]
    names, places = [space.terms[term] for term in common], flattened(space.term_points[common])
    figures = [("term_map", names, places, [False] * len(names))]
    return [Section("terms", "The commonest terms", _MAP_NOTE, columns, rows, figures)]


def themes(space: Space, found: Sequence[Theme], seed: int) -> list[Section]:
    rows = [
        {"theme": number, "stories": len(theme.rows), "posts": theme.posts, "tone": theme.tone}
        | {"terms": theme.terms, "examples": theme.examples}
        for number, theme in enumerate(found, 1)
    ]
    examples = [
        {"theme": number, "text": text}
        for number, theme in enumerate(found, 1)
        for text in theme.examples
    ]
    stories = np.concatenate([theme.rows for theme in found])
    owners = np.repeat(range(len(found)), [len(theme.rows) for theme in found])
    drawn = np.random.default_rng(seed).permutation(len(stories))[:_MAPPED_STORIES]
    number = Column("theme", "theme", "d")
    columns = [
        number, Column("stories", "stories", ","), Column("posts", "posts", ","),
        Column("tone", "tone", "+.2f"), Column("terms", "terms"),
    ]  # fmt: skip
    note = (
        "Tone is (positive − negative) / decided stories. The map is a t-SNE of a sample of them: "
        "near means alike, and long distances mean little."
    )
    figures = [
        ("theme_tones", found),
        ("theme_map", space.post_points[stories[drawn]], owners[drawn], seed),
    ]
    return [
        Section("themes", "Themes", note, columns, rows, figures),
        Section("examples", "Typical posts", "", [number, Column("text", "post")], examples),
    ]
