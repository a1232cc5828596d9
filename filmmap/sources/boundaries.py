"""Field boundaries and their identifiers, from any vector file."""

import re
import tempfile
import warnings
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
import pyogrio
import shapely
from pyproj import CRS

from filmmap.errors import InputError
from filmmap.layer import Layer
from filmmap.sources.crs import reprojected
from filmmap.sources.encoding import encoding_of
from filmmap.sources.misplaced import likely_cause, with_stated_prefix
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
_READING_ERRORS = (RuntimeError, UnicodeError, OSError, EOFError, BadZipFile, zlib.error, shapely.errors.GEOSException)
"""RuntimeError is the base of pyogrio's errors, and what a zip with a password raises."""
_MOST_BYTES = 500 << 20
"""Of a file that is read whole, or unpacked."""
_DBF_TITLE, _DBF_VALUE = 10, 254
_ZIPPED = (".shp", ".gpkg", ".geojson", ".kml", ".kmz")
_FORMATS = "Give a GeoPackage, GeoJSON, KML, or a shapefile with its .shp, .shx, .dbf and .prj."


def read_boundaries(
    path: Path, crs: CRS, keep: Collection[str] = (), encoding: str | None = None, imagery: np.ndarray | None = None
) -> Layer:
    """Polygons in `crs`, each with its own columns and a `field` name that no other has.

    Columns about people are left out unless named in `keep`. Some field must touch one of the outlines in `imagery`.
    """
    if not path.exists():
        raise InputError(f"{path}: no such file. Check the path given to --fields.")
    try:
        with warnings.catch_warnings(action="ignore"), tempfile.TemporaryDirectory() as scratch:
            layers = [
                _read_layer(path, source, name, encoding)
                for source in (_source(path, file, encoding, Path(scratch)) for file in _unpacked(path, Path(scratch)))
                for name, kind in pyogrio.list_layers(source)
                if _has_areas(kind)
            ]
    except _READING_ERRORS as error:
        raise InputError(f"{path}: cannot be read as boundaries ({error}). {_FORMATS}") from None
    tables = [_placed(path, layer, stated, crs, imagery) for layer, stated in layers]
    tables = [table for table in tables if len(table)]
    if not tables:
        raise InputError(f"{path}: holds no polygons. Field boundaries must be polygons, not points or lines.")
    if len(tables) > 1 and path.suffix.lower() not in (".kml", ".kmz"):
        raise InputError(f"{path}: holds {len(tables)} polygon layers. Export the fields to a file of their own.")
    shared = [name for name in tables[0].columns if all(name in table.columns for table in tables)]
    fields = Layer.joined([Layer({name: table[name] for name in shared}) for table in tables])
    if imagery is not None:
        _, gaps = shapely.STRtree(fields["geometry"]).query_nearest(imagery, return_distance=True)
        if gaps.min() > 0:
            causes = (likely_cause(layer["geometry"], stated, crs, imagery) for layer, stated in layers)
            cause = next(filter(None, causes), "Check that it is the right file, and that its CRS is right")
            raise InputError(f"{path}: no field touches the imagery; the nearest is {gaps.min():,.0f} m away. {cause}.")
    wanted = {name.lower() for name in keep}
    fields = fields.without(*(name for name in shared if _PERSONAL.search(name) and name.lower() not in wanted))
    names = _names(fields)
    return Layer(
        {"field": names} | {name: column for name, column in fields.columns.items() if name.lower() != "field"}
    )


def _unpacked(path: Path, scratch: Path) -> list[Path]:
    """GDAL looks only at the top of a zip, and people zip the folder."""
    if path.suffix.lower() != ".zip":
        return [path]
    with ZipFile(path) as archive:
        _require_small(path, sum(member.file_size for member in archive.infolist()))
        archive.extractall(scratch / "unpacked")
    files = [file for file in sorted(scratch.rglob("[!.]*")) if file.suffix.lower() in _ZIPPED and file.is_file()]
    if not files:
        raise InputError(f"{path}: holds no file that ends in {', '.join(_ZIPPED)}. {_FORMATS}")
    return files


