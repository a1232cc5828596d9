"""Run by `qgis --code`: uses the plugin as a person would, and writes what it saw for test_desktop.py.

Each scene is a generator that yields what it is waiting for, so that QGIS's event loop goes on meanwhile.
"""

import json
import os
import sys
import time
import traceback
from contextlib import suppress
from pathlib import Path

import processing
import pyplugin_installer
from qgis import core, utils
from qgis.PyQt.QtCore import QPoint, Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QProgressBar, QTabWidget, QTextEdit, QWidget

WORK, FLIGHT = Path(os.environ["WORK"]), Path(os.environ["FLIGHT"])
OUT = WORK / "结果 a"
SURVEY = {"INPUT": str(FLIGHT / "photos"), "FIELDS": str(FLIGHT / "fields.geojson"), "OUTPUT": str(OUT)}
iface, project, seen = utils.iface, core.QgsProject.instance(), {}
canvas = iface.mapCanvas()


def pause(seconds):
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end and not canvas.isDrawing()


def shoot(name, widget=None):
    yield pause(0.6)
    (widget or iface.mainWindow()).grab().save(str(WORK / f"{name}.png"))


def layer(role):
    return next(each for each in project.mapLayers().values() if each.customProperty("filmmap/role") == role)


def legend(each):
    if isinstance(each, core.QgsRasterLayer):
        return [label for label, _ in each.renderer().legendSymbologyItems()]
    return [item.label() for item in each.renderer().legendSymbolItems()]


def layer_tree():
    return [
        {
            "id": node.layerId(),
            "name": node.name(),
            "group": node.parent().name(),
            "role": node.layer().customProperty("filmmap/role"),
            "shown": node.itemVisibilityChecked(),
            "valid": node.layer().isValid(),
            "renderer": node.layer().renderer().type(),
            "legend": legend(node.layer()),
            "labels": isinstance(node.layer(), core.QgsVectorLayer) and node.layer().labelsEnabled(),
            "farthest_scale": node.layer().hasScaleBasedVisibility() and node.layer().minimumScale(),
            "styles": len(node.layer().styleManager().styles()),
            "opacity": node.layer().opacity(),
        }
        for node in project.layerTreeRoot().findLayers()
    ]


def open_files(folder):
    found = []
    for handle in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            found.append(handle.readlink())
    return sorted({path.name for path in found if path.parent == folder})


def engines():
    """The processes that QGIS started for the engine's commands."""
    children = [pid for task in Path("/proc/self/task").iterdir() for pid in words_in(task / "children")]
    return [pid for pid in children if "survey" in words_in(Path("/proc", pid, "cmdline"))]


def words_in(path):
    with suppress(OSError):
        return path.read_text().replace("\0", " ").split()
    return []


def in_dialog(algorithm, parameters, meanwhile=None, picture=None):
    """Open the dialog and click Run. Returns the log."""
    dialog = processing.createAlgorithmDialog(f"filmmap:{algorithm}", parameters)
    dialog.show()
    dialog.resize(900, 740)
    if picture:
        yield from shoot(picture, dialog)
    dialog.runButton().click()
    if meanwhile:
        yield from meanwhile(dialog)
    yield lambda: dialog.runButton().isEnabled()
    yield pause(0.3)
    log = dialog.findChild(QTabWidget).widget(1).findChild(QTextEdit).toPlainText()
    dialog.close()
    return log


def install():
    iface.mainWindow().setGeometry(0, 0, 1280, 760)
    for name in ("Browser", "mSnappingToolBar", "mDigitizeToolBar", "mLabelToolBar", "mDataSourceManagerToolBar"):
        if widget := iface.mainWindow().findChild(QWidget, name):
            widget.hide()
    pyplugin_installer.instance().installFromZipFile(os.environ["PLUGIN_ZIP"])
    yield pause(0.2)
    iface.messageBar().clearWidgets()
    names = [each.name() for each in core.QgsApplication.processingRegistry().providerById("filmmap").algorithms()]
    for name in names:
        dialog = processing.createAlgorithmDialog(f"filmmap:{name}")
        dialog.show()
        dialog.resize(760, 400)
        if name == "setup":
            yield from shoot("setup", dialog)
        dialog.close()
    return names


def first_survey():
    steps = []

    def watch(dialog):
        bar = dialog.findChild(QProgressBar)
        bar.valueChanged.connect(steps.append)
        yield lambda: True

    log = yield from in_dialog("survey", SURVEY, watch, "dialog")
    return {"log": log, "layers": layer_tree(), "progress": steps, "open": open_files(OUT)}


