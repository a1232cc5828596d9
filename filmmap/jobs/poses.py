"""Reading `--poses`: a sheet, OpenDroneMap's geo.txt, a DJI MRK file, or Pix4D's calibrated camera parameters."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from filmmap.assessment.sheet import Row, read_sheet
from filmmap.errors import InputError
from filmmap.files import File
from filmmap.sources.attitude import Attitude
from filmmap.sources.crs import EARTH, WGS84, ground_to_grid, transformer
from filmmap.sources.encoding import encoding_of
from filmmap.sources.lens import Lens
from filmmap.sources.poses import Pose, Poses

_MOST_BYTES = 20 << 20
_TITLES = {
    "name": "filename file image imagename photo label 照片 照片名 文件名 照片名称",
    "path": "sourcefile",
    "lon": "longitude lng gpslongitude 经度",
    "lat": "latitude gpslatitude 纬度",
    "height_m": "height relativealtitude agl 相对高度 航高",
    "yaw": "gimbalyawdegree gimbalyaw",
    "heading": "flightyawdegree",
    "pitch": "gimbalpitchdegree gimbalpitch",
    "roll": "gimbalrolldegree gimbalroll",
    "focal_px": "calibratedfocallength",
}
_HIGHEST_M = 200
_MRK = re.compile(r"(\d+)\s.*?(-?\d+),N\s+(-?\d+),E\s.*?(-?\d+\.\d+),Lat\s+(-?\d+\.\d+),Lon")
_PIX4D_ENDING = "calibrated_camera_parameters.txt"

Listed = Iterator[tuple[str, Pose]]


def read_poses(file: File | None, encoding: str | None = None) -> Poses | None:
    if file is None:
        return None
    path = Path(file)
    listed: dict[str, Pose] = {}
    reader = _reader(path, encoding)
    try:
        for name, pose in reader(path, encoding):
            if not (abs(pose.lon) <= 180 and abs(pose.lat) < 89):
                raise InputError(f"{path}: the position of {name} is not on the Earth. Check its CRS and its axes.")
            if (pose.lon or pose.lat) and listed.setdefault(name, pose) != pose:
                raise InputError(f"{path}: gives {name} two different poses. Remove one.")
    except (ValueError, IndexError) as error:
        raise InputError(f"{path}: is damaged or cut short ({error}). Export it again.") from None
    return Poses(path, listed, by_number=reader is _mrk)


def _reader(path: Path, encoding: str | None) -> Callable[[Path, str | None], Listed]:
    if path.suffix.lower() == ".mrk":
        return _mrk
    first = "".join(_lines(path, encoding)[:1]).upper() if path.suffix.lower() == ".txt" else ""
    if first.startswith(("EPSG:", "+PROJ", "WGS84 UTM")):
        return _geo_txt
    return _pix4d if "IMAGEWIDTH" in first or first.startswith("PIX4D") else _sheet


def _sheet(path: Path, encoding: str | None) -> Listed:
    for row in read_sheet(path, _TITLES, "lat", encoding):
        # ExifTool writes degrees as 8 deg 17' 39.30" S.
        row = replace(
            row, cells=row.cells | {key: row.cells.get(key, "").replace("deg", "°") for key in ("lon", "lat")}
        )
        name, lon, lat = row.text("path") or row.text("name"), row.number("lon", -180, 180), row.number("lat", -90, 90)
        if not name or (lon is None) != (lat is None):
            raise InputError(f"{row.where}: needs the photo's name, its lon and its lat. Fill them in.")
        if lon is not None and lat is not None:
            height_m, focal_px = row.number("height_m", -_HIGHEST_M, _HIGHEST_M), row.number("focal_px", 100, 1e6)
            yield name, Pose(lon, lat, height_m, _attitude(row), focal_px)


def _attitude(row: Row) -> Attitude | None:
    yaw, heading, pitch, roll = (row.number(angle, -360, 360) for angle in ("yaw", "heading", "pitch", "roll"))
    # Other programs call straight down 0. No usable photo has a pitch near that in ours.
    if pitch is not None and abs(pitch) < 30:
        pitch = roll = None
    return Attitude(heading if yaw is None else yaw, pitch, roll or 0) if yaw or heading or pitch else None


def _geo_txt(path: Path, encoding: str | None) -> Listed:
    """Its heights are not above the ground, and its angles may be zeros that stand for nothing: the tags give both."""
    projection, *lines = _lines(path, encoding)
    if utm := re.fullmatch(r"WGS84 UTM (\d+) ?([NS])", projection.upper()):
        projection = f"EPSG:{(32600 if utm[2] == 'N' else 32700) + int(utm[1])}"
    to_degrees = transformer(_crs(path, projection), WGS84).transform
    for line in (line for line in lines if not line.startswith("#")):
        name, x, y = line.split()[:3]
        yield name, Pose(*to_degrees(float(x), float(y)))


def _mrk(path: Path, encoding: str | None) -> Listed:
    """The antenna's position, and the millimetres from it to the camera."""
    for number, line in enumerate(_lines(path, encoding), 1):
        if not (found := _MRK.match(line[:400])):
            raise ValueError(f"record {number} has no position")
        north, east, lat, lon = map(float, found.groups()[1:])
        if lon or lat:
            lon, lat, _ = EARTH.fwd(lon, lat, np.degrees(np.arctan2(east, north)), np.hypot(east, north) / 1000)
        yield str(int(found[1])), Pose(lon, lat)


