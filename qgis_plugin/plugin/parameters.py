"""A command's options as Processing parameters, and their values as the words of a command line."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import Qgis, QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingException

from .algorithm import Values
from .exporting import raster_file, vector_file
from .language import in_chinese, tr

Option = dict[str, Any]
"""One entry of a command's `parameters` in commands.json."""

_SOURCE_TYPES = {
    "polygons": Qgis.ProcessingSourceType.VectorPolygon,
    "vector": Qgis.ProcessingSourceType.VectorAnyGeometry,
    "sheet": Qgis.ProcessingSourceType.Vector,
}


def first_clause(text: str) -> str:
    """Short enough for a label; the whole text is its tooltip."""
    return re.split(r"[.:;](?:\s|$)| [(\[]|[。：；（]", text)[0]


def definitions(option: Option) -> list[core.QgsProcessingParameterDefinition]:
    if option["kind"] == "imagery":
        return _imagery_definitions(option["name"])
    definition = _definition(option, first_clause(tr(option["help"])))
    several = tr("Separate several values with semicolons.") if option["repeated"] and option["kind"] == "text" else ""
    definition.setHelp(f"{tr(option['help'])} {several}".strip())
    if option["advanced"]:
        definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return [definition]


def _imagery_definitions(name: str) -> list[core.QgsProcessingParameterDefinition]:
    """No one widget of QGIS picks a folder, a file and a layer."""
    folder = Qgis.ProcessingFileParameterBehavior.Folder
    return [
        core.QgsProcessingParameterFile(name, tr("Folder of imagery"), folder, optional=True),
        core.QgsProcessingParameterFile(f"{name}_FILE", tr("Or one file, such as a video"), optional=True),
        core.QgsProcessingParameterRasterLayer(f"{name}_LAYER", tr("Or a raster layer"), optional=True),
    ]


def _definition(option: Option, label: str) -> core.QgsProcessingParameterDefinition:
    name, kind, default = option["name"], option["kind"], option["default"]
    usual = {"defaultValue": default, "optional": not option["required"] and default is None}
    if kind in _SOURCE_TYPES:
        return core.QgsProcessingParameterFeatureSource(name, label, [_SOURCE_TYPES[kind]], **usual)
    if kind in ("file", "folder"):
        behaviour = getattr(Qgis.ProcessingFileParameterBehavior, kind.title())
        return core.QgsProcessingParameterFile(name, label, behaviour, **usual)
    if kind == "output_folder":
        return core.QgsProcessingParameterFolderDestination(name, label, createByDefault=option["required"], **usual)
    if kind == "output_file":
        filters = ";;".join(f"{suffix.upper()} (*.{suffix})" for suffix in option["suffixes"])
        return core.QgsProcessingParameterFileDestination(
            name, label, filters, createByDefault=option["required"], **usual
        )
    if kind in ("integer", "number"):
        types = Qgis.ProcessingNumberParameterType
        limits = {key: option[end] for key, end in (("minValue", "least"), ("maxValue", "most"))}
        usual |= {key: limit for key, limit in limits.items() if limit is not None}
        return core.QgsProcessingParameterNumber(
            name, label, types.Integer if kind == "integer" else types.Double, **usual
        )
    if kind in ("choice", "either"):
        if name == "LANG" and default and in_chinese():
            usual["defaultValue"] = "zh"
        return core.QgsProcessingParameterEnum(
            name, label, option["choices"] or ["yes", "no"], option["repeated"], usesStaticStrings=True, **usual
        )
    if kind == "switch":
        return core.QgsProcessingParameterBoolean(name, label, bool(default))
    if kind == "crs":
        return core.QgsProcessingParameterCrs(name, label, **usual)
    return core.QgsProcessingParameterString(name, label, **usual)


def values_of(
    option: Option, algorithm: QgsProcessingAlgorithm, parameters: Values, context: QgsProcessingContext
) -> list[str]:
    """What the user chose, as text. Nothing where the engine's own default stands."""
    name, kind = option["name"], option["kind"]
    asked = (parameters, name, context)
    if kind == "imagery":
        paths = _imagery(name, algorithm, parameters, context)
        if len(paths) > 1 and not option["repeated"]:
            raise QgsProcessingException(tr("Choose only one of the folder, the file and the raster layer."))
        return paths
    if _unset(parameters.get(name)) and _unset(algorithm.parameterDefinition(name).defaultValue()):
        return []
    value: Any
    if kind in _SOURCE_TYPES:
        value = vector_file(algorithm, *asked, kind)
    elif kind in ("file", "folder"):
        value = algorithm.parameterAsFile(*asked)
    elif kind.startswith("output"):
        value = Path(algorithm.parameterAsFileOutput(*asked)).absolute()
    elif kind == "integer":
        value = algorithm.parameterAsInt(*asked)
    elif kind == "number":
        value = algorithm.parameterAsDouble(*asked)
    elif kind == "switch":
        value = algorithm.parameterAsBoolean(*asked)
        return [] if value == bool(option["default"]) else ["yes" if value or not option["opposite"] else "no"]
    elif kind == "choice" and option["repeated"]:
        return list(algorithm.parameterAsEnumStrings(*asked))
    elif kind == "crs":
        crs = algorithm.parameterAsCrs(*asked)
        value = crs.authid() if crs.authid().startswith("EPSG:") else crs.toWkt() or algorithm.parameterAsString(*asked)
    else:
        value = algorithm.parameterAsString(*asked)
    if value in ("", option["default"]):
        return []
    if kind == "text" and option["repeated"]:
        return [part.strip() for part in re.split("[;；]", value) if part.strip()]
    return [str(value)]


def words(option: Option, values: list[str]) -> list[str]:
    flag = option["flag"]
    if not flag:
        return [f"./{value}" if value.startswith("-") else value for value in values]
    if option["kind"] in ("switch", "either"):
        return [flag if value == "yes" else option["opposite"] for value in values]
    if option["values"] > 1:
        return [word for value in values for word in (flag, *re.split(r"[\s,，]+", value.strip()))]
    return [word for value in values for word in (flag, value)]


def _imagery(
    name: str, algorithm: QgsProcessingAlgorithm, parameters: Values, context: QgsProcessingContext
) -> list[str]:
    paths = [algorithm.parameterAsFile(parameters, key, context) for key in (name, f"{name}_FILE")]
    if not _unset(parameters.get(f"{name}_LAYER")):
        paths.append(raster_file(algorithm.parameterAsRasterLayer(parameters, f"{name}_LAYER", context)))
    if not any(paths):
        raise QgsProcessingException(tr("Choose a folder, a file or a raster layer to read."))
    return [path for path in paths if path]


def _unset(value: object) -> bool:
    if isinstance(value, core.QgsCoordinateReferenceSystem):
        return not value.isValid()
    return value is None or value in ("", [], core.NULL)
