"""CPU time of all the deliverables as a survey grows, and the size of its map.

python -m tests.benchmarks.deliverables FOLDER [PIECES_A_FRAME]
"""

import sys
import time
from pathlib import Path

import numpy as np

from tests.support.measured import delivered, measurements, quadrats, write_sheet


def main(folder, pieces=400):
    folder.mkdir(parents=True, exist_ok=True)
    sheet = write_sheet(folder / "quadrats.csv", quadrats(by="coverage"))
    print("fields  frames     pieces  CPU s  map MB")
    for fields, across in ((6, 2), (6, 2), (5, 10), (50, 10)):
        measured = measurements(np.geomspace(0.15, 2.5, fields), across=across, spacing=10, slope=1, pieces=int(pieces))
        started = time.process_time()
        summary = delivered(out := folder / f"{fields}-fields", measured, quadrats=sheet)
        seconds, megabytes = time.process_time() - started, (out / "map.html").stat().st_size / 1e6
        print(f"{fields:6} {summary['frames_used']:7,} {summary['pieces']:10,} {seconds:6.1f} {megabytes:7.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
