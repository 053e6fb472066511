"""The project's Markdown pages as HTML, with their links turned to the served manual."""

import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from django.conf import settings
from markdown_it import MarkdownIt
from markdown_it.token import Token

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
CONTENTS = ""  # The README's name here.


class Page(NamedTuple):
    title: str
    html: str
    sections: list[tuple[str, str]]  # Each one's anchor and title.


def sources() -> dict[str, Path]:
    root: Path = settings.ASSETS
    named = {path.stem: path for path in (root / "docs").glob("*.md")}
    return {CONTENTS: root / "README.md", "changelog": root / "CHANGELOG.md", **named}


def images() -> dict[str, Path]:
    return {path.name: path for path in (settings.ASSETS / "docs" / "images").glob("*.png")}


@lru_cache(maxsize=64)
def rendered(text: str) -> Page:
    tokens, headings = _MARKDOWN.parse(text), []
    for token, following in pairwise(tokens):
        if token.type == "heading_open":
            title = "".join(part.content for part in following.children or ())
            anchor = re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")  # As the pages' links spell it.
            token.attrSet("id", anchor)
            headings.append((token.tag, anchor, title))
        for part in token.children or ():
            _relink(part)
    html = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    # What scrolls sideways must be within reach of the keyboard.
    html = html.replace("<table>", '<table tabindex="0">').replace("<pre>", '<pre tabindex="0">')
    return Page(headings[0][2], html, [(anchor, title) for tag, anchor, title in headings if tag == "h2"])


def _relink(token: Token) -> None:
    """All pages lie in one folder here."""
    for name in token.attrs.keys() & {"href", "src"}:
        path, mark, anchor = str(token.attrs[name]).partition("#")
        if path and ":" not in path:
            path = path.removeprefix("../").removeprefix("docs/").removesuffix(".md")
            token.attrSet(name, {"README": "./", "CHANGELOG": "changelog"}.get(path, path) + mark + anchor)
