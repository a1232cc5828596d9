import os
import shutil
import subprocess
import sys
from pathlib import Path

import filelock
import pytest

from tests.qgis_plugin.driving import PLUGIN, Qgis


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Makes a folder's contents once, however many pytest workers ask for it."""
    root = tmp_path_factory.getbasetemp()
    root = (root.parent if "PYTEST_XDIST_WORKER" in os.environ else root) / "残膜 调查"
    root.mkdir(exist_ok=True)

    def made(name, make):
        with filelock.FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                (root / name).mkdir(exist_ok=True)
                make(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return made


@pytest.fixture(scope="session")
def plugin_zip(once):
    folder = once("dist", lambda folder: subprocess.run([sys.executable, PLUGIN / "build.py", folder], check=True))
    return folder / "filmmap.zip"


@pytest.fixture(scope="session")
def prefix():
    folder = Path(os.environ.get("FILMMAP_QGIS", "unset"))
    if not (folder / "bin" / "qgis_process").exists() or not shutil.which("xvfb-run"):
        give_up = pytest.fail if os.environ.get("FILMMAP_REQUIRE_QGIS") else pytest.skip
        give_up('needs QGIS and Xvfb: run eval "$(.ci/qgis)", which installs them and sets FILMMAP_QGIS')
    return folder


@pytest.fixture(scope="session")
def qgis(prefix, plugin_zip, once):
    """A fresh profile, with the plugin from its zip and the engine that the plugin set up."""
    return Qgis(prefix, once("用户 home", lambda home: Qgis(prefix, home).install(plugin_zip).run("setup")))


@pytest.fixture(scope="session")
def engine(qgis):
    return qgis.home / "data" / "filmmap" / "engine" / "bin" / "python"


@pytest.fixture(scope="session")
def command(engine):
    """The same engine, with no QGIS."""

    def run(*words):
        done = subprocess.run([engine, "-I", "-m", "filmmap", *map(str, words)], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def flight(sample, once):
    return once("飞行 1", lambda folder: shutil.copytree(sample, folder, dirs_exist_ok=True))


@pytest.fixture(scope="session")
def surveyed(qgis, flight, once):
    tables = {"FIELDS": flight / "fields.geojson", "QUADRATS": flight / "quadrats.csv"}
    return once("结果 1", lambda folder: qgis.run("survey", INPUT=flight / "photos", OUTPUT=folder, **tables))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "地膜 a").mkdir()
    return tmp_path / "地膜 a"
