"""From measurements to every file of a survey. No photo is read here."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS

from filmmap.assessment.calibration import fit_calibration
from filmmap.assessment.dig_sites import dig_sites
from filmmap.assessment.quadrats import match_quadrats
from filmmap.assessment.weights import judge, weigh
from filmmap.jobs.assessing import Assessing
from filmmap.layer import Layer, repeated
from filmmap.mapping.outlines import LEAST_PIXELS
from filmmap.mapping.tally import WRONG, Tally
from filmmap.outputs import rasters
from filmmap.outputs.geopackage import FORMAT, finish_geopackage, write_layer
from filmmap.outputs.results import Results
from filmmap.outputs.webmap import MOST_PIECES, write_map
from filmmap.progress import Report

GEOPACKAGE = "survey.gpkg"
DELIVERABLES = (GEOPACKAGE, "map.html", "summary.json", *rasters.NAMES)


@dataclass(frozen=True)
class Measurements:
    """All that the slow half of a survey hands to the quick half."""

    crs: CRS
    frames: Layer
    observed: Layer
    pieces: Iterable[Layer]
    """In batches; read once."""
    fields: Layer
    """Boundaries, the `field` name and the user's own columns."""
    provenance: dict[str, Any]


def deliver(
    folder: Path,
    measured: Measurements,
    cell_m: float,
    assessing: Assessing,
    report: Report,
) -> dict[str, Any]:
    """Write every deliverable into `folder`, and return the summary."""
    crs, observed = measured.crs, measured.observed
    tally = Tally(observed, measured.fields, cell_m)
    largest = _write_pieces(folder / GEOPACKAGE, measured, tally)
    cells = tally.cells()
    frames = measured.frames.adding(**tally.frames(measured.frames["name"]))
    fields = Layer({name: measured.fields[name] for name in ("field", "geometry")} | tally.fields())
    area_m2 = shapely.area(fields["geometry"])
    fields = fields.adding(area_hm2=area_m2 / 1e4, seen_pct=np.minimum(100, 100 * fields["observed_m2"] / area_m2))

    if assessing.quadrats:
        sheet, dug = assessing.quadrats
        sites = match_quadrats(dug, cells, frames, crs).adding(status=repeated("dug", len(dug)))
        calibration = fit_calibration(sites, sheet)
    else:
        sites, calibration = dig_sites(cells, fields, observed, crs), None
    cells, frames = weigh(cells, calibration), weigh(frames, calibration).without("weight_low", "weight_high")
    fields = _with_own_columns(judge(fields, calibration), measured.fields)

    observed_m2, film_m2 = float(cells["observed_m2"].sum()), float(cells["film_m2"].sum())
    skipped = frames.take(frames["status"] == "skipped")
    summary = {
        "format": FORMAT,
        "observed_m2": observed_m2,
        "film_m2": film_m2,
        "coverage_pct": 100 * film_m2 / observed_m2,
        "pieces": int(cells["pieces"].sum()),
        "frames_used": len(frames) - len(skipped),
        "frames_skipped": len(skipped),
        "frames_reused": measured.provenance["frames_reused"],
        "smallest_piece_cm2": round(LEAST_PIXELS * float(observed["pixel_mm"].max()) ** 2 / 100, 2),
        "crs": crs.to_string(),
        "cell_m": cell_m,
        "shipped_model": measured.provenance["model"]["shipped"],
        "calibration": asdict(calibration) if calibration else None,
        "fields": fields.without("geometry").rows(),
        "skipped": dict(zip(skipped["name"], skipped["reason"], strict=True)),
    }
    results = Results(crs, cell_m, cells, fields, frames, observed, sites, largest, summary, assessing.say)
    provenance = {
        key: summary[key] for key in ("format", "cell_m", "smallest_piece_cm2", "calibration")
    } | measured.provenance
    writers = (
        lambda: finish_geopackage(folder / GEOPACKAGE, results, provenance),
        lambda: rasters.write_rasters(folder, results),
        lambda: write_map(folder / "map.html", results),
        lambda: (folder / "summary.json").write_text(
            json.dumps(summary, ensure_ascii=False, indent=1), encoding="utf-8"
        ),
    )
    for done, write in enumerate(writers, 1):
        write()
        report("Writing results", done, len(writers))
    return summary


def _write_pieces(path: Path, measured: Measurements, tally: Tally) -> Layer:
    """Stream the pieces into the GeoPackage and the tally, and return the largest."""
    largest: list[Layer] = []
    for batch in measured.pieces:
        write_layer(path, "pieces", batch, measured.crs, append=bool(largest))
        tally.add(batch)
        pool = Layer.joined([*largest, batch.take(batch["review"] != WRONG)])
        largest = [pool.take(np.argsort(-pool["area_cm2"], kind="stable")[:MOST_PIECES])]
    return largest[0]


def _with_own_columns(fields: Layer, given: Layer) -> Layer:
    """The user's columns follow the name. One that clashes with filmmap's, in any letter case, gains `_input`."""
    taken = {"fid", "geom", *fields.columns}
    own = {}
    for name, column in given.without("field", "geometry").columns.items():
        while name.lower() in taken:
            name += "_input"
        taken.add(name.lower())
        own[name] = column
    return Layer({"field": fields["field"]} | own | fields.columns)
