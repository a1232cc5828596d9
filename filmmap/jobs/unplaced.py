"""What a clip with no position still gives: a table of its pieces, and totals."""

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
from filmmap.outputs.spreadsheet import write_csv

TABLE = "pieces.csv"
UNPLACED_DELIVERABLES = (TABLE, "summary.json")


def deliver_unplaced(
    folder: Path, sweep: Sweep, placing: Placing, pieces: Iterable[Layer], provenance: dict[str, Any]
) -> dict[str, Any]:
    found = Layer.joined([batch.without("geometry") for batch in pieces])
    count, film_m2 = len(found), float(found["area_cm2"].sum()) / 1e4
    sized = sweep.model.measures_area
    columns = {name: found[name].round(2) for name in (("area_cm2", "length_cm", "score") if sized else ("score",))}
    columns |= {name: found[name] for name in ("views", "frame", "photo") if name in found.columns}
    write_csv(folder / TABLE, ["id", *columns], zip(range(1, count + 1), *columns.values(), strict=True))
    observed_m2 = sum(view.observed_m2 for view in sweep.views)
    summary = {
        "format": FORMAT,
        "placed": False,
        "observed_m2": observed_m2,
        "film_m2": film_m2 if sized else None,
        "coverage_pct": 100 * film_m2 / observed_m2 if sized else None,
        "pieces": count,
        "frames_used": len(sweep.views),
        "frames_skipped": len(sweep.reasons),
        "frames_reused": provenance["frames_reused"],
        "smallest_piece_cm2": round(LEAST_PIXELS * max(view.pixel_mm for view in sweep.views) ** 2 / 100, 2),
        "shipped_model": provenance["model"]["shipped"],
        "stretches": len({tuple(np.rint(camera.origin / APART_M)) for camera in placing.recorded.values()}),
        "skipped": dict(sorted(sweep.reasons.items())),
        "provenance": provenance,
    }
    (folder / "summary.json").write_text(json.dumps(summary, ensure_ascii=False, indent=1), encoding="utf-8")
    return summary
