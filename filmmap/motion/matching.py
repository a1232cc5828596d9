"""The ground that two images share."""

from dataclasses import dataclass

import cv2
import numpy as np

from filmmap.motion.features import SIDE, Features

TIE_POINTS = 12
_LEAST_MATCHES = 12
_NEXT_BEST = 0.85
_ROUGH_PX, _NEAR_PX, _EXACT_PX = 0.015 * SIDE, 0.04 * SIDE, 2.0
_LEAST_SPREAD_PX = 0.025 * SIDE
_MOST_RESCALING = 1.4
_STRONGEST_RIVAL = 0.5


@dataclass(frozen=True)
class Tie:
    rays: np.ndarray
    """For each of the two images, TIE_POINTS rays towards the same points on the ground."""
    homography: np.ndarray
    """From the first image's points to the second's."""
    matches: int
    pixel: float
    """The angle that one reduced pixel spans."""


def match(first: Features, second: Features) -> Tie | None:
    """None unless one placement, and only one, explains many matches that are spread over the ground."""
    if min(len(first.points), len(second.points)) < _LEAST_MATCHES:
        return None
    distances, nearest = cv2.batchDistance(
        first.descriptors, second.descriptors, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2
    )
    distinct = np.flatnonzero(distances[:, 0] < _NEXT_BEST * distances[:, 1])
    distinct = distinct[np.argsort(distances[distinct, 0], kind="stable")]
    distinct = distinct[np.unique(nearest[distinct, 0], return_index=True)[1]]
    here, there = first.points[distinct], second.points[nearest[distinct, 0].astype(int)]

    misses = _misses_of_best_placement(here, there, tries=1000)
    near = misses < _NEAR_PX
    if near.sum() < _LEAST_MATCHES:
        return None
    homography, _ = cv2.findHomography(here[near], there[near], cv2.RANSAC, _EXACT_PX, maxIters=60)
    if homography is None:
        return None
    misses = np.hypot(*(through(homography, here) - there).T)
    exact, far = misses < _EXACT_PX, misses > _NEAR_PX / 2
    # Along one crop row, or on the drone's own shadow, matches agree without fixing a placement.
    if exact.sum() < _LEAST_MATCHES or np.linalg.eigvalsh(np.cov(here[exact].T))[0] < _LEAST_SPREAD_PX**2:
        return None
    # Ground that repeats itself fits as well a row further on.
    enough = _STRONGEST_RIVAL * exact.sum()
    if far.sum() > enough and (_misses_of_best_placement(here[far], there[far], tries=60) < _EXACT_PX).sum() > enough:
        return None

    homography, _ = cv2.findHomography(here[exact], there[exact])
    if homography is None:
        return None
    points = _spread_out(here[exact])
    rays = np.stack([through(first.to_rays, points), through(second.to_rays @ homography, points)])
    pixel = np.hypot(*np.diff(through(first.to_rays, points.mean(axis=0) + np.array([[0, 0], [1, 0]])), axis=0)[0])
    return Tie(rays, homography, int(exact.sum()), float(pixel))


def through(homography: np.ndarray, points: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points[None].astype(float), homography)[0]


def _misses_of_best_placement(here: np.ndarray, there: np.ndarray, tries: int) -> np.ndarray:
    """How far each match is from the shift, turn and scale that most agree on."""
    if len(here) >= _LEAST_MATCHES // 2:
        fit, _ = cv2.estimateAffinePartial2D(
            here, there, ransacReprojThreshold=_ROUGH_PX, maxIters=tries, refineIters=2
        )
        if fit is not None and 1 / _MOST_RESCALING < np.hypot(*fit[:, 0]) < _MOST_RESCALING:
            return np.hypot(*(here @ fit[:, :2].T + fit[:, 2] - there).T)
    return np.full(len(here), np.inf)


def _spread_out(points: np.ndarray) -> np.ndarray:
    """TIE_POINTS of them, each as far as can be from those before it."""
    places = points @ np.array([1, 1j])
    gaps, chosen = np.abs(places - places.mean()), []
    for _ in range(TIE_POINTS):
        chosen.append(gaps.argmax())
        gaps = np.minimum(gaps, np.abs(places - places[chosen[-1]]))
    return points[chosen]
