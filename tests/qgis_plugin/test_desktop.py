"""The real QGIS window under Xvfb. in_desktop.py does the clicking."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from tests.qgis_plugin.driving import HERE, Qgis


@pytest.fixture(scope="module")
def work(qgis, plugin_zip, flight, once):
    def play(folder):
        # A second, empty profile: the engine is found because it lies outside the first.
        window = Qgis(qgis.prefix, qgis.home, "desktop")
        done = window.desktop(HERE / "in_desktop.py", WORK=folder, FLIGHT=flight, PLUGIN_ZIP=plugin_zip)
        (folder / "log.txt").write_text(f"{done.returncode}\n{done.stdout}{done.stderr}", encoding="utf-8")

    return once("桌面 1", play)


@pytest.fixture(scope="module")
def seen(work):
    def scene(name):
        scenes = json.loads((work / "seen.json").read_text(encoding="utf-8"))
        assert name in scenes, (work / "log.txt").read_text(encoding="utf-8")
        assert "uncaught" not in scenes, scenes["uncaught"]
        assert "traceback" not in str(scenes[name])[:20], scenes[name]["traceback"]
        return scenes[name]

    return scene


def by_role(scene):
    return {layer["role"]: layer for layer in scene["layers"]}


def in_order(scene, roles):
    return [layer["role"] for layer in scene["layers"] if layer["role"] in roles] == roles


def test_installs_from_the_zip_and_unloads(seen):
    assert {"setup", "sample", "survey", "inspect"} <= set(seen("install"))
    assert seen("unload") is True


def test_results_load_grouped_ordered_and_styled(seen):
    scene = seen("first_survey")
    layers = by_role(scene)
    assert {layer["group"] for layer in layers.values()} == {"filmmap: 结果 a"}
    assert in_order(scene, ["quadrats", "pieces", "fields", "frames", "cells", "coverage"])
    assert {layers[role]["renderer"] for role in ("cells", "fields", "pieces")} == {"RuleRenderer"}
    assert layers["coverage"]["renderer"] == "singlebandpseudocolor"
    assert "1–2%" in layers["cells"]["legend"]
    assert layers["fields"]["labels"]
    assert 0 < layers["pieces"]["farthest_scale"] <= 2000
    assert layers["cells"]["shown"] and not layers["coverage"]["shown"]


def test_progress_is_live(seen):
    steps = seen("first_survey")["progress"]
    steps = steps[: steps.index(100)]
    assert len(steps) > 20 and steps == sorted(steps)


def test_a_second_run_closes_the_files_and_refreshes_the_same_layers(seen, work):
    first, second = seen("first_survey"), seen("survey_again")
    assert "survey.gpkg" in first["open"] and second["open"] == []
    before, after = by_role(first), by_role(second)
    assert len(after) == len(second["layers"]) and all(layer["valid"] for layer in after.values())
    assert {role: after[role]["id"] for role in before} == {role: layer["id"] for role, layer in before.items()}
    assert in_order(second, ["pieces", "fields", "cells", "grade", "weight", "coverage"])
    assert len(second["grades"]) == 6 and all(second["grades"].values())
    assert any("Heavy" in label for label in after["fields"]["legend"])
    assert after["fields"]["styles"] == 2, "the coverage style is set aside, not lost"
    assert after["pieces"]["opacity"] == 0.5, "the user's own styling stays"
    assert "edited copy" not in second["log"], "looking at a result is not editing it"


def test_a_project_saved_during_a_run_opens_whole(seen):
    assert seen("survey_again")["saved"] == {layer["id"]: layer["legend"] for layer in seen("first_survey")["layers"]}


def test_edits_are_never_lost(seen, work):
    scene = seen("edits")
    assert "Fields has unsaved edits" in scene["refusal"] and scene["still_editing"]
    kept = min((work / "结果 a").glob("edited-*/survey.gpkg"))
    assert str(kept) in scene["log"]
    with closing(sqlite3.connect(kept)) as database:
        assert ("我的 修改",) in database.execute("SELECT field FROM fields").fetchall()
    assert "grade" not in by_role(scene), "a raster that no longer exists leaves the project"


def test_a_click_shows_the_photo(seen, work):
    for kind, shown in seen("click_photos").items():
        assert shown["visible"] and shown["width"] > 0 and shown["caption"].startswith(shown["wanted"])
        assert shown["close_up"] == (kind == "piece")
    close_up = np.asarray(Image.open(work / "close-up.png").convert("L"), float)
    assert close_up[30:-30, 30:-30].mean() > np.median(close_up), "the bright piece is in the middle"


def test_cancel_stops_the_engine_and_brings_the_layers_back(seen):
    scene = seen("cancel")
    assert scene["seconds"] < 2 and scene["unchanged"]
    assert scene["open"] == [], "neither editing nor the photo panel has left a file open"
    assert scene["layers"] == seen("edits")["layers"]


def test_an_error_is_one_line_and_brings_the_layers_back(seen):
    scene = seen("failure")
    assert "--cell must be between 0.05 and 1000, not 0.001." in scene["log"].splitlines()
    assert "Traceback" not in scene["log"]
    assert scene["layers"] == seen("edits")["layers"]


def test_selected_features_and_memory_layers(seen, surveyed):
    ours, whole = seen("memory_layers"), json.loads((surveyed / "summary.json").read_text(encoding="utf-8"))
    assert [row["field"] for row in ours["fields"]] == ["F1", "F2", "F3", "F4", "F5"]
    for row, expected in zip(ours["fields"], whole["fields"], strict=False):
        assert row["DKBM"] == expected["DKBM"]
        assert row["coverage_pct"] == pytest.approx(expected["coverage_pct"], rel=1e-4)
    assert ours["calibration"]["r2"] == pytest.approx(whole["calibration"]["r2"])


def test_a_mark_counts_once_it_is_saved(seen):
    scene = seen("mark_and_assess")
    assert "Pieces has unsaved edits" in scene["refusal"]
    assert scene["fewer"] == 1, scene["log"]
    assert scene["matched_by"] == ["photo"], "the survey's own coverage is not passed off as the sheet's"
    assert all(layer["valid"] for layer in scene["layers"])


def test_plans_and_comparisons_load(seen, work):
    scene = seen("other_results")
    assert (work / "fit.json").is_file()
    assert [layer["group"] for layer in scene["layers"]] == ["filmmap: 航点.csv", "filmmap: change"]
    assert "Reduced" in scene["layers"][1]["legend"]
    assert 0 < scene["waypoints"][0] < scene["waypoints"][1] and scene["crs"] == "EPSG:4326"


def test_inspect_loads_layers_coloured_by_status(seen):
    layers = seen("inspect")["layers"]
    assert {layer["name"]: layer["legend"] for layer in layers} == {
        "Footprints": ["Usable", "Skipped"],
        "Camera positions": ["Usable", "Skipped"],
    }


def test_in_the_modeller(seen):
    assert seen("model")["extracted"] == seen("model")["pieces"] > 0


def test_in_batch_mode(seen):
    groups = {layer["group"] for layer in seen("batch") if layer["role"] == "cells"}
    assert groups == {"filmmap: DJI_0001", "filmmap: DJI_0011"}
