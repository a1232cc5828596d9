"""Any QGIS layer as a file that the engine can read."""

from __future__ import annotations

import csv
import re
from pathlib import Path

from qgis import core
from qgis.core import Qgis, QgsProcessingContext, QgsProcessingException
from qgis.PyQt.QtCore import QDate, QDateTime, Qt

from .algorithm import Values
from .language import tr

_SHEETS = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_POSITION_COLUMN = re.compile(r"(lon|long|lng|longitude|经度|东经|lat|latitude|纬度|北纬)[\W_]*", re.IGNORECASE)


def file_of(layer: core.QgsMapLayer) -> Path | None:
    path = core.QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source()).get("path")
    return Path(path) if path else None


def raster_file(layer: core.QgsRasterLayer) -> str:
    if layer.providerType() != "gdal" or not Path(layer.source()).is_file():
        message = tr("{layer}: this layer is not a file on this computer. Export it as a GeoTIFF.", layer=layer.name())
        raise QgsProcessingException(message)
    if layer.crs() != layer.dataProvider().crs():
        message = tr("{layer}: its CRS in QGIS is not the one in its file. Export it as a GeoTIFF.", layer=layer.name())
        raise QgsProcessingException(message)
    return layer.source()


def vector_file(
    algorithm: core.QgsProcessingAlgorithm, parameters: Values, name: str, context: QgsProcessingContext, kind: str
) -> str:
    """The user's own file where it says all that QGIS shows, since the engine is better at encodings. Else a copy."""
    given, as_sheet = parameters[name], kind == "sheet"
    if (
        isinstance(given, str)
        and Path(given).is_file()
        and not context.getMapLayer(given)
        and not _is_open(given, context)
    ):
        own: Path | None = Path(given)
    elif isinstance(given, core.QgsProcessingFeatureSourceDefinition) and _is_narrowed(given):
        own = None
    else:
        own = _unchanged_file(algorithm.parameterAsVectorLayer(parameters, name, context))
    if own and (own.suffix.lower() in _SHEETS) == as_sheet:
        return str(own)
    source = algorithm.parameterAsSource(parameters, name, context)
    if source is None:
        raise QgsProcessingException(algorithm.invalidSourceError(parameters, name))
    if source.featureCount() == 0:
        raise QgsProcessingException(tr("{layer}: it has no features, or none is selected.", layer=source.sourceName()))
    stem = core.QgsFileUtils.stringToSafeFilename(source.sourceName()) or name.lower()
    copy = core.QgsProcessingUtils.generateTempFilename(f"{stem}.{'csv' if as_sheet else 'gpkg'}", context)
    if as_sheet:
        _write_sheet(source, copy, context)
    else:
        # Of a survey's pieces, which may be millions, only those reviewed are marks.
        reviewed = kind == "vector" and "review" in source.fields().names()
        _write_geopackage(source, "review <> ''" if reviewed else "TRUE", copy, context)
    return copy


def _is_open(path: str, context: QgsProcessingContext) -> bool:
    """Processing's dialog names a project's layer by its path, with its unsaved edits and its chosen CRS."""
    layers = context.project().mapLayers().values() if context.project() else ()
    return any(layer.source() == path for layer in layers)


def _is_narrowed(given: core.QgsProcessingFeatureSourceDefinition) -> bool:
    return given.selectedFeaturesOnly or given.featureLimit != -1 or bool(given.filterExpression)


def _unchanged_file(layer: core.QgsVectorLayer | None) -> Path | None:
    if layer is None or layer.providerType() != "ogr" or not Path(layer.source()).is_file():
        return None
    stored = layer.dataProvider()
    same = layer.crs() == stored.crs() and layer.fields().names() == stored.fields().names()
    return Path(layer.source()) if same and not layer.isModified() else None


def _features(source: core.QgsProcessingFeatureSource, request: core.QgsFeatureRequest) -> list[core.QgsFeature]:
    """In the layer's order, which a selection does not keep. The engine mends invalid outlines itself."""
    features = source.getFeatures(request, Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks)
    return sorted(features, key=lambda feature: abs(feature.id()))  # Unsaved features count down from zero.


def _write_geopackage(
    source: core.QgsProcessingFeatureSource, where: str, path: str, context: QgsProcessingContext
) -> None:
    if not source.sourceCrs().isValid():
        raise QgsProcessingException(tr("{layer}: it has no CRS. Set the layer's CRS.", layer=source.sourceName()))
    # A GeoPackage's own row number is not one of the user's columns, and need not be unique in a copy.
    kept = [index for index, name in enumerate(source.fields().names()) if name.lower() != "fid"]
    fields = core.QgsFields()
    for index in kept:
        fields.append(source.fields().at(index))
    options = core.QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.fileEncoding = "GPKG", "UTF-8"
    shape = core.QgsWkbTypes.linearType(source.wkbType())
    writer = core.QgsVectorFileWriter.create(
        path, fields, shape, source.sourceCrs(), context.transformContext(), options
    )
    for feature in _features(source, core.QgsFeatureRequest().setFilterExpression(where)):
        copy, geometry = core.QgsFeature(fields), feature.geometry()
        geometry.convertToStraightSegment()
        copy.setGeometry(geometry)
        copy.setAttributes([feature[index] for index in kept])
        if writer.hasError() or not writer.addFeature(copy):
            raise QgsProcessingException(f"{source.sourceName()}: {writer.errorMessage()}")


def _write_sheet(source: core.QgsProcessingFeatureSource, path: str, context: QgsProcessingContext) -> None:
    """Where the layer has geometry, that gives lon and lat: a point may have been moved since they were typed."""
    placed = source.wkbType() != Qgis.WkbType.NoGeometry
    request = core.QgsFeatureRequest()
    if placed:
        if not source.sourceCrs().isValid():
            raise QgsProcessingException(tr("{layer}: it has no CRS. Set the layer's CRS.", layer=source.sourceName()))
        request.setDestinationCrs(core.QgsCoordinateReferenceSystem("EPSG:4326"), context.transformContext())
    names = [name for name in source.fields().names() if not (placed and _POSITION_COLUMN.fullmatch(name))]
    with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(names + ["lon", "lat"] * placed)
        for feature in _features(source, request):
            cells = feature.attributeMap()
            # A survey's own quadrats layer holds the coverage around each site. Taken for the quadrat's own
            # coverage, that would make the calibration look surer than it is.
            if "nearest_photo" in cells or cells.get("matched_by", "sheet") != "sheet":
                cells["coverage_pct"] = None
            row = [_cell(cells[name]) for name in names]
            if placed and not feature.geometry().isEmpty():
                centre = feature.geometry().centroid().asPoint()
                row += [f"{centre.x():.9f}", f"{centre.y():.9f}"]
            sheet.writerow(row)


def _cell(value: object) -> object:
    if isinstance(value, (QDate, QDateTime)):
        return value.toString(Qt.DateFormat.ISODate)
    if isinstance(value, bool):
        return int(value)  # QGIS reads a CSV column of ones, such as area_m2, as true.
    return None if value == core.NULL else value
