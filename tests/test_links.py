"""Every relative link in the repository's Markdown leads to a file, and to a heading in it."""

import re
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
TRACKED = subprocess.run(["git", "ls-files", "-z", "*.md"], cwd=ROOT, capture_output=True).stdout
PAGES = TRACKED.decode().split("\0")[:-1]  # Empty in a copy that has no repository.


def parsed(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub spells them: "The `llm` extra" is `the-llm-extra`."""
    tokens = parsed(page)
    titles = [tokens[at + 1] for at, token in enumerate(tokens) if token.type == "heading_open"]
    texts = ["".join(part.content for part in title.children) for title in titles]
    return {re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-") for text in texts}


def broken_links(page):
    parts = [part for token in parsed(page) for part in token.children or ()]
    links = [part.attrs.get("href") or part.attrs.get("src") for part in parts]
    return [link for link in links if link and not leads_somewhere(page, urlsplit(link))]


def leads_somewhere(page, link):
    if link.scheme:
        return True
    target = page.parent / unquote(link.path) if link.path else page
    return target.exists() and (not link.fragment or unquote(link.fragment) in anchors(target))


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    assert broken_links(ROOT / page) == []


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `llm` extra\n\n"
        "[fine](a.md#the-llm-extra) [far](https://example.org/b.md) `[code](b.md)`\n\n"
        "| Table |\n| --- |\n| [file](b.md) ![image](b.png) [heading](#comment) |\n\n"
        "```sh\n# comment\n```\n"
    )

    assert broken_links(page) == ["b.md", "b.png", "#comment"]
