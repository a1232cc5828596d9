"""Which way a camera points, in each maker's convention."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from filmmap.sources.tags import Tags

_GIMBAL_TAGS = ("drone-dji:gimbal{}degree", "drone-parrot:camera{}degree")
_HEADING_TAGS = ("drone-dji:flightyawdegree", "drone-parrot:droneyawdegree", "GPSImgDirection")
_NED_TO_ENU = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
_IMAGE_TO_BODY = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])


@dataclass(frozen=True)
class Attitude:
    """Degrees. Yaw is clockwise from true north, and pitch -90 is straight down."""

    yaw: float | None
    pitch: float | None
    roll: float
    fixed_to_airframe: bool = False
    """Such a camera rolls about the direction of flight, not about its optical axis."""

    @classmethod
    def of(cls, rotation: np.ndarray) -> "Attitude":
        """The inverse of `rotation`, for a camera that looks down."""
        (a, _, _), (d, _, _), (g, h, i) = _NED_TO_ENU @ rotation @ (_about(1, -90) @ _IMAGE_TO_BODY).T
        yaw, pitch, roll = np.degrees([np.arctan2(d, a), np.arcsin(np.clip(-g, -1, 1)), np.arctan2(h, i)]).tolist()
        return cls(yaw, pitch - 90, roll, fixed_to_airframe=True)

    @cached_property
    def dip_sine(self) -> float:
        return float(-self.rotation()[2, 2])

    def rotation(self) -> np.ndarray:
        """From image axes (right, down, forward) to east, north and up. Unknown angles count as north and down."""
        yaw, pitch = self.yaw or 0, -90 if self.pitch is None else self.pitch
        if self.fixed_to_airframe:
            tilt = _about(1, pitch + 90) @ _about(0, self.roll) @ _about(1, -90)
        else:
            tilt = _about(1, pitch) @ _about(0, self.roll)
        return _NED_TO_ENU @ _about(2, yaw) @ tilt @ _IMAGE_TO_BODY


def read_attitude(tags: Tags, assumed_pitch: float | None) -> Attitude:
    yaw, pitch, roll = (tags.number(*(tag.format(angle) for tag in _GIMBAL_TAGS)) for angle in ("yaw", "pitch", "roll"))
    # Some cameras write 0, 0, 0 while looking down.
    if pitch is not None and (yaw or pitch or roll):
        return Attitude(tags.number(*_HEADING_TAGS) if yaw is None else yaw, pitch, roll or 0)
    from_nadir = tags.number("camera:pitch", "sensefly:pitchangle")
    if from_nadir is not None:
        roll = tags.number("camera:roll", "sensefly:rollangle") or 0
        return Attitude(tags.number("camera:yaw", "sensefly:heading"), from_nadir - 90, roll, fixed_to_airframe=True)
    return Attitude(tags.number(*_HEADING_TAGS), assumed_pitch, 0)


def _about(axis: int, degrees: float) -> np.ndarray:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    matrix, a, b = np.eye(3), (axis + 1) % 3, (axis + 2) % 3
    matrix[a, a], matrix[a, b], matrix[b, a], matrix[b, b] = cos, -sin, sin, cos
    return matrix
