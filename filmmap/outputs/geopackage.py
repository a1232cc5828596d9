"""Writing survey.gpkg."""

import json
import sqlite3
import warnings
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from filmmap.layer import Layer, repeated
from filmmap.outputs.results import Results
from filmmap.outputs.styles import layer_styles

FORMAT = 1
_CELLS_AT_ONCE = 100_000


def write_layer(
    path: Path, name: str, layer: Layer, crs: CRS, kind: str = "MultiPolygon", append: bool = False
) -> None:
    spatial = "geometry" in layer.columns
    columns = layer.without("geometry").columns
    try:
        with warnings.catch_warnings(action="ignore"):
            pyogrio.raw.write(
                str(path),
                shapely.to_wkb(layer["geometry"]) if spatial else None,
                list(columns.values()),
                list(columns),
                layer=name,
                driver="GPKG",
                geometry_type=kind if spatial else None,
                promote_to_multi=kind.startswith("Multi"),
                crs=crs.to_wkt() if spatial else None,
                append=append,
                # GDAL's default, 1.4, draws warnings from older QGIS and ArcGIS.
                dataset_options={"VERSION": "1.2"},
            )
    except (DataLayerError, DataSourceError) as error:
        raise OSError(str(error)) from error


def finish_geopackage(path: Path, results: Results, provenance: Mapping[str, Any]) -> None:
    """Add all but the pieces, which were written as they came."""
    half = results.cell_m / 2
    for start in range(0, len(results.cells), _CELLS_AT_ONCE):
        cells = results.cells.take(slice(start, start + _CELLS_AT_ONCE))
        boxes = shapely.box(cells["x"] - half, cells["y"] - half, cells["x"] + half, cells["y"] + half)
        write_layer(
            path, "cells", cells.without("x", "y").adding(geometry=boxes), results.crs, "Polygon", append=start > 0
        )
    for name, layer in (("fields", results.fields), ("frames", results.frames), ("observed", results.observed)):
        write_layer(path, name, layer, results.crs)
    write_layer(path, "quadrats", results.quadrats, results.crs, "Point")
    rows = [
        {"key": key, "value": v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)}
        for key, v in provenance.items()
    ]
    write_layer(path, "provenance", Layer.from_rows(rows, key=object, value=object), results.crs)
    _write_styles(path, layer_styles(results), results.crs)


def _write_styles(path: Path, styles: dict[str, str], crs: CRS) -> None:
    same = {
        "f_table_catalog": "",
        "f_table_schema": "",
        "f_geometry_column": "geom",
        "styleName": "filmmap",
        "styleSLD": "",
    }
    same |= {"description": "", "owner": "", "ui": ""}
    columns = {name: repeated(text, len(styles)) for name, text in same.items()}
    columns |= {
        "f_table_name": np.array(list(styles), dtype=object),
        "styleQML": np.array(list(styles.values()), dtype=object),
    }
    write_layer(path, "layer_styles", Layer(columns | {"useAsDefault": np.ones(len(styles), bool)}), crs)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("ALTER TABLE layer_styles ADD COLUMN update_time DATETIME")
