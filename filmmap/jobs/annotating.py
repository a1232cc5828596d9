"""A survey's pieces drawn onto its clips."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from filmmap.jobs.placing import Placing
from filmmap.layer import Layer
from filmmap.outputs.annotated import annotated_name, write_annotated
from filmmap.progress import Report


def annotating(pieces: Iterator[Layer], folder: Path, placing: Placing, report: Report) -> Iterator[Layer]:
    """Pass the pieces on, then draw them onto each clip."""
    outlines = []
    for batch in pieces:
        outlines.append(shapely.simplify(batch["geometry"], 0.002))
        yield batch
    cameras = placing.cameras
    for stills in placing.stills:
        timed = zip(stills.times_s, stills.frames, strict=True)
        placed = [(time_s, frame.path, cameras[frame.name]) for time_s, frame in timed if frame.name in cameras]
        if placed and stills.clip.video:
            path = folder / annotated_name(stills.clip.name)
            write_annotated(path, stills.clip.video, placed, np.concatenate(outlines), report)
