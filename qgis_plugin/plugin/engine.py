"""Finding the engine, and running its commands with Processing's log, progress bar and Cancel button."""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from qgis.core import QgsProcessingException, QgsProcessingFeedback, QgsSettings
from qgis.PyQt.QtCore import QStandardPaths

from .child import command_line, run_python
from .language import tr

SETTING = "FILMMAP_PYTHON"
SETTING_KEY = f"Processing/Configuration/{SETTING}"
RECEIPT = "filmmap-engine.json"
"""In an environment that the plugin made: the hash of the wheel that was proved there, or null."""

_LONG_STAGES = ("Finding", "Learning", "Scoring", "Rendering", "Writing")


def wheel() -> Path:
    return next(Path(__file__).with_name("wheel").glob("*.whl"))


def wheel_hash() -> str:
    return hashlib.sha256(wheel().read_bytes()).hexdigest()


def usual_folder() -> Path:
    """Outside the profile, so that it outlives an update of the plugin or of QGIS."""
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(data, "filmmap", "engine")


def python_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def interpreter() -> Path:
    return Path(os.environ.get(SETTING) or QgsSettings().value(SETTING_KEY) or python_in(usual_folder()))


def checked_interpreter(feedback: QgsProcessingFeedback) -> Path:
    """The engine's Python, provided that it holds the engine for which this plugin was built."""
    python, wanted = interpreter(), wheel().name.split("-")[1]
    remedy = tr('Run "Set up the engine" in the filmmap toolbox.')
    if os.environ.get(SETTING):
        remedy = tr("Correct or remove the FILMMAP_PYTHON environment variable.")
    if not python.is_file():
        raise QgsProcessingException(tr("There is no engine at {python}. {remedy}", python=python, remedy=remedy))
    lines: list[str] = []
    if start(python, ["-m", "filmmap", "--version"], lines.append, feedback) or not lines:
        message = tr("The engine at {python} does not start ({cause}). {remedy}")
        raise QgsProcessingException(message.format(python=python, cause="".join(lines[-1:]), remedy=remedy))
    found = lines[-1].rpartition(" ")[2]
    if found != wanted:
        message = tr("The engine at {python} is version {found}, and this plugin needs {wanted}. {remedy}")
        raise QgsProcessingException(message.format(python=python, found=found, wanted=wanted, remedy=remedy))
    receipt = python.parent.parent / RECEIPT
    if receipt.is_file() and json.loads(receipt.read_text(encoding="utf-8"))["wheel"] != wheel_hash():
        message = tr("The engine at {python} is from another build of the plugin, or is not fully set up. {remedy}")
        raise QgsProcessingException(message.format(python=python, remedy=remedy))
    return python


def start(
    python: Path, arguments: Sequence[str], on_line: Callable[[str], None], feedback: QgsProcessingFeedback
) -> int:
    try:
        return run_python(python, arguments, on_line, feedback.isCanceled)
    except OSError as error:
        on_line(str(error))
        return 1


def run_command(python: Path, words: Sequence[str], feedback: QgsProcessingFeedback, echo: bool = True) -> list[str]:
    """Returns what the command printed, apart from its progress."""
    feedback.pushCommandInfo(command_line(["filmmap", *words]))
    printed: list[str] = []
    progress = _Progress(feedback)

    def on_line(line: str) -> None:
        if line.startswith('{"stage":') and line.endswith("}"):
            progress.show(**json.loads(line))
        else:
            printed.append(line)

    status = start(python, ["-m", "filmmap", *words], on_line, feedback)
    errors = [number for number, line in enumerate(printed) if line.startswith("Error: ")]
    if status and errors:
        raise QgsProcessingException(" ".join(printed[errors[0] :])[len("Error: ") :])
    if printed and (echo or status):
        feedback.pushConsoleInfo("\n".join(printed))
    if status:
        message = tr("The engine stopped with status {status}. {cause}", status=status, cause="".join(printed[-1:]))
        raise QgsProcessingException(message)
    feedback.setProgress(100)
    return printed


class _Progress:
    """One bar that never goes back. The stages are not known ahead, so each takes a share of what is left."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback = feedback
        self._stage = ""
        self._start = self._shown = 0.0

    def show(self, stage: str, done: int, total: int | None, **_: object) -> None:
        if stage != self._stage:
            self._stage, self._start = stage, self._shown
            self._feedback.setProgressText(tr(stage))
        share = (100 - self._start) * (0.8 if stage.startswith(_LONG_STAGES) else 0.1)
        self._shown = max(self._shown, self._start + share * min(1, done / total if total else 0))
        self._feedback.setProgress(self._shown)
