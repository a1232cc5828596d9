"""What a survey measured, and its totals."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS

from filmmap.assessment.calibration import Imagery
from filmmap.assessment.matching import Ground
from filmmap.layer import Layer
from filmmap.mapping.marks import RIGHT, WRONG, marks_of
from filmmap.mapping.tally import Tally
from filmmap.outputs.review_sheet import PIECES_SHOWN
from filmmap.outputs.webmap import MOST_PIECES

_SPECK_CM2 = 4
"""Smaller pieces come last for review: they are too small to judge by eye, and add little to the total."""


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
    stored_in: Path | None = None
    """The GeoPackage that these were read back from, if they were."""

    @property
    def imagery(self) -> Imagery:
        model, order = self.provenance["model"], np.argsort(self.observed["pixel_mm"])
        seen_m2 = np.cumsum(self.observed["observed_m2"][order])
        pixel_mm = self.observed["pixel_mm"][order[np.searchsorted(seen_m2, seen_m2[-1] / 2)]]
        months = Counter(int(taken[5:7]) for taken in self.frames["taken"] if taken and taken[5:7].isdecimal())
        month = months.most_common(1)[0][0] if months else None
        return Imagery(model["name"], model["sha256"], round(float(pixel_mm), 2), month or None)


@dataclass(frozen=True)
class Totals:
    ground: Ground
    plots: Layer
    largest: Layer
    least_certain: Layer
    review: dict[str, Any]
    """The `fid` of each piece marked wrong or right, the film that the wrong ones held, and the pieces stored."""


def total_up(measured: Measurements, pieces: Iterable[Layer], cell_m: float) -> Totals:
    """Pieces that the user has marked wrong count for nothing."""
    tally = Tally(measured.observed, measured.fields, cell_m)
    review: dict[str, Any] = {WRONG: [], RIGHT: [], "wrong_m2": 0.0, "pieces_stored": 0}
    largest: list[Layer] = []
    least_certain: list[Layer] = []
    for batch in pieces:
        fid = batch.columns.get("fid", review["pieces_stored"] + 1 + np.arange(len(batch)))
        marks = marks_of(batch["review"], fid, measured.stored_in)
        for mark in (WRONG, RIGHT):
            review[mark] += fid[marks == mark].tolist()
        review["wrong_m2"] += float(batch["area_cm2"][marks == WRONG].sum()) / 1e4
        review["pieces_stored"] += len(batch)
        batch = batch.adding(fid=fid, review=marks).take(marks != WRONG)
        tally.add(batch)
        pool = Layer.joined([*largest, batch])
        largest = [_lowest(pool, -pool["area_cm2"], MOST_PIECES)]
        pool = Layer.joined([*least_certain, batch.take(batch["review"] != RIGHT)])
        least_certain = [_lowest(pool, pool["score"] + (pool["area_cm2"] < _SPECK_CM2), PIECES_SHOWN)]
    fields = Layer({name: measured.fields[name] for name in ("field", "geometry")} | tally.fields())
    area_m2 = shapely.area(fields["geometry"])
    fields = fields.adding(area_hm2=area_m2 / 1e4, seen_pct=np.minimum(100, 100 * fields["observed_m2"] / area_m2))
    frames = measured.frames.adding(**tally.frames(measured.frames["name"]))
    ground = Ground(measured.crs, tally.cells(), frames, fields)
    return Totals(ground, tally.plots(), largest[0], least_certain[0], review)


def _lowest(pieces: Layer, rank: np.ndarray, count: int) -> Layer:
    return pieces.take(np.argsort(rank, kind="stable")[:count])
