"""Totals by cell, field and frame. All come from the same pieces, so they agree with each other."""

import math
from collections import Counter

import numpy as np
import shapely

from filmmap.errors import InputError
from filmmap.layer import Layer
from filmmap.mapping.grid import areas_by_cell, cell_corners, cell_keys

MOST_CELLS = 5_000_000
SIZE_CLASSES = ("pieces_under_4_cm2", "pieces_4_to_25_cm2", "pieces_over_25_cm2")
_LEAST_PLOT_M2 = 1e-4


def require_few_cells(area_m2: float, cell_m: float) -> None:
    if area_m2 / cell_m**2 > MOST_CELLS:
        raise InputError(
            f"--cell {cell_m:g}: {area_m2 / 1e4:.2f} hm² would make more than {MOST_CELLS:,} cells. "
            f"Use --cell {np.ceil(10 * np.sqrt(area_m2 / MOST_CELLS)) / 10:g} or more."
        )


class _Totals:
    def __init__(self, observed_m2: np.ndarray) -> None:
        self.observed_m2 = observed_m2
        self.film_m2 = np.zeros(len(observed_m2))
        self.pieces = np.zeros(len(observed_m2), np.int64)

    def add(self, places: np.ndarray, film_m2: np.ndarray, counted: np.ndarray) -> None:
        np.add.at(self.film_m2, places, film_m2)
        np.add.at(self.pieces, places[counted], 1)

    def columns(self) -> dict[str, np.ndarray]:
        seen = np.where(self.observed_m2 > 0, self.observed_m2, np.nan)
        return {
            "observed_m2": self.observed_m2,
            "film_m2": np.where(self.observed_m2 > 0, self.film_m2, np.nan),
            "coverage_pct": np.minimum(100, 100 * self.film_m2 / seen),
            "pieces": self.pieces,
        }


