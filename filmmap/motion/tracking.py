"""Following pieces from view to view as DeepSORT does, on the ground, where the camera's motion is already gone."""

from dataclasses import dataclass

import numpy as np

MAX_AGE = 30
"""Views without a match after which a track is no longer predicted, and rests where it was last seen."""
_GATE = 9.21
"""Chi-squared with two degrees of freedom, at 99%."""
_LEAST_NOISE_M, _NOISE_IN_LENGTHS = 0.012, 0.12
_FIRST_SPEED_M, _ACCELERATION_M = 0.004, 0.0005
_LOOKS_KEPT = 0.8
_MOST_UNLIKE = 16.0

_TRACK = np.dtype(
    [
        ("place", complex),
        ("speed", complex),
        ("spread", float, 3),  # The variance of the place, its covariance with the speed, and the speed's variance.
        ("length_m", float),
        ("looks", float, 4),
        ("age", int),
    ]
)


@dataclass(frozen=True)
class Detections:
    places: np.ndarray
    """Complex: metres east and north."""
    lengths_m: np.ndarray
    looks: np.ndarray
    """Four numbers each, scaled so that two views of one piece differ by about 1 in each."""


class Tracker:
    def __init__(self) -> None:
        self._tracks = np.zeros(0, _TRACK)
        self._count = 0

    @property
    def places(self) -> np.ndarray:
        return self._tracks["place"][: self._count]

    def follow(self, seen: Detections) -> np.ndarray:
        """The number of the track that each detection in the next view belongs to."""
        self._predict()
        numbers = np.full(len(seen.places), -1)
        if not len(numbers):
            return numbers
        centre = seen.places.mean()
        near = np.flatnonzero(np.abs(self.places - centre) < np.abs(seen.places - centre).max() + 1)
        # Resting tracks come second. They are the paper's history, by which a piece flown over again keeps its number.
        resting = self._tracks["age"][near] > MAX_AGE
        for candidates in (near[~resting], near[resting]):
            free = np.flatnonzero(numbers < 0)
            tracks, detections = self._assign(candidates, seen, free)
            numbers[detections] = tracks
        matched = numbers >= 0
        self._update(numbers[matched], seen, matched)
        numbers[~matched] = self._start(seen, ~matched)
        return numbers

    def _predict(self) -> None:
        """A Kalman filter of constant velocity, alike on both axes."""
        tracks = self._tracks[: self._count]
        tracks["age"] += 1
        moving = np.flatnonzero(tracks["age"] <= MAX_AGE)
        # A piece that is out of sight is more likely lying still than going on.
        fading = np.where(tracks["age"][moving] > 1, 0.5, 1)
        tracks["speed"][moving] *= fading
        tracks["place"][moving] += tracks["speed"][moving]
        place, both, speed = tracks["spread"][moving].T * [np.ones(len(moving)), fading, fading**2]
        spread = place + 2 * both + speed, both + speed, speed + _ACCELERATION_M**2
        tracks["spread"][moving] = np.column_stack(spread)

    def _assign(self, candidates: np.ndarray, seen: Detections, free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        from scipy.optimize import linear_sum_assignment

        tracks = self._tracks[candidates]
        variance = tracks["spread"][:, :1] + _noise(np.maximum(tracks["length_m"][:, None], seen.lengths_m[free]))
        distance = np.abs(tracks["place"][:, None] - seen.places[free]) ** 2 / variance
        rows, cols = np.nonzero(distance < _GATE)
        unlike = ((tracks["looks"][rows] - seen.looks[free[cols]]) ** 2).sum(axis=1)
        cost = np.full(distance.shape, _GATE + _MOST_UNLIKE)
        # Of two tracks that fit alike, the one seen lately wins, as in DeepSORT's cascade.
        fit = distance[rows, cols] + unlike + 0.05 * np.minimum(tracks["age"][rows], MAX_AGE)
        cost[rows, cols] = np.minimum(fit, _GATE + _MOST_UNLIKE)
        rows, cols = linear_sum_assignment(cost)
        good = cost[rows, cols] < _GATE + _MOST_UNLIKE
        return candidates[rows[good]], free[cols[good]]

    def _update(self, numbers: np.ndarray, seen: Detections, matched: np.ndarray) -> None:
        tracks = self._tracks[numbers]
        place, both, _ = tracks["spread"].T
        total = place + _noise(tracks["length_m"])
        surprise = seen.places[matched] - tracks["place"]
        tracks["place"] += place / total * surprise
        tracks["speed"] += both / total * surprise
        tracks["spread"] -= np.column_stack([place**2, place * both, both**2]) / total[:, None]
        for name, now in (("looks", seen.looks), ("length_m", seen.lengths_m)):
            tracks[name] = _LOOKS_KEPT * tracks[name] + (1 - _LOOKS_KEPT) * now[matched]
        tracks["age"] = 0
        self._tracks[numbers] = tracks

    def _start(self, seen: Detections, new: np.ndarray) -> np.ndarray:
        numbers = self._count + np.arange(new.sum())
        self._count += len(numbers)
        if self._count > len(self._tracks):
            self._tracks = np.concatenate([self._tracks, np.zeros(self._count, _TRACK)])
        for name, values in (("place", seen.places), ("length_m", seen.lengths_m), ("looks", seen.looks)):
            self._tracks[name][numbers] = values[new]
        self._tracks["spread"][numbers, 0] = _noise(seen.lengths_m[new])
        self._tracks["spread"][numbers, 2] = _FIRST_SPEED_M**2
        return numbers


def _noise(lengths_m: np.ndarray) -> np.ndarray:
    """The variance of a centre, which shifts when part of the piece is hidden."""
    return _LEAST_NOISE_M**2 + (_NOISE_IN_LENGTHS * lengths_m) ** 2
