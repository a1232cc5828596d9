"""Letting go of open results while the engine replaces them.

Windows cannot replace an open file, and elsewhere QGIS would go on reading the old one. The layers stay in the
project, with their styles, joins and places in layouts; only their files are closed.
"""

from __future__ import annotations

from pathlib import Path

from qgis import core
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot
from qgis.PyQt.QtXml import QDomDocument

from .exporting import file_of
from .language import tr


def layers_on(files: set[Path], context: core.QgsProcessingContext) -> list[core.QgsMapLayer]:
    """`files` are resolved paths."""
    stores = [context.temporaryLayerStore(), *filter(None, [context.project()])]
    layers = [layer for store in stores for layer in store.mapLayers().values()]
    return [layer for layer in layers if (path := file_of(layer)) and path.resolve() in files]


def require_saved(layers: list[core.QgsMapLayer]) -> None:
    for layer in layers:
        if layer.isModified():
            message = tr("{layer} has unsaved edits. Save or discard them, then run again.", layer=layer.name())
            raise core.QgsProcessingException(message)


class Released(QObject):
    """Made on the main thread. Any thread may emit `finished`, which opens the files again."""

    finished = pyqtSignal()

    def __init__(self, layers: list[core.QgsMapLayer]) -> None:
        # The application keeps this alive until the signal has crossed threads.
        super().__init__(core.QgsApplication.instance())
        require_saved(layers)
        for layer in layers:
            if layer.isEditable():
                layer.rollBack()
        self._closed = [_close(layer) for layer in layers]
        self.finished.connect(self._reopen)

    @pyqtSlot()
    def _reopen(self) -> None:
        for layer, source, style in self._closed:
            if not sip.isdeleted(layer):
                _point_at(layer, source)
                if layer.isValid():
                    style.writeToLayer(layer)
                    layer.triggerRepaint()
        self._closed = []


def _close(layer: core.QgsMapLayer) -> tuple[core.QgsMapLayer, str, core.QgsMapLayerStyle]:
    source, style = layer.source(), core.QgsMapLayerStyle()
    style.readFromLayer(layer)
    # A project saved meanwhile stores this, and not the closed state.
    document, context = QDomDocument(), core.QgsReadWriteContext()
    if layer.project():
        context.setPathResolver(layer.project().pathResolver())
    element = document.createElement("maplayer")
    layer.writeLayerXml(element, document, context)
    document.appendChild(element)
    _point_at(layer, f"{file_of(layer)}.closed-by-filmmap")
    layer.setOriginalXmlProperties(document.toString())
    return layer, source, style


def _point_at(layer: core.QgsMapLayer, source: str) -> None:
    crs = layer.crs()
    layer.setDataSource(source, layer.name(), layer.providerType(), core.QgsDataProvider.ProviderOptions())
    if not layer.isValid():
        layer.setCrs(crs)
