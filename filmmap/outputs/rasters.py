"""Cloud-optimised GeoTIFFs of coverage, weight and grade, each with its style beside it."""

import math
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

from filmmap.assessment.grades import depth_share, grade_numbers
from filmmap.mapping.tally import coarsened, least_seen_m2
from filmmap.outputs.legend import coverage_legend, grade_legend
from filmmap.outputs.results import Results
from filmmap.outputs.styles import raster_style

NAMES = tuple(f"{name}.{suffix}" for name in ("coverage", "weight", "grade") for suffix in ("tif", "qml"))
NODATA = -9999.0
_MOST_PIXELS = 16_000_000


def write_rasters(folder: Path, results: Results) -> None:
    """Cells are merged where fields lie so far apart that the raster would be huge and nearly empty."""
    spans = (np.ptp(results.cells[axis]) / results.cell_m + 1 for axis in "xy")
    size = results.cell_m * math.ceil(math.sqrt(math.prod(spans) / _MOST_PIXELS))
    cells = coarsened(results.cells, size, "coverage_pct", "weight_kg_hm2", "plough_kg_hm2")
    transform = Affine(size, 0, cells["x"].min() - size / 2, 0, -size, cells["y"].max() + size / 2)
    cols, rows = (np.floor(axis).astype(int) for axis in ~transform @ (cells["x"], cells["y"]))
    shown = cells["observed_m2"] >= least_seen_m2(size)

    def write(name: str, values: np.ndarray, nodata: float, unit: str, classes: list[tuple[float, str, str]]) -> None:
        grid = np.full((rows.max() + 1, cols.max() + 1), nodata, values.dtype)
        grid[rows[shown], cols[shown]] = values[shown]
        layout = {"width": grid.shape[1], "height": grid.shape[0], "count": 1, "dtype": grid.dtype, "nodata": nodata}
        options = {"compress": "deflate", "level": 1, "resampling": "mode" if name == "grade" else "average"}
        with rasterio.open(
            folder / f"{name}.tif", "w", "COG", crs=results.crs, transform=transform, **layout, **options
        ) as raster:
            raster.write(grid, 1)
            raster.descriptions, raster.units = (name,), (unit,)
            raster.update_tags(SMALLEST_PIECE_CM2=results.summary["smallest_piece_cm2"])
            if name == "grade":
                raster.write_colormap(1, {int(top): (*bytes.fromhex(colour[1:]), 255) for top, colour, _ in classes})
        (folder / f"{name}.qml").write_text(raster_style(classes), encoding="utf-8")

    write(
        "coverage",
        cells["coverage_pct"].astype(np.float32),
        NODATA,
        "%",
        [c[1:] for c in coverage_legend(results.say).classes()],
    )
    if results.calibrated:
        grades = [c[1:] for c in grade_legend(results.say).classes()]
        share = float(depth_share(results.summary["calibration"]["depth_cm"]))
        by_weight = [(top * share, colour, label) for top, colour, label in grades]
        write("weight", cells["weight_kg_hm2"].astype(np.float32), NODATA, "kg/hm2", by_weight)
        by_number = [(float(number), colour, label) for number, (_, colour, label) in enumerate(grades, 1)]
        write("grade", grade_numbers(cells["plough_kg_hm2"]).astype(np.uint8), 0, "", by_number)
