"""Making the engine's environment, on request."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

from qgis import core
from qgis.core import Qgis, QgsProcessingContext, QgsProcessingException, QgsProcessingFeedback

from . import engine, interpreters
from .algorithm import SAMPLE, Algorithm, Values, paragraphs
from .language import tr

_PIP = ["-m", "pip", "install", "--no-input", "--disable-pip-version-check", "--progress-bar=off", "--no-compile"]
_ABOUT_PACKAGES = 60


class SetUp(Algorithm):
    def name(self) -> str:
        return "setup"

    def displayName(self) -> str:
        return tr("Set up the engine")

    def group(self) -> str:
        return tr("Getting started")

    def groupId(self) -> str:
        return "start"

    def shortHelpString(self) -> str:
        texts = [
            tr("Run this once, and again after updating the plugin. Nothing needs to be filled in."),
            tr(
                "It downloads the engine's libraries into a folder of their own (about 1 GB), then proves them by "
                "finding film in a sample photo. QGIS's own Python packages are not changed."
            ),
            tr("If the download is slow, give the address of a PyPI mirror. With no network, give an offline bundle."),
        ]
        return paragraphs(texts)

    def initAlgorithm(self, config: Values | None = None) -> None:
        self.addParameter(core.QgsProcessingParameterString("MIRROR", tr("Address of a PyPI mirror"), optional=True))
        self.addParameter(
            core.QgsProcessingParameterFile("BUNDLE", tr("Offline bundle"), optional=True, fileFilter="ZIP (*.zip)")
        )
        folder = Qgis.ProcessingFileParameterBehavior.Folder
        for definition in (
            core.QgsProcessingParameterFile("FOLDER", tr("An empty folder for the engine"), folder, optional=True),
            core.QgsProcessingParameterFile("PYTHON", tr("Python to build on, 3.12 to 3.14"), optional=True),
        ):
            definition.setFlags(definition.flags() | Qgis.ProcessingParameterFlag.Advanced)
            self.addParameter(definition)
        self.addOutput(core.QgsProcessingOutputFile("ENGINE", tr("The engine's Python")))

    def work(self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        mirror, bundle, chosen, base = (
            self.parameterAsString(parameters, name, context).strip()
            for name in ("MIRROR", "BUNDLE", "FOLDER", "PYTHON")
        )
        folder = Path(chosen).absolute() if chosen else _present_folder()
        python = engine.python_in(folder)
        try:
            with tempfile.TemporaryDirectory() as scratch:
                wanted = _unpack(Path(bundle), Path(scratch)) if bundle else None
                _make_environment(folder, Path(base) if base else None, wanted, feedback)
                index = ["--index-url", mirror] if mirror else []
                _install(python, ["--no-index", "--find-links", scratch] if bundle else index, feedback)
                _prove(python, Path(scratch, "proof"), feedback)
            _write_receipt(folder, engine.wheel_hash())
        except OSError as error:
            raise QgsProcessingException(f"{error.filename or folder}: {error.strerror or error}") from None
        core.QgsSettings().setValue(engine.SETTING_KEY, str(python))
        feedback.pushInfo(tr('The engine is ready. Next, run "Try the sample flight".'))
        if os.environ.get(engine.SETTING):
            feedback.pushWarning(tr("FILMMAP_PYTHON is set, so its engine will be used in place of this one."))
        return {"ENGINE": str(python)}

    def postProcessAlgorithm(self, context: object, feedback: object) -> Values:
        self.provider().read_setting()
        return {}


def _present_folder() -> Path:
    folder = engine.interpreter().parent.parent
    return folder if (folder / engine.RECEIPT).is_file() else engine.usual_folder()


def _unpack(bundle: Path, folder: Path) -> str:
    """Returns the Python version and the system that its wheels are for."""
    try:
        with zipfile.ZipFile(bundle) as archive:
            facts = json.loads(archive.read("bundle.json"))
            archive.extractall(folder, [name for name in archive.namelist() if name.endswith(".whl")])
            return f"{facts['python']} {facts['system']}"
    except (zipfile.BadZipFile, KeyError, ValueError):
        message = tr("{path}: not an offline bundle, or damaged. Make one with qgis_plugin/bundle.py.", path=bundle)
        raise QgsProcessingException(message) from None


def _make_environment(folder: Path, base: Path | None, wanted: str | None, feedback: QgsProcessingFeedback) -> None:
    """One that works is kept, so that an update needs little or no download."""
    ours = (folder / engine.RECEIPT).is_file()
    if not ours and folder.exists() and any(folder.iterdir()):
        raise QgsProcessingException(tr("{path}: holds other files. Choose an empty folder.", path=folder))
    feedback.setProgressText(tr("Making the environment"))
    if ours and not base and interpreters.suits(_probe(engine.python_in(folder), feedback, "import pip; "), wanted):
        return
    base = _base_python([base] if base else interpreters.candidates(), wanted, feedback)
    folder.mkdir(parents=True, exist_ok=True)
    _write_receipt(folder, None)
    # venv's own --clear would also take any file that the user has put here.
    for part in ("bin", "lib", "Scripts", "Lib"):
        shutil.rmtree(folder / part, ignore_errors=True)
    if engine.start(base, ["-m", "venv", str(folder)], feedback.pushConsoleInfo, feedback):
        raise QgsProcessingException(tr("{python} could not make the environment: see the log.", python=base))


def _base_python(candidates: list[Path], wanted: str | None, feedback: QgsProcessingFeedback) -> Path:
    for python in candidates:
        answer = _probe(python, feedback)
        feedback.pushInfo(f"{python}: {answer}")
        if interpreters.suits(answer, wanted):
            return python
    if wanted:
        message = tr("The bundle is for Python {wanted}, which was not found. Make one for a Python listed in the log.")
        raise QgsProcessingException(message.format(wanted=wanted))
    raise QgsProcessingException(
        tr(
            "No Python 3.12 to 3.14 was found that can make an environment. Install one (python.org, or "
            "python3-venv on Debian and Ubuntu), and if need be choose it under Advanced Parameters."
        )
    )


def _probe(python: Path, feedback: QgsProcessingFeedback, first: str = "") -> str:
    lines = [""]
    engine.start(python, ["-c", first + interpreters.PROBE], lines.append, feedback)
    return lines[-1]


def _install(python: Path, source: list[str], feedback: QgsProcessingFeedback) -> None:
    """The engine comes from the plugin's own wheel, by path: the name filmmap on PyPI is not ours."""
    feedback.setProgressText(tr("Installing the libraries"))
    packages = 0

    def on_line(line: str) -> None:
        nonlocal packages
        packages += line.startswith(("Collecting", "Processing", "Requirement"))
        feedback.setProgress(5 + 65 * min(1, packages / _ABOUT_PACKAGES))
        feedback.pushConsoleInfo(line)

    libraries = [*_PIP, "--only-binary=:all:", *source, str(engine.wheel())]
    # pip passes over a wheel whose version is already there, though it may be from another build.
    this_build = [*_PIP, "--no-index", "--no-deps", "--force-reinstall", str(engine.wheel())]
    if any(engine.start(python, arguments, on_line, feedback) for arguments in (libraries, this_build)):
        raise QgsProcessingException(
            tr(
                "The libraries could not be installed: see the log. Check the network and the free disk space, "
                "or give a mirror, or an offline bundle made for this computer."
            )
        )


def _prove(python: Path, output: Path, feedback: QgsProcessingFeedback) -> None:
    feedback.setProgressText(tr("Looking for film in a sample photo"))
    _write_receipt(python.parent.parent, None)
    last_step = core.QgsProcessingMultiStepFeedback(4, feedback)
    last_step.setCurrentStep(3)
    photo = max((SAMPLE / "photos").iterdir())
    engine.run_command(python, ["survey", str(photo), "--output", str(output)], last_step, echo=False)
    pieces = json.loads((output / "summary.json").read_text(encoding="utf-8"))["pieces"]
    if not pieces:
        raise QgsProcessingException(tr("The engine ran, but found no film in a photo that has some."))
    feedback.pushInfo(tr("Found {pieces} pieces of film.", pieces=pieces))


def _write_receipt(folder: Path, wheel_hash: str | None) -> None:
    (folder / engine.RECEIPT).write_text(json.dumps({"format": 1, "wheel": wheel_hash}), encoding="utf-8")
