"""`inspect` as two layers: where each image was taken, and the ground that it shows."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path

from qgis import core
from qgis.core import Qgis, QgsProcessingContext, QgsProcessingFeedback
from qgis.PyQt.QtCore import QMetaType

from . import engine
from .algorithm import Values
from .commands import Command
from .language import tr
from .results import Finishing

_COLOURS = {"used": "26,150,65", "skipped": "215,25,28"}
_NUMBERS = {"lon", "lat", "height_m", "yaw", "pitch", "roll", "focal_px", "gsd_mm"}


class Inspect(Command):
    def initAlgorithm(self, config: Values | None = None) -> None:
        super().initAlgorithm(config)
        kinds = Qgis.ProcessingSourceType
        self.addParameter(core.QgsProcessingParameterFeatureSink("OUTPUT", tr("Footprints"), kinds.VectorPolygon))
        self.addParameter(
            core.QgsProcessingParameterFeatureSink(
                "POSITIONS", tr("Camera positions"), kinds.VectorPoint, optional=True
            )
        )
        self.addOutput(core.QgsProcessingOutputNumber("USED", tr("Usable")))
        self.addOutput(core.QgsProcessingOutputNumber("SKIPPED", tr("Skipped")))

    def work(self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        for name in ("OUTPUT", "POSITIONS"):
            _refuse_to_overwrite(Path(self.parameterAsOutputLayer(parameters, name, context)))
        printed = engine.run_command(engine.checked_interpreter(feedback), [*self.words, "--json"], feedback, False)
        # Libraries may print warnings before the list.
        start = next(number for number, line in enumerate(printed) if line in ("[", "[]"))
        rows, _ = json.JSONDecoder().raw_decode("\n".join(printed[start:]))
        skipped = Counter(row["reason"] for row in rows if row["status"] == "skipped")
        outputs: Values = {"USED": len(rows) - sum(skipped.values()), "SKIPPED": sum(skipped.values())}
        feedback.pushInfo(tr("{USED} images usable, {SKIPPED} skipped.", **outputs))
        for reason, images in skipped.most_common():
            feedback.pushWarning(f"{images} × {reason}")
        shapes = {
            "OUTPUT": (Qgis.WkbType.MultiPolygon, [row.pop("footprint", None) for row in rows]),
            "POSITIONS": (
                Qgis.WkbType.Point,
                [None if row["lon"] is None else f"POINT ({row['lon']} {row['lat']})" for row in rows],
            ),
        }
        for name, (kind, outlines) in shapes.items():
            fields = _fields(rows)
            wgs84 = core.QgsCoordinateReferenceSystem("EPSG:4326")
            sink, layer_id = self.parameterAsSink(parameters, name, context, fields, kind, wgs84)
            if sink is None:
                continue
            for row, outline in zip(rows, outlines):
                if not sink.addFeature(_feature(fields, row, outline, kind)):
                    raise core.QgsProcessingException(self.writeFeatureError(sink, parameters, name))
            outputs[name] = layer_id
            if context.willLoadLayerOnCompletion(layer_id):
                context.layerToLoadOnCompletionDetails(layer_id).setPostProcessor(Finishing(_colour_by_status))
        return outputs


def _refuse_to_overwrite(path: Path) -> None:
    """Processing would replace any file. Only an earlier result of this algorithm may go."""
    if path.is_file():
        tables = core.QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(path))
        if len(tables) != 1 or not {"gsd_mm", "status"} <= set(core.QgsVectorLayer(str(path)).fields().names()):
            message = tr("{path}: filmmap did not write this file. Choose another name.", path=path)
            raise core.QgsProcessingException(message)


def _fields(rows: list[Values]) -> core.QgsFields:
    fields = core.QgsFields()
    for name in dict.fromkeys(key for row in rows for key in row):
        numeric = name in _NUMBERS or any(isinstance(row.get(name), float) for row in rows)
        fields.append(core.QgsField(name, QMetaType.Type.Double if numeric else QMetaType.Type.QString))
    return fields


def _feature(fields: core.QgsFields, row: Values, outline: str | None, kind: Qgis.WkbType) -> core.QgsFeature:
    feature = core.QgsFeature(fields)
    feature.setAttributes([row.get(name) for name in fields.names()])
    if outline:
        geometry = core.QgsGeometry.fromWkt(outline)
        if core.QgsWkbTypes.isMultiType(kind):
            geometry.convertToMultiType()
        feature.setGeometry(geometry)
    return feature


def _colour_by_status(layer: core.QgsVectorLayer) -> None:
    categories = []
    for status, label in (("used", tr("Usable")), ("skipped", tr("Skipped"))):
        colour = _COLOURS[status]
        if layer.geometryType() == Qgis.GeometryType.Point:
            symbol = core.QgsMarkerSymbol.createSimple({"color": colour, "outline_color": "white", "size": "2"})
        else:
            # Half clear, so that overlap shows as a deeper shade.
            symbol = core.QgsFillSymbol.createSimple({"color": f"{colour},60", "outline_color": colour})
        categories.append(core.QgsRendererCategory(status, symbol, label))
    layer.setRenderer(core.QgsCategorizedSymbolRenderer("status", categories))
