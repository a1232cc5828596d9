"""What QGIS adds to a survey: FILMMAP_QGIS=PREFIX python -m tests.benchmarks.qgis_overhead.

The sample flight is surveyed by the command and by qgis_process in turn, with the same engine.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.qgis_plugin.driving import PLUGIN, Qgis

PHOTOS = PLUGIN.parent / "sample_flights" / "rendered" / "photos"
ROUNDS = 5


def seconds(run, output):
    """On the clock, and of CPU."""
    clock, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run(output)
    return time.perf_counter() - clock, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu


def main(home):
    subprocess.run([sys.executable, PLUGIN / "build.py", home], check=True, capture_output=True)
    qgis = Qgis(Path(os.environ["FILMMAP_QGIS"]), home).install(home / "filmmap.zip")
    survey = [sys.executable, "-I", "-m", "filmmap", "survey", PHOTOS, "-o"]
    ways = {
        "command": lambda output: subprocess.run([*survey, output], check=True, capture_output=True),
        "qgis_process": lambda output: qgis.run(
            "survey", {"FILMMAP_PYTHON": sys.executable}, INPUT=PHOTOS, OUTPUT=output
        ),
    }
    rounds = [[seconds(run, home / f"{name} {number}") for name, run in ways.items()] for number in range(ROUNDS)]
    for column, measure in enumerate(("clock", "CPU")):
        alone, in_qgis = (statistics.median(pair[way][column] for pair in rounds) for way in range(2))
        added = statistics.median(pair[1][column] - pair[0][column] for pair in rounds)
        print(f"{measure}: command {alone:.1f} s, qgis_process {in_qgis:.1f} s, added {added:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
