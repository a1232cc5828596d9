"""What a drone writes beside its video, in each of DJI's subtitle dialects."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np

from filmmap.errors import InputError, UnusableImage
from filmmap.sources.encoding import encoding_of

_MOST_BYTES = 128 << 20
_MOST_CUE_CHARACTERS = 2000
_LONGEST_GAP_S = 2.5
_STRAY_DEGREES = 0.3
_EPOCH = datetime(2000, 1, 1)

# A number must have something after it, or it may have been cut short with the file.
_NUMBER = r"([-+]?\d{1,9}(?:\.\d{1,15})?)(?=[^\d.])"
_TIMECODE = re.compile(r"(\d{1,3}):(\d\d):(\d\d)[,.](\d{3}) *-->")
_CLOCK = re.compile(r"(\d{4})[-./](\d\d?)[-./](\d\d?)[ T](\d\d?):(\d\d?):(\d\d?)(?:[,.](\d{3}))?")
_GPS = re.compile(rf"\b(?:GPS|RTK) ?\( ?{_NUMBER}, ?{_NUMBER}(,[-\d. ]*M\))?")
_GIMBAL = re.compile(rf"G\.PRY ?\({_NUMBER}[^,]*, ?{_NUMBER}[^,]*, ?{_NUMBER}")
_NAMED = re.compile(
    rf"\b(latitude|longt?itude|rel_alt|barometer|hb|h|gb_yaw|gb_pitch|gb_roll|focal_len|dzoom_ratio)[ :(]+{_NUMBER}"
)


class Fix(NamedTuple):
    """NaN where unknown."""

    time_s: float
    lon: float = math.nan
    lat: float = math.nan
    height_m: float = math.nan
    """Above the take-off point."""
    yaw: float = math.nan
    pitch: float = math.nan
    roll: float = math.nan
    focal_mm: float = math.nan
    """35 mm equivalent, as stated."""
    clock_s: float = math.nan

    @property
    def taken(self) -> str | None:
        return None if math.isnan(self.clock_s) else f"{_EPOCH + timedelta(seconds=self.clock_s):%Y:%m:%d %H:%M:%S}"


@dataclass(frozen=True)
class Telemetry:
    table: np.ndarray
    """A row for each Fix, in order of time."""

    @classmethod
    def of(cls, cues: Iterable[tuple[float, str]]) -> "Telemetry":
        """From each cue's start, which may be NaN, and text. Cues that are not telemetry are passed over."""
        fixes = (_fix(start_s, text[:_MOST_CUE_CHARACTERS]) for start_s, text in cues)
        table = np.fromiter((fix for fix in fixes if not all(map(math.isnan, fix[1:]))), (float, len(Fix._fields)))
        if len(table) and np.isnan(table[:, 0]).all():
            table[:, 0] = table[:, -1] - np.fmin.reduce(table[:, -1])
        table = table[~np.isnan(table[:, 0])]
        if not np.isnan(table[:, 1]).all():
            table[(np.abs(table[:, 1:3] - np.nanmedian(table[:, 1:3], axis=0)) > _STRAY_DEGREES).any(axis=1), 1:3] = (
                np.nan
            )
        return cls(np.asfortranarray(table[np.argsort(table[:, 0], kind="stable")]))

    def fixes(self) -> Iterator[Fix]:
        return (Fix(*row.tolist()) for row in self.table)

    def places(self) -> np.ndarray:
        return self.table[~np.isnan(self.table[:, 1]), 1:3]

    def rounding_m(self) -> float:
        """How far a position is out for want of decimals alone, as a standard deviation."""
        places = self.places()
        decimals = next((count for count in range(3, 8) if np.abs(places - places.round(count)).max() < 1e-10), 8)
        return 111_000 * 10.0**-decimals / math.sqrt(12)

    def at(self, time_s: float) -> Fix:
        """Each value between its records on either side. None is carried far past a record."""
        times = self.table[:, 0]
        near = self.table[slice(*np.searchsorted(times, [time_s - _LONGEST_GAP_S, time_s + _LONGEST_GAP_S]))]
        values = []
        for name, column in zip(Fix._fields[1:], near.T[1:], strict=True):
            when, known = near[~np.isnan(column), 0], column[~np.isnan(column)]
            # A record holds until the next would have come.
            holds_s = 1.01 * min(1, np.diff(when).max()) if len(when) > 1 else 1
            if not len(when) or not when[0] - holds_s <= time_s <= when[-1] + holds_s:
                values.append(math.nan)
            elif name in ("lon", "lat") and when[0] < when[-1] and not when[0] <= time_s <= when[-1]:
                # The drone flies on after the last record.
                values.append(float(known[0] + (known[-1] - known[0]) * (time_s - when[0]) / (when[-1] - when[0])))
            elif name in ("yaw", "roll"):
                values.append(float(np.interp(time_s, when, np.unwrap(known, period=360))))
            else:
                values.append(float(np.interp(time_s, when, known)))
        return Fix(time_s, *values)


