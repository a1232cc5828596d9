"""An ONNX model that maps film pixel by pixel: Deepness's probabilities, or Ultralytics' class numbers."""

import cv2
import numpy as np

from filmmap.errors import InputError
from filmmap.inference.classes import is_ground_name
from filmmap.inference.model import Model

KINDS = ("segmentor", "semantic")


class Segmentor(Model):
    def scores(self, tile: np.ndarray) -> np.ndarray:
        planes = self._planes(tile)
        if self._numbered:
            if planes.max() >= self._classes:
                raise InputError(
                    f"{self.path}: gives class {planes.max():.0f}, which it does not name. "
                    "Add `class_names` to its metadata."
                )
            film = np.isin(planes[0], self._film).astype(np.float32)
        elif len(planes) == 1:
            film = planes[0]
        else:
            best = planes[self._film].max(axis=0)
            film = np.where(best > np.delete(planes, self._film, axis=0).max(axis=0, initial=-np.inf), best, 0)
        if np.isnan(planes.max()):
            raise self._not_numbers()
        if self._trim:
            return np.pad(film, self._trim)
        return film if film.shape == tile.shape[:2] else cv2.resize(film, tile.shape[1::-1])

    def _planes(self, tile: np.ndarray) -> np.ndarray:
        [result] = self._run(tile, [self._output])
        if np.ndim(result) not in (3, 4) or min(result.shape[-2:]) < 2:
            raise self._not_a_map(np.shape(result))
        return result[0].reshape(-1, *result.shape[-2:]).astype(np.float32, copy=False)

    def _read_layout(self) -> None:
        metadata = self.metadata
        if metadata.kind.lower() not in KINDS:
            raise InputError(f"{self.path}: is a {metadata.kind} model. Give one that maps film pixel by pixel.")
        named = list(zip(self._file.session.get_outputs(), metadata.class_names(), strict=False))
        output, names = next((pair for pair in named if self._film_among(pair[1], len(pair[1]))), named[0])
        self._output = output.name
        blank = np.full((*self.tile_shape, 3), 60, np.uint8)
        planes = self._planes(blank)
        self._trim = self._trim_of(blank, planes)
        self.any_size, self.margin = self.any_size and not self._trim, max(self.margin, self._trim)

        self._numbered = "int" in output.type and len(planes) == 1
        if metadata.kind == "semantic" and not self._numbered:
            raise InputError(f"{self.path}: is a semantic model, but gives no map of class numbers. Export it again.")
        self._choose_film(names, max(2, len(names)) if self._numbered else len(planes))
        self.threshold = 0.5 if self._numbered else metadata.number("seg_thresh", least=0, most=1) or 0.5
        self.piece_threshold = metadata.number("piece_thresh", least=0, most=1) or 0.0
        self.settings = self.sha256, self._file.device, self.resolution_mm, self._output, self._film

    def _choose_film(self, names: dict[int, str], count: int) -> None:
        self._classes, self._film = count, self._film_among(names, count)
        if self._numbered and len(names) == 1:
            # Its one class, though named as class 0, is 1 in the map.
            self._film = [1]
        if not self._film and count == 2 and not self._asked:
            self._film = [0 if is_ground_name(names.get(1, "")) else 1]
        if not self._film and count > 1:
            raise self._which_is_film(names, count)

    def _trim_of(self, blank: np.ndarray, planes: np.ndarray) -> int:
        """The pixels at each edge of a tile that the output leaves out."""
        (height, width), (out_height, out_width) = self.tile_shape, planes.shape[1:]
        shrunk = height % out_height == 0 and height // out_height * out_width == width
        cropped = height - out_height == width - out_width and 0 < height - out_height <= min(height, width) * 0.75
        if shrunk and cropped and self.metadata.kind != "semantic":
            # Deepness takes a smaller output as the tile's middle; many networks mean the whole tile, shrunk.
            blank[:, width * 5 // 16 : width * 7 // 16] = 240
            change = np.abs(self._planes(blank) - planes).sum(axis=(0, 1))
            shrunk = bool(change @ np.linspace(0, 1, out_width) > 0.31 * change.sum())
        if not shrunk and not (cropped and (height - out_height) % 2 == 0):
            raise self._not_a_map(planes.shape)
        return 0 if shrunk else (height - out_height) // 2

    def _not_a_map(self, shape: tuple[int, ...]) -> InputError:
        return InputError(
            f"{self.path}: its output, of shape {shape}, is not a map of its input. "
            "If it is a detector, give it the metadata `model_type` and `det_type`: see docs/other-models.md."
        )