def _source(path: Path, file: Path, encoding: str | None, scratch: Path) -> str:
    """What GDAL is to open for `file`, which is `path` or was in it."""
    suffix = file.suffix.lower()
    if suffix in (".dbf", ".shx", ".prj", ".cpg"):
        raise InputError(f"{path}: is only a part of a shapefile. Give the .shp, with this file beside it.")
    if suffix == ".shp":
        # GDAL gives the parcels past the cut no shape, and no error. The header holds the length, in 16-bit words.
        with file.open("rb") as opened:
            if 2 * int.from_bytes(opened.read(28)[24:]) > file.stat().st_size:
                raise InputError(f"{path}: is cut short, or no shapefile. Copy it again.")
    if suffix in (".geojson", ".json", ".kml"):
        _require_small(path, file.stat().st_size)
        # GDAL takes these in UTF-8 alone, and Chinese Windows saves text in GBK.
        content, file = file.read_bytes(), scratch / f"text{suffix}"
        text = content.decode(encoding_of(content, path, encoding)).lstrip("\ufeff")
        file.write_text(re.sub(r"^<\?xml[^>]*>", "", text), encoding="utf-8")
    return str(file)


def _require_small(path: Path, size: int) -> None:
    if size > _MOST_BYTES:
        raise InputError(f"{path}: holds over {_MOST_BYTES >> 20} MB. Export just the fields that were flown.")


def _has_areas(geometry_type: str | None) -> bool:
    return geometry_type is not None and any(
        word in geometry_type for word in ("Polygon", "Unknown", "Collection", "Surface")
    )


def _read_layer(path: Path, source: str, name: str, encoding: str | None) -> tuple[Layer, CRS | None]:
    """In its own coordinates, with the CRS that it states for them."""
    options: dict[str, Any] = {"layer": name, "return_fids": True, "datetime_as_string": True, "force_2d": True}
    if is_shapefile := source.lower().endswith(".shp"):
        # Without ADJUST_TYPE, a 19-digit code becomes a rounded float.
        options |= {"ADJUST_TYPE": "YES", "encoding": "ISO-8859-1"}
    meta, fids, shapes, values = pyogrio.raw.read(source, **options)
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
    columns = _decoded(columns, path, encoding) if is_shapefile else columns
    stated = CRS.from_user_input(meta["crs"]) if meta["crs"] else None
    on_earth = stated and (stated.is_geographic or stated.is_projected)
    return Layer(columns | {"geometry": shapely.from_wkb(shapes, on_invalid="fix")}), stated if on_earth else None


def _placed(path: Path, layer: Layer, stated: CRS | None, crs: CRS, imagery: np.ndarray | None) -> Layer:
    fault = "has no CRS (a shapefile keeps it in its .prj)"
    if stated:
        geometry = reprojected(with_stated_prefix(layer["geometry"], stated), stated, crs)
        if np.isfinite(shapely.get_coordinates(geometry)).all():
            geometry = np.asarray(polygonal(geometry))
            return layer.adding(geometry=geometry).take(shapely.area(geometry) > 0)
        fault = "its coordinates do not fit its CRS"
    cause = None if imagery is None else likely_cause(layer["geometry"], stated, crs, imagery)
    raise InputError(f"{path}: {fault}. {cause or 'Assign the right CRS in QGIS, and check for swapped axes'}.")


def _decoded(columns: dict[str, np.ndarray], path: Path, stated: str | None) -> dict[str, np.ndarray]:
    """From a shapefile's bytes, read as Latin-1. Its .cpg is often missing or wrong, so the text itself decides."""
    values = [value for column in columns.values() for value in column if isinstance(value, str)]
    # A title or a value that fills its place may have been cut within a character.
    whole = " ".join([*(t for t in columns if len(t) < _DBF_TITLE), *(v for v in values if len(v) < _DBF_VALUE)])
    sample = " ".join([*columns, *values]) if whole.isascii() else whole
    encoding = encoding_of(sample.encode("latin-1"), path, stated)

    def decoded(text: Any) -> Any:
        return text.encode("latin-1").decode(encoding, "replace").rstrip("\ufffd") if isinstance(text, str) else text

    return {decoded(title): np.array(list(map(decoded, column)), column.dtype) for title, column in columns.items()}


def _text(value: object) -> str | None:
    if isinstance(value, np.ndarray):
        return ", ".join(map(str, value.tolist()))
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
