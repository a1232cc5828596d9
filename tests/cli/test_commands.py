import inspect
import json
import subprocess
import sys

import pytest
import shapely
from click.testing import CliRunner

import filmmap
from filmmap.cli import main
from tests.support.ground import Photo, scatter, to_local


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.fixture
def photo(tmp_path):
    return Photo(yaw=30).save(tmp_path / "照片 [b].jpg", scatter(Photo().footprint()))


@pytest.mark.parametrize(("lang", "words"), [("en", "no weight and no grade"), ("zh", "没有残膜量和等级")])
def test_survey_says_plainly_that_there_is_no_weight(tmp_path, photo, perfect, lang, words):
    result = run("survey", photo, "-o", tmp_path / "out", "--model", perfect, "--lang", lang)
    assert result.exit_code == 0
    assert words in result.stdout


def test_inspect_as_json_and_as_a_table(photo):
    (row,) = json.loads(run("inspect", photo, "--json").stdout)
    assert (row["name"], row["yaw"], row["pitch"], row["status"], row["reason"]) == (photo.name, 30, -90, "used", None)
    assert row["gsd_mm"] == pytest.approx(5000 / 1100)
    assert to_local(shapely.from_wkt(row["footprint"]), 4326).hausdorff_distance(Photo(yaw=30).footprint()) < 0.02
    assert photo.name in run("inspect", photo).stdout


def test_bad_input_exits_2_with_one_line(tmp_path):
    result = run("survey", tmp_path / "missing", "-o", tmp_path / "out")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "missing: no such file or folder" in result.stderr


@pytest.mark.parametrize("name", main.commands)
def test_a_command_and_its_function_have_the_same_defaults(name):
    parameters = inspect.signature(getattr(filmmap, name)).parameters
    for option in main.commands[name].params:
        default = option.to_info_dict()["default"]
        if option.name in parameters and isinstance(default, int | float | str):
            assert parameters[option.name].default == default, option.name


def test_help_loads_no_heavy_library_and_surveying_no_torch(tmp_path, photo):
    script = (
        "import sys, filmmap.cli; assert not {'numpy', 'cv2', 'rasterio'} & set(sys.modules);"
        "filmmap.survey(sys.argv[1], sys.argv[2]); assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script, photo, tmp_path / "out"]).returncode == 0
