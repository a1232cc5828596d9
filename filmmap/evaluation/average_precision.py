"""COCO's box and mask mAP, computed by faster-coco-eval."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from faster_coco_eval import COCO, COCOeval_faster

from filmmap.evaluation.comparison import Comparison


def average_precisions(comparisons: Sequence[Comparison], outlines: bool = True) -> dict[str, float]:
    """`outlines` is False where the pieces found are boxes."""
    scores = {}
    for name, kind, photos in (
        ("box", "bbox", comparisons),
        ("mask", "segm", [c for c in comparisons if outlines and c.has_outlines]),
    ):
        scores[f"{name}_map50"], scores[f"{name}_map50_95"] = _evaluate(photos, kind)
    return scores


def _evaluate(photos: Sequence[Comparison], kind: str) -> tuple[float, float]:
    true = [_annotation(n, outline) for n, photo in enumerate(photos) for outline in photo.true_pieces]
    found = [
        _annotation(n, outline) | {"score": float(score)}
        for n, photo in enumerate(photos)
        for outline, score in zip(photo.found_pieces["geometry"], photo.found_pieces["score"], strict=True)
    ]
    if not (true and found):
        return (0.0, 0.0) if true else (np.nan, np.nan)
    images = [{"id": n, "width": photo.size[0], "height": photo.size[1]} for n, photo in enumerate(photos)]

    def dataset(annotations: list[dict[str, Any]]) -> COCO:
        numbered = [annotation | {"id": n} for n, annotation in enumerate(annotations, 1)]
        return COCO({"images": images, "annotations": numbered, "categories": [{"id": 1, "name": "film"}]})

    evaluation = COCOeval_faster(dataset(true), dataset(found), kind)
    # COCO's own cap of 100 detections is below the pieces in one frame.
    evaluation.params.maxDets = [max(len(photo.found_pieces) for photo in photos)]
    evaluation.evaluate()
    evaluation.accumulate()
    precision = evaluation.eval["precision"][:, :, 0, 0, -1]
    return 100 * float(precision[0].mean()), 100 * float(precision.mean())


def _annotation(image: int, outline: shapely.Geometry) -> dict[str, Any]:
    left, top, right, bottom = outline.bounds
    return {
        "image_id": image,
        "category_id": 1,
        "iscrowd": 0,
        "area": outline.area,
        "bbox": [left, top, right - left, bottom - top],
        "segmentation": [shapely.get_coordinates(outline.exterior).ravel().tolist()],
    }