def survey_again():
    layer("pieces").setOpacity(0.5)
    during = {}

    def watch(dialog):
        yield engines
        during["open"] = open_files(OUT)
        project.write(str(WORK / "saved meanwhile.qgs"))

    log = yield from in_dialog("survey", SURVEY | {"QUADRATS": str(FLIGHT / "quadrats.csv")}, watch)
    iface.messageBar().clearWidgets()
    yield from shoot("map")
    grades = {feature["field"]: feature["grade"] or None for feature in layer("fields").getFeatures()}
    saved = core.QgsProject()
    saved.read(str(WORK / "saved meanwhile.qgs"))
    during["saved"] = {each.id(): each.isValid() and legend(each) for each in saved.mapLayers().values()}
    saved.clear()
    return during | {"log": log, "layers": layer_tree(), "grades": grades}


def click_photos():
    panel, shown = utils.plugins["filmmap"].desktop.panel, {}
    piece = max(layer("pieces").getFeatures(), key=lambda feature: feature["area_cm2"])
    frame = next(layer("frames").getFeatures())
    for name, feature, scale in (("frame", frame, 2000), ("piece", piece, 30)):
        point = feature.geometry().pointOnSurface().asPoint()
        canvas.setCenter(canvas.mapSettings().layerToMapCoordinates(layer("pieces"), point))
        canvas.zoomScale(scale)
        yield pause(0.2)
        middle = QPoint(canvas.viewport().width() // 2, canvas.viewport().height() // 2)
        QTest.mouseClick(canvas.viewport(), Qt.MouseButton.LeftButton, pos=middle)
        yield pause(0.1)
        shown[name] = {
            "wanted": feature["name" if name == "frame" else "frame"],
            "caption": panel.caption.text(),
            "visible": panel.isVisible(),
            "width": panel.whole.picture.width(),
            "close_up": panel.close_up.isVisible(),
        }
    panel.close_up.picture.save(str(WORK / "close-up.png"))
    yield from shoot("photo")
    panel.hide()
    return shown


def edits():
    fields = layer("fields")
    fields.startEditing()
    fields.changeAttributeValue(1, fields.fields().indexOf("field"), "我的 修改")
    refusal = yield from in_dialog("survey", SURVEY)
    still_editing = fields.isModified()
    fields.commitChanges()
    log = yield from in_dialog("survey", SURVEY)
    return {"refusal": refusal, "still_editing": still_editing, "log": log, "layers": layer_tree()}


def cancel():
    took = {}

    def press(dialog):
        yield engines
        (pid,) = engines()
        took["open"] = open_files(OUT)
        yield pause(0.5)
        start = time.monotonic()
        dialog.cancelButton().click()
        yield lambda: not Path("/proc", pid).exists()
        took["seconds"] = time.monotonic() - start

    before = (OUT / "summary.json").stat().st_mtime_ns
    yield from in_dialog("survey", SURVEY | {"TILE": 256}, press)
    return took | {"layers": layer_tree(), "unchanged": before == (OUT / "summary.json").stat().st_mtime_ns}


def failure():
    log = yield from in_dialog("survey", SURVEY | {"CELL": 0.001})
    return {"log": log, "layers": layer_tree()}


def memory_layers():
    """Selected fields in Web Mercator, and quadrats that have only their points to say where they are."""
    request = core.QgsFeatureRequest().setDestinationCrs(
        core.QgsCoordinateReferenceSystem("EPSG:3857"), project.transformContext()
    )
    fields = core.QgsVectorLayer(SURVEY["FIELDS"]).materialize(request)
    fields.selectByExpression("DKMC <> 'F6'")
    uri = f"{(FLIGHT / 'quadrats.csv').as_uri()}?xField=lon&yField=lat&crs=EPSG:4326"
    quadrats = core.QgsVectorLayer(uri, "样方", "delimitedtext").materialize(request)
    quadrats.dataProvider().deleteAttributes([quadrats.fields().indexOf(name) for name in ("lon", "lat")])
    quadrats.updateFields()
    project.addMapLayers([fields, quadrats], False)
    selected = core.QgsProcessingFeatureSourceDefinition(fields.id(), selectedFeaturesOnly=True)
    yield lambda: True
    processing.run("filmmap:survey", SURVEY | {"FIELDS": selected, "QUADRATS": quadrats})
    return json.loads((OUT / "summary.json").read_text(encoding="utf-8"))


def mark_and_assess():
    """The largest piece is marked wrong. The quadrats are the survey's own layer, which the run replaces."""
    pieces = layer("pieces")
    before = sum(cell["pieces"] for cell in layer("cells").getFeatures())
    largest = max(pieces.getFeatures(), key=lambda feature: feature["area_cm2"])
    pieces.startEditing()
    pieces.changeAttributeValue(largest.id(), pieces.fields().indexOf("review"), "wrong")
    refusal = yield from in_dialog("assess", {"INPUT": str(OUT), "OUTPUT": str(WORK / "elsewhere")})
    pieces.commitChanges(stopEditing=False)
    log = yield from in_dialog("assess", {"INPUT": str(OUT), "QUADRATS": layer("quadrats").id()})
    after = sum(cell["pieces"] for cell in layer("cells").getFeatures())
    matched = sorted({str(quadrat["matched_by"]) for quadrat in layer("quadrats").getFeatures()})
    return {"refusal": refusal, "log": log, "fewer": before - after, "matched_by": matched, "layers": layer_tree()}


def other_results():
    project.clear()
    yield from in_dialog(
        "calibrate", {"INPUT": str(FLIGHT / "quadrats.csv"), "SURVEY": str(OUT), "OUTPUT": str(WORK / "fit.json")}
    )
    yield from in_dialog("compare", {"BEFORE": str(OUT), "AFTER": str(OUT), "OUTPUT": str(WORK / "change")})
    counts = []
    for precision in (40, 30):
        yield from in_dialog(
            "plan", {"INPUT": SURVEY["FIELDS"], "PRECISION": precision, "OUTPUT": str(WORK / "航点.csv")}
        )
        counts.append(layer("航点").featureCount())
    return {"layers": layer_tree(), "waypoints": counts, "crs": layer("航点").crs().authid()}


def inspect():
    project.clear()
    log = yield from in_dialog("inspect", {"INPUT": SURVEY["INPUT"]})
    return {"log": log, "layers": layer_tree()}


def model():
    """A survey feeds QGIS's own algorithm."""
    steps = core.QgsProcessingModelAlgorithm()
    source = core.QgsProcessingModelChildParameterSource
    survey, extract = (
        core.QgsProcessingModelChildAlgorithm(n) for n in ("filmmap:survey", "native:extractbyexpression")
    )
    survey.setChildId("survey")
    survey.addParameterSources("INPUT_FILE", [source.fromStaticValue(str(FLIGHT / "photos" / "DJI_0011.JPG"))])
    extract.setChildId("extract")
    extract.addParameterSources("INPUT", [source.fromChildOutput("survey", "PIECES_LAYER")])
    extract.addParameterSources("EXPRESSION", [source.fromStaticValue("area_cm2 > 0")])
    output = core.QgsProcessingModelOutput("all")
    output.setChildId("extract")
    output.setChildOutputName("OUTPUT")
    extract.setModelOutputs({"all": output})
    for step in (survey, extract):
        steps.addChildAlgorithm(step)
    steps.updateDestinationParameters()
    yield lambda: True
    name = steps.destinationParameterDefinitions()[0].name()
    results = processing.run(steps, {name: "TEMPORARY_OUTPUT"})
    return {"extracted": results[name].featureCount(), "pieces": results["CHILD_RESULTS"]["survey"]["PIECES"]}


def batch():
    from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog

    project.clear()
    dialog = BatchAlgorithmDialog(core.QgsApplication.processingRegistry().createAlgorithmById("filmmap:survey"))
    dialog.show()
    panel = dialog.mainWidget()
    panel.checkLoadLayersOnCompletion.setChecked(True)
    rows = [
        {"PARAMETERS": {"INPUT_FILE": str(FLIGHT / "photos" / name)}, "OUTPUTS": {"OUTPUT": str(WORK / name[:-4])}}
        for name in ("DJI_0001.JPG", "DJI_0011.JPG")
    ]
    panel.load_batch_file_3_40_version({"rows": rows})
    dialog.runButton().click()
    yield lambda: dialog.runButton().isEnabled()
    yield pause(0.3)
    dialog.close()
    return layer_tree()


def unload():
    utils.unloadPlugin("filmmap")
    yield pause(0.1)
    return core.QgsApplication.processingRegistry().providerById("filmmap") is None


def play():
    scenes = (install, first_survey, survey_again, click_photos, edits, cancel, failure, memory_layers)
    for scene in (*scenes, mark_and_assess, other_results, inspect, model, batch, unload):
        try:
            seen[scene.__name__] = yield from scene()
        except Exception:
            seen[scene.__name__] = {"traceback": traceback.format_exc()}
        (WORK / "seen.json").write_text(json.dumps(seen, default=str, indent=1, ensure_ascii=False), encoding="utf-8")
    os._exit(0)


def step(ready=lambda: True):
    if ready():
        ready = next(script)
    QTimer.singleShot(20, lambda: step(ready))


def record_error(*error):
    seen.setdefault("uncaught", []).append("".join(traceback.format_exception(*error)))


sys.excepthook = record_error
script = play()
QTimer.singleShot(500, step)
