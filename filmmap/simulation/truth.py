"""The exact film that a rendered flight shows."""

import numpy as np
import shapely

from filmmap.layer import Layer
from filmmap.simulation.farm import Field


def true_pieces(field: Field) -> tuple[Layer, float]:
    """Each piece's centre and area as far as the photos show it, and the square metres that they show."""
    seen = shapely.union_all([shot.footprint() for shot in field.shots])
    shapely.prepare(seen)
    texel_m = field.scene.texel_mm / 1000
    pieces = {
        piece.key: piece for shot in field.shots for piece in field.scene.pieces(shot.patch(field.scene.texel_mm))
    }
    rows = []
    for piece in pieces.values():
        down, across = np.nonzero(piece.mask)
        east, north = (piece.col + across + 0.5) * texel_m, -(piece.row + down + 0.5) * texel_m
        if (shown := shapely.contains_xy(seen, east, north)).any():
            centre = shapely.Point(east[shown].mean(), north[shown].mean())
            rows.append({"geometry": centre, "field": field.name, "area_cm2": shown.sum() * (100 * texel_m) ** 2})
    return Layer.from_rows(rows, geometry=object, field=object, area_cm2=float), seen.area
