"""Measurements kept on disk, which holds memory flat and lets a stopped survey go on."""

import hashlib
import zipfile
from collections.abc import Collection
from pathlib import Path

import numpy as np
import shapely
from affine import Affine

from filmmap import __version__
from filmmap.layer import Layer
from filmmap.mapping.measuring import Measurement

_PIECE_COLUMNS = ("area_cm2", "length_cm", "score", "owned", "on_seam")


class Store:
    def __init__(self, folder: Path, settings: object) -> None:
        """`settings` is all that changes a measurement, apart from the view itself."""
        folder.mkdir(exist_ok=True)
        self._folder, self._settings = folder, settings

    def key(self, content_hash: str, placement: str) -> str:
        return hashlib.sha256(repr((__version__, self._settings, content_hash, placement)).encode()).hexdigest()[:24]

    def save(self, key: str, measurement: Measurement) -> None:
        shapes = shapely.to_wkb([measurement.region, *measurement.pieces["geometry"]])
        unfinished = self._folder / f"{key}.part"
        with unfinished.open("wb") as file:
            np.savez(
                file,
                allow_pickle=False,
                shapes=np.frombuffer(b"".join(shapes), np.uint8),
                ends=np.cumsum([len(shape) for shape in shapes]),
                numbers=[measurement.observed_m2, measurement.pixel_mm, *measurement.photo_transform[:6]],
                photo=np.frombuffer(measurement.photo, np.uint8),
                **{name: measurement.pieces[name] for name in _PIECE_COLUMNS},
            )
        unfinished.replace(self._folder / f"{key}.npz")

    def load(self, key: str) -> Measurement | None:
        """None if it is missing or damaged."""
        try:
            with (self._folder / f"{key}.npz").open("rb") as file, np.load(file) as saved:
                packed, ends = saved["shapes"].tobytes(), saved["ends"].tolist()
                shapes = shapely.from_wkb([packed[start:end] for start, end in zip([0, *ends], ends, strict=False)])
                pieces = Layer({"geometry": shapes[1:]} | {name: saved[name] for name in _PIECE_COLUMNS})
                observed_m2, pixel_mm, *transform = saved["numbers"].tolist()
                return Measurement(
                    shapes[0], observed_m2, pixel_mm, pieces, saved["photo"].tobytes(), Affine(*transform)
                )
        except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
            return None

    def photo(self, key: str) -> bytes:
        with np.load(self._folder / f"{key}.npz") as saved:
            return saved["photo"].tobytes()

    def keep_only(self, keys: Collection[str]) -> None:
        for path in self._folder.iterdir():
            if path.stem not in keys:
                path.unlink()
