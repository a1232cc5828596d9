"""Bringing results into the project: grouped, ordered and styled."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from qgis import core
from qgis.core import Qgis, QgsMapLayer, QgsProcessingContext, QgsProject

from .exporting import file_of
from .language import tr

ROLE = "filmmap/role"
"""A custom property that marks a loaded result: the name of its table or raster."""

_LEGEND = "filmmap/legend"
_VECTOR_FILES = (".gpkg", ".geojson", ".kml")
# From the top of the map down. Any other vector goes where "?" is, and any other raster where "*" is.
_ORDER = "quadrats pieces fields ? frames observed cells estimate grade weight coverage * mosaic"
_SHOWN = {"quadrats", "pieces", "fields", "cells", "frames", "mosaic"}

on_loaded: list[Callable[[QgsMapLayer], None]] = []
"""Called for each result once it is styled."""


@dataclass(frozen=True)
class Result:
    role: str
    path: Path
    source: str
    raster: bool


def files_written(target: Path) -> set[Path]:
    """The file `target`, or the files that the engine's manifests list in the folder `target`."""
    if not target.is_dir():
        return {target.resolve()} if target.exists() else set()
    manifests = [json.loads(path.read_text(encoding="utf-8")) for path in (target / ".filmmap").glob("*.json")]
    names = [name for manifest in manifests if isinstance(manifest, dict) for name in manifest.get("files", ())]
    return {target.resolve() / name for name in names}


def find_results(target: Path) -> list[Result]:
    found, files = [], files_written(target)
    estimated = any(path.name == "estimate.tif" for path in files)  # Else the layer of that name is empty.
    for path in sorted(files):
        if target.is_dir() and path.parent != target.resolve():
            continue
        if path.suffix == ".tif":
            found.append(
                Result(f"{path.stem}_raster" if path.stem == "estimate" else path.stem, path, str(path), raster=True)
            )
        elif path.suffix in _VECTOR_FILES:
            tables = core.QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(str(path))
            mapped = [table for table in tables if table.wkbType() != Qgis.WkbType.NoGeometry]
            names = dict.fromkeys(table.name() for table in mapped if table.name() != "estimate" or estimated)
            found += [Result(name, path, f"{path}|layername={name}", raster=False) for name in names]
        elif path.suffix == ".csv" and not target.is_dir():
            found.append(Result(path.stem, path, _table_source(path), raster=False))
    return found


def _table_source(path: Path) -> str:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        placed = {"lon", "lat"} <= set(file.readline().strip().split(","))
    geometry = "xField=lon&yField=lat&crs=EPSG:4326" if placed else "geomType=none"
    return core.QgsProcessingUtils.encodeProviderKeyAndUri("delimitedtext", f"{path.as_uri()}?type=csv&{geometry}")


def load_results(
    results: list[Result], folder_name: str, earlier: list[QgsMapLayer], context: QgsProcessingContext
) -> None:
    """`earlier` are the layers that were open on the files just replaced. They are refreshed, not loaded twice."""
    project = context.project()
    ours = [layer for layer in earlier if layer.customProperty(ROLE) and layer.project() is project]
    group = _group_name(project, ours, folder_name)
    present = {(file_of(layer), layer.customProperty(ROLE)) for layer in ours}
    for layer in ours:
        if layer.isValid():
            _restyle(layer)
        else:
            project.removeMapLayer(layer)
    heat_map = any(result.role == "cells" for result in results)
    for result in results:
        if (result.path, result.role) in present:
            continue
        hints = core.QgsProcessingUtils.LayerHint
        details = QgsProcessingContext.LayerDetails(
            _title(result.role), project, result.role, hints.Raster if result.raster else hints.Vector
        )
        details.forceName, details.groupName, details.layerSortKey = True, group, -_depth(result.role, result.raster)
        shown = result.role in _SHOWN or not heat_map
        details.setPostProcessor(Finishing(lambda layer, role=result.role, on=shown: _dress(layer, role, on)))
        context.addLayerToLoadOnCompletion(result.source, details)


