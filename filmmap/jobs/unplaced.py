"""What a clip with no position still gives: a table of its pieces, and totals."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from filmmap.jobs.placing import Placing
from filmmap.layer import Layer
from filmmap.mapping.outlines import LEAST_PIXELS
from filmmap.mapping.sweep import Sweep
from filmmap.motion.heading import APART_M
from filmmap.outputs.geopackage import FORMAT
from filmmap.outputs.spreadsheet import as_text
from filmmap.sources.frame import Frame

TABLE = "pieces.csv"
UNPLACED_DELIVERABLES = (TABLE, "summary.json")
_COLUMNS = ("area_cm2", "length_cm", "score", "views", "frame", "photo")


def deliver_unplaced(
    folder: Path, sweep: Sweep, placing: Placing, pieces: Iterable[Layer], provenance: dict[str, Any]
) -> dict[str, Any]:
    count, film_m2 = 0, 0.0
    with (folder / TABLE).open("w", encoding="utf-8-sig", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", *_COLUMNS])
        for batch in pieces:
            for row in batch.rows():
                count += 1
                cells = (row.get(column, 1) for column in _COLUMNS)
                table.writerow(
                    [count, *(round(cell, 2) if isinstance(cell, float) else as_text(cell) for cell in cells)]
                )
            film_m2 += float(batch["area_cm2"].sum()) / 1e4
    observed_m2 = sum(view.observed_m2 for view in sweep.views)
    summary = {
        "format": FORMAT,
        "placed": False,
        "observed_m2": observed_m2,
        "film_m2": film_m2,
        "coverage_pct": 100 * film_m2 / observed_m2,
        "pieces": count,
        "frames_used": len(sweep.views),
        "frames_skipped": len(sweep.reasons),
        "frames_reused": provenance["frames_reused"],
        "smallest_piece_cm2": round(LEAST_PIXELS * max(view.pixel_mm for view in sweep.views) ** 2 / 100, 2),
        "shipped_model": provenance["model"]["shipped"],
        "scale_from": sorted({_scale_source(frame) for frame in placing.flight.frames if not frame.reason}),
        "stretches": len({tuple(np.rint(camera.origin / APART_M)) for camera in placing.recorded.values()}),
        "skipped": dict(sorted(sweep.reasons.items())),
        "provenance": provenance,
    }
    (folder / "summary.json").write_text(json.dumps(summary, ensure_ascii=False, indent=1), encoding="utf-8")
    return summary


def _scale_source(frame: Frame) -> str:
    assert frame.lens
    return "--gsd" if frame.height_source == "--gsd" else f"{frame.height_source}, {frame.lens.source}"