def _pix4d(path: Path, encoding: str | None) -> Listed:
    """Ten lines a photo, in coordinates whose offset and CRS are in files beside it."""
    offset = np.array(_lines(_beside(path, "offset.xyz"), encoding)[0].split(), float)
    crs = _crs(path, " ".join(_lines(_beside(path, "wkt.prj"), encoding)))
    lines = _lines(path, encoding)
    for start, line in enumerate(lines):
        if photo := re.fullmatch(r"(.+\.\w{3,4}) (\d+) (\d+)", line):
            values = np.array(" ".join(lines[start + 1 : start + 10]).split(), float).reshape(26).tolist()
            matrix, (k1, k2, k3, p1, p2), place, rotation = values[:9], values[9:14], values[14:17], values[17:]
            if not (np.isfinite(values).all() and min(matrix[0], matrix[4]) > 0):
                raise ValueError(f"{photo[1]} has no usable camera")
            lon, lat = transformer(crs, WGS84).transform(*(offset + place)[:2])
            from_grid, to_grid = np.eye(3), ground_to_grid(crs, lon, lat)[1]
            from_grid[:2, :2] = np.linalg.inv(to_grid) * np.sqrt(abs(np.linalg.det(to_grid)))
            attitude = Attitude.of(from_grid @ np.reshape(rotation, (3, 3)).T)
            focal, centre = (matrix[0], matrix[4]), (matrix[2], matrix[5])
            lens = Lens(int(photo[2]), int(photo[3]), focal, centre, "--poses", (k1, k2, p1, p2, k3))
            yield photo[1], Pose(lon, lat, attitude=attitude, lens=lens)


def _beside(path: Path, ending: str) -> Path:
    companion = path.with_name(path.name.removesuffix(_PIX4D_ENDING) + ending)
    if not companion.is_file():
        raise InputError(f"{path}: needs {companion.name} beside it. Copy it from Pix4D's params folder.")
    return companion


def _crs(path: Path, text: str) -> CRS:
    try:
        return CRS.from_user_input(text)
    except CRSError:
        raise InputError(f"{path}: {text[:60]} is not a known CRS. Give a code such as EPSG:4326.") from None


def _lines(path: Path, encoding: str | None) -> list[str]:
    if not path.is_file() or path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: no such file, or over {_MOST_BYTES >> 20} MB. Check the path.")
    content = path.read_bytes()
    text = content.decode(encoding_of(content, path, encoding), "replace").lstrip("\ufeff")
    return [line.strip() for line in text.splitlines() if line.strip()]
