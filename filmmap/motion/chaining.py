"""A rough layout of tied cameras from their images alone, which needs no yaw to be right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from filmmap.motion.adjustment import Ties
from filmmap.sources.camera import Camera

_AS_COMPLEX = np.array([1, 1j])


def groups(ties: Ties) -> Iterator[tuple[list[int], Ties]]:
    """The cameras of each tied group, each after one that it is tied to, and its ties numbered within the group."""
    tied: dict[int, list[tuple[int, int]]] = {}
    for pair in ties:
        for camera in pair:
            tied.setdefault(camera, []).append(pair)
    placed: dict[int, int] = {}
    for root in sorted(tied):
        if root in placed:
            continue
        members, placed[root] = [root], 0
        for camera in members:
            for other in (sum(pair) - camera for pair in tied[camera]):
                if other not in placed:
                    placed[other] = len(members)
                    members.append(other)
        yield members, {(placed[a], placed[b]): ties[a, b] for camera in members for a, b in tied[camera]}


def chained(cameras: Sequence[Camera], ties: Ties) -> tuple[np.ndarray, np.ndarray]:
    """For one of `groups`, as complex numbers: where each camera is, and how it must turn, to fit the first."""
    places, turns = np.zeros(len(cameras), complex), np.zeros(len(cameras), complex)
    turns[0] = 1
    for pair in sorted(ties, key=sorted):
        known, new = sorted(pair)
        if not turns[new]:
            seen = {
                index: (cameras[index].ground_under(rays) - cameras[index].origin) @ _AS_COMPLEX
                for index, rays in zip(pair, ties[pair].rays, strict=True)
            }
            ground = places[known] + turns[known] * seen[known]
            turn = np.vdot(seen[new] - seen[new].mean(), ground - ground.mean())
            turns[new] = turn / abs(turn)
            places[new] = (ground - turns[new] * seen[new]).mean()
    return places, turns


def origins(cameras: Sequence[Camera]) -> np.ndarray:
    return np.array([camera.origin for camera in cameras]) @ _AS_COMPLEX


def median_of(places: np.ndarray) -> np.ndarray:
    """Along the last axis, which is kept."""
    return np.median(places.real, axis=-1, keepdims=True) + 1j * np.median(places.imag, axis=-1, keepdims=True)


def turned(camera: Camera, turn: complex) -> Camera:
    return replace(camera, rotation=cv2.Rodrigues(np.array([0, 0, np.angle(turn)]))[0] @ camera.rotation)
