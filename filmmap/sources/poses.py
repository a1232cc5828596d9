"""Camera poses that come from a table instead of the photos' tags."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from filmmap.errors import InputError
from filmmap.sources.attitude import Attitude
from filmmap.sources.lens import Lens

_SEQUENCE = re.compile(r"_(\d{4})(?:_[A-Z]{1,2})?$", re.IGNORECASE)


@dataclass(frozen=True)
class Pose:
    """What is None is left to the tags."""

    lon: float
    lat: float
    height_m: float | None = None
    attitude: Attitude | None = None
    focal_px: float | None = None
    lens: Lens | None = None


@dataclass(frozen=True)
class Poses:
    path: Path
    listed: Mapping[str, Pose]
    """By file name, with or without folders and suffix."""
    by_number: bool = False
    """An MRK file gives only each photo's number, which starts again in every folder."""

    def of(self, photos: Mapping[str, Path]) -> dict[str, Pose]:
        """For each photo that is listed."""
        if self.by_number:
            beside = {name: path for name, path in photos.items() if path.parent == self.path.resolve().parent}
            photos = beside or photos
        listed = {_parts(name): pose for name, pose in self.listed.items()}
        endings: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
        for parts in listed:
            for start in range(len(parts)):
                endings.setdefault(parts[start:], []).append(parts)
        found: dict[str, tuple[str, ...]] = {}
        for name, path in photos.items():
            number = _SEQUENCE.search(path.stem)
            parts = (str(int(number[1])),) if self.by_number and number else _parts(path.as_posix())
            rows = next((endings[parts[n:]] for n in range(len(parts)) if parts[n:] in endings), [])
            if len(rows) > 1:
                raise InputError(f"{self.path}: several rows could mean {name}. Give its folder as it is on the disk.")
            found |= {name: rows[0]} if rows else {}
        if not found:
            raise InputError(
                f"{self.path}: lists none of the photos (its first is {next(iter(self.listed), 'missing')}). "
                "Check that it belongs to this flight."
            )
        folders = Counter(row for row, _ in {(row, photos[name].parent) for name, row in found.items()})
        if shared := [name for name, row in found.items() if folders[row] > 1]:
            raise InputError(
                f"{self.path}: one row could mean {shared[0]} or a photo of that name in another folder. "
                "Name the folders in the table, or survey one folder at a time."
            )
        return {name: listed[row] for name, row in found.items()}


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(re.sub(r"\.(jpe?g|tiff?|png|hei[cf]|dng)$", "", name.replace("\\", "/").casefold())).parts
