"""The ways that YOLO models lay their boxes out, told apart by metadata and shape together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from filmmap.errors import InputError
from filmmap.inference.metadata import Metadata


class Candidates(NamedTuple):
    boxes: np.ndarray
    """Left, top, right and bottom, in the tile's pixels."""
    scores: np.ndarray
    classes: np.ndarray
    rest: np.ndarray
    """Mask coefficients."""

    def take(self, rows: np.ndarray) -> "Candidates":
        return Candidates(*(column[rows] for column in self))


type Layout = Callable[[np.ndarray, int], Candidates]
"""One tile's output, and the number of classes, to its candidates."""


def raw(output: np.ndarray, classes: int) -> Candidates:
    by_class = output[4 : 4 + classes]
    return Candidates(_corners(output.T), by_class.max(axis=0), by_class.argmax(axis=0), output[4 + classes :].T)


def end_to_end(output: np.ndarray, _: int) -> Candidates:
    return Candidates(output[:, :4], output[:, 4], output[:, 5], output[:, 6:])


def scored_by_class(output: np.ndarray, classes: int) -> Candidates:
    return raw(np.delete(output, 4, axis=1).T, classes)


def scored_by_objectness(output: np.ndarray, classes: int) -> Candidates:
    return scored_by_class(output, classes)._replace(scores=output[:, 4])


_WITH_OBJECTNESS = {"YOLO_v5_or_v7_default": scored_by_objectness, "YOLO_v6": scored_by_class}
_WITH_MASKS = ("YOLO_Ultralytics_segmentation", "segment")
_KNOWN = (*_WITH_OBJECTNESS, *_WITH_MASKS, "YOLO_v9", "YOLO_Ultralytics", "detect")


def identify(metadata: Metadata, shapes: list[tuple[int, ...]]) -> tuple[Layout, int, bool]:
    """The layout, the number of classes, and whether the second output holds mask prototypes."""
    stated, named = metadata.value("det_type", "task"), len(metadata.class_names()[0])
    if stated is None:
        raise InputError(f"{metadata.path}: does not say how its boxes are laid out. Add `det_type` to its metadata.")
    if stated not in _KNOWN or "RTDETR" in str(metadata.value("head", "description")).replace("-", "").upper():
        what = stated if stated not in _KNOWN else "RT-DETR"
        raise InputError(f"{metadata.path}: {what} models are not supported. Give a YOLO detect or segment model.")
    masks = stated in _WITH_MASKS
    if len(shapes[0]) == 3 and (not masks or [len(shape) for shape in shapes[1:2]] == [4]):
        (_, rows, columns), coefficients = shapes[0], shapes[1][1] if masks else 0
        said_final = _says_end_to_end(metadata)
        if stated in _WITH_OBJECTNESS:
            if columns > 5 and named in (0, columns - 5) and rows > columns:
                return _WITH_OBJECTNESS[stated], columns - 5, False
        elif columns == 6 + coefficients and said_final is not False:
            if named:
                return end_to_end, named, masks
        elif (classes := rows - 4 - coefficients) > 0 and named in (0, classes) and columns > rows and not said_final:
            return raw, classes, masks
    raise InputError(
        f"{metadata.path}: outputs of shape {' and '.join(map(str, shapes))} do not fit a {stated} model that names "
        f"{named} classes. Export it again, or mend its metadata: see docs/other-models.md."
    )


def _says_end_to_end(metadata: Metadata) -> bool | None:
    """None for a file from before the key was written."""
    arguments, stated = metadata.value("args"), metadata.value("end2end")
    if isinstance(arguments, dict) and arguments.get("nms"):
        return True
    return None if stated is None else bool(stated)


def _corners(rows: np.ndarray) -> np.ndarray:
    return np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
