"""An algorithm for each of the engine's commands, made from the description that the build wrote."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from qgis import core
from qgis.core import QgsProcessingContext, QgsProcessingFeedback
from qgis.PyQt import sip

from . import engine
from .algorithm import SAMPLE, Algorithm, Values, paragraphs
from .language import tr
from .parameters import definitions, first_clause, values_of, words
from .releasing import Released, layers_on, require_saved
from .results import Result, files_written, find_results, load_results

_SURVEYS = ("survey", "assess")
_SURVEY_LAYERS = ("cells", "fields", "pieces", "frames", "quadrats")
_SURVEY_FILES = {"MAP": "map.html", "REPORT": "report.pdf", "COVERAGE_LAYER": "coverage.tif"}
_SURVEY_NUMBERS = ("coverage_pct", "observed_m2", "film_m2", "pieces")


def described_commands() -> dict[str, dict[str, Any]]:
    description = json.loads(Path(__file__).with_name("commands.json").read_text(encoding="utf-8"))
    return {command["name"]: command for command in description["commands"]}


def _survey_outputs(folder: Path) -> Values:
    """A video with no position gives the numbers only."""
    summary, geopackage = json.loads((folder / "summary.json").read_text(encoding="utf-8")), folder / "survey.gpkg"
    outputs = {name.upper(): summary.get(name) for name in _SURVEY_NUMBERS}
    outputs |= {name: str(folder / file) for name, file in _SURVEY_FILES.items() if (folder / file).exists()}
    if geopackage.exists():
        outputs |= {f"{name.upper()}_LAYER": f"{geopackage}|layername={name}" for name in _SURVEY_LAYERS}
    return outputs


class Command(Algorithm):
    def __init__(self, command: dict[str, Any]) -> None:
        super().__init__()
        self.command = command
        self.words: list[str] = []
        self._target: Path | None = None
        self._open_layers: list[core.QgsMapLayer] = []
        self._results: list[Result] = []

    def createInstance(self) -> Command:
        return type(self)(self.command)

    def name(self) -> str:
        return self.command["name"]

    def displayName(self) -> str:
        return tr("{name}: {summary}", name=tr(self.name().capitalize()), summary=self._summary())

    def shortHelpString(self) -> str:
        options = [
            f"<b>{option['flag']}</b> {paragraphs([tr(option['help'])])}"
            for option in self.command["parameters"]
            if option["flag"]
        ]
        return "\n".join([paragraphs(map(tr, self.command["help"])), *options])

    def initAlgorithm(self, config: Values | None = None) -> None:
        for option in self.command["parameters"]:
            for definition in definitions(option):
                self.addParameter(definition)
        if self.command["name"] in _SURVEYS:
            self.add_survey_outputs()

    def add_survey_outputs(self) -> None:
        if not self.outputDefinition("OUTPUT"):
            self.addOutput(core.QgsProcessingOutputFolder("OUTPUT", tr("Results")))
        # Not an HTML output: those make QGIS 3.44's batch dialog fail.
        self.addOutput(core.QgsProcessingOutputFile("MAP", tr("Web map")))
        self.addOutput(core.QgsProcessingOutputFile("REPORT", tr("Report")))
        self.addOutput(core.QgsProcessingOutputRasterLayer("COVERAGE_LAYER", "coverage.tif"))
        for name in _SURVEY_LAYERS:
            self.addOutput(core.QgsProcessingOutputVectorLayer(f"{name.upper()}_LAYER", name))
        for name in _SURVEY_NUMBERS:
            self.addOutput(core.QgsProcessingOutputNumber(name.upper(), name))

    def chosen(self, parameters: Values, context: QgsProcessingContext) -> dict[str, list[str]]:
        options = [option for option in self.command["parameters"] if self.parameterDefinition(option["name"])]
        return {option["name"]: values_of(option, self, parameters, context) for option in options}

    def prepareAlgorithm(
        self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """On the main thread, where the project's layers may be read and closed."""
        chosen = self.chosen(parameters, context)
        self.words = [self.command["name"]]
        for option in self.command["parameters"]:
            self.words += words(option, chosen.get(option["name"], []))
        for option in self.command["parameters"]:
            if option["kind"] == "folder" and chosen.get(option["name"]):
                # The engine would not see marks that are still unsaved.
                require_saved(layers_on(files_written(Path(chosen[option["name"]][0])), context))
        if chosen.get("OUTPUT"):
            self._target = Path(chosen["OUTPUT"][0])
        elif self.command["name"] == "assess":
            survey = Path(chosen["INPUT"][0]).absolute()
            self._target = survey.parent if survey.is_file() else survey
        self._open_layers = layers_on(files_written(self._target), context) if self._target else []
        self._released = Released(self._open_layers) if self._open_layers else None
        if self._released:
            # A task that is cancelled while it waits its turn is never run.
            feedback.canceled.connect(self._released.finished)
        return True

    def work(self, parameters: Values, context: QgsProcessingContext, feedback: QgsProcessingFeedback) -> Values:
        try:
            engine.run_command(engine.checked_interpreter(feedback), self.words, feedback)
        finally:
            if self._released:
                self._released.finished.emit()
        if self._target is None:
            return {}
        if self._target.is_relative_to(core.QgsProcessingUtils.tempFolder(context)):
            feedback.pushWarning(tr("These results are temporary: QGIS deletes them when it closes."))
        self._results = find_results(self._target)
        outputs: Values = {"OUTPUT": str(self._target)}
        if self.command["name"] in _SURVEYS:
            outputs |= _survey_outputs(self._target)
        return outputs

    def postProcessAlgorithm(self, context: QgsProcessingContext, feedback: object) -> Values:
        if self._target and self._results and context.project():
            still_open = [layer for layer in self._open_layers if not sip.isdeleted(layer)]
            name = self.name() if self._target.stem == "OUTPUT" else self._target.name
            load_results(self._results, name, still_open, context)
        return {}

    def _summary(self) -> str:
        summary = first_clause(tr(self.command["help"][0]))
        return summary[0].lower() + summary[1:]


class SampleFlight(Command):
    """A survey whose inputs are already chosen."""

    def name(self) -> str:
        return "sample"

    def displayName(self) -> str:
        return tr("Try the sample flight")

    def group(self) -> str:
        return tr("Getting started")

    def groupId(self) -> str:
        return "start"

    def shortHelpString(self) -> str:
        return tr("Survey the small flight that comes with the plugin. Its photos and weights are rendered, not real.")

    def initAlgorithm(self, config: Values | None = None) -> None:
        for option in self.command["parameters"]:
            if option["name"] in ("OUTPUT", "LANG"):
                self.addParameter(*definitions(option))
        self.add_survey_outputs()

    def chosen(self, parameters: Values, context: QgsProcessingContext) -> dict[str, list[str]]:
        inputs = {"INPUT": "photos", "FIELDS": "fields.geojson", "QUADRATS": "quadrats.csv"}
        return super().chosen(parameters, context) | {name: [str(SAMPLE / path)] for name, path in inputs.items()}
