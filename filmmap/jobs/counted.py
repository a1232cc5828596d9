"""What a model that gives only boxes still yields: counts and positions. A box is not an area."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from filmmap.jobs.measurements import Measurements
from filmmap.language import Wording
from filmmap.layer import Layer, repeated
from filmmap.mapping.tally import Tally
from filmmap.outputs.geopackage import FORMAT, GEOPACKAGE, write_layer, write_provenance, write_styles
from filmmap.outputs.spreadsheet import write_csv
from filmmap.outputs.styles import count_styles

TABLE = "counts.csv"
COUNTED_DELIVERABLES = (GEOPACKAGE, TABLE, "summary.json")
_UNKNOWN_NUMBERS = ("film_m2", "coverage_pct", "weight_kg_hm2", "weight_low", "weight_high")


def without_sizes(pieces: Layer) -> Layer:
    """Until here these were the boxes' own, which served to match them between views."""
    return pieces.adding(**dict.fromkeys(("area_cm2", "length_cm"), np.full(len(pieces), np.nan)))


def deliver_counts(folder: Path, measured: Measurements, cell_m: float, say: Wording) -> dict[str, Any]:
    path, tally = folder / GEOPACKAGE, Tally(measured.observed, measured.fields, cell_m)
    for number, batch in enumerate(measured.pieces):
        write_layer(path, "pieces", batch, measured.crs, append=number > 0)
        tally.add(batch)
    cells = tally.cells()
    x, y, half = cells["x"], cells["y"], cell_m / 2
    cells = Layer({"geometry": shapely.box(x - half, y - half, x + half, y + half)} | _counts(cells.columns))
    counts = _counts(tally.fields()) | {"verdict": repeated(None, len(measured.fields))}
    taken = {"fid", "geom", *counts}
    own = {f"{name}_input" if name.lower() in taken else name: v for name, v in measured.fields.columns.items()}
    fields, frames = Layer(own | counts), measured.frames
    frames = frames.adding(coverage_pct=np.full(len(frames), np.nan))
    for name, layer in {"cells": cells, "fields": fields, "frames": frames, "observed": measured.observed}.items():
        write_layer(path, name, layer, measured.crs)

    skipped = frames.take(frames["status"] == "skipped")
    choices = {"format": FORMAT, "cell_m": cell_m, "lang": say.lang, "calibration": None, "calibration_source": None}
    write_provenance(path, measured.provenance | choices | {"rules": None}, measured.crs)
    write_styles(path, count_styles(cell_m, say), measured.crs)
    table = fields.without("geometry", *_UNKNOWN_NUMBERS, "grade", "verdict")
    write_csv(folder / TABLE, table.columns, (row.values() for row in table.rows()))
    summary = choices | {
        "observed_m2": float(cells["observed_m2"].sum()),
        "film_m2": None,
        "coverage_pct": None,
        "pieces": int(cells["pieces"].sum()),
        "frames_used": len(frames) - len(skipped),
        "frames_skipped": len(skipped),
        "frames_reused": measured.provenance["frames_reused"],
        "crs": measured.crs.to_string(),
        "skipped": dict(zip(skipped["name"], skipped["reason"], strict=True)),
        "fields": fields.without("geometry").rows(),
    }
    (folder / "summary.json").write_text(json.dumps(summary, ensure_ascii=False, indent=1), encoding="utf-8")
    return summary


def _counts(totals: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    observed_m2, pieces = totals["observed_m2"], totals["pieces"]
    density = pieces / np.where(observed_m2 > 0, observed_m2, np.nan)
    known = {"observed_m2": observed_m2, "pieces": pieces, "pieces_per_m2": density}
    return (
        known | dict.fromkeys(_UNKNOWN_NUMBERS, np.full(len(pieces), np.nan)) | {"grade": repeated(None, len(pieces))}
    )
