"""Shapes drawn into a label for each pixel."""

from collections.abc import Sequence

import numpy as np
import rasterio.features
import shapely
from affine import Affine

from filmmap.labels.example import BOXED, FILM, GROUND, IGNORED

_MARK_RADIUS = {FILM: 2, GROUND: 10, IGNORED: 10}
"""Pixels around a point or a line. Ground around a false alarm is ground too; ground around film is not film."""


def draw_labels(shapes: Sequence[tuple[shapely.Geometry, int]], size: tuple[int, ...], rest: int) -> np.ndarray:
    """`shapes` pairs an outline in pixels with its label. Where they overlap, film is on top."""
    labels = np.full(size[:2], rest, np.uint8)
    drawn = [
        (outline if outline.area else outline.buffer(_MARK_RADIUS.get(label, 1)), label)
        for wanted in (GROUND, IGNORED, BOXED, FILM)
        for outline, label in shapes
        if label == wanted and not outline.is_empty
    ]
    # Any transform but the identity spares a warning from rasterio.
    doubled = [(shapely.transform(outline, lambda points: 2 * points), label) for outline, label in drawn]
    return rasterio.features.rasterize(doubled, out=labels, transform=Affine.scale(2)) if drawn else labels
