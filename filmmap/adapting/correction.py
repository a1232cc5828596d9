"""A small network, fitted on frozen features, that corrects the model's logits."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from filmmap.adapting.graph import CELL, COLOUR_FEATURES, FrozenNetwork, Layers
from filmmap.adapting.marks import SIDE, Mark
from filmmap.labels.example import FILM, GROUND, IGNORED
from filmmap.simulation.film import film_outline, film_sprite, lay_down, overlap

_VARIANTS = 24
_HIDDEN = 16
_DECAY = 1e-2
_COLOUR_EMPHASIS = 3
_SURE = 2.0
_MOST_LIFT = 1.0
_WEIGHTS = {"false alarm": 1.0, "marked film": 1.0, "rendered film": 4.0, "elsewhere": 1.5}


@dataclass(frozen=True)
class Lesson:
    """Cells of one mark: the features, logit, kind (a key of _WEIGHTS) and weight of each."""

    features: np.ndarray
    logits: np.ndarray
    kinds: np.ndarray
    weights: np.ndarray


def lesson_from(mark: Mark, network: FrozenNetwork, rng: np.random.Generator) -> Lesson:
    """The mark under other light and angles, and rendered film laid on its ground, so that film stays film."""
    parts = []
    for variant in range(_VARIANTS):
        pixels, labels = _varied(mark, rng) if variant else (mark.pixels.astype(np.float32), mark.labels)
        if variant % 2:
            labels = _with_rendered_film(pixels, rng)
        logits, features = network.run(pixels.clip(0, 255).astype(np.uint8))
        if variant % 2:
            kinds = {"rendered film": (labels == FILM) & (logits > 0)}
        else:
            kinds = (
                {"marked film": labels == FILM}
                if mark.is_film
                else {"false alarm": (labels == GROUND) & (logits > -_SURE)}
            )
            kinds["elsewhere"] = (labels == IGNORED) & (logits > -_SURE) & (logits < 0)
        for kind, where in kinds.items():
            share, total = _by_cell(where), _by_cell(where * logits)
            cells = share > 0.1
            # A large mark counts for more than a small one, but not in proportion.
            weights = share[cells] / max(1, share.sum()) ** 0.5
            parts.append((features[cells], total[cells] / share[cells], np.full(cells.sum(), kind), weights))
    return Lesson(*map(np.concatenate, zip(*parts, strict=True)))


def fit_correction(lessons: Sequence[Lesson]) -> Layers:
    """False alarms are pushed down and doubtful film is lifted. All else is held where it is."""
    features, logits, kinds, weights = (
        np.concatenate([getattr(lesson, name) for lesson in lessons]) for name in vars(lessons[0])
    )
    for kind, weight in _WEIGHTS.items():
        weights[kinds == kind] *= weight / max(weights[kinds == kind].sum(), 1e-9)
    lift = np.clip(_SURE - logits, 0, _MOST_LIFT)
    least = np.select([kinds == "marked film", kinds == "rendered film"], [lift, lift * 0.75], -np.inf)
    most = np.select([kinds == "false alarm", kinds == "elsewhere"], [-_SURE - logits, 0], least + 0.5)
    mean, spread = features.mean(axis=0), features.std(axis=0) + 0.1 * features.std()
    spread[:COLOUR_FEATURES] = (features[:, :COLOUR_FEATURES].std(axis=0) + 0.003) / _COLOUR_EMPHASIS
    inputs = (features - mean) / spread
    shapes = [(inputs.shape[1], _HIDDEN), (_HIDDEN,), (_HIDDEN, 1)]
    ends = np.cumsum([np.prod(shape) for shape in shapes])

    def unpacked(flat: np.ndarray) -> list[np.ndarray]:
        return [
            part.reshape(shape).astype(np.float32)
            for part, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)
        ]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        first, bias, second = unpacked(flat)
        hidden = np.maximum(inputs @ first + bias, 0)
        offset = (hidden @ second)[:, 0]
        error = offset - np.clip(offset, least, most)
        slope = (weights * np.tanh(error)).astype(np.float32)[:, None]
        back = slope * second.T * (hidden > 0)
        gradient = np.concatenate([(inputs.T @ back).ravel(), back.sum(axis=0), (hidden.T @ slope).ravel()])
        return float(weights @ np.logaddexp(error, -error) + _DECAY / 2 * flat @ flat), gradient + _DECAY * flat

    start = np.random.default_rng(0).normal(0, 0.05, ends[-1])
    first, bias, second = unpacked(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 120}).x)
    return [(first / spread[:, None], bias - (mean / spread) @ first), (second, np.zeros(1))]


def corrected_scores(logits: np.ndarray, features: np.ndarray, layers: Layers) -> np.ndarray:
    (first, bias), (second, last) = layers
    offset = (np.maximum(features @ first + bias, 0) @ second + last)[..., 0].astype(np.float32)
    return expit(logits + cv2.resize(offset, logits.shape[::-1]))


def _by_cell(layer: np.ndarray) -> np.ndarray:
    return cv2.resize(layer.astype(np.float32), (SIDE // CELL,) * 2, interpolation=cv2.INTER_AREA)


def _varied(mark: Mark, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    matrix = cv2.getRotationMatrix2D(
        tuple(SIDE / 2 + rng.uniform(-8, 8, 2)), rng.uniform(0, 360), rng.lognormal(0, 0.2)
    )
    pixels = cv2.warpAffine(mark.pixels, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    labels = cv2.warpAffine(mark.labels, matrix, (SIDE, SIDE), flags=cv2.INTER_NEAREST, borderValue=(IGNORED,))
    return pixels * (rng.lognormal(0, 0.12) * rng.lognormal(0, 0.015, 3)).astype(np.float32), labels


def _with_rendered_film(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    labels = np.full(pixels.shape[:2], IGNORED, np.uint8)
    for _ in range(5):
        sprite = film_sprite(rng, film_outline(rng, float(np.clip(rng.lognormal(5.5, 0.9), 30, 2500))), 3)
        col, row = rng.integers(0, SIDE - 30, 2).tolist()
        lay_down(pixels, sprite, col, row)
        there, part = overlap(labels.shape, sprite.mask.shape, col, row)
        labels[there][sprite.mask[part]] = FILM
    return labels
