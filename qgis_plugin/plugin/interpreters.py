"""Where a Python for the engine's environment may be found. Nothing here needs QGIS."""

from __future__ import annotations

import os
import re
import shutil
import sys
from pathlib import Path

PROBE = "import ensurepip, sqlite3, ssl, sys, venv; print('%d.%d' % sys.version_info[:2], sys.platform)"
# onnxruntime has no build for anything newer.
OLDEST, NEWEST = (3, 12), (3, 14)

_NAMES = ("python3.14", "python3.13", "python3.12", "python3", "python")
# A program opened from the macOS Dock has none of these on its PATH.
_MACOS_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin", "/Library/Frameworks/Python.framework/Versions/Current/bin")


def candidates() -> list[Path]:
    """QGIS's own first. On Windows and macOS `sys.executable` is QGIS itself, and starting it opens a second QGIS."""
    executable = Path(sys.executable or "")
    prefixes = [Path(sys.base_prefix), Path(sys.prefix)]
    folders = [folder for prefix in prefixes for folder in (prefix, prefix / "bin")] + [executable.parent]
    folders += map(Path, _MACOS_FOLDERS) if sys.platform == "darwin" else ()
    # QGIS for Windows resets PATH, so look where python.org installs.
    for variable, pattern in (("LOCALAPPDATA", "Programs/Python/Python3*"), ("PROGRAMFILES", "Python3*")):
        folders += sorted(Path(os.environ[variable]).glob(pattern)) if variable in os.environ else ()
    own = f"python{sys.version_info.major}.{sys.version_info.minor}"
    found = [folder / f"{name}{end}" for folder in folders for name in (own, *_NAMES) for end in ("", ".exe")]
    found += [Path(path) for path in map(shutil.which, _NAMES) if path]
    # The python.exe in WindowsApps only opens the Microsoft Store.
    real = [path for path in found if path.is_absolute() and path.is_file() and "WindowsApps" not in path.parts]
    return list(dict.fromkeys(real))


def suits(answer: str, wanted: str | None = None) -> bool:
    """`answer` is what PROBE printed, and `wanted` what it must print for a bundle's wheels to fit."""
    version = re.match(r"(\d+)\.(\d+) ", answer)
    return version is not None and OLDEST <= tuple(map(int, version.groups())) <= NEWEST and wanted in (None, answer)
