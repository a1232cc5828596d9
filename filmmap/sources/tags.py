"""A photo's EXIF and XMP tags, by name."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import ExifTags

from filmmap.errors import UnusableImage
from filmmap.sources.decoding import opened

_MOST_XMP_BYTES = 1 << 20
_LARGEST = 1e9
# Real packets are often not well-formed XML, and hold values as attributes or as elements.
_XMP_VALUE = re.compile(r"""[\s<]([\w-]{1,40}:\w{1,60})(?:\s{0,9}=\s{0,9}["']([^"'<]{0,400})["']|>([^<]{0,400})</)""")


@dataclass(frozen=True)
class Tags:
    width: int
    height: int
    mode: str
    values: dict[str, Any]
    """EXIF by tag name; XMP by `prefix:name` in lower case."""

    def text(self, name: str) -> str:
        return str(self.values.get(name, "")).strip("\0 ")

    def number(self, *names: str) -> float | None:
        """The first of these tags that holds a finite number."""
        return next((number for name in names if (number := _finite(self.values.get(name))) is not None), None)

    def position(self) -> tuple[float, float] | None:
        """Longitude and latitude."""
        in_exif = self._degrees("GPSLongitude", "W"), self._degrees("GPSLatitude", "S")
        in_xmp = (
            self.number(
                "drone-dji:gpslongitude", "drone-dji:gpslongtitude", "drone-dji:longitude", "sensefly:longitude"
            ),
            self.number("drone-dji:gpslatitude", "drone-dji:latitude", "sensefly:latitude"),
        )
        for lon, lat in (in_exif, in_xmp):
            # Cameras without a fix write 0, 0.
            if lon is not None and lat is not None and (lon or lat) and abs(lon) <= 180 and abs(lat) < 89:
                return lon, lat
        return None

    def _degrees(self, name: str, negative: str) -> float | None:
        value = self.values.get(name)
        parts = [_finite(part) for part in (value if isinstance(value, tuple) else (value,))][:3]
        if not parts or parts[0] is None:
            return None
        degrees = sum((part or 0) / 60**place for place, part in enumerate(parts))
        return -abs(degrees) if self.text(f"{name}Ref").upper() == negative else degrees


def read_tags(path: Path) -> Tags:
    with opened(path) as image:
        try:
            exif = image.getexif()
            general, gps = dict(exif) | exif.get_ifd(ExifTags.IFD.Exif), exif.get_ifd(ExifTags.IFD.GPSInfo)
        except (LookupError, TypeError):
            raise UnusableImage("unreadable: its EXIF tags are damaged; copy it from the card again") from None
        values = {ExifTags.TAGS.get(tag, ""): value for tag, value in general.items()}
        values |= {ExifTags.GPSTAGS.get(tag, ""): value for tag, value in gps.items()}
        return Tags(image.width, image.height, image.mode, values | xmp_values(image.info.get("xmp") or b""))


def xmp_values(packet: bytes) -> dict[str, str]:
    matches = _XMP_VALUE.findall(packet[:_MOST_XMP_BYTES].decode("utf-8", "replace"))
    return {name.lower(): (attribute or element).strip() for name, attribute, element in matches}


def _finite(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, ZeroDivisionError):
        return None
    return number if abs(number) < _LARGEST else None
