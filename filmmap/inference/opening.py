"""From the options of a command to the model, or the pair of models, that it runs."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from filmmap.errors import InputError
from filmmap.files import File
from filmmap.inference import detector, segmentor
from filmmap.inference.detector import Detector
from filmmap.inference.model import Model
from filmmap.inference.segmentor import Segmentor
from filmmap.inference.session import ModelFile


class Pair:
    """The detector's boxes are the pieces, and the film that `model` maps inside each is its area."""

    measures_area = True

    def __init__(self, model: Model, detector: Detector) -> None:
        self.model, self.detector = model, detector
        self.resolution_mm = min(model.resolution_mm, detector.resolution_mm)
        self.settings = model.settings, detector.settings
        # A calibration made with either alone does not suit the two together.
        self.sha256 = hashlib.sha256((model.sha256 + detector.sha256).encode()).hexdigest()

    def facts(self) -> dict[str, object]:
        model, detector = self.model.facts(), self.detector.facts()
        together = {"name": f"{model['name']} + {detector['name']}", "sha256": self.sha256}
        return model | together | {"parts": [model, detector]}


type Finder = Model | Pair


def open_finder(
    model: File | None,
    detector: File | None = None,
    film_class: Collection[str] = (),
    resolution: float | None = None,
    device: str = "auto",
) -> Finder:
    """`film_class` and `resolution` are for the user's files: beside a detector, the shipped model keeps its own."""
    if not detector:
        return _open(model, film_class, resolution, device)
    mapper = _open(model, film_class, resolution, device) if model else Segmentor(ModelFile(None, device))
    boxer = _open(detector, film_class, resolution, device)
    if not isinstance(boxer, Detector):
        raise InputError(f"{detector}: gives no boxes, so it cannot be the --detector. Give it as --model.")
    if not mapper.measures_area:
        raise InputError(f"{model}: gives only boxes. Beside --detector, --model must map film pixel by pixel.")
    return Pair(mapper, boxer)


def gives_boxes(finder: Finder) -> bool:
    """Whether its pieces are boxes, not outlines."""
    return isinstance(finder, Pair) or not finder.measures_area


def _open(path: File | None, film_class: Collection[str], resolution: float | None, device: str) -> Model:
    file = ModelFile(Path(path) if path else None, device)
    kind = file.metadata.kind
    if kind.lower() in detector.KINDS:
        return Detector(file, film_class, resolution)
    if kind.lower() in segmentor.KINDS:
        return Segmentor(file, film_class, resolution)
    raise InputError(f"{path}: {kind} models are not supported. Give a segmentor or a detector.")