class Tally:
    """Start with the ground observed, `add` the pieces in any batches, then read the totals."""

    def __init__(self, observed: Layer, fields: Layer, cell_m: float) -> None:
        regions = observed["geometry"]
        require_few_cells(observed["observed_m2"].sum(), cell_m)
        true_scale = observed["observed_m2"] / shapely.area(regions)
        self.cell_m, self._field_shapes = cell_m, fields["geometry"]
        shapely.prepare(self._field_shapes)

        view, keys, area = areas_by_cell(regions, cell_m)
        self._keys, cell = np.unique(keys, return_inverse=True)
        self._cells = _Totals(np.bincount(cell, area * true_scale[view]))
        field, view, share = self._shares_by_field(regions)
        self._fields = _Totals(np.bincount(field, share * observed["observed_m2"][view], len(fields)).astype(float))
        weighted_mm = np.bincount(field, share * (observed["observed_m2"] * observed["pixel_mm"])[view], len(fields))
        self._pixel_mm = weighted_mm / np.where(self._fields.observed_m2 > 0, self._fields.observed_m2, np.nan)
        self._sizes = np.zeros((len(SIZE_CLASSES), len(fields)), np.int64)
        self._observed, self._view_of = observed, {photo: view for view, photo in enumerate(observed["photo"])}
        self._plot_keys, first = np.unique(field * len(observed) + view, return_index=True)
        self._plots = _Totals((share * observed["observed_m2"][view])[first])
        self._observed_by_frame: Counter[str] = Counter()
        for name, observed_m2 in zip(observed["frame"], observed["observed_m2"], strict=True):
            self._observed_by_frame[name] += observed_m2
        self._film_by_frame: Counter[str] = Counter()

    def add(self, pieces: Layer) -> None:
        outlines, film_m2 = pieces["geometry"], pieces["area_cm2"] / 1e4

        piece, keys, area = areas_by_cell(outlines, self.cell_m)
        cell = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        # An outline can stick out of the observed ground by part of a pixel.
        there = self._keys[cell] == keys
        piece, cell, area = piece[there], cell[there], area[there]
        largest_first = np.argsort(-area, kind="stable")
        counted = largest_first[np.unique(piece[largest_first], return_index=True)[1]]
        self._cells.add(cell, film_m2[piece] * area / np.bincount(piece, area)[piece], counted)

        field, piece, share = self._shares_by_field(outlines)
        self._fields.add(field, film_m2[piece] * share, share > 0.5)
        area_cm2 = pieces["area_cm2"][piece]
        size_class = (area_cm2 >= 4).astype(int) + (area_cm2 > 25)
        np.add.at(self._sizes, (size_class[share > 0.5], field[share > 0.5]), 1)
        view = np.array([self._view_of.get(photo, -1) for photo in pieces["photo"][piece]], int)
        keys = field * len(self._observed) + view
        there = (view >= 0) & np.isin(keys, self._plot_keys)
        np.add.at(self._plots.film_m2, np.searchsorted(self._plot_keys, keys[there]), (film_m2[piece] * share)[there])
        names, frame = np.unique(pieces["frame"].astype(str), return_inverse=True)
        self._film_by_frame.update(dict(zip(names.tolist(), np.bincount(frame, film_m2), strict=True)))

    def cells(self) -> Layer:
        """`x` and `y` are each cell's centre."""
        west, south = cell_corners(self._keys, self.cell_m)
        return Layer({"x": west + self.cell_m / 2, "y": south + self.cell_m / 2} | self._cells.columns())

    def fields(self) -> dict[str, np.ndarray]:
        return self._fields.columns() | dict(zip(SIZE_CLASSES, self._sizes, strict=True)) | {"pixel_mm": self._pixel_mm}

    def plots(self) -> Layer:
        """What each view saw of each field, in order of `field`, which is a row number."""
        field, view = np.divmod(self._plot_keys, len(self._observed))
        x, y = shapely.get_coordinates(shapely.centroid(self._observed["geometry"][view])).T
        plots = Layer({"field": field, "x": x, "y": y} | self._plots.columns())
        return plots.take(plots["observed_m2"] > _LEAST_PLOT_M2)

    def frames(self, names: np.ndarray) -> dict[str, np.ndarray]:
        totals = _Totals(np.array([self._observed_by_frame[name] for name in names], float))
        totals.film_m2 += [self._film_by_frame[name] for name in names]
        return {name: column for name, column in totals.columns().items() if name != "pieces"}

    def _shares_by_field(self, shapes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        field, shape = shapely.STRtree(shapes).query(self._field_shapes, "intersects")
        share = np.ones(len(field))
        cut = ~shapely.contains_properly(self._field_shapes[field], shapes[shape])
        inside = shapely.intersection(self._field_shapes[field[cut]], shapes[shape[cut]])
        share[cut] = shapely.area(inside) / shapely.area(shapes[shape[cut]])
        return field, shape, share


def least_seen_m2(cell_m: float) -> float:
    """A sliver at a frame's edge says too little about its cell to colour it."""
    return 0.25 * min(cell_m, 1) ** 2


def cells_to_show(cells: Layer, cell_m: float, most: int, *means: str) -> tuple[Layer, float]:
    """The cells merged until there are at most `most`, and their side."""
    while len(cells := coarsened(cells, cell_m, *means)) > most:
        cell_m *= 2 ** math.ceil(math.log(len(cells) / most, 4))
    return cells.take(cells["observed_m2"] >= least_seen_m2(cell_m)), cell_m


def coarsened(cells: Layer, cell_m: float, *means: str) -> Layer:
    """The cells merged into larger ones, with the area-weighted mean of each column in `means`."""
    places = np.floor(np.column_stack([cells["x"], cells["y"]]) / cell_m)
    _, first, merged = np.unique(cell_keys(*places.astype(np.int64).T), return_index=True, return_inverse=True)
    observed = np.bincount(merged, cells["observed_m2"])
    x, y = (places[first].T + 0.5) * cell_m
    averaged = {name: np.bincount(merged, cells[name] * cells["observed_m2"]) / observed for name in means}
    return Layer({"x": x, "y": y, "observed_m2": observed} | averaged)
