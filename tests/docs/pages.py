"""The pages, as GitHub parses them."""

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELL = ("sh", "console")


class Block(NamedTuple):
    language: str
    text: str

    def commands(self):
        """One for each line, and for each program that a line leaves running."""
        lines = self.text.replace("\\\n", " ").splitlines()
        if self.language == "console":
            lines = [line[2:] for line in lines if line.startswith("$ ")]
        lines = [re.sub(r"(^|\s)# .*", "", line) for line in lines]
        return [
            part.strip() for line in lines for part in re.split(r" &(?: |$)", line) if part.strip()
        ]


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or ()]


def blocks(page, *languages):
    found = [Block(t.info, t.content) for t in _tokens(page) if t.type in ("fence", "code_block")]
    return [block for block in found if not languages or block.language in languages]


def code_spans(page):
    return [token.content for token in _inline(page) if token.type == "code_inline"]


def links(page):
    tokens = [token for token in _inline(page) if token.type in ("link_open", "image")]
    return [token.attrs.get("href") or token.attrs["src"] for token in tokens]


def anchors(page):
    found = []
    for opening, heading in pairwise(_tokens(page)):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            found.append(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-"))
    return {
        f"{name}-{earlier}" if (earlier := found[:place].count(name)) else name
        for place, name in enumerate(found)
    }


def name_of(page):
    return page.name
