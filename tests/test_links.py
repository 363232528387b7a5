"""Every relative link in the manual leads to a file, and to a heading if it names one."""

import re
from collections import Counter
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")])


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them: without punctuation, and numbered where a heading is repeated."""
    tokens, seen = parse(page), Counter()
    for position, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(part.content for part in tokens[position + 1].children)
            name = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            yield f"{name}-{seen[name]}" if seen[name] else name
            seen[name] += 1


def broken_links(page):
    parts = (part for token in parse(page) for part in token.children or ())
    for link in filter(None, (part.attrs.get("href") or part.attrs.get("src") for part in parts)):
        url = urlsplit(link)
        target = page.parent / unquote(url.path) if url.path else page
        if url.scheme:
            continue
        if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert list(broken_links(page)) == []


def test_a_broken_link_is_found(tmp_path):
    (page := tmp_path / "page.md").write_text(
        "# The `--flag`, again\n\n```\n# Code\n[a](in-code.md)\n```\n\n"
        "[a](#the---flag-again) [b](page.md#code) ![c](gone.png) [d](https://example.com/#x)\n\n"
        "| Table |\n|---|\n| [e](gone.md) |\n"
    )
    assert list(broken_links(page)) == ["page.md#code", "gone.png", "gone.md"]