def read_srt(path: Path) -> Telemetry:
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise UnusableImage(f"{path.name} is over {_MOST_BYTES >> 20} MB, too large to be a clip's telemetry")
        with path.open(encoding=encoding_of(path.read_bytes(), path, None)) as lines:
            return Telemetry.of(_cues(lines))
    except (OSError, InputError):
        raise UnusableImage(f"unreadable: {path.name} is damaged; copy it from the card again") from None


def _cues(lines: Iterable[str]) -> Iterator[tuple[float, str]]:
    """A cue starts at its timecode or, in files without any, at its number."""
    start_s, text = math.nan, ""
    for line in lines:
        timecode = _TIMECODE.match(line.lstrip())
        if timecode or line.strip().isdigit():
            yield start_s, text
            start_s, text = math.nan, ""
        if timecode:
            hours, minutes, seconds, thousandths = map(int, timecode.groups())
            start_s = 3600 * hours + 60 * minutes + seconds + thousandths / 1000
        elif len(text) < _MOST_CUE_CHARACTERS:
            text += line
    yield start_s, text


def _fix(time_s: float, text: str) -> Fix:
    named = {name.replace("longt", "long"): float(value) for name, value in _NAMED.findall(text.lower())}

    def value(*names: str) -> float:
        return next((named[name] for name in names if name in named), math.nan)

    lon, lat = value("longitude"), value("latitude")
    if gps := _GPS.search(text):
        lon, lat = float(gps[1]), float(gps[2])
        # The Matrice 300 puts latitude first, and alone gives its third number a unit.
        if gps[3] or abs(lat) > 90:
            lon, lat = lat, lon
    if not ((lon or lat) and abs(lon) <= 180 and abs(lat) < 89):
        lon = lat = math.nan
    yaw, pitch, roll = value("gb_yaw"), value("gb_pitch"), value("gb_roll")
    if gimbal := _GIMBAL.search(text):
        pitch, roll, yaw = map(float, gimbal.groups())
    if yaw == pitch == roll == 0:
        yaw = pitch = roll = math.nan
    # Older models write tenths of a millimetre, with no point.
    focal_mm = value("focal_len") / (1 if re.search(r"focal_len ?: ?\d+\.", text) else 10)
    zoom = named.get("dzoom_ratio", 1)
    focal_mm *= max(1, zoom / 10_000 if zoom >= 1000 else zoom)
    # A bare `altitude` does not say what it is above, so it is no height.
    height_m = value("rel_alt", "h", "barometer", "hb")
    return Fix(time_s, lon, lat, height_m, yaw, pitch, roll, focal_mm if focal_mm > 5 else math.nan, _clock_s(text))


def _clock_s(text: str) -> float:
    if not (clock := _CLOCK.search(text)):
        return math.nan
    year, month, day, hour, minute, second, thousandths = map(int, clock.groups("0"))
    try:
        return (datetime(year, month, day, hour, minute, second, 1000 * thousandths) - _EPOCH).total_seconds()
    except ValueError:
        return math.nan
