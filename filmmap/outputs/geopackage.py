"""Writing and reading survey.gpkg."""

import json
import sqlite3
import warnings
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from filmmap.errors import InputError
from filmmap.layer import Layer, repeated
from filmmap.outputs.results import Results
from filmmap.outputs.styles import layer_styles

GEOPACKAGE = "survey.gpkg"
FORMAT = 1
_STYLE_NAME = "filmmap"
_CELLS_AT_ONCE = 100_000


def write_layer(
    path: Path, name: str, layer: Layer, crs: CRS, kind: str = "MultiPolygon", append: bool = False
) -> None:
    """Into a GeoPackage, where it replaces a layer of its name, or into a shapefile."""
    spatial = "geometry" in layer.columns
    # GDAL's default, 1.4, draws warnings from older QGIS and ArcGIS.
    options = {"dataset_options": {"VERSION": "1.2"}} if path.suffix == ".gpkg" else {"encoding": "UTF-8"}
    columns = layer.without("geometry").columns
    try:
        with warnings.catch_warnings(action="ignore"):
            pyogrio.raw.write(
                str(path),
                shapely.to_wkb(layer["geometry"]) if spatial else None,
                list(columns.values()),
                list(columns),
                layer=name,
                geometry_type=kind if spatial else None,
                promote_to_multi=kind.startswith("Multi"),
                crs=crs.to_wkt() if spatial else None,
                append=append,
                **options,
            )
    except (DataLayerError, DataSourceError) as error:
        raise OSError(str(error)) from error


def read_layer(path: Path, name: str, needed: Collection[str] = (), where: str | None = None) -> Layer:
    """With `where`, the rows also have their `fid`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            meta, fids, shapes, values = pyogrio.raw.read(
                path, layer=name, where=where, return_fids=True, force_2d=True, datetime_as_string=True
            )
    except (DataLayerError, DataSourceError) as error:
        raise InputError(
            f"{path}: its {name} layer cannot be read ({error}). Give a survey that filmmap wrote."
        ) from None
    columns = dict(zip(meta["fields"], values, strict=True))
    if missing := set(needed) - set(columns):
        raise InputError(f"{path}: its {name} layer has lost the column {min(missing)}. Restore it, or survey again.")
    columns |= {"fid": fids} if where else {}
    return Layer(columns if shapes is None else columns | {"geometry": shapely.from_wkb(shapes, on_invalid="fix")})


def read_crs(path: Path, name: str) -> CRS:
    read_layer(path, name, where="fid < 0")
    return CRS.from_user_input(pyogrio.read_info(path, layer=name)["crs"])


def copy_geopackage(source: Path, target: Path) -> None:
    """Through SQLite, so that edits that an open QGIS has saved, but not yet merged into the file, come along."""
    try:
        with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
            original.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def finish_geopackage(path: Path, results: Results) -> None:
    """Add all but the pieces, which are there already."""
    half = results.cell_m / 2
    for start in range(0, len(results.cells), _CELLS_AT_ONCE):
        cells = results.cells.take(slice(start, start + _CELLS_AT_ONCE))
        boxes = shapely.box(cells["x"] - half, cells["y"] - half, cells["x"] + half, cells["y"] + half)
        write_layer(
            path, "cells", cells.without("x", "y").adding(geometry=boxes), results.crs, "Polygon", append=start > 0
        )
    for name, layer in (("fields", results.fields), ("frames", results.frames), ("observed", results.observed)):
        write_layer(path, name, layer, results.crs)
    write_layer(path, "estimate", results.estimate.without("x", "y"), results.crs)
    write_layer(path, "quadrats", results.quadrats, results.crs, "Point")
    write_provenance(path, results.provenance, results.crs)
    write_styles(path, layer_styles(results), results.crs)


def write_provenance(path: Path, provenance: Mapping[str, Any], crs: CRS) -> None:
    rows = [
        {"key": key, "value": v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)}
        for key, v in provenance.items()
    ]
    write_layer(path, "provenance", Layer.from_rows(rows, key=object, value=object), crs)


def write_styles(path: Path, styles: dict[str, str], crs: CRS) -> None:
    """Styles that the user has saved stay, and one saved as a layer's default stays its default."""
    theirs = []
    with closing(sqlite3.connect(path)) as database, database:
        if styled := bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = 'layer_styles'").fetchall()):
            database.execute("DELETE FROM layer_styles WHERE styleName = ?", [_STYLE_NAME])
            theirs = [name for (name,) in database.execute("SELECT f_table_name FROM layer_styles WHERE useAsDefault")]
    same = {
        "f_table_catalog": "",
        "f_table_schema": "",
        "f_geometry_column": "geom",
        "styleName": _STYLE_NAME,
        "styleSLD": "",
    }
    same |= {"description": "", "owner": "", "ui": ""}
    columns = {name: repeated(text, len(styles)) for name, text in same.items()}
    columns |= {
        "f_table_name": np.array(list(styles), dtype=object),
        "styleQML": np.array(list(styles.values()), dtype=object),
    }
    columns["useAsDefault"] = np.array([name not in theirs for name in styles])
    write_layer(path, "layer_styles", Layer(columns), crs, append=styled)
    if not styled:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("ALTER TABLE layer_styles ADD COLUMN update_time DATETIME")
