"""Cloud-optimised GeoTIFFs of coverage, weight, grade and the estimate, each with its style beside it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from rasterio._err import CPLE_BaseError

from filmmap.layer import Layer
from filmmap.mapping.tally import coarsened, least_seen_m2
from filmmap.outputs.legend import Legend, coverage_legend, grade_legend, weight_legend
from filmmap.outputs.results import Results
from filmmap.outputs.statements import estimate_caveat
from filmmap.outputs.styles import raster_style

NAMES = tuple(f"{name}.{suffix}" for name in ("coverage", "weight", "grade", "estimate") for suffix in ("tif", "qml"))
NODATA = -9999.0
_MOST_PIXELS = 16_000_000
_ESTIMATES = ("estimated_coverage_pct", "standard_error_pct")


def write_rasters(folder: Path, results: Results) -> None:
    say, scale, tags = results.say, results.scale, {"SMALLEST_PIECE_CM2": results.summary["smallest_piece_cm2"]}
    grid = _Grid(results, results.cells, results.cell_m, "coverage_pct", "weight_kg_hm2", "plough_kg_hm2")
    grid.write(folder / "coverage.tif", {"coverage": grid.cells["coverage_pct"]}, "%", coverage_legend(say), tags)
    if len(estimate := results.estimate):
        kriged = _Grid(results, estimate.adding(observed_m2=np.ones(len(estimate))), results.estimate_m, *_ESTIMATES)
        bands = {name: kriged.cells[name] for name in _ESTIMATES}
        kriged.write(folder / "estimate.tif", bands, "%", coverage_legend(say), tags | {"NOTE": estimate_caveat(say)})
    if scale.calibration:
        tags |= {"ASSUMPTION": note} if (note := results.provenance["assumption"]) else {}
        weight, depth = {"weight": grid.cells["weight_kg_hm2"]}, {"DEPTH_CM": scale.calibration.depth_cm}
        grid.write(folder / "weight.tif", weight, "kg/hm2", weight_legend(scale, say), tags | depth)
        grades = {"grade": scale.rules.grade_numbers(grid.cells["plough_kg_hm2"])}
        grid.write(folder / "grade.tif", grades, "", grade_legend(scale, say), tags)


@contextmanager
def failing_as_os_error() -> Iterator[None]:
    """So that a full disk under GDAL is reported as it is for any other file."""
    try:
        yield
    except CPLE_BaseError as error:
        raise OSError(str(error)) from error


class _Grid:
    """Cells are merged where fields lie so far apart that the raster would be huge and nearly empty."""

    def __init__(self, results: Results, cells: Layer, cell_m: float, *columns: str) -> None:
        spans = (np.ptp(cells[axis]) / cell_m + 1 for axis in "xy")
        size = cell_m * math.ceil(math.sqrt(math.prod(spans) / _MOST_PIXELS))
        cells = coarsened(cells, size, *columns)
        transform = Affine(size, 0, cells["x"].min() - size / 2, 0, -size, cells["y"].max() + size / 2)
        cols, rows = (np.floor(axis).astype(int) for axis in ~transform @ (cells["x"], cells["y"]))
        shown = cells["observed_m2"] >= least_seen_m2(size)
        self.cells, self._rows, self._cols = cells.take(shown), rows[shown], cols[shown]
        self._layout = {"height": rows.max() + 1, "width": cols.max() + 1, "crs": results.crs, "transform": transform}

    def write(
        self, path: Path, bands: dict[str, np.ndarray], unit: str, legend: Legend, tags: dict[str, object]
    ) -> None:
        """Whole numbers are classes of `legend`, counted from 1."""
        classes = [entry[1:] for entry in legend.classes()]
        classed = next(iter(bands.values())).dtype.kind == "i"
        nodata, kind, resampling = (0, "uint8", "mode") if classed else (NODATA, "float32", "average")
        pixels = np.full((len(bands), self._layout["height"], self._layout["width"]), nodata, kind)
        pixels[:, self._rows, self._cols] = list(bands.values())
        options = {"compress": "deflate", "level": 1, "resampling": resampling}
        with (
            failing_as_os_error(),
            rasterio.open(
                path, "w", "COG", count=len(bands), dtype=kind, nodata=nodata, **self._layout, **options
            ) as raster,
        ):
            raster.write(pixels)
            raster.descriptions, raster.units = tuple(bands), (unit,) * len(bands)
            raster.update_tags(**tags)
            if classed:
                classes = [(number, colour, label) for number, (_, colour, label) in enumerate(classes, 1)]
                raster.write_colormap(1, {top: (*bytes.fromhex(colour[1:]), 255) for top, colour, _ in classes})
        path.with_suffix(".qml").write_text(raster_style(classes), encoding="utf-8")
