"""Shapefiles for ArcMap offices, which allow a column's name ten bytes and have no empty number."""

from pathlib import Path

import numpy as np

from filmmap.layer import Layer
from filmmap.outputs.geopackage import write_layer
from filmmap.outputs.rasters import NODATA
from filmmap.outputs.results import Results
from filmmap.outputs.spreadsheet import write_csv

_FOLDER = "shapefiles"
_KINDS = {"fields": "MultiPolygon", "frames": "MultiPolygon", "quadrats": "Point"}
NAMES = (
    *(f"{_FOLDER}/{layer}.{suffix}" for layer in _KINDS for suffix in ("shp", "shx", "dbf", "prj", "cpg")),
    f"{_FOLDER}/columns.csv",
)
_MOST_NAME_BYTES = 10
_SHORT_NAMES = {
    "observed_m2": "seen_m2",
    "coverage_pct": "cover_pct",
    "coverage_low": "cover_low",
    "coverage_high": "cover_high",
    "weight_kg_hm2": "kg_hm2",
    "weight_low": "kg_low",
    "weight_high": "kg_high",
    "plough_kg_hm2": "pl_kg_hm2",
    "plough_low": "pl_low",
    "plough_high": "pl_high",
    "pieces_under_4_cm2": "n_under_4",
    "pieces_4_to_25_cm2": "n_4_to_25",
    "pieces_over_25_cm2": "n_over_25",
    "extrapolated": "extrapol",
}


def write_shapefiles(folder: Path, results: Results) -> None:
    """ArcMap would show an unknown number as 0, which reads as clean, so it is written as the rasters' nodata."""
    (folder / _FOLDER).mkdir()
    renamed = []
    for name, kind in _KINDS.items():
        layer: Layer = getattr(results, name)
        columns = {"geometry": layer["geometry"]}
        for title, values in layer.without("geometry", "fid").columns.items():
            short = _short_name(title, {"fid", "shape", *map(str.lower, columns)})
            columns[short] = np.nan_to_num(values, nan=NODATA) if values.dtype.kind == "f" else values
            columns[short] = values.astype(np.int32) if values.dtype == bool else columns[short]
            renamed.append((name, short, title))
        write_layer(folder / _FOLDER / f"{name}.shp", name, Layer(columns), results.crs, kind)
    write_csv(folder / _FOLDER / "columns.csv", ("layer", "column", "full_name"), renamed)


def _short_name(title: str, taken: set[str]) -> str:
    number = 0
    while True:
        ending = str(number or "")
        name = (
            _SHORT_NAMES.get(title, title).encode()[: _MOST_NAME_BYTES - len(ending)].decode(errors="ignore") + ending
        )
        if name.lower() not in taken:
            return name
        number += 1
