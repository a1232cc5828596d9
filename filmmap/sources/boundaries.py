"""Field boundaries and their identifiers, from any vector file."""

import re
import warnings
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from filmmap.errors import InputError
from filmmap.layer import Layer
from filmmap.sources.crs import reprojected
from filmmap.sources.encoding import encoding_of
from filmmap.sources.view import polygonal

_PERSONAL = re.compile(
    r"xm$|^(cbf|fbf|qlr|jyz)(mc|dz|zjhm)|lxdh|zjhm|sfz|owner|farmer|holder|phone|mobile|e_?mail|id_?card"
    r"|姓名|户主|农户|承包[方人]|权利人|联系|电话|手机|身份证|证件",
    re.IGNORECASE,
)
_NAME_COLUMNS = (
    "field",
    "dkmc",
    "地块名称",
    "name",
    "名称",
    "dkbm",
    "地块编码",
    "field_id",
    "id",
    "tbbh",
    "bsm",
    "code",
)
_CODE_COLUMNS = {"dkbm", "bsm", "tbbh"}


def read_boundaries(path: Path, crs: CRS, keep: Collection[str] = (), encoding: str | None = None) -> Layer:
    """Polygons in `crs`, each with its own columns and a `field` name that no other has.

    Columns about people are left out unless named in `keep`.
    """
    if not path.exists():
        raise InputError(f"{path}: no such file. Check the path given to --fields.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tables = [
                _read_layer(path, source, name, crs, encoding)
                for source in _sources(path)
                for name, kind in pyogrio.list_layers(source)
                if _has_areas(kind)
            ]
    except (DataSourceError, DataLayerError, UnicodeError, OSError, shapely.errors.GEOSException) as error:
        raise InputError(
            f"{path}: cannot be read as boundaries ({error}). Give a GeoPackage, GeoJSON, KML, or a shapefile "
            "with its .shp, .shx, .dbf and .prj."
        ) from None
    tables = [table for table in tables if len(table)]
    if not tables:
        raise InputError(f"{path}: holds no polygons. Field boundaries must be polygons, not points or lines.")
    if len(tables) > 1 and path.suffix.lower() not in (".kml", ".kmz"):
        raise InputError(f"{path}: holds {len(tables)} polygon layers. Export the fields to a file of their own.")
    shared = [name for name in tables[0].columns if all(name in table.columns for table in tables)]
    fields = Layer.joined([Layer({name: table[name] for name in shared}) for table in tables])
    wanted = {name.lower() for name in keep}
    fields = fields.without(*(name for name in shared if _PERSONAL.search(name) and name.lower() not in wanted))
    names = _names(fields)
    return Layer(
        {"field": names} | {name: column for name, column in fields.columns.items() if name.lower() != "field"}
    )


def require_overlap(path: Path, fields: Layer, imagery: np.ndarray) -> None:
    _, gaps = shapely.STRtree(fields["geometry"]).query_nearest(imagery, return_distance=True)
    if gaps.min() > 0:
        cause = (
            "Boundaries drawn on Amap or Tencent maps are in GCJ-02, 50-700 m off: convert them to WGS 84 or CGCS2000"
            if gaps.min() < 1000
            else "Check that it is the right file, with the right CRS and zone, and that its axes are not swapped"
        )
        raise InputError(f"{path}: no field touches the imagery; the nearest is {gaps.min():,.0f} m away. {cause}.")


def _sources(path: Path) -> list[str]:
    """GDAL looks only at the top of a zip, and people zip the folder."""
    if path.suffix.lower() != ".zip":
        return [str(path)]
    folder = f"/vsizip/{path.resolve().as_posix()}"
    return [name for name in pyogrio.vsi_listtree(folder) if name.lower().endswith(".shp") and "__MACOSX" not in name]


def _has_areas(geometry_type: str | None) -> bool:
    return geometry_type is not None and any(
        word in geometry_type for word in ("Polygon", "Unknown", "Collection", "Surface")
    )


def _read_layer(path: Path, source: str, name: str, crs: CRS, encoding: str | None) -> Layer:
    options: dict[str, Any] = {"layer": name, "return_fids": True, "datetime_as_string": True, "force_2d": True}
    if source.lower().endswith(".shp"):
        # Without ADJUST_TYPE, a 19-digit code becomes a rounded float.
        options |= {"ADJUST_TYPE": "YES", "encoding": _shapefile_encoding(path, source, name, encoding)}
    meta, fids, shapes, values = pyogrio.raw.read(source, **options)
    if not meta["crs"]:
        raise InputError(
            f"{path}: has no CRS (a shapefile keeps it in its .prj). Assign the right one in QGIS and save again."
        )
    columns = {}
    for title, kind, column in zip(meta["fields"], meta["dtypes"], values, strict=True):
        if kind == "int64" and column.dtype.kind == "f":
            # Integers beside a NULL arrive as floats.
            filled = '"{}" IS NOT NULL'.format(title.replace('"', '""'))
            _, present, _, (codes,) = pyogrio.raw.read(source, columns=[title], where=filled, **options)
            by_fid = dict(zip(present, codes.tolist(), strict=True))
            column = np.array([by_fid.get(fid) for fid in fids], dtype=object)
        too_long = column.dtype.kind == "i" and (np.abs(column) >= 10**11).any()
        if column.dtype.kind not in "if" or too_long or title.lower() in _CODE_COLUMNS:
            column = np.array([_text(value) for value in column.tolist()], dtype=object)
        if any(value is not None for value in column):
            columns[f"{title}_input" if title == "geometry" else title] = column
    geometry = reprojected(shapely.from_wkb(shapes, on_invalid="fix"), CRS.from_user_input(meta["crs"]), crs)
    if not np.isfinite(shapely.get_coordinates(geometry)).all():
        raise InputError(f"{path}: its coordinates do not fit its CRS. Check for a wrong CRS, or for swapped axes.")
    geometry = np.asarray(polygonal(geometry))
    return Layer(columns | {"geometry": geometry}).take(shapely.area(geometry) > 0)


def _shapefile_encoding(path: Path, source: str, name: str, stated: str | None) -> str:
    """Its .cpg is often missing or wrong, so the text itself decides."""
    meta, _, _, values = pyogrio.raw.read(source, layer=name, encoding="ISO-8859-1", read_geometry=False)
    texts = [*meta["fields"], *(value for column in values for value in column if isinstance(value, str))]
    return encoding_of(" ".join(texts).encode("latin-1"), path, stated).replace("_", "-")


def _text(value: object) -> str | None:
    if value is None or value != value:
        return None
    return f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)


def _names(fields: Layer) -> np.ndarray:
    """The first column that tells all fields apart; failing that, the likeliest one with a row number."""
    by_title = {title.lower(): column for title, column in fields.without("geometry").columns.items()}
    titles = [title for title in _NAME_COLUMNS if title in by_title]
    titles += [title for title, column in by_title.items() if column.dtype == object]
    candidates = [[_text(value) for value in by_title[title].tolist()] for title in titles]
    for names in candidates:
        if all(names) and len(set(names)) == len(names):
            return np.array(names, dtype=object)
    names = candidates[0] if candidates else [None] * len(fields)
    return np.array([f"{name} #{row}" if name else f"#{row}" for row, name in enumerate(names, 1)], dtype=object)
