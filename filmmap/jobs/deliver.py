"""From measurements to every file of a survey. No original photo is read here."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from filmmap import __version__
from filmmap.assessment.calibration import Imagery
from filmmap.assessment.calibration_file import as_document
from filmmap.assessment.dig_sites import dig_sites
from filmmap.assessment.fitting import fit_calibration
from filmmap.assessment.matching import Ground, match_quadrats
from filmmap.assessment.quadrats import covariates_of
from filmmap.assessment.sampling import estimate_layer, sample_fields
from filmmap.assessment.weights import Scale
from filmmap.jobs.assessing import Assessing
from filmmap.jobs.measurements import Measurements, Totals, total_up
from filmmap.layer import Layer, repeated
from filmmap.mapping.grid import cells_within
from filmmap.mapping.marks import RIGHT, WRONG
from filmmap.mapping.outlines import LEAST_PIXELS
from filmmap.outputs import rasters, shapefiles
from filmmap.outputs.dig_list import DIG_LIST, write_dig_list
from filmmap.outputs.geopackage import FORMAT, GEOPACKAGE, copy_geopackage, finish_geopackage, read_layer, write_layer
from filmmap.outputs.report import write_report
from filmmap.outputs.results import Results
from filmmap.outputs.review_sheet import write_review_sheet
from filmmap.outputs.statements import papers_units
from filmmap.outputs.webmap import write_map
from filmmap.outputs.workbook import write_workbook
from filmmap.progress import Report

_WRITERS = {
    "map.html": write_map,
    "report.pdf": write_report,
    "report.xlsx": write_workbook,
    "review.html": write_review_sheet,
    DIG_LIST: write_dig_list,
}
DELIVERABLES = (GEOPACKAGE, "summary.json", *_WRITERS, *rasters.NAMES, *shapefiles.NAMES)


def deliver(
    folder: Path,
    measured: Measurements,
    cell_m: float,
    assessing: Assessing,
    report: Report,
) -> dict[str, Any]:
    """Write every deliverable into `folder`, and return the summary."""
    path, stored = folder / GEOPACKAGE, measured.stored_in
    if assessing.calibration and assessing.source:
        assessing.calibration.require_suits(measured.imagery, assessing.source["name"])
    totals = total_up(measured, measured.pieces if stored else _written(measured, path), cell_m)
    results = _assessed(measured, totals, cell_m, assessing, stored.parent if stored else folder)
    if stored:
        # Working on a copy leaves the user's own layers, styles and marks as they are.
        copy_geopackage(stored, path)
    writers = (
        lambda: finish_geopackage(path, results),
        lambda: rasters.write_rasters(folder, results),
        lambda: shapefiles.write_shapefiles(folder, results),
        *(lambda name=name: _WRITERS[name](folder / name, results) for name in _WRITERS),
    )
    for done, write in enumerate(writers, 1):
        write()
        report("Writing results", done, len(writers))
    (folder / "summary.json").write_text(json.dumps(results.summary, ensure_ascii=False, indent=1), encoding="utf-8")
    return results.summary


def _written(measured: Measurements, path: Path) -> Iterator[Layer]:
    for number, batch in enumerate(measured.pieces):
        write_layer(path, "pieces", batch, measured.crs, append=number > 0)
        yield batch


def _assessed(measured: Measurements, totals: Totals, cell_m: float, assessing: Assessing, photos_in: Path) -> Results:
    ground, stored, calibration = totals.ground, measured.stored_in, assessing.calibration
    to_dig = dig_sites(ground, measured.observed)
    if assessing.quadrats:
        sheet, dug = assessing.quadrats
        sites = match_quadrats(dug, ground, assessing.say)
        calibration = fit_calibration(sites, sheet, measured.imagery, assessing.rules.depth_share)
    else:
        sites = read_layer(stored, "quadrats", ("id", "field", "status")) if stored else to_dig
    made_with = calibration.imagery if calibration else Imagery()
    pixel_range_mm = made_with.pixel_range_mm(measured.provenance["model"]["shipped"])
    scale = Scale(calibration, assessing.rules, made_with.same_season_as(measured.imagery), pixel_range_mm)
    covariates = covariates_of(measured.fields) if calibration and calibration.covariates else {}
    samples = sample_fields(ground.fields, totals.plots, measured.observed["geometry"])
    assumption = papers_units(assessing.say) if calibration and calibration.from_paper else None
    fields = scale.judge(ground.fields, samples, covariates).adding(assumption=repeated(assumption, len(ground.fields)))
    own = _own_columns(fields, measured.fields, rename_clashes=not stored)
    cells = scale.weigh(ground.cells, _by_cell(covariates, ground))
    frames = scale.weigh(ground.frames, {}).without("weight_low", "weight_high", "plough_low", "plough_high")
    fields = Layer({"field": fields["field"]} | own | fields.columns)
    summary = _summary(measured, totals, cell_m, assessing, scale) | {"fields": fields.without("geometry").rows()}
    recorded = ("format", "cell_m", "smallest_piece_cm2", "lang", "rules", "calibration", "calibration_source")
    provenance = (
        {"pieces_found": totals.review["pieces_stored"]}
        | measured.provenance
        | {key: summary[key] for key in recorded}
        | {"review": totals.review, "assumption": assumption, "assessed_by_version": __version__}
        | {"assessed": datetime.now(UTC).isoformat(timespec="seconds")}
    )
    waiting = (sites["status"] != "dug") & ~shapely.is_missing(sites["geometry"])
    estimate, estimate_m = estimate_layer(ground.fields, samples, cell_m)
    return Results(
        crs=measured.crs,
        cell_m=cell_m,
        cells=_with_added_columns(cells, stored, cell_m) if stored else cells,
        fields=fields,
        own_columns=tuple(own),
        frames=frames,
        observed=measured.observed,
        quadrats=sites,
        to_dig=sites.take(waiting) if waiting.any() else to_dig,
        estimate=estimate,
        estimate_m=estimate_m,
        largest_pieces=totals.largest,
        least_certain_pieces=totals.least_certain,
        scale=scale,
        summary=summary,
        provenance=provenance,
        say=assessing.say,
        photos_in=photos_in,
        basemap=assessing.basemap,
    )


def _summary(
    measured: Measurements, totals: Totals, cell_m: float, assessing: Assessing, scale: Scale
) -> dict[str, Any]:
    cells, frames, review = totals.ground.cells, totals.ground.frames, totals.review
    observed_m2, film_m2 = float(cells["observed_m2"].sum()), float(cells["film_m2"].sum())
    skipped = frames.take(frames["status"] == "skipped")
    return {
        "format": FORMAT,
        "observed_m2": observed_m2,
        "film_m2": film_m2,
        "coverage_pct": 100 * film_m2 / observed_m2,
        "pieces": int(cells["pieces"].sum()),
        "frames_used": len(frames) - len(skipped),
        "frames_skipped": len(skipped),
        "frames_reused": measured.provenance["frames_reused"],
        "smallest_piece_cm2": round(LEAST_PIXELS * float(measured.observed["pixel_mm"].max()) ** 2 / 100, 2),
        "crs": measured.crs.to_string(),
        "cell_m": cell_m,
        "lang": assessing.say.lang,
        "shipped_model": measured.provenance["model"]["shipped"],
        "rules": asdict(scale.rules),
        "calibration": as_document(scale.calibration) if scale.calibration else None,
        "calibration_source": assessing.source,
        "review": {
            WRONG: len(review[WRONG]),
            RIGHT: len(review[RIGHT]),
            "wrong_m2": review["wrong_m2"],
            "added": review["pieces_stored"] - measured.provenance.get("pieces_found", review["pieces_stored"]),
        },
        "skipped": dict(zip(skipped["name"], skipped["reason"], strict=True)),
    }


def _by_cell(covariates: Mapping[str, np.ndarray], ground: Ground) -> dict[str, np.ndarray]:
    if not covariates:
        return {}
    field = np.full(len(ground.cells), -1)
    for index, shape in enumerate(ground.fields["geometry"]):
        field[cells_within(ground.cells, shape)] = index
    return {name: np.append(values, np.nan)[field] for name, values in covariates.items()}


def _own_columns(fields: Layer, given: Layer, rename_clashes: bool) -> dict[str, np.ndarray]:
    """A clash, in any letter case, is the user's column and gains `_input`, or is a stored figure now out of date."""
    taken = {"fid", "geom", *fields.columns}
    own = {}
    for name, column in given.without("field", "geometry").columns.items():
        while rename_clashes and name.lower() in taken:
            name += "_input"
        if name.lower() not in taken:
            taken.add(name.lower())
            own[name] = column
    return own


def _with_added_columns(cells: Layer, stored: Path, cell_m: float) -> Layer:
    """The columns that the user has added to the stored cells follow each cell."""
    names = set(read_layer(stored, "cells", where="fid < 0").columns) - {"fid", "geometry", *cells.columns}
    if not names:
        return cells
    earlier = read_layer(stored, "cells")
    corners = np.round(shapely.bounds(earlier["geometry"])[:, :2] / cell_m) @ [1, 1j]
    row_at = {corner: row for row, corner in enumerate(corners.tolist())}
    places = np.floor(np.column_stack([cells["x"], cells["y"]]) / cell_m) @ [1, 1j]
    rows = np.array([row_at.get(place, -1) for place in places.tolist()])
    unknown = {name: np.array([None if earlier[name].dtype == object else np.nan]) for name in sorted(names)}
    return cells.adding(**{name: np.append(earlier[name], blank)[rows] for name, blank in unknown.items()})
