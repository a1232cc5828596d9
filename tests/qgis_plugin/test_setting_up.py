import json
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.qgis_plugin.driving import PLUGIN, Qgis


@pytest.fixture
def fresh(prefix, plugin_zip, folder):
    yield Qgis(prefix, folder).install(plugin_zip)
    shutil.rmtree(folder)  # An engine takes a gigabyte.


@pytest.fixture
def empty_index():
    """A package index on this computer that has nothing, and notes what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}/simple"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def only(index):
    return {"PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": "", "PIP_EXTRA_INDEX_URL": "", "PIP_INDEX_URL": index.url}


def test_the_engine_is_outside_the_profile_and_from_the_plugins_wheel(qgis, engine):
    assert not engine.is_relative_to(qgis.config)
    assert "include-system-site-packages = false" in (engine.parents[1] / "pyvenv.cfg").read_text()
    (origin,) = engine.parents[1].glob("lib/*/site-packages/filmmap-*.dist-info/direct_url.json")
    assert "/plugins/filmmap/wheel/" in json.loads(origin.read_text())["url"]


def test_nothing_is_installed_unasked_and_bad_choices_are_refused(fresh, folder):
    assert 'Run "Set up the engine"' in fresh.attempt("sample", OUTPUT=folder / "out").stderr
    (folder / "mine").mkdir()
    (folder / "mine" / "notes.zip").write_text("mine")
    assert "holds other files" in fresh.attempt("setup", FOLDER=folder / "mine").stderr
    assert "not an offline bundle" in fresh.attempt("setup", BUNDLE=folder / "mine" / "notes.zip").stderr
    assert [path.name for path in (folder / "mine").iterdir()] == ["notes.zip"]
    assert not (folder / "data" / "filmmap").exists()


def test_a_mirror_then_an_offline_bundle(fresh, folder, empty_index):
    chosen = folder / "引擎 1"
    failed = fresh.attempt("setup", only(empty_index), MIRROR=f"{empty_index.url}/mirror", FOLDER=chosen)
    assert failed.returncode and "The libraries could not be installed" in failed.stderr
    assert empty_index.asked and all(path.startswith("/simple/mirror/") for path in empty_index.asked)
    assert not any("filmmap" in path for path in empty_index.asked)

    empty_index.asked.clear()
    subprocess.run([sys.executable, PLUGIN / "bundle.py", folder, "--platform", "linux"], check=True)
    results, log = fresh.run("setup", only(empty_index), BUNDLE=next(folder.glob("*.zip")), FOLDER=chosen)
    assert results["ENGINE"] == str(chosen / "bin" / "python") and "pieces of film" in log
    assert empty_index.asked == []

    # The chosen folder is remembered, and an update of the plugin is noticed.
    (wheel,) = fresh.profile.glob("python/plugins/filmmap/wheel/*.whl")
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.comment = b"another build"
    refused = fresh.attempt("sample", OUTPUT=folder / "out")
    assert f"The engine at {results['ENGINE']} is from another build" in refused.stderr


def test_another_version_is_refused(qgis, folder):
    python = folder / "python"
    python.write_text("#!/bin/sh\necho 'filmmap, version 0.0.1'\n")
    python.chmod(0o755)
    done = qgis.attempt("sample", {"FILMMAP_PYTHON": python}, OUTPUT=folder / "out")
    assert done.returncode and "is version 0.0.1, and this plugin needs" in done.stderr
