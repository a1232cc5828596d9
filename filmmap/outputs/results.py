"""A finished survey, as every writer receives it."""

from dataclasses import dataclass
from typing import Any

from pyproj import CRS

from filmmap.language import Wording
from filmmap.layer import Layer


@dataclass(frozen=True)
class Results:
    crs: CRS
    cell_m: float
    cells: Layer
    fields: Layer
    frames: Layer
    observed: Layer
    quadrats: Layer
    largest_pieces: Layer
    summary: dict[str, Any]
    say: Wording

    @property
    def calibrated(self) -> bool:
        return self.summary["calibration"] is not None
