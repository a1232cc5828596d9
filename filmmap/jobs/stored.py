"""A survey read back from its GeoPackage, with the edits that the user has made to it."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from pyproj import CRS

from filmmap.errors import InputError
from filmmap.files import File
from filmmap.jobs.measurements import Measurements
from filmmap.layer import Layer
from filmmap.outputs.geopackage import FORMAT, GEOPACKAGE, read_crs, read_layer
from filmmap.result_folder import recover
from filmmap.sources.view import polygonal

_BATCH = 50_000
_PIECE_COLUMNS = ("area_cm2", "length_cm", "score", "frame", "photo", "review")
_OBSERVED_COLUMNS = ("frame", "observed_m2", "pixel_mm", "photo", "photo_transform")
_FRAME_COLUMNS = ("name", "status", "reason", "taken", "photo")


@dataclass(frozen=True)
class StoredSurvey:
    path: Path
    crs: CRS
    provenance: dict[str, Any]

    @classmethod
    def open(cls, given: File, needs_coverage: bool = True) -> "StoredSurvey":
        """`given` is a survey's folder or its GeoPackage."""
        path = Path(given) if Path(given).is_file() else Path(given, GEOPACKAGE)
        recover(path.parent, "survey")
        if not path.is_file():
            raise InputError(f"{given}: holds no {GEOPACKAGE}. Give the output folder of filmmap survey.")
        table = read_layer(path, "provenance", ("key", "value"))
        provenance = dict(zip(table["key"], table["value"], strict=True))
        for key, text in provenance.items():
            with suppress(ValueError, TypeError):
                provenance[key] = json.loads(text)
        if provenance.get("format") != FORMAT:
            raise InputError(
                f"{path}: has format {provenance.get('format')}, and this filmmap reads {FORMAT}. Update filmmap."
            )
        if missing := {"model", "cell_m", "rules", "lang", "calibration", "calibration_source"} - set(provenance):
            raise InputError(f"{path}: its provenance has lost {min(missing)}. Run the survey again.")
        if needs_coverage and not provenance["model"].get("measures_area", True):
            raise InputError(
                f"{path}: holds counts of boxes and no coverage. Survey again with that model as --detector."
            )
        return cls(path, read_crs(path, "observed"), provenance)

    def measurements(self) -> Measurements:
        frames, observed = (
            read_layer(self.path, "frames", _FRAME_COLUMNS),
            read_layer(self.path, "observed", _OBSERVED_COLUMNS),
        )
        return Measurements(
            self.crs, frames, observed, self._pieces(observed), self.fields(), self.provenance, self.path
        )

    def fields(self, *needed: str) -> Layer:
        fields = read_layer(self.path, "fields", ("field", *needed))
        if not len(fields) or not (shapely.area(fields["geometry"]) > 0).all():
            raise InputError(f"{self.path}: its fields layer is empty or has a row with no area. Mend it in QGIS.")
        names = [name or f"#{row}" for row, name in enumerate(fields["field"], 1)]
        return fields.adding(field=np.array(names, object), geometry=np.asarray(polygonal(fields["geometry"])))

    def _pieces(self, observed: Layer) -> Iterator[Layer]:
        # An empty first batch checks the layer, and gives a survey without pieces its columns.
        yield self._piece_batch("fid < 0", observed)
        with closing(sqlite3.connect(self.path)) as database:
            starts = [start for (start,) in database.execute("SELECT DISTINCT fid / ?1 * ?1 FROM pieces", [_BATCH])]
        for start in sorted(starts):
            yield self._piece_batch(f"fid >= {start} AND fid < {start + _BATCH}", observed)

    def _piece_batch(self, where: str, observed: Layer) -> Layer:
        """A piece that the user drew has only its outline; the rest follows from that."""
        read = read_layer(self.path, "pieces", _PIECE_COLUMNS, where)
        pieces = Layer({name: read[name] for name in ("fid", "geometry", *_PIECE_COLUMNS)})
        pieces = pieces.take(shapely.area(pieces["geometry"]) > 0)
        if (drawn := np.isnan(pieces["area_cm2"])).any():
            outlines = pieces["geometry"][drawn] = np.asarray(polygonal(pieces["geometry"][drawn]))
            view = shapely.STRtree(observed["geometry"]).nearest(outlines)
            on_seen_ground = shapely.intersection(outlines, observed["geometry"][view])
            pieces["area_cm2"][drawn] = 1e4 * shapely.area(outlines) * ~shapely.is_empty(on_seen_ground)
            pieces["frame"][drawn], pieces["photo"][drawn] = observed["frame"][view], observed["photo"][view]
        return pieces.take(pieces["area_cm2"] > 0)