class Finishing(core.QgsProcessingLayerPostProcessorInterface):
    """Processing loads a layer without its stored style, and then calls this."""

    def __init__(self, finish: Callable[..., None]) -> None:
        super().__init__()
        self._finish = finish
        _alive.append(self)

    def postProcessLayer(self, layer: QgsMapLayer, context: object, feedback: object) -> None:
        self._finish(layer)
        layer.triggerRepaint()
        for listener in on_loaded:
            listener(layer)


_alive: list[Finishing] = []  # QGIS owns each, but does not keep its Python half.


def _dress(layer: QgsMapLayer, role: str, shown: bool) -> None:
    layer.loadDefaultStyle()
    _mark(layer, role)
    node = layer.project().layerTreeRoot().findLayer(layer) if layer.project() else None
    if node:
        node.setItemVisibilityChecked(shown)
        node.setExpanded(role in ("cells", "fields"))
        _sink(node)


def _depth(role: str, raster: bool) -> int:
    order = _ORDER.split()
    return order.index(role if role in order else "*" if raster else "?")


def _sink(node: core.QgsLayerTreeLayer) -> None:
    """Processing puts a new layer at the top of its group, though an earlier run's layers may belong above it."""
    group = node.parent()
    depths = {
        row: _depth(role, isinstance(child.layer(), core.QgsRasterLayer))
        for row, child in enumerate(group.children())
        if core.QgsLayerTree.isLayer(child) and child.layer() and (role := child.layer().customProperty(ROLE))
    }
    own = group.children().index(node)
    lowest_above = max((row for row, depth in depths.items() if depth < depths[own]), default=-1)
    if lowest_above > own:
        group.insertChildNode(lowest_above + 1, node.clone())
        group.removeChildNode(node)


def _restyle(layer: QgsMapLayer) -> None:
    """The user's own style stays unless the legend has changed, as from coverage to grades. Then it is set aside."""
    role, legend, style = layer.customProperty(ROLE), layer.customProperty(_LEGEND), core.QgsMapLayerStyle()
    style.readFromLayer(layer)
    layer.loadDefaultStyle()
    _mark(layer, role)
    if layer.customProperty(_LEGEND) == legend:
        style.writeToLayer(layer)
    else:
        layer.styleManager().addStyle(tr("Before {time}", time=f"{datetime.now():%Y-%m-%d %H:%M:%S}"), style)
    layer.triggerRepaint()


def _mark(layer: QgsMapLayer, role: str) -> None:
    if isinstance(layer, core.QgsRasterLayer):
        labels = [label for label, _ in layer.renderer().legendSymbologyItems()]
    else:
        labels = [item.label() for item in layer.renderer().legendSymbolItems()] if layer.renderer() else []
    layer.setCustomProperty(ROLE, role)
    layer.setCustomProperty(_LEGEND, "\n".join(labels))


def _group_name(project: QgsProject, ours: list[QgsMapLayer], folder_name: str) -> str:
    root = project.layerTreeRoot()
    for node in filter(None, map(root.findLayer, ours)):
        if node.parent().name():
            return node.parent().name()
    names = (f"filmmap: {folder_name}" + (f" ({number})" if number > 1 else "") for number in count(1))
    return next(name for name in names if not root.findGroup(name))


def _title(role: str) -> str:
    titles = {
        "quadrats": tr("Quadrats"),
        "pieces": tr("Pieces"),
        "fields": tr("Fields"),
        "frames": tr("Photos"),
        "observed": tr("Ground seen"),
        "cells": tr("Heat map"),
        "grade": tr("Grade raster"),
        "weight": tr("Weight raster"),
        "coverage": tr("Coverage raster"),
        "estimate": tr("Estimate between photos"),
        "estimate_raster": tr("Estimate raster"),
        "mosaic": tr("Mosaic"),
    }
    return titles.get(role, role)
