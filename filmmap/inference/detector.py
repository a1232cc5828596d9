"""An ONNX model that finds pieces one by one, as boxes or as instance masks."""

import logging

import cv2
import numpy as np

from filmmap.errors import InputError
from filmmap.inference.box_layouts import Candidates, end_to_end, identify
from filmmap.inference.model import Model

KINDS = ("detector", "detect", "segment")


class Detector(Model):
    _film: list[int]
    _most_iou: float
    _warned = False

    def boxes(self, tile: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The left, top, right and bottom of each piece, and its score."""
        found = self._film_in(self._run(tile, self._outputs[:1])[0])
        return found.boxes, found.scores

    def scores(self, tile: np.ndarray) -> np.ndarray:
        """Each mask, painted with its instance's score. Pieces then join across tiles as any film does."""
        output, prototypes = self._run(tile, self._outputs)
        found, prototypes = self._film_in(output), prototypes[0].astype(np.float32, copy=False)
        if np.isnan(prototypes.max()):
            raise self._not_numbers()
        scores, factor = np.zeros(tile.shape[:2], np.float32), len(tile) // prototypes.shape[1]
        for box, score, coefficients in zip(np.rint(found.boxes).astype(int), found.scores, found.rest, strict=True):
            # Only the cells under the box, and one more all round, are enlarged.
            left, top, right, bottom = (box // factor + [-1, -1, 2, 2]).clip(0)
            logits = np.tensordot(coefficients, prototypes[:, top:bottom, left:right], 1)
            logits = cv2.resize(logits, None, fx=factor, fy=factor)[box[1] - top * factor :, box[0] - left * factor :]
            there = scores[box[1] : box[3], box[0] : box[2]]
            np.maximum(there, score, out=there, where=logits[: there.shape[0], : there.shape[1]] > 0)
        return scores

    def _film_in(self, output: np.ndarray) -> Candidates:
        found = self._candidates(output)
        sure = found.scores > self.threshold
        if self._layout is end_to_end and sure.any() and sure.all() and not self._warned:
            self._warned = True
            logging.getLogger(__name__).warning(
                f"{self.path}: a tile filled all {len(sure)} of its boxes, so pieces were missed. "
                "Export it with a larger max_det or a smaller imgsz."
            )
        found = found.take(sure & np.isin(found.classes, self._film))
        found = found._replace(boxes=found.boxes.clip(0, self.tile_shape[::-1] * 2))
        sizes = found.boxes[:, 2:] - found.boxes[:, :2]
        rectangles = np.hstack([found.boxes[:, :2], sizes]).tolist()
        # An end-to-end head needs this too: it can list one box under two classes.
        best = np.array(cv2.dnn.NMSBoxes(rectangles, found.scores.tolist(), 0, self._most_iou), np.intp)
        return found.take(best[sizes[best].min(axis=1) >= 1])

    def _candidates(self, output: np.ndarray) -> Candidates:
        found = self._layout(output[0].astype(np.float32, copy=False), self._classes)
        if np.isnan(output).any():
            raise self._not_numbers()
        if ((found.scores < 0) | (found.scores > 1.001)).any():
            raise InputError(f"{self.path}: gives scores outside 0-1. Export it with its sigmoid in the graph.")
        if not np.isin(found.classes, range(self._classes)).all():
            raise InputError(f"{self.path}: gives classes that it does not name. Export it again.")
        if 0 < found.boxes.max(initial=0) < 2:
            raise InputError(f"{self.path}: gives boxes as fractions of the tile. Export it with boxes in pixels.")
        return found

    def _read_layout(self) -> None:
        metadata = self.metadata
        outputs = [output.name for output in self._file.session.get_outputs()]
        blank = self._run(np.full((*self.tile_shape, 3), 114, np.uint8), outputs)
        self._layout, self._classes, self.measures_area = identify(metadata, [np.shape(output) for output in blank])
        self._outputs = outputs[:2]
        self._candidates(blank[0])
        if self.measures_area:
            rows, columns = blank[1].shape[2:]
            if self.tile_shape != tuple(self.tile_shape[0] // rows * side for side in (rows, columns)):
                raise InputError(
                    f"{self.path}: its masks, of {columns} x {rows}, do not fit its tile. Export it again."
                )

        names = metadata.class_names()[0]
        self._film = [0] if self._classes == 1 else self._film_among(names, self._classes)
        if not self._film:
            raise self._which_is_film(names, self._classes)
        self.threshold = metadata.number("det_conf", least=0, most=1) or 0.25
        self._most_iou = metadata.number("det_iou_thresh", least=0, most=1) or 0.7
        # A detector's anchors and its cap on boxes were set for one size, even where it accepts others.
        self.any_size = False
        self.settings = self.sha256, self._file.device, self.resolution_mm, self._film
