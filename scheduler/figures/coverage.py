"""Too many rectangles for a browser, drawn as one image in which each counts by the area it covers."""

import base64
import io
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

Pixels = NDArray[np.floating]
Rectangles = tuple[Pixels, Pixels, Pixels, Pixels, NDArray[np.integer]]  # x0, x1, y0, y1 and paint.
PIECE = 1 << 15  # So many rectangles stay in the processor's cache.


def _snap(low: Pixels, high: Pixels, size: int) -> tuple[NDArray[np.int32], NDArray[np.int32], Pixels]:
    """Whole pixels, which tile without seams. What is thinner than one takes one, at less weight."""
    low, high = low.clip(0, size), high.clip(0, size)
    weight = high - low
    # Trimming both ends to the middle makes a thin span round to the pixel that its middle lies in.
    trim = (np.minimum(weight, 1) - 1) / 2
    first = np.minimum((low + trim + 0.5).astype(np.int32), size - 1)
    end = np.maximum((high - trim + 0.5).astype(np.int32), first + 1)
    return first, np.minimum(end, size), weight.clip(0.001, 1)


def coverage(pieces: Iterable[Rectangles], shape: tuple[int, int, int]) -> NDArray[np.float32]:
    """How much of each pixel each paint covers, as [x, y, paint]. The cost follows corners, not areas."""
    width, height, paints = shape
    grid = np.zeros((width + 1, height + 1, paints), np.float32)
    for x0, x1, y0, y1, paint in pieces:
        left, right, wide = _snap(x0, x1, width)
        top, bottom, high = _snap(y0, y1, height)
        weight = (wide * high).astype(np.float32)
        left, right = (x * ((height + 1) * paints) + paint for x in (left, right))
        for y, add, take in ((top * paints, left, right), (bottom * paints, right, left)):
            np.add.at(grid.reshape(-1), add + y, weight)
            np.subtract.at(grid.reshape(-1), take + y, weight)
    for column in range(width):
        grid[column + 1] += grid[column]
    return grid[:width, :height].cumsum(axis=1)


def png(covered: NDArray[np.float32], colours: Sequence[str], faintest: float) -> str:
    """The paints mixed by coverage, as a data URI. A pixel that anything touches is at least so opaque."""
    covered = covered.clip(0)
    tints = np.array([(*ImageColor.getrgb(colour), 1) for colour in colours], np.float32)
    mixed = (covered.reshape(-1, len(colours)) @ tints).reshape(*covered.shape[:2], 4)
    total = mixed[..., 3].copy()
    mixed /= np.maximum(total, 1e-9)[..., None]
    # Below the threshold lies only what rounding left in the running sums.
    mixed[..., 3] = np.where(total > 5e-4, 255 * (faintest + (1 - faintest) * total.clip(max=1)), 0)
    image = Image.fromarray(mixed.round().astype(np.uint8).transpose(1, 0, 2))
    file = io.BytesIO()
    image.quantize(method=Image.Quantize.FASTOCTREE).save(file, "PNG", compress_level=2)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
