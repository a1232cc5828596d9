"""A finished survey, as every writer receives it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine
from pyproj import CRS

from filmmap.assessment.weights import Scale
from filmmap.language import Wording
from filmmap.layer import Layer


@dataclass(frozen=True)
class Results:
    crs: CRS
    cell_m: float
    cells: Layer
    fields: Layer
    own_columns: tuple[str, ...]
    """Those of `fields` that are the user's."""
    frames: Layer
    observed: Layer
    quadrats: Layer
    to_dig: Layer
    estimate: Layer
    estimate_m: float
    largest_pieces: Layer
    least_certain_pieces: Layer
    scale: Scale
    summary: dict[str, Any]
    provenance: dict[str, Any]
    say: Wording
    photos_in: Path
    """The folder that the `photo` columns are relative to."""
    basemap: str | None

    @property
    def calibrated(self) -> bool:
        return self.scale.calibration is not None

    @property
    def surveyed_fields(self) -> Layer:
        return self.fields.take(np.isfinite(self.fields["coverage_pct"]))


def photo_link(photo: str | None) -> str | None:
    """A GeoPackage can be edited, so its `photo` is followed only to a JPEG in a folder beside it."""
    return photo if photo and re.fullmatch(r"\w+/[\w-]+\.jpg", photo) else None


def overlay_file(folder: Path, photo: str | None) -> Path | None:
    return folder / link if (link := photo_link(photo)) and (folder / link).is_file() else None


def photo_transform(text: str) -> Affine:
    """From an overlay photo, as a unit square, to the survey's CRS."""
    return Affine(*map(float, text.split()))
