"""The poses that best fit both the ties between images and what the drone recorded: a bundle adjustment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.sparse import coo_array, diags_array
from scipy.sparse.linalg import splu

from filmmap.motion.matching import Tie
from filmmap.sources.camera import Camera

Ties = Mapping[tuple[int, int], Tie]
"""By the numbers of the two cameras."""

_TIE_PX = 0.7
_PLAIN_STEPS, _MOST_STEPS = 3, 12
_FEWEST_TO_JUDGE = 8
_LEAST_DOUBT = np.array([0.05, 0.05, 0.004, 0.002, 0.002, 0.004])


@dataclass(frozen=True)
class Doubt:
    """How far the recorded values may be out, as standard deviations."""

    position_m: float = 1.5
    height: float = 0.03
    tilt_degrees: float = 3
    yaw_degrees: float = 5
    all_heights: float = 0.01
    """Ground above or below the take-off point shifts every height alike."""
    focal: float = 1e-6


def adjust(cameras: Sequence[Camera], ties: Ties, doubt: Doubt) -> list[Camera]:
    """The cameras must be tied into one group, and their yaws be right to some tens of degrees."""
    block = _Block(cameras, ties)
    tilt, yaw = np.radians([doubt.tilt_degrees, doubt.yaw_degrees])
    sigmas = stated = np.array([doubt.position_m, doubt.position_m, doubt.height, tilt, tilt, yaw])
    for step in range(_MOST_STEPS):
        settled = step >= _PLAIN_STEPS
        if settled and len(cameras) >= _FEWEST_TO_JUDGE:
            # Records that agree with the images better than was feared, such as RTK positions, count for more.
            sigmas = np.clip(4 * np.median(np.abs(block.departures()), axis=0), _LEAST_DOUBT, stated)
        moved = block.step(sigmas, np.array([doubt.all_heights, doubt.focal]), robust=settled)
        if step > _PLAIN_STEPS and moved < 2e-4:
            break
    return block.cameras()


def gaps_between(cameras: Sequence[Camera], ties: Ties) -> np.ndarray:
    """For each tie, the median metres between where its two cameras put the same ground."""
    first, second = _Block(cameras, ties).ground()[0].transpose(1, 0, 2, 3)
    return np.median(np.linalg.norm(first - second, axis=-1), axis=-1)


class _Block:
    """Each camera has six unknowns: east, north, log height, and turns about east, north and up. Two are shared."""

    def __init__(self, cameras: Sequence[Camera], ties: Ties) -> None:
        self._recorded = cameras
        self._pairs = np.array(list(ties))
        self._rays = np.array([tie.rays for tie in ties.values()])
        self._noise = np.array([_TIE_PX * tie.pixel for tie in ties.values()])
        self._to_grid = np.array([camera.to_grid for camera in cameras])
        self._places = np.array([[*camera.origin, np.log(camera.height_m)] for camera in cameras])
        self._rotations = np.array([camera.rotation for camera in cameras])
        self._first_places, self._first_rotations = self._places.copy(), self._rotations.copy()
        self._shared = np.zeros(2)
        """The logarithms of a factor on all recorded heights, and of one on the focal length."""

    def cameras(self) -> list[Camera]:
        zoom = float(np.exp(self._shared[1]))
        return [
            replace(c, lens=c.lens.zoomed(zoom), rotation=rotation, height_m=float(np.exp(at[2])), origin=at[:2])
            for c, at, rotation in zip(self._recorded, self._places, self._rotations, strict=True)
        ]

    def departures(self) -> np.ndarray:
        """Each camera's unknowns, less what was recorded."""
        turn = self._rotations @ self._first_rotations.transpose(0, 2, 1)
        yaw = np.arctan2(turn[:, 1, 0] - turn[:, 0, 1], turn[:, 0, 0] + turn[:, 1, 1])
        moved = self._places - self._first_places - [0, 0, self._shared[0]]
        return np.column_stack([moved, -turn[:, 1, 2], turn[:, 0, 2], yaw])

    def ground(self) -> tuple[np.ndarray, np.ndarray]:
        """By tie, camera and point: where the ray lands, and its slope along the six unknowns and the focal length."""
        rotations, places = self._rotations[self._pairs], self._places[self._pairs][:, :, None]
        sideways = self._rays * np.exp(-self._shared[1]) @ rotations[..., :2].swapaxes(-1, -2)
        directions = sideways + rotations[:, :, None, :, 2]
        descent = np.maximum(-directions[..., 2:], 0.05)
        reach = directions[..., :2] / descent
        changes = np.stack([*(np.cross(axis, directions) for axis in np.eye(3)), -sideways], axis=-1)
        turned = (changes[..., :2, :] + reach[..., None] * changes[..., 2:, :]) / descent[..., None]
        to_grid = self._to_grid[self._pairs][:, :, None] * np.exp(places[..., 2, None, None])
        slopes = to_grid @ np.concatenate([reach[..., None], turned], axis=-1)
        shifts = np.broadcast_to(np.eye(2), (*reach.shape, 2))
        return places[..., :2] + slopes[..., 0], np.concatenate([shifts, slopes], axis=-1)

    def step(self, sigmas: np.ndarray, shared_sigmas: np.ndarray, robust: bool) -> float:
        """One Gauss-Newton step. Returns the largest change in any unknown."""
        count, ties = len(self._places), len(self._pairs)
        size = 6 * count + 2
        ground, slopes = self.ground()
        gaps = ground[:, 0] - ground[:, 1]
        # Gaps count in pixels, not metres, or shrinking the whole block would close them.
        pixel_m = self._noise * np.exp(self._places[self._pairs, 2].mean(axis=1) - self._shared[1])
        by_focal = slopes[:, 0, ..., 6:] - slopes[:, 1, ..., 6:] + gaps[..., None]
        jacobian = np.concatenate([slopes[:, 0, ..., :6], -slopes[:, 1, ..., :6], by_focal], axis=-1)
        jacobian[..., [2, 8]] -= gaps[..., None] / 2
        jacobian = jacobian.reshape(ties, -1, 13) / pixel_m[:, None, None]
        misfit = gaps.reshape(ties, -1) / pixel_m[:, None]
        weighted = jacobian.swapaxes(1, 2) * (_cauchy((misfit**2).mean(axis=1))[:, None, None] if robust else 1)
        unknowns = np.column_stack([(6 * self._pairs[..., None] + np.arange(6)).reshape(ties, 12), [size - 1] * ties])
        rows, cols = np.repeat(unknowns, 13, axis=1).ravel(), np.tile(unknowns, 13).ravel()
        normal = coo_array(((weighted @ jacobian).ravel(), (rows, cols)), shape=(size, size))
        gradient = np.bincount(unknowns.ravel(), (weighted @ misfit[..., None]).ravel(), size)

        departures = self.departures()
        weights = np.append((_cauchy((departures / sigmas) ** 2 * robust) / sigmas**2).ravel(), shared_sigmas**-2.0)
        heights = 6 * np.arange(count) + 2
        priors = diags_array(np.ones(size)) - coo_array((np.ones(count), (heights, [size - 2] * count)), (size, size))
        normal = normal + priors.T @ diags_array(weights) @ priors
        gradient += priors.T @ (weights * np.append(departures.ravel(), self._shared))

        options = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
        change = -splu(normal.tocsc(), **options).solve(gradient)
        own = change[:-2].reshape(count, 6)
        # Far from the answer, a full step can turn a camera past the horizon.
        change *= min(1, 0.3 / max(np.abs(own[:, 2:5]).max(), abs(change[-1]), 1e-9))
        self._places += own[:, :3]
        self._rotations = np.array([cv2.Rodrigues(turn)[0] for turn in own[:, 3:]]) @ self._rotations
        self._shared += change[-2:]
        return float(np.abs(change).max())


def _cauchy(squared_sigmas: np.ndarray) -> np.ndarray:
    """Weights that let a stray GPS fix or a false tie go."""
    return 1 / (1 + squared_sigmas / 9)
