"""What every kind of ONNX model has: a pixel size, a tile size, and a way to be run on a tile."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path

import cv2
import numpy as np

from filmmap.errors import InputError, require_between
from filmmap.inference.classes import is_film_name
from filmmap.inference.metadata import FORMAT
from filmmap.inference.session import SHIPPED_MODEL, ModelFile

STRIDE = 32
"""Tiles of a free size are multiples of this, and start on multiples of it."""

_FLOAT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class Model(ABC):
    threshold: float
    piece_threshold = 0.0
    measures_area = True
    """False if it gives boxes and nothing else."""
    settings: tuple[object, ...]
    """All that changes its answers."""

    def __init__(
        self,
        source: ModelFile | Path | None = None,
        film_classes: Collection[str] = (),
        resolution_mm: float | None = None,
    ) -> None:
        """`film_classes` (names or numbers) and `resolution_mm` override what the model's metadata says."""
        file = source if isinstance(source, ModelFile) else ModelFile(source)
        self._file, self.metadata = file, file.metadata
        self._asked = set(film_classes)
        metadata = self.metadata
        self.path = path = metadata.path
        self.sha256 = file.sha256
        if (metadata.number("filmmap_format", least=1, most=1e6) or FORMAT) > FORMAT:
            raise InputError(f"{path}: was made by a newer filmmap. Upgrade filmmap.")
        inputs = file.session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type in _FLOAT_TYPES else []
        if len(shape) != 4 or (isinstance(shape[1], int) and shape[1] != 3):
            raise InputError(f"{path}: must take one float input of shape (batch, 3, height, width).")
        self._input_name, self._input_type = inputs[0].name, _FLOAT_TYPES[inputs[0].type]
        self._batch_size = shape[0] if isinstance(shape[0], int) else 1

        require_between("--resolution", resolution_mm, 0.1, 25)
        stated_cm = metadata.number("resolution", least=0.01, most=1e5)
        if not (resolution_mm or stated_cm):
            raise InputError(f"{path}: does not say what pixel size it works at. Give --resolution, in mm a pixel.")
        self.resolution_mm = resolution_mm or 10 * (stated_cm or 0)
        if self.resolution_mm > 25:
            raise InputError(
                f"{path}: made for {self.resolution_mm:g} mm pixels, too coarse for film. If not, give --resolution."
            )

        deviation = np.array(metadata.per_channel("standardization_std", 1), np.float32)[:, None, None]
        if not deviation.all():
            raise InputError(f"{path}: its metadata `standardization_std` holds a zero.")
        self._gain = 1 / (255 * deviation)
        self._shift = np.array(metadata.per_channel("standardization_mean", 0), np.float32)[:, None, None] / deviation

        height, width = (side if isinstance(side, int) and side > 0 else None for side in shape[2:])
        stated_height, stated_width = metadata.tile_shape()
        self.tile_shape = height or stated_height, width or stated_width
        self.any_size = not (height or width) and (metadata.number("stride", least=1, most=4096) or 1) <= STRIDE
        overlap = (metadata.number("tiles_overlap", least=0, most=100) or 0) / 100
        side = min(self.tile_shape)
        self.margin = min(max(STRIDE, round(overlap * side / 2)), side // 4)
        """Pixels at a tile's edge whose scores are not used."""
        self._read_layout()

    def facts(self) -> dict[str, object]:
        """What a survey records of it."""
        return {
            "name": self.path.name,
            "sha256": self.sha256,
            "shipped": self.path == SHIPPED_MODEL,
            "resolution_mm": self.resolution_mm,
            "threshold": self.threshold,
            "device": self._file.device,
            "measures_area": self.measures_area,
            "license": self.metadata.entries.get("license"),
        }

    @abstractmethod
    def scores(self, tile: np.ndarray) -> np.ndarray:
        """For each pixel. Film is where these exceed `threshold`."""

    @abstractmethod
    def _read_layout(self) -> None:
        """Work out what the outputs mean, or refuse."""

    def _run(self, tile: np.ndarray, outputs: Sequence[str]) -> list[np.ndarray]:
        batch = np.array([cv2.split(tile)], np.float32)
        batch *= self._gain
        if self._shift.any():
            batch -= self._shift
        if self._batch_size > 1:
            batch = batch.repeat(self._batch_size, axis=0)
        try:
            return self._file.run(outputs, {self._input_name: batch.astype(self._input_type, copy=False)})
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(
                f"{self.path}: failed on a {tile.shape[1]} x {tile.shape[0]} tile ({error}). Export it again."
            ) from None

    def _film_among(self, names: dict[int, str], count: int) -> list[int]:
        def is_film(number: int, name: str) -> bool:
            return bool({str(number), name} & self._asked if self._asked else is_film_name(name))

        return [number for number in range(count) if is_film(number, names.get(number, ""))]

    def _which_is_film(self, names: dict[int, str], count: int) -> InputError:
        return InputError(
            f"{self.path}: say which of its {count} classes are film with --film-class. It names: {names}"
        )

    def _not_numbers(self) -> InputError:
        return InputError(f"{self.path}: gives scores that are not numbers. Train or export it again.")
