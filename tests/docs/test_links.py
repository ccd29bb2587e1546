from urllib.parse import unquote, urlsplit

import pytest

from tests.docs.pages import PAGES, anchors, links, name_of


def targets(page):
    for link in links(page):
        address = urlsplit(link)
        if not address.scheme:
            target = (page.parent / unquote(address.path)).resolve() if address.path else page
            yield link, target, unquote(address.fragment)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_and_anchors_resolve(page):
    broken = [
        link
        for link, target, anchor in targets(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]

    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {target for page in PAGES for _, target, _ in targets(page) if target != page}

    assert set(PAGES[1:]) - linked == set()
