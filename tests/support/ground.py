"""White rectangles on plain soil, photographed with geometry that shares no code with filmmap's."""

import math

import cv2
import numpy as np
import rasterio
import rasterio.features
import shapely
import shapely.affinity
from affine import Affine
from PIL import ExifTags, Image
from pyproj import Transformer

LOCAL = "+proj=aeqd +lon_0=86.05 +lat_0=44.3 +datum=WGS84"
SOIL, FILM = (100, 90, 80), (240, 240, 240)
_SAMPLES = 3


def from_local(crs):
    return Transformer.from_crs(LOCAL, crs, always_xy=True).transform


def to_local(shapes, crs):
    return shapely.transform(shapes, Transformer.from_crs(crs, LOCAL, always_xy=True).transform, interleaved=False)


def scatter(area, seed=0, spacing=0.4):
    """Rectangles, in local metres, that lie wholly inside `area` and touch no other."""
    rng = np.random.default_rng(seed)
    west, south, east, north = area.bounds
    pieces = []
    for x in np.arange(west, east, spacing):
        for y in np.arange(south, north, spacing):
            length, width = rng.uniform(0.06, 0.2), rng.uniform(0.03, 0.08)
            piece = shapely.affinity.rotate(shapely.box(0, 0, length, width), rng.uniform(0, 180))
            pieces.append(shapely.affinity.translate(piece, x + rng.uniform(0, 0.12), y + rng.uniform(0, 0.12)))
    return np.array([piece for piece in pieces if area.buffer(-0.03).contains(piece)])


def paint(outlines, size):
    """Outlines are in pixel-corner coordinates."""
    shape = size[1] * _SAMPLES, size[0] * _SAMPLES
    fine = (
        rasterio.features.rasterize(outlines, shape, transform=Affine.scale(1 / _SAMPLES), dtype="uint8")
        if len(outlines)
        else np.zeros(shape, np.uint8)
    )
    share = cv2.resize(fine * np.uint8(255), size, interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)
    return np.rint(SOIL + share * np.subtract(FILM, SOIL)).astype(np.uint8)


class Photo:
    def __init__(
        self, east=0.0, north=0.0, height=5.0, yaw=0.0, pitch=-90.0, roll=0.0, size=(1000, 750), focal=1100.0, lens=None
    ):
        """`lens` is dx, dy, k1, k2, p1, p2, k3."""
        self.place, self.angles = np.array([east, north, height]), (yaw, pitch, roll)
        self.size, self.focal, self.lens = size, focal, lens
        y, p, r = map(math.radians, self.angles)
        forward = np.array([math.sin(y) * math.cos(p), math.cos(y) * math.cos(p), math.sin(p)])
        level_right = np.array([math.cos(y), -math.sin(y), 0])
        level_down = np.cross(forward, level_right)
        right = level_right * math.cos(r) + level_down * math.sin(r)
        self.axes = np.array([right, np.cross(forward, right), forward])

    def project(self, points):
        local = (np.column_stack([points, np.zeros(len(points))]) - self.place) @ self.axes.T
        dx, dy, *distortion = self.lens or [0] * 7
        matrix = np.array([[self.focal, 0, self.size[0] / 2 + dx], [0, self.focal, self.size[1] / 2 + dy], [0, 0, 1]])
        return cv2.projectPoints(local, np.zeros(3), np.zeros(3), matrix, np.array(distortion, float))[0][:, 0]

    def footprint(self):
        """As a pinhole camera would see it."""
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * self.size / 2
        rays = np.column_stack([corners, np.full(4, self.focal)]) @ self.axes
        return shapely.Polygon(self.place[:2] - rays[:, :2] * self.place[2] / rays[:, 2:])

    def pixels(self, pieces):
        near = [piece for piece in pieces if piece.intersects(self.footprint().buffer(0.6))]
        return paint([shapely.transform(piece, self.project) for piece in near], self.size)

    def save(self, path, pieces=(), pixels=None, preview=None, **changed):
        lon, lat = from_local(4326)(*self.place[:2])
        tags = {
            "RelativeAltitude": self.place[2],
            **dict(zip(("GimbalYawDegree", "GimbalPitchDegree", "GimbalRollDegree"), self.angles, strict=True)),
            "CalibratedFocalLength": self.focal,
            "CalibratedOpticalCenterX": self.size[0] / 2,
            "CalibratedOpticalCenterY": self.size[1] / 2,
        }
        if self.lens:
            tags |= {
                "DewarpFlag": 0,
                "DewarpData": "2020-01-01;" + ",".join(map(str, (self.focal, self.focal, *self.lens))),
            }
        xmp = {f"drone-dji:{name}": value for name, value in (tags | changed).items() if value is not None}
        return save_tagged(path, self.pixels(pieces) if pixels is None else pixels, (lon, lat), xmp, preview)


def save_tagged(path, pixels, place=(86.05, 44.3), xmp=None, preview=None, **exif_tags):
    """`xmp` is a dictionary of attributes, or a whole packet. `place` may end in an altitude."""
    exif = Image.Exif()
    for name, value in exif_tags.items():
        (exif if name in ("Make", "Model", "Orientation") else exif.get_ifd(ExifTags.IFD.Exif))[ExifTags.Base[name]] = (
            value
        )
    if place:
        lon, lat = ((int(abs(v)), int(abs(v) * 60 % 60), round(abs(v) * 3600 % 60, 6)) for v in place[:2])
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(
            {1: "NS"[int(place[1] < 0)], 2: lat, 3: "EW"[int(place[0] < 0)], 4: lon}
            | dict(zip([6], place[2:], strict=False))
        )
    if not isinstance(xmp, bytes):
        xmp = (
            "<rdf:Description " + " ".join(f'{name}="{value}"' for name, value in (xmp or {}).items()) + "/>"
        ).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = (
        {"format": "JPEG"}
        if preview is None
        else {"format": "MPO", "save_all": True, "append_images": [Image.fromarray(preview)]}
    )
    Image.fromarray(pixels).save(path, quality=95, subsampling=0, exif=exif, xmp=xmp, **kind)
    return path


def mosaic_of(pieces, area, crs, pixel_m=0.003):
    """The pixels and the transform of an orthomosaic in `crs` that covers `area`."""
    project = from_local(crs)
    west, south, east, north = shapely.transform(area, project, interleaved=False).bounds
    size = tuple(round(span / pixel_m) for span in np.subtract(area.bounds[2:], area.bounds[:2]))
    transform = Affine((east - west) / size[0], 0, west, 0, (south - north) / size[1], north)
    return paint(shapely.transform(pieces, lambda x, y: ~transform @ project(x, y), interleaved=False), size), transform


def save_raster(path, pixels, transform, crs, **profile):
    height, width, count = pixels.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, crs, transform, pixels.dtype, **profile) as raster:
        raster.write(pixels.transpose(2, 0, 1))
    return path
