"""Running another Python, clear of QGIS's settings. Nothing here needs QGIS."""

from __future__ import annotations

import os
import queue
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

# QGIS points these at its own Python, PROJ and GDAL, which breaks the engine's.
_QGIS_VARIABLES = ("PYTHON", "__PYVENV", "VIRTUAL_ENV", "PROJ_", "GDAL_", "GEOTIFF_", "QT_", "QGIS_", "LD_", "DYLD_")
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_POLL_S = 0.1


class Cancelled(Exception):
    pass


def run_python(
    python: Path, arguments: Sequence[str], on_line: Callable[[str], None], cancelled: Callable[[], bool]
) -> int:
    """Pass on each line that it prints, and return its exit status. However this ends, no process is left."""
    environment = {name: value for name, value in os.environ.items() if not name.upper().startswith(_QGIS_VARIABLES)}
    process = subprocess.Popen(
        [str(python), "-I", "-X", "utf8", "-u", *arguments],
        env=environment | {"PROJ_NETWORK": "OFF", "FILMMAP_PROGRESS": "json"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        creationflags=_NO_WINDOW,
        start_new_session=True,
    )
    lines: queue.Queue[str | None] = queue.Queue()
    threading.Thread(target=_read, args=(process, lines), daemon=True).start()
    try:
        while not cancelled():
            with suppress(queue.Empty):
                line = lines.get(timeout=_POLL_S)
                if line is None:
                    return process.wait()
                on_line(line.rstrip())
        raise Cancelled
    finally:
        if process.returncode is None:
            _kill_with_workers(process)


def command_line(words: Sequence[str]) -> str:
    """As it would be typed on this system."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def _read(process: subprocess.Popen[str], lines: queue.Queue[str | None]) -> None:
    if process.stdout:
        with process.stdout:
            for line in process.stdout:
                lines.put(line)
    lines.put(None)


def _kill_with_workers(process: subprocess.Popen[str]) -> None:
    if sys.platform == "win32":
        taskkill = Path(os.environ["SYSTEMROOT"], "System32", "taskkill.exe")
        subprocess.run([taskkill, "/T", "/F", "/PID", str(process.pid)], capture_output=True, creationflags=_NO_WINDOW)
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
