"""Long names, shortened so that they can still be told apart."""

import re
from collections.abc import Callable

_PARTS = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)  # A number or a word is not cut in two for being alike.


def shortened(names: list[str], room: int) -> list[str]:
    """Each in at most `room` characters. What all end with goes first, and then what all begin with."""
    if all(len(name) <= room for name in names):
        return names
    rests = [_PARTS.findall(name) for name in names]
    before = after = ""
    if len(set(names)) > 1:
        if alike := _alike([parts[:0:-1] for parts in rests]):
            rests, after = [parts[:-alike] for parts in rests], "…"
        too_long = any(len("".join(parts) + after) > room for parts in rests)
        if too_long and (alike := _alike([parts[:-1] for parts in rests])):
            rests, before = [parts[alike:] for parts in rests], "…"
    texts = [before + "".join(parts) + after for parts in rests]
    half = room // 2
    cuts: list[Callable[[str], str]] = [
        lambda text: "…" + text[1 - room :],
        lambda text: text[:half] + "…" + text[half + 1 - room :],
        lambda text: text[: room - 1] + "…",
    ]
    tried = ([text if len(text) <= room else cut(text) for text in texts] for cut in cuts)
    return max(tried, key=lambda labels: len(set(labels)))


def _alike(rows: list[list[str]]) -> int:
    """How many parts they all begin with."""
    differing = (at for at, parts in enumerate(zip(*rows, strict=False)) if len(set(parts)) > 1)
    return next(differing, min(map(len, rows)))
