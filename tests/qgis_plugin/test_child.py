"""Starting and stopping the engine, and finding a Python for it. These need no QGIS."""

import runpy
import sys
from pathlib import Path

import filelock
import pytest

from tests.qgis_plugin.driving import PLUGIN

child = runpy.run_path(str(PLUGIN / "plugin" / "child.py"))
interpreters = runpy.run_path(str(PLUGIN / "plugin" / "interpreters.py"))


def test_qgis_settings_do_not_reach_the_engine(monkeypatch):
    for name in ("PYTHONHOME", "PYTHONEXECUTABLE", "PROJ_LIB", "GDAL_DRIVER_PATH"):
        monkeypatch.setenv(name, "/of/qgis")
    lines = []
    code = "import os; print('/of/qgis' in os.environ.values(), '残膜 m²'); raise SystemExit(3)"
    assert child["run_python"](sys.executable, ["-c", code], lines.append, lambda: False) == 3
    assert lines == ["False 残膜 m²"]


def test_cancel_stops_workers_too(tmp_path):
    lock, lines = filelock.FileLock(tmp_path / "held"), []
    worker = f"import filelock, time\nwith filelock.FileLock({lock.lock_file!r}): print(1, flush=True); time.sleep(60)"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {worker!r}])"
    with pytest.raises(child["Cancelled"]):
        child["run_python"](sys.executable, ["-c", parent], lines.append, lambda: bool(lines))
    assert lines == ["1"]
    with lock.acquire(timeout=10):
        assert lock.is_locked


def test_qgis_itself_is_never_taken_for_python(tmp_path, monkeypatch):
    """The layout of QGIS for Windows."""
    qgis, python, store = (
        tmp_path / p for p in ("bin/qgis-bin.exe", "apps/Python312/python.exe", "WindowsApps/python")
    )
    for path in (qgis, python, store):
        path.parent.mkdir(parents=True)
        path.touch(0o755)
    for name, value in (("executable", qgis), ("prefix", python.parent), ("base_prefix", python.parent)):
        monkeypatch.setattr(sys, name, str(value))
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setenv("PATH", str(store.parent))
    assert interpreters["candidates"]() == [Path(python)]


@pytest.mark.parametrize(
    ("answer", "wanted", "suits"),
    [
        ("3.12 win32", None, True),
        ("3.14 linux", None, True),
        ("3.15 linux", None, False),
        ("3.9 darwin", None, False),
        ("3.12 linux", "3.12 win32", False),
        ("ModuleNotFoundError: No module named 'ssl'", None, False),
    ],
)
def test_which_python_suits(answer, wanted, suits):
    assert interpreters["suits"](answer, wanted) == suits
