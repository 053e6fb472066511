"""Where to print the captions of points, so that none covers another or a point."""

import math
from collections.abc import Sequence
from typing import NamedTuple

FONT_SIZE = 10
_LETTER, _LINE, _RADIUS = 6.2, 13, 8  # Pixels.
_POSITIONS = {
    "top center": (0, 1),
    "bottom center": (0, -1),
    "middle right": (1, 0),
    "middle left": (-1, 0),
    "top right": (1, 1),
    "top left": (-1, 1),
    "bottom right": (1, -1),
    "bottom left": (-1, -1),
}


class _Box(NamedTuple):
    x: float
    y: float
    half_width: float
    half_height: float

    def meets(self, other: "_Box") -> bool:
        across = abs(self.x - other.x) < self.half_width + other.half_width
        return across and abs(self.y - other.y) < self.half_height + other.half_height


def positions(points: Sequence[tuple[float, float, str]], width: float) -> list[str | None]:
    """Plotly's `textposition` for each caption, or None where it has no room. Points are in pixels, y up."""
    taken = [_Box(x, y, _RADIUS - 3, _RADIUS - 3) for x, y, _ in points]
    found: list[str | None] = []
    for x, y, text in points:
        half = _LETTER * len(text) / 2
        found.append(None)
        earlier = zip(points, found, strict=False)
        if any(at and same == text and math.dist((x, y), place) < _RADIUS for (*place, same), at in earlier):
            continue  # That caption serves both.
        for position, (right, up) in _POSITIONS.items():
            box = _Box(x + right * (half + _RADIUS), y + up * (_LINE / 2 + _RADIUS), half + 2, _LINE / 2 + 1)
            if half <= box.x <= width - half and box.y > _LINE / 2 and not any(map(box.meets, taken)):
                taken.append(box)
                found[-1] = position
                break
    return found
