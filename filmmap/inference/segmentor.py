"""A Deepness-style ONNX segmentor, as a function from a tile to each pixel's film score."""

from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from filmmap.errors import InputError, require_between
from filmmap.inference.classes import is_film_name, is_ground_name
from filmmap.inference.metadata import FORMAT, Metadata
from filmmap.result_folder import sha256_of

SHIPPED_MODEL = Path(__file__).with_name("film.onnx")
STRIDE = 32
"""Tiles of a free size are multiples of this, and start on multiples of it."""

_FLOAT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}

onnxruntime.disable_telemetry_events()


class Segmentor:
    def __init__(
        self, path: Path | None = None, film_classes: Collection[str] = (), resolution_mm: float | None = None
    ) -> None:
        """`film_classes` (names or numbers) and `resolution_mm` override what the model's metadata says."""
        self.path = path = Path(path or SHIPPED_MODEL)
        self._session = _load(path)
        self.sha256 = sha256_of(path)
        metadata = Metadata(path, self._session.get_modelmeta().custom_metadata_map)
        self._check_kind(metadata)

        require_between("--resolution", resolution_mm, 0.1, 25)
        stated_cm = metadata.number("resolution", least=0.01, most=1e5)
        if not (resolution_mm or stated_cm):
            raise InputError(f"{path}: does not say what pixel size it works at. Give --resolution, in mm a pixel.")
        self.resolution_mm = resolution_mm or 10 * (stated_cm or 0)
        if self.resolution_mm > 25:
            raise InputError(
                f"{path}: made for {self.resolution_mm:g} mm pixels, too coarse for film. If not, give --resolution."
            )
        self.threshold = metadata.number("seg_thresh", least=0, most=1) or 0.5
        self.piece_threshold = metadata.number("piece_thresh", least=0, most=1) or 0.0

        self._input = self._session.get_inputs()[0]
        deviation = np.array(metadata.per_channel("standardization_std", 1), np.float32)[:, None, None]
        if not deviation.all():
            raise InputError(f"{path}: its metadata `standardization_std` holds a zero.")
        self._gain = 1 / (255 * deviation)
        self._shift = np.array(metadata.per_channel("standardization_mean", 0), np.float32)[:, None, None] / deviation

        stated_side = int(metadata.number("tile_size", "tiles_size", least=16, most=4096) or 512)
        height, width = (side if isinstance(side, int) and side > 0 else None for side in self._input.shape[2:])
        self.tile_shape = height or stated_side, width or stated_side
        self._find_film(metadata, film_classes)
        self.any_size = not (height or width or self._trim)
        overlap = (metadata.number("tiles_overlap", least=0, most=100) or 0) / 100
        side = min(self.tile_shape)
        self.margin = max(self._trim, min(max(STRIDE, round(overlap * side / 2)), side // 4))
        """Pixels at a tile's edge whose scores are not used."""
        self.settings = self.sha256, self.resolution_mm, self._output, self._film

    def scores(self, tile: np.ndarray) -> np.ndarray:
        """Film is where these exceed `threshold`."""
        planes = self._planes(tile, self._output)
        if len(planes) == 1:
            film = planes[0]
        else:
            best = planes[self._film].max(axis=0)
            film = np.where(best > np.delete(planes, self._film, axis=0).max(axis=0, initial=-np.inf), best, 0)
        if np.isnan(film.max()):
            raise InputError(f"{self.path}: gives scores that are not numbers. Train or export it again.")
        if self._trim:
            return np.pad(film, self._trim)
        return film if film.shape == tile.shape[:2] else cv2.resize(film, tile.shape[1::-1])

    def _planes(self, tile: np.ndarray, output: str) -> np.ndarray:
        batch = np.multiply(tile.transpose(2, 0, 1), self._gain, dtype=np.float32, order="C")[None]
        if self._shift.any():
            batch -= self._shift
        if isinstance(self._input.shape[0], int) and self._input.shape[0] > 1:
            batch = batch.repeat(self._input.shape[0], axis=0)
        try:
            result = self._session.run(
                [output], {self._input.name: batch.astype(_FLOAT_TYPES[self._input.type], copy=False)}
            )[0]
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(
                f"{self.path}: failed on a {tile.shape[1]} x {tile.shape[0]} tile ({error}). Export it again."
            ) from None
        if np.ndim(result) not in (3, 4) or min(result.shape[-2:]) < 2:
            raise InputError(f"{self.path}: its output, of shape {np.shape(result)}, is not a segmentation map.")
        return result[0].reshape(-1, *result.shape[-2:]).astype(np.float32, copy=False)

    def _check_kind(self, metadata: Metadata) -> None:
        kind = metadata.value("model_type", "task") or "Segmentor"
        if str(kind).lower() != "segmentor":
            raise InputError(f"{self.path}: is a {kind} model. Give a Deepness-style Segmentor.")
        if (metadata.number("filmmap_format", least=1, most=1e6) or FORMAT) > FORMAT:
            raise InputError(f"{self.path}: was made by a newer filmmap. Upgrade filmmap.")
        inputs = self._session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 and inputs[0].type in _FLOAT_TYPES else []
        if len(shape) != 4 or (isinstance(shape[1], int) and shape[1] != 3):
            raise InputError(f"{self.path}: must take one float input of shape (batch, 3, height, width).")

    def _find_film(self, metadata: Metadata, asked: Collection[str]) -> None:
        """Choose the output and the classes that mean film, and see how that output lies over the tile."""
        outputs = [output.name for output in self._session.get_outputs()]
        named = list(zip(outputs, metadata.class_names(), strict=False))

        def is_film(number: int, name: str) -> bool:
            return bool({str(number), name} & set(asked) if asked else is_film_name(name))

        self._output, names = next(
            (pair for pair in named if any(is_film(*item) for item in pair[1].items())), named[0]
        )
        blank = np.full((*self.tile_shape, 3), 60, np.uint8)
        planes = self._planes(blank, self._output)
        self._film = [number for number in range(len(planes)) if is_film(number, names.get(number, ""))]
        if not self._film and len(planes) == 2 and not asked:
            self._film = [0 if is_ground_name(names.get(1, "")) else 1]
        if not self._film and len(planes) > 1:
            raise InputError(
                f"{self.path}: say which of its {len(planes)} classes are film with --film-class. It names: {names}"
            )

        (height, width), (out_height, out_width) = self.tile_shape, planes.shape[1:]
        shrunk = height % out_height == 0 and height // out_height * out_width == width
        cropped = height - out_height == width - out_width and 0 < height - out_height <= min(height, width) * 0.75
        if shrunk and cropped:
            # Deepness takes a smaller output as the tile's middle; many networks mean the whole tile, shrunk.
            blank[:, width * 5 // 16 : width * 7 // 16] = 240
            change = np.abs(self._planes(blank, self._output) - planes).sum(axis=(0, 1))
            shrunk = bool(change @ np.linspace(0, 1, out_width) > 0.31 * change.sum())
        if not shrunk and not (cropped and (height - out_height) % 2 == 0):
            raise InputError(
                f"{self.path}: its output, of shape {planes.shape}, is not a map of its {height} x {width} input."
            )
        self._trim = 0 if shrunk else (height - out_height) // 2


def _load(path: Path) -> onnxruntime.InferenceSession:
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path given to --model.")
    options = onnxruntime.SessionOptions()
    # One thread a view keeps every core busy, with no waiting inside a small network.
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no other base
        raise InputError(f"{path}: not a usable ONNX model ({error}). Export or copy it again.") from None
