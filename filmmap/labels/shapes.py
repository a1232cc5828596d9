"""Polygons and boxes from LabelMe, Pascal VOC, YOLO and COCO files."""

import base64
import io
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio.features
import shapely
import yaml
from defusedxml import ElementTree
from PIL import Image

from filmmap.errors import InputError
from filmmap.sources.encoding import encoding_of

_MOST_BYTES = 500 << 20


@dataclass(frozen=True)
class Shape:
    class_name: str
    outline: shapely.Geometry
    is_box: bool = False
    in_fractions: bool = False
    """Of the photo's width and height; otherwise in pixels."""


@contextmanager
def text_of(path: Path, kind: str, encoding: str | None) -> Iterator[str]:
    """The file's text. Whatever is malformed in it, while it is parsed, is reported against the file."""
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: is over {_MOST_BYTES >> 20} MB. Split the labels into several files.")
    content = path.read_bytes()
    try:
        yield content.decode(encoding_of(content, path, encoding)).lstrip("\ufeff")
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError, OSError, yaml.YAMLError) as error:
        raise InputError(f"{path}: is not a valid {kind} file ({error!r}). Save it again, or move it away.") from None


def read_json(path: Path, encoding: str | None) -> dict[str, list[Shape]]:
    """The shapes for each photo that a LabelMe or COCO file names. Other JSON names none."""
    with text_of(path, "LabelMe or COCO", encoding) as text:
        content = json.loads(text)
        if isinstance(content, dict) and "shapes" in content:
            return {path.name: [_labelme(shape) for shape in content["shapes"]]}
        if not (isinstance(content, dict) and "annotations" in content):
            return {}
        names = {category["id"]: str(category["name"]) for category in content["categories"]}
        shapes = defaultdict(list)
        for annotation in content["annotations"]:
            shapes[annotation["image_id"]].append(_coco(annotation, names[annotation["category_id"]]))
        return {image["file_name"].replace("\\", "/"): shapes[image["id"]] for image in content["images"]}


def read_voc(path: Path, encoding: str | None) -> list[Shape]:
    with text_of(path, "Pascal VOC", encoding) as text:
        shapes = []
        for thing in ElementTree.fromstring(text).findall("object"):
            box = shapely.box(*(float(thing.findtext(f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax")))
            shapes.append(Shape(thing.findtext("name").strip(), box, is_box=True))
        return shapes


def read_yolo(path: Path, names: dict[int, str], encoding: str | None) -> list[Shape]:
    with text_of(path, "YOLO", encoding) as text:
        shapes = []
        for number, *values in filter(None, map(str.split, text.splitlines())):
            points = np.array(values[:4] if len(values) == 5 else values, float).reshape(-1, 2)
            if not (np.abs(points - 0.5) < 0.6).all():
                raise ValueError("coordinates must be fractions from 0 to 1")
            is_box = len(points) == 2
            outline = (
                shapely.box(*(points[0] - points[1] / 2), *(points[0] + points[1] / 2))
                if is_box
                else shapely.Polygon(points)
            )
            shapes.append(Shape(names.get(int(number), number), outline, is_box, in_fractions=True))
        return shapes


def read_yolo_names(path: Path, encoding: str | None) -> dict[int, str]:
    """From classes.txt or data.yaml."""
    with text_of(path, "class list", encoding) as text:
        names = text.strip().splitlines() if path.suffix.lower() == ".txt" else yaml.safe_load(text).get("names", [])
        return {
            int(key): str(name).strip()
            for key, name in (names.items() if isinstance(names, dict) else enumerate(names))
        }


def _labelme(shape: dict[str, Any]) -> Shape:
    points, kind = np.array(shape["points"], float), shape.get("shape_type") or "polygon"
    if kind == "rectangle":
        outline = shapely.box(*points.min(axis=0), *points.max(axis=0))
    elif kind == "circle":
        outline = shapely.Point(points[0]).buffer(float(np.hypot(*(points[1] - points[0]))))
    elif kind == "mask":
        mask = np.asarray(Image.open(io.BytesIO(base64.b64decode(shape["mask"]))))
        outline = shapely.transform(_traced(mask), lambda xy: xy + np.floor(points[0]))
    elif kind in ("point", "points"):
        outline = shapely.MultiPoint(points)
    else:
        outline = shapely.Polygon(points) if kind == "polygon" and len(points) > 2 else shapely.LineString(points)
    return Shape(str(shape["label"]).strip(), outline, is_box=kind == "rectangle")


def _coco(annotation: dict[str, Any], class_name: str) -> Shape:
    segmentation = annotation.get("segmentation")
    if isinstance(segmentation, dict):
        from faster_coco_eval.core import mask

        encoded = (
            mask.frPyObjects(segmentation, *segmentation["size"])
            if isinstance(segmentation["counts"], list)
            else segmentation
        )
        return Shape(class_name, _traced(mask.decode(encoded)))
    if rings := [np.reshape(ring, (-1, 2)) for ring in segmentation or () if len(ring) >= 6]:
        return Shape(class_name, shapely.MultiPolygon([shapely.Polygon(ring) for ring in rings]))
    left, top, width, height = map(float, annotation["bbox"])
    return Shape(class_name, shapely.box(left, top, left + width, top + height), is_box=True)


def _traced(mask: np.ndarray) -> shapely.Geometry:
    inside = np.ascontiguousarray(mask > 0, np.uint8)
    return shapely.MultiPolygon([shapely.geometry.shape(part) for part, _ in rasterio.features.shapes(inside, inside)])
