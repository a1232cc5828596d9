"""The zip, and the description of the commands inside it. These need no QGIS."""

import ast
import configparser
import io
import json
import re
import runpy
import subprocess
import sys
import tomllib
import zipfile

import click
import pytest

import filmmap
from filmmap.cli import main
from tests.qgis_plugin.driving import PLUGIN

describe = runpy.run_path(str(PLUGIN / "describe.py"))["describe"]


@pytest.fixture(scope="module")
def archive(plugin_zip):
    with zipfile.ZipFile(plugin_zip) as opened:
        yield opened


def test_meets_the_repository_rules(archive, plugin_zip):
    names = archive.namelist()
    assert plugin_zip.stat().st_size < 25e6
    assert {name.split("/")[0] for name in names} == {"filmmap"}
    assert not [name for name in names if re.search(r"__pycache__|/\.|\.(pyc|so|dll|exe|pyd)$", name)]
    assert b"Version 2, June 1991" in archive.read("filmmap/LICENSE")
    metadata = configparser.ConfigParser()
    metadata.read_string(archive.read("filmmap/metadata.txt").decode())
    general = metadata["general"]
    assert all(general[key] for key in ("name", "description", "about", "author", "email", "tracker", "repository"))
    assert (general["version"], general["qgisMinimumVersion"]) == (filmmap.__version__, "3.40")
    assert f"filmmap/{general['icon']}" in names


def test_carries_the_engine_as_pure_python(archive):
    with zipfile.ZipFile(
        io.BytesIO(archive.read(f"filmmap/wheel/filmmap-{filmmap.__version__}-py3-none-any.whl"))
    ) as wheel:
        assert "filmmap/inference/film.onnx" in wheel.namelist()


def test_every_option_of_every_command_is_there(archive):
    commands = {command["name"]: command for command in json.loads(archive.read("filmmap/commands.json"))["commands"]}
    assert set(commands) == set(main.commands) - {"train"}
    for name, command in commands.items():
        options = [p for p in main.commands[name].params if isinstance(p, click.Option) and not p.hidden]
        assert {p["flag"] for p in command["parameters"]} >= {max(p.opts, key=len) for p in options} - {"--json"}
        names = [parameter["name"] for parameter in command["parameters"]]
        assert len(set(names)) == len(names)


def test_a_new_command_needs_no_change():
    @click.command()
    @click.argument("fields", type=click.Path(dir_okay=False))
    @click.option("-o", "--output", required=True, type=click.Path(dir_okay=False), help="A KML or CSV file.")
    @click.option("--smooth/--no-smooth", default=True)
    @click.option("--passes", type=click.IntRange(1, 9), default=2)
    @click.option("--tag", multiple=True)
    @click.option("--secret", hidden=True)
    def novel(**_):
        """Do something new."""

    (command,) = describe(click.Group(commands=[novel]))["commands"]
    found = {parameter["name"]: parameter for parameter in command["parameters"]}
    kinds = {"INPUT": "polygons", "OUTPUT": "output_file", "SMOOTH": "switch", "PASSES": "integer", "TAG": "text"}
    assert {name: parameter["kind"] for name, parameter in found.items()} == kinds
    assert found["OUTPUT"]["suffixes"] == ["kml", "csv"]
    assert (found["SMOOTH"]["default"], found["SMOOTH"]["opposite"]) == (True, "--no-smooth")
    assert (found["PASSES"]["least"], found["PASSES"]["default"], found["PASSES"]["most"]) == (1, 2, 9)


def test_translations_keep_their_placeholders():
    chinese = tomllib.loads((PLUGIN / "chinese.toml").read_text(encoding="utf-8"))
    assert len(chinese) > 100
    for english, text in chinese.items():
        assert sorted(re.findall(r"{.*?}", english)) == sorted(re.findall(r"{.*?}", text)), english


@pytest.mark.parametrize("path", sorted((PLUGIN / "plugin").glob("*.py")), ids=lambda path: path.name)
def test_imports_only_what_every_qgis_has(path):
    """Neither the engine nor PyQt5 by name, and no syntax past Python 3.9."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"), feature_version=(3, 9))))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    assert {name.split(".")[0] for name in modules} <= sys.stdlib_module_names - {"tomllib"} | {"qgis", "processing"}


def test_another_zip_is_not_overwritten(tmp_path):
    (tmp_path / "filmmap.zip").write_text("mine")
    done = subprocess.run([sys.executable, PLUGIN / "build.py", tmp_path], capture_output=True, text=True)
    assert done.returncode and "not a build of this plugin" in done.stderr
    assert (tmp_path / "filmmap.zip").read_text() == "mine"
