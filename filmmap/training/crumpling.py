"""Film as a crumpled surface under sun and sky: mostly clear, and seen by its veil, creases and glints."""

import cv2
import numpy as np

from filmmap.simulation.film import Sprite, random_point, streaked_noise


def crumpled_sprite(rng: np.random.Generator, mask: np.ndarray) -> Sprite:
    normals = _normals(rng, mask)
    bearing, height = rng.uniform(0, 2 * np.pi), rng.uniform(0.3, 1.3)
    sun = np.array([np.cos(bearing) * np.cos(height), np.sin(bearing) * np.cos(height), np.sin(height)])
    halfway = (sun + np.array([0, 0, 1])) / np.sqrt(2 + 2 * sun[2])
    sunshine = rng.uniform(0.1, 1)
    lit = 1 - 0.6 * sunshine * (1 - np.abs(normals @ sun))
    glints = (normals @ halfway).clip(0, 1) ** rng.uniform(15, 120) * rng.uniform(0.3, 1) * sunshine

    # Light crosses more film where it is folded double, or stands steeply.
    thickness = _layers(rng, mask) / normals[..., 2] ** 1.5
    veil = 1 - np.exp(-rng.lognormal(-1.9, 0.75) * thickness)
    sky = np.array([1, 1, 1]) + rng.normal(0.015, 0.035) * np.array([-1, 0, 1])
    colour = lit[..., None] * sky * rng.uniform(200, 285)
    # What shows through lies in the film's own shadow.
    shadow = (rng.uniform(0, 0.8) * np.roll(veil, rng.integers(-4, 5, 2), (0, 1))).clip(0, 0.5)
    opacity = 1 - (1 - veil) * (1 - shadow) * (1 - glints)
    light = (veil * (1 - glints))[..., None] * colour + 270 * glints[..., None]
    return Sprite((light / opacity[..., None]).astype(np.float32), (opacity * mask).astype(np.float32), mask)


def _normals(rng: np.random.Generator, mask: np.ndarray) -> np.ndarray:
    """Facets between short, straight creases, most of which follow the way that the piece was pulled."""
    span, grain, scatter = np.sqrt(mask.sum()), rng.uniform(0, np.pi), rng.uniform(0.2, 1.5)
    relief = streaked_noise(rng, mask.shape, span / 2, 2, grain) * span * rng.uniform(0.03, 0.15)
    for _ in range(rng.integers(6, 30)):
        along, across = _axes(rng, mask, grain + rng.normal(0, scatter))
        width = span * rng.lognormal(-2.3, 0.6)
        ridge = (1 - np.abs(across) / width - np.abs(along) / (span * rng.uniform(0.3, 1.5))).clip(0)
        relief += ridge * width * rng.normal(0, 1.2)
    down, sideways = np.gradient(cv2.GaussianBlur(relief, (0, 0), rng.uniform(0.4, 1.2)))
    normals = np.dstack([-sideways, -down, np.ones_like(down)])
    return normals / np.linalg.norm(normals, axis=2, keepdims=True)


def _layers(rng: np.random.Generator, mask: np.ndarray) -> np.ndarray:
    layers = 1 + rng.uniform(0, 2) * (cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 3) < 1.5)
    for _ in range(rng.integers(0, 6)):
        along, across = _axes(rng, mask, rng.uniform(0, 2 * np.pi))
        layers += (across > 0) & (across < along * rng.normal(0, 0.4) + np.sqrt(mask.sum()) * rng.uniform(0, 0.4))
    return layers


def _axes(rng: np.random.Generator, mask: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """Distances along and across a line through a point of the piece."""
    row, col = random_point(rng, mask)
    down, right = np.ogrid[-row : len(mask) - row, -col : mask.shape[1] - col]
    return right * np.cos(angle) + down * np.sin(angle), down * np.cos(angle) - right * np.sin(angle)
