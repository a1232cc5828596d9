"""The pieces of film in one view."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine

from filmmap.inference.opening import Finder
from filmmap.layer import Layer
from filmmap.mapping.finding import find_pieces
from filmmap.mapping.outlines import lengths_of
from filmmap.mapping.overlay import overlay_jpeg
from filmmap.sources.view import CONTEXT_PIXELS, View, transformed

_PHOTO_SIDE = 1200


@dataclass(frozen=True)
class Measurement:
    region: shapely.Geometry
    observed_m2: float
    pixel_mm: float
    pieces: Layer
    """All that reach into the region. `owned` is the share that lies in it; `on_seam` marks those near its edge."""
    photo: bytes
    photo_transform: Affine
    """From the unit square to the survey's CRS."""


def measure(view: View, model: Finder, tile: int) -> Measurement:
    region = transformed(view.region, ~view.transform)
    wanted, pixel_cm = region.convex_hull.buffer(CONTEXT_PIXELS / 4, quad_segs=1), 100 * math.sqrt(view.pixel_m2)
    found = find_pieces(model, view.pixels, 10 * pixel_cm, tile, wanted, view.seen)

    interior = region.buffer(-1.5, join_style="mitre")
    shapely.prepare([region, interior])
    traced = found.pieces.take(shapely.intersects(region, found.pieces["geometry"]))
    outlines = traced["geometry"]
    on_seam = ~shapely.contains(interior, outlines)
    owned = np.ones(len(traced))
    owned[on_seam] = shapely.area(shapely.intersection(region, outlines[on_seam])) / shapely.area(outlines[on_seam])
    outlines = transformed(outlines, view.transform)
    pieces = Layer(
        {
            "geometry": outlines,
            "area_cm2": traced["pixels"] * pixel_cm**2,
            "length_cm": 100 * lengths_of(outlines),
            "score": traced["score"],
            "owned": owned,
            "on_seam": on_seam,
        }
    )
    photo, shown = overlay_jpeg(view.pixels, found.mask, _PHOTO_SIDE, view.seen)
    observed_m2 = region.area * view.pixel_m2
    return Measurement(
        view.region,
        observed_m2,
        10 * pixel_cm,
        pieces.take(owned * traced["pixels"] > 0.1),
        photo,
        view.transform @ Affine.scale(*shown),
    )
