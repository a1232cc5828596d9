"""The layout of a rendered farm: its fields, the flight over them and the quadrats dug in them."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from pyproj import CRS

from filmmap.simulation.scene import Scene
from filmmap.simulation.shot import FOCAL_IN_WIDTHS, Shot
from filmmap.simulation.soil import Soil

LOCAL_CRS = CRS.from_proj4("+proj=tmerc +lon_0=86.02 +lat_0=44.42 +datum=WGS84")
"""Metres east and north of a point on the plain near Shihezi."""

# Invented, but of the order that field surveys imply: grams in 1 m² to 10 cm, for each percent of coverage.
_GRAMS_A_PERCENT, _GRAMS_WHEN_BARE, _QUADRAT_SCATTER = 5.8, 0.6, 0.12
_ROAD_M = 6


@dataclass(frozen=True)
class Field:
    name: str
    boundary: shapely.Polygon
    scene: Scene
    shots: list[Shot]


def lay_out(
    fields: int, frames: int, height: float, pitch: float, overlap: float | None, width: int, seed: int
) -> list[Field]:
    rng = np.random.default_rng(seed)
    frame_m = np.array([1, 0.75]) * height / FOCAL_IN_WIDTHS
    spacing = frame_m * (1 - overlap / 100) if overlap is not None else np.full(2, 1.9 * frame_m[0])
    across = math.ceil(math.sqrt(frames))
    number = np.arange(frames)
    waypoints = (
        np.column_stack([number % across + (overlap is None) * (number // across % 2) / 2, number // across]) * spacing
    )
    ground = Shot(0, 0, height, 0, pitch, width).footprint().bounds
    low, high = np.add(ground[:2], -0.4 * height), waypoints.max(axis=0) + ground[2:] + 0.4 * height
    texel_mm = float(np.clip(500 * height / (width * FOCAL_IN_WIDTHS), 1, 3))
    laid = []
    for index, coverage in enumerate(rng.permutation(np.linspace(0.25, 2.6, fields) if fields > 1 else [1.0])):
        per_row = math.ceil(math.sqrt(fields * 0.6))
        corner = np.array([index % per_row, -(index // per_row)]) * (high - low + _ROAD_M)
        red, green, blue = (np.array([158, 138, 114]) * rng.uniform(0.9, 1.08)).tolist()
        own_seed = seed * 1000 + index
        soil = Soil(own_seed, (red, green, blue), rng.uniform(0.7, 1.1), rng.uniform(25, 60))
        shots = [
            Shot(east, north, height, round(rng.normal(0, 3), 1), pitch, width)
            for east, north in (corner + waypoints).tolist()
        ]
        boundary = shapely.box(*(corner + low), *(corner + high))
        laid.append(Field(f"F{index + 1}", boundary, Scene(own_seed, soil, float(coverage), texel_mm), shots))
    return laid


def buried_grams(coverage_pct: float, rng: np.random.Generator | None = None) -> float:
    """In 1 m² to 10 cm: the mean, or with `rng` what one quadrat would hold."""
    mean = _GRAMS_WHEN_BARE + _GRAMS_A_PERCENT * coverage_pct
    return mean * rng.lognormal(-(_QUADRAT_SCATTER**2) / 2, _QUADRAT_SCATTER) if rng else mean
