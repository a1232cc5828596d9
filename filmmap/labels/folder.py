"""A folder of photos and label files: which belongs to which, and which field or flight each is from."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from filmmap.errors import InputError
from filmmap.labels.classes import Classes
from filmmap.labels.drawing import draw_labels
from filmmap.labels.example import BOXED, FILM, GROUND, IGNORED, Example, LabelledPhoto
from filmmap.labels.masks import read_mask, read_upright
from filmmap.labels.shapes import Shape, read_json, read_voc, read_yolo, read_yolo_names
from filmmap.sources.discovery import PHOTO_SUFFIXES
from filmmap.sources.frame import read_frame

_IMAGE_SUFFIXES = PHOTO_SUFFIXES | {".bmp"}
_LABEL_WORDS = r"masks?|labels?|annotations?|gt|blue|painted|segmentationclass|标注|标签|掩膜"
_LABEL_FOLDER = re.compile(_LABEL_WORDS, re.IGNORECASE)
_LABEL_ENDING = re.compile(rf"[_\-. ]({_LABEL_WORDS})$", re.IGNORECASE)
_PHOTO_FOLDER = re.compile(r"images?|imgs?|photos?|jpegimages|原图|图片|照片", re.IGNORECASE)
_FIELD_DEGREES = 0.003


@dataclass(frozen=True)
class Reading:
    """How to read labels."""

    default_gsd_mm: float
    gsd_mm: float | None = None
    classes: Classes = field(default_factory=Classes)
    clean: bool = False
    """Photos with no label file hold no film. Otherwise they are left out."""
    marks_only: bool = False
    """Only what is drawn is known, so the rest of a photo is not taken as ground."""
    encoding: str | None = None


def read_folder(root: Path, reading: Reading) -> tuple[list[Example], int]:
    """The labelled photos, and how many were left out for having no labels."""
    files = sorted(
        p
        for p in root.rglob("*")
        if p.is_file() and not any(part.startswith(".") for part in p.relative_to(root).parts)
    )
    images = [path for path in files if path.suffix.lower() in _IMAGE_SUFFIXES]
    masks = {path for path in images if _is_label_image(path.relative_to(root))}
    jpegs = {path.with_suffix("") for path in images if path.suffix.lower() in (".jpg", ".jpeg")}
    masks |= {path for path in images if path.suffix.lower() == ".png" and path.with_suffix("") in jpegs}
    photos = _Photos(root, [path for path in images if path not in masks])

    mask_of = {photo: path for path in sorted(masks) if (photo := photos.match(path))}
    shapes_of = _read_shapes(files, photos, reading.encoding)
    meanings = reading.classes.meanings({shape.class_name for shapes in shapes_of.values() for shape in shapes}, root)
    labelled = [path for path in photos.paths if reading.clean or path in mask_of or path in shapes_of]
    if not labelled:
        raise InputError(
            f"{root}: none of its {len(photos.paths)} photos has a label file of the same name (LabelMe, VOC, YOLO, "
            "COCO or a mask). Give --labels for a polygon layer, or --clean if the photos hold no film."
        )
    examples = []
    for path in labelled:
        name = path.relative_to(root).as_posix()
        frame = read_frame(name, path)
        gsd_mm = reading.gsd_mm or frame.gsd_mm or reading.default_gsd_mm
        group = "/".join(_place(path.relative_to(root)))
        if not group and frame.lon is not None and frame.lat is not None:
            group = f"{frame.lon // _FIELD_DEGREES:.0f} {frame.lat // _FIELD_DEGREES:.0f}"
        load = partial(_load, name, path, gsd_mm, mask_of.get(path), shapes_of.get(path, []), meanings, reading)
        examples.append(Example(name, group or re.sub(r"[\W_]*\d+$", "", path.stem), load))
    return examples, len(photos.paths) - len(labelled)


class _Photos:
    def __init__(self, root: Path, paths: list[Path]) -> None:
        self.root, self.paths = root, paths
        self._by_stem = defaultdict(list)
        for path in paths:
            self._by_stem[path.stem.casefold()].append(path)

    def match(self, label: Path) -> Path | None:
        """The photo of the same name, in the most nearly matching folder."""
        stem = label.stem.casefold()
        found = self._by_stem.get(stem) or self._by_stem.get(_LABEL_ENDING.sub("", stem), [])
        place = set(_place(label))
        differences = [len(place ^ set(_place(path))) for path in found]
        best = [path for path, difference in zip(found, differences, strict=True) if difference == min(differences)]
        if len(best) > 1:
            raise InputError(
                f"{label}: could label {best[0]} or {best[1]}. Rename one, or keep each label beside its photo."
            )
        return best[0] if best else None


def _read_shapes(files: list[Path], photos: _Photos, encoding: str | None) -> dict[Path, list[Shape]]:
    lists = [path for path in files if path.name.lower() == "classes.txt" or path.suffix.lower() in (".yaml", ".yml")]
    names = next(filter(None, (read_yolo_names(path, encoding) for path in lists)), {})
    shapes_of: dict[Path, list[Shape]] = {}
    # Where a photo has several label files, the format that can hold outlines wins.
    for suffix in (".xml", ".txt", ".json"):
        for path in (path for path in files if path.suffix.lower() == suffix):
            if suffix == ".json":
                named = read_json(path, encoding).items()
                shapes_of |= {photo: shapes for name, shapes in named if (photo := photos.match(path.parent / name))}
            elif photo := photos.match(path):
                shapes_of[photo] = read_voc(path, encoding) if suffix == ".xml" else read_yolo(path, names, encoding)
    return shapes_of


def _load(
    name: str,
    path: Path,
    gsd_mm: float,
    mask: Path | None,
    shapes: list[Shape],
    meanings: dict[str, int],
    reading: Reading,
) -> LabelledPhoto:
    pixels = read_upright(path, "RGB")
    if mask:
        return LabelledPhoto(name, pixels, read_mask(mask, pixels.shape, reading.classes), gsd_mm)
    size = np.array(pixels.shape[1::-1])
    drawn = []
    for shape in shapes:
        outline = shapely.transform(shape.outline, size.__mul__) if shape.in_fractions else shape.outline
        if (np.array(outline.bounds[2:]) > 1.1 * size).any():
            raise InputError(f"{path}: its labels reach beyond it. Was the photo resized or turned after labelling?")
        meaning = meanings[shape.class_name]
        drawn.append((outline, BOXED if shape.is_box and meaning == FILM else meaning))
    labels = draw_labels(drawn, pixels.shape, IGNORED if reading.marks_only and shapes else GROUND)
    return LabelledPhoto(
        name, pixels, labels, gsd_mm, boxes=[outline.bounds for outline, label in drawn if label == BOXED]
    )


def _is_label_image(path: Path) -> bool:
    return bool(_LABEL_ENDING.search(path.stem)) or any(_LABEL_FOLDER.fullmatch(part) for part in path.parent.parts)


def _place(path: Path) -> list[str]:
    """The folders that say where a file is from, not what kind it is."""
    return [part for part in path.parent.parts if not (_LABEL_FOLDER.fullmatch(part) or _PHOTO_FOLDER.fullmatch(part))]
