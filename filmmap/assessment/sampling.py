"""What the ground seen says about the whole of each field."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from filmmap.assessment.intervals import spread_factor
from filmmap.assessment.patchiness import Patchiness, distances
from filmmap.layer import Layer, repeated
from filmmap.mapping.grid import areas_by_cell, cell_corners, points_over

_LEAST_PLOTS, _LEAST_TO_KRIGE, _MOST_PLOTS = 3, 8, 200
_POINTS_A_FIELD = 100
_ASSUMED_VARIATION = 1.0
_MISSED_FILM_M2 = 3 * 25e-4
"""Three large pieces: what chance can keep out of the photos of a field in which none was seen."""
_MOST_REMOTENESS = 0.27
"""The mean distance from the field to its nearest plot, as a share of its diagonal."""
_MOST_SEEN_TO_KRIGE = 0.8
_MOST_ESTIMATES, _LEAST_ESTIMATE_M = 20_000, 2


@dataclass(frozen=True)
class Sample:
    low: float = math.nan
    high: float = math.nan
    """With `low`, the 90% interval of the field's mean coverage."""
    spread_out: bool = False
    """Whether the plots are enough, and far enough apart, to speak for the field."""
    pattern: Patchiness | None = None
    """Only where it beats the field's mean."""


def sample_fields(fields: Layer, plots: Layer, regions: np.ndarray) -> list[Sample]:
    """`plots` are in order of their `field`, a row of `fields`. `regions` are the ground seen."""
    starts, seen = np.searchsorted(plots["field"], np.arange(len(fields) + 1)), shapely.STRtree(regions)
    return [
        _sample(shape, coverage, plots.take(slice(start, end)), seen) if coverage >= 0 and end > start else Sample()
        for shape, coverage, start, end in zip(
            fields["geometry"], fields["coverage_pct"], starts, starts[1:], strict=False
        )
    ]


def _sample(shape: shapely.Geometry, coverage: float, plots: Layer, seen: shapely.STRtree) -> Sample:
    observed_m2 = float(plots["observed_m2"].sum())
    unseen_share = 1 - observed_m2 / shape.area
    if unseen_share < 0.001:
        return Sample(coverage, coverage, True)
    places, area_m2, film_m2 = _merged(plots)
    west, south, east, north = shape.bounds
    diagonal_m, points = math.hypot(east - west, north - south), points_over(shape, _POINTS_A_FIELD)
    count = float(area_m2.sum() ** 2 / (area_m2**2).sum())
    enough, pattern = round(count) >= _LEAST_PLOTS, None
    if enough and coverage > 0:
        pattern = Patchiness(places, area_m2, 100 * film_m2 / area_m2, diagonal_m)
        unseen = np.delete(points, seen.query(shapely.points(points), "intersects")[0], axis=0)
        variance = pattern.variance_of_mean(unseen if len(unseen) else points, unseen_share)
        spread = spread_factor(len(places) - 1) * math.sqrt(variance) / coverage
    else:
        spread = spread_factor(math.inf) * _ASSUMED_VARIATION * math.sqrt(unseen_share / count)
    factor = math.exp(min(spread, 10))
    high = max(coverage * factor, 100 * unseen_share * _MISSED_FILM_M2 / observed_m2)
    near = distances(points, places).min(axis=1).mean() <= _MOST_REMOTENESS * diagonal_m
    worth_kriging = len(places) >= _LEAST_TO_KRIGE and 1 - unseen_share < _MOST_SEEN_TO_KRIGE
    return Sample(
        coverage / factor,
        min(100, high),
        bool(unseen_share < 0.5 or (enough and near)),
        pattern if pattern and worth_kriging and pattern.beats_the_mean() else None,
    )


def _merged(plots: Layer) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The place, area and film of each plot, with neighbours pooled until they are few enough to solve for."""
    places, area_m2 = np.column_stack([plots["x"], plots["y"]]), plots["observed_m2"]
    group, size = np.arange(len(plots)), 2.0
    while group.max() >= _MOST_PLOTS:
        group, size = np.unique(places // size @ [1, 1j], return_inverse=True)[1], size * 1.3
    pooled_m2 = np.bincount(group, area_m2)
    centres = np.column_stack([np.bincount(group, axis * area_m2) / pooled_m2 for axis in places.T])
    return centres, pooled_m2, np.bincount(group, plots["film_m2"])


def estimate_layer(fields: Layer, samples: list[Sample], cell_m: float) -> tuple[Layer, float]:
    """Kriged coverage in squares clipped to their field, and the side of a square."""
    kriged = [(index, sample.pattern) for index, sample in enumerate(samples) if sample.pattern]
    area_m2 = sum(fields["geometry"][index].area for index, _ in kriged)
    size = float(math.ceil(max(cell_m, _LEAST_ESTIMATE_M, math.sqrt(area_m2 / _MOST_ESTIMATES))))
    numbers = dict.fromkeys(("x", "y", "estimated_coverage_pct", "standard_error_pct"), float)
    layers = [Layer.from_rows([], geometry=object, field=object, **numbers)]
    for index, pattern in kriged:
        shapes = fields["geometry"][index : index + 1]
        west, south = cell_corners(areas_by_cell(shapes, size)[1], size)
        squares = shapely.box(west, south, west + size, south + size)
        cut = ~shapely.contains_properly(shapes[0], squares)
        squares[cut] = shapely.buffer(shapely.intersection(shapes[0], squares[cut]), 0)
        x, y = west + size / 2, south + size / 2
        values = dict(zip(numbers, (x, y, *pattern.kriged(np.column_stack([x, y]))), strict=True))
        layers.append(Layer({"geometry": squares, "field": repeated(fields["field"][index], len(x))} | values))
    return Layer.joined(layers), size
