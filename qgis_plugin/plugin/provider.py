"""What QGIS loads. Nothing is started, installed or fetched here."""

from __future__ import annotations

from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import engine
from .algorithm import ICON
from .commands import Command, SampleFlight, described_commands
from .inspecting import Inspect
from .language import tr
from .setting_up import SetUp


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "filmmap"

    def name(self) -> str:
        return "filmmap"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def svgIconPath(self) -> str:
        return ICON

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        title = tr("The engine's Python")
        ProcessingConfig.addSetting(Setting(self.name(), engine.SETTING, title, "", valuetype=Setting.FILE))
        self.read_setting()
        self.refreshAlgorithms()
        return True

    def read_setting(self) -> None:
        """Processing's Options page keeps its own copy, and would write a stale one back."""
        ProcessingConfig.settings[engine.SETTING].read()

    def unload(self) -> None:
        ProcessingConfig.removeSetting(engine.SETTING)

    def loadAlgorithms(self) -> None:
        commands = described_commands()
        self.addAlgorithm(SetUp())
        self.addAlgorithm(SampleFlight(commands["survey"]))
        for name, command in commands.items():
            self.addAlgorithm(Inspect(command) if name == "inspect" else Command(command))


class Plugin:
    def __init__(self, iface: Any) -> None:
        self._iface = iface
        self._provider: Provider | None = None
        self.desktop: Any = None

    def initProcessing(self) -> None:
        """All that qgis_process calls."""
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        from .desktop import Desktop

        self.initProcessing()
        self.desktop = Desktop(self._iface)

    def unload(self) -> None:
        if self.desktop:
            self.desktop.remove()
        if self._provider:
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._provider = self.desktop = None
