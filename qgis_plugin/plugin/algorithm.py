"""What all of the provider's algorithms share."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingAlgorithm, QgsProcessingContext, QgsProcessingFeedback
from qgis.PyQt.QtGui import QIcon

from .child import Cancelled

ICON = str(Path(__file__).with_name("icon.svg"))
SAMPLE = Path(__file__).with_name("sample")
Values = dict[str, Any]


class Algorithm(QgsProcessingAlgorithm):
    def createInstance(self) -> Algorithm:
        return type(self)()

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def tags(self) -> list[str]:
        return ["filmmap", self.name(), "mulch", "plastic", "drone", "残膜", "地膜", "无人机"]

    def processAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Values:
        try:
            return self.work(parameters, context, feedback)
        except Cancelled:
            return {}

    def work(self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        raise NotImplementedError


def paragraphs(texts: Iterable[str]) -> str:
    """Processing makes a paragraph of each line, and reads it as HTML."""
    return "\n".join(escape(text, quote=False) for text in texts)
