"""The plugin's menu and buttons in the QGIS window."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsApplication, QgsMapLayer, QgsProject, QgsRectangle, QgsVectorLayer
from qgis.gui import QgsMapToolPan
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QPushButton

from . import engine, results
from .algorithm import ICON
from .language import tr
from .photos import PhotoPanel, PhotoTool

_MENU = "&filmmap"


class Desktop:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._just_loaded: list[str] = []
        self.panel = PhotoPanel(iface.mainWindow())
        iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.panel)
        self.panel.hide()
        self.tool = PhotoTool(iface.mapCanvas(), self.panel)

        survey = self._opener(tr("Survey"), "survey")
        photos = QAction(
            QgsApplication.getThemeIcon("/mLayoutItemPicture.svg"), tr("Show the photo of a piece or frame")
        )
        photos.setCheckable(True)
        photos.triggered.connect(lambda: iface.mapCanvas().setMapTool(self.tool))
        self.tool.setAction(photos)
        first_steps = [
            self._opener(tr("Set up the engine"), "setup"),
            self._opener(tr("Try the sample flight"), "sample"),
        ]
        self._actions = [*first_steps, survey, photos]
        for action in self._actions:
            iface.addPluginToMenu(_MENU, action)
        for action in (survey, photos):
            iface.addToolBarIcon(action)
        results.on_loaded.append(self._show)
        if not engine.interpreter().is_file():
            self._offer(first_steps[0])

    def remove(self) -> None:
        results.on_loaded.remove(self._show)
        self._iface.mapCanvas().unsetMapTool(self.tool)
        for action in self._actions:
            self._iface.removePluginMenu(_MENU, action)
            self._iface.removeToolBarIcon(action)
        self._iface.removeDockWidget(self.panel)
        self.panel.deleteLater()

    def _opener(self, title: str, algorithm: str) -> QAction:
        def open_dialog() -> None:
            import processing

            self.dialog = processing.createAlgorithmDialog(f"filmmap:{algorithm}")
            self.dialog.show()

        action = QAction(QIcon(ICON), f"{title}…")
        action.triggered.connect(open_dialog)
        return action

    def _offer(self, set_up: QAction) -> None:
        bar = self._iface.messageBar()
        message = bar.createMessage("filmmap", tr("One step remains before the first survey."))
        button = QPushButton(set_up.text())
        button.clicked.connect(set_up.trigger)
        button.clicked.connect(lambda: bar.popWidget(message))
        message.layout().addWidget(button)
        bar.pushWidget(message, Qgis.MessageLevel.Info, 0)

    def _show(self, layer: QgsMapLayer) -> None:
        canvas = self._iface.mapCanvas()
        if isinstance(layer, QgsVectorLayer) and layer.isSpatial():
            self._just_loaded.append(layer.id())
            QTimer.singleShot(0, self._zoom)  # After the rest have come, and QGIS has chosen a new project's CRS.
        if layer.customProperty(results.ROLE) == "pieces" and isinstance(canvas.mapTool(), (QgsMapToolPan, type(None))):
            canvas.setMapTool(self.tool)

    def _zoom(self) -> None:
        """A flight is a speck on a county's map."""
        canvas, extent = self._iface.mapCanvas(), QgsRectangle()
        for layer in filter(None, map(QgsProject.instance().mapLayer, self._just_loaded)):
            if not layer.extent().isNull():
                extent.combineExtentWith(canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent()))
        self._just_loaded.clear()
        if not extent.isEmpty():
            canvas.setExtent(extent.scaled(1.2))
            canvas.refresh()
