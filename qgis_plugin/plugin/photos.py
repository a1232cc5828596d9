"""The photo behind a number: click a piece or a frame, and a panel shows it."""

from __future__ import annotations

from pathlib import Path

from qgis import core, gui
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPen, QPixmap, QTransform
from qgis.PyQt.QtWidgets import QLabel, QVBoxLayout, QWidget

from .exporting import file_of
from .language import tr

_CLICKABLE = ("pieces", "observed", "frames")
"""In order of choice. Where frames overlap, `observed` has the one that measured the spot."""

_RING = QColor("#ffe100")
_LEAST_CLOSE_UP_PX = 160


class PhotoTool(gui.QgsMapToolPan):
    """Dragging still moves the map."""

    def __init__(self, canvas: gui.QgsMapCanvas, panel: PhotoPanel) -> None:
        super().__init__(canvas)
        self._panel = panel

    def canvasReleaseEvent(self, event: gui.QgsMapMouseEvent) -> None:
        clicked = event.button() == Qt.MouseButton.LeftButton and not self.isDragging()
        if not (clicked and self._show_photo_at(event.mapPoint())):
            super().canvasReleaseEvent(event)

    def _show_photo_at(self, point: core.QgsPointXY) -> bool:
        canvas = self.canvas()
        reach = core.QgsRectangle(point, point).buffered(self.searchRadiusMU(canvas))
        in_view = [layer for layer in canvas.layers() if layer.isInScaleRange(canvas.scale())]
        for path in dict.fromkeys(file_of(layer) for layer in in_view if _table(layer) in (*_CLICKABLE, "cells")):
            for table in _CLICKABLE:
                shown = [layer for layer in in_view if _table(layer) == table and file_of(layer) == path]
                if table == "pieces" and not shown:
                    continue
                layer = shown[0] if shown else _open(path, table)
                near = core.QgsFeatureRequest(self.toLayerCoordinates(layer, reach))
                spot = core.QgsGeometry.fromPointXY(self.toLayerCoordinates(layer, point))
                found = [f for f in layer.getFeatures(near.setFlags(_EXACT)) if f.attributeMap().get("photo")]
                if found and path:
                    feature = min(found, key=lambda each: each.geometry().distance(spot))
                    self._panel.show_photo(path, feature, is_piece=table == "pieces")
                    return True
        return False


_EXACT = core.Qgis.FeatureRequestFlag.ExactIntersect


class PhotoPanel(gui.QgsDockWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(tr("filmmap photo"), parent)
        self.setObjectName("filmmapPhoto")
        self.caption, self.whole, self.close_up = QLabel(), _Picture(), _Picture()
        self.caption.setTextFormat(Qt.TextFormat.PlainText)
        self.caption.setWordWrap(True)
        self.setWidget(QWidget())
        column = QVBoxLayout(self.widget())
        for part, stretch in ((self.caption, 0), (self.whole, 1), (self.close_up, 1)):
            column.addWidget(part, stretch)

    def show_photo(self, geopackage: Path, feature: core.QgsFeature, is_piece: bool) -> None:
        facts = feature.attributeMap()
        name = Path(facts["photo"])
        # A GeoPackage from someone else must not lead to another folder or computer.
        photo = QPixmap() if name.anchor or ".." in name.parts else QPixmap(str(geopackage.parent / name))
        caption = str(facts.get("frame") or facts.get("name"))
        box = _box_in_photo(geopackage, feature, photo) if is_piece and not photo.isNull() else None
        if is_piece and isinstance(facts["length_cm"], float):  # A bare box has no size.
            caption += "\n" + tr("{area_cm2:.1f} cm², {length_cm:.1f} cm long, score {score:.2f}").format_map(facts)
        if photo.isNull():
            caption += "\n" + tr("{path} is missing. Keep it beside the GeoPackage.", path=name)
        if box:
            side = round(max(_LEAST_CLOSE_UP_PX, 1.5 * box.width(), 1.5 * box.height()))
            centre = box.center().toPoint()
            painter = QPainter(photo)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(_RING, 3))
            painter.drawRoundedRect(box.adjusted(-12, -12, 12, 12), 12, 12)
            painter.end()
            self.close_up.show_picture(photo.copy(centre.x() - side // 2, centre.y() - side // 2, side, side))
        self.close_up.setVisible(bool(box))
        self.whole.show_picture(photo)
        self.caption.setText(caption)
        self.setUserVisible(True)


class _Picture(QWidget):
    """As large as fits, in proportion."""

    def __init__(self) -> None:
        super().__init__()
        self.picture = QPixmap()
        self.setMinimumSize(300, 150)

    def show_picture(self, picture: QPixmap) -> None:
        self.picture = picture
        self.update()

    def paintEvent(self, event: object) -> None:
        if not self.picture.isNull():
            fitted = self.picture.scaled(
                self.size(), Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
            )
            QPainter(self).drawPixmap((self.width() - fitted.width()) // 2, 0, fitted)


def _table(layer: core.QgsMapLayer) -> str | None:
    """Surveys that were opened by hand count too."""
    if layer.providerType() != "ogr":
        return None
    return core.QgsProviderRegistry.instance().decodeUri("ogr", layer.source()).get("layerName")


def _open(geopackage: Path | None, table: str) -> core.QgsVectorLayer:
    return core.QgsVectorLayer(f"{geopackage}|layername={table}", table, "ogr", core.QgsVectorLayer.LayerOptions(False))


def _box_in_photo(geopackage: Path, piece: core.QgsFeature, photo: QPixmap) -> QRectF | None:
    observed = _open(geopackage, "observed")
    same_photo = core.QgsExpression.createFieldEqualityExpression("photo", piece["photo"])
    view = next(observed.getFeatures(same_photo), None)
    if view is None:
        return None
    a, b, c, d, e, f = map(float, view["photo_transform"].split())
    to_unit_square, _ = QTransform(a, d, b, e, c, f).inverted()
    to_pixels = to_unit_square * QTransform.fromScale(photo.width(), photo.height())
    return to_pixels.map(piece.geometry().convexHull().asQPolygonF()).boundingRect()
