"""What every kind of imagery is turned into."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import shapely
from affine import Affine

COARSEST_MM = 25.0
CONTEXT_PIXELS = 64
"""Shown around the ground that a view measures, so that the detector sees no edge there."""


@dataclass(frozen=True)
class View:
    pixels: np.ndarray
    """RGB, uint8, rectified to the ground."""
    seen: np.ndarray
    """Non-zero where `pixels` shows real ground."""
    transform: Affine
    """From pixel corners to the survey's CRS."""
    pixel_m2: float
    """True area on the ground, free of the projection's scale."""
    region: shapely.Geometry
    """The ground that this view, and no other, measures."""


class ViewSource(Protocol):
    """One view's worth of work."""

    @property
    def name(self) -> str: ...

    @property
    def path(self) -> Path: ...

    def content_hash(self) -> str:
        """The SHA-256 of the file behind the view."""

    def placement(self) -> str:
        """All else that decides the view."""

    def view(self) -> View | None:
        """None if there is no ground to measure. Raises UnusableImage."""


def transformed[Shapes](geometry: Shapes, transform: Affine) -> Shapes:
    a, b, c, d, e, f = transform[:6]
    return shapely.transform(geometry, lambda x, y: (a * x + b * y + c, d * x + e * y + f), interleaved=False)


def polygonal[Shapes](geometry: Shapes) -> Shapes:
    """Valid polygons, without the stray lines and points that overlays and hand-drawn parcels leave."""
    return shapely.buffer(shapely.make_valid(geometry, method="structure", keep_collapsed=False), 0)
