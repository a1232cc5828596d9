"""A photo of a scene, tagged as a DJI camera would tag it."""

import io
from dataclasses import dataclass
from datetime import datetime

import cv2
import numpy as np
import shapely
from PIL import ExifTags, Image

from filmmap.simulation.noise import Patch
from filmmap.simulation.scene import Scene
from filmmap.sources.attitude import Attitude

FOCAL_IN_WIDTHS = 25 / 24


@dataclass(frozen=True)
class Shot:
    east: float
    north: float
    """Metres from the scene's origin."""
    height_m: float
    yaw: float
    pitch: float
    width: int

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.width * 3 // 4

    @property
    def focal_px(self) -> float:
        return self.width * FOCAL_IN_WIDTHS

    def to_ground(self) -> np.ndarray:
        """The homography from pixel corners to metres east and north."""
        (width, height), focal = self.size, self.focal_px
        to_rays = np.array([[1, 0, -width / 2], [0, 1, -height / 2], [0, 0, focal]])
        onto_ground = np.array([[self.height_m, 0, -self.east], [0, self.height_m, -self.north], [0, 0, -1]])
        return onto_ground @ Attitude(self.yaw, self.pitch, 0).rotation() @ to_rays

    def footprint(self) -> shapely.Polygon:
        corners = np.array([[[0.0, 0], [1, 0], [1, 1], [0, 1]]]) * self.size
        return shapely.Polygon(cv2.perspectiveTransform(corners, self.to_ground())[0])

    def patch(self, texel_mm: float) -> Patch:
        west, south, east, north = (int(edge * 1000 / texel_mm) for edge in self.footprint().bounds)
        return Patch(west, -north, east - west, north - south).grown(4)

    def take(self, scene: Scene) -> tuple[np.ndarray, np.ndarray]:
        """The photo, and each pixel's share of film from 0 to 255."""
        patch, texels = self.patch(scene.texel_mm), 1000 / scene.texel_mm
        samples = max(1, round(self.height_m / self.focal_px * texels))
        to_texels = np.array([[texels, 0, -patch.col - 0.5], [0, -texels, -patch.row - 0.5], [0, 0, 1]])
        from_samples = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, samples]])
        warp, flags = to_texels @ self.to_ground() @ from_samples, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        ground, film = scene.render(patch)
        sampled = self.size[0] * samples, self.size[1] * samples
        photo, share = (
            cv2.resize(cv2.warpPerspective(layer, warp, sampled, flags=flags), self.size, interpolation=cv2.INTER_AREA)
            for layer in (ground, film * np.uint8(255))
        )
        return photo, share

    def jpeg(self, photo: np.ndarray, lon: float, lat: float, taken: datetime, quality: int = 75) -> bytes:
        base, gps = ExifTags.Base, ExifTags.GPS
        exif = Image.Exif()
        exif.update(
            {
                base.Make: "DJI",
                base.Model: "filmmap-rendered",
                base.ImageDescription: "Rendered by filmmap. Not a photograph.",
            }
        )
        exif.get_ifd(ExifTags.IFD.Exif)[base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}"
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(
            {
                gps.GPSLatitudeRef: "NS"[lat < 0],
                gps.GPSLatitude: _sexagesimal(lat),
                gps.GPSLongitudeRef: "EW"[lon < 0],
                gps.GPSLongitude: _sexagesimal(lon),
            }
        )
        tags = {
            "RelativeAltitude": self.height_m,
            "GimbalRollDegree": 0,
            "GimbalYawDegree": self.yaw,
            "GimbalPitchDegree": self.pitch,
            "FlightYawDegree": self.yaw,
            "CalibratedFocalLength": self.focal_px,
            "CalibratedOpticalCenterX": self.size[0] / 2,
            "CalibratedOpticalCenterY": self.size[1] / 2,
        }
        xmp = (
            '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
            '<rdf:Description xmlns:drone-dji="http://www.dji.com/drone-dji/1.0/"'
            + "".join(f' drone-dji:{name}="{value:+.4f}"' for name, value in tags.items())
            + "/></rdf:RDF></x:xmpmeta>"
        )
        file = io.BytesIO()
        Image.fromarray(photo).save(file, "JPEG", quality=quality, exif=exif, xmp=xmp.encode(), optimize=True)
        return file.getvalue()


def _sexagesimal(degrees: float) -> tuple[int, int, float]:
    minutes, seconds = divmod(round(abs(degrees) * 3600, 5), 60)
    return int(minutes // 60), int(minutes % 60), round(seconds, 5)
