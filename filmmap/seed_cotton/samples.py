"""Which photos show the same sample."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path, PurePosixPath

from filmmap.errors import InputError
from filmmap.sources.discovery import name_text

_SIDE = re.compile(
    r"(?:(?<![a-z])(?:front|back)|[正反背]面?|(?<=[\d\W_])(?-i:[abAB])|(?<=\d[-_])[12])[)）]?$", re.IGNORECASE
)
_SEPARATORS = " _-.(（/"


def by_name(photos: list[Path], folder: Path) -> dict[str, list[Path]]:
    """Names that differ only by a side at their end are one sample. Failing that, so is each subfolder."""
    stems = {photo: _stem(photo, folder) for photo in photos}
    # 7_1 and 7_2 are two sides only if there is no 7_3.
    serials = {stem[:-1] for stem in stems.values() if stem.endswith(("3", "c", "C"))}
    samples = defaultdict(list)
    for photo, stem in sorted(stems.items(), key=lambda item: _natural(item[1])):
        parent = PurePosixPath(stem).parent
        if _SIDE.search(stem) and stem[:-1] not in serials:
            name = _SIDE.sub("", stem).rstrip(_SEPARATORS) or folder.name
        elif _SIDE.fullmatch(parent.name):
            name = (parent.parent / PurePosixPath(stem).name).as_posix()
        else:
            name = parent.as_posix() if parent.name else stem
        samples[name].append(photo)
    return dict(samples)


def in_pairs(photos: list[Path], folder: Path) -> dict[str, list[Path]]:
    """As a camera numbers them: the front, then the back. A sample takes the name of its first photo."""
    if len(photos) % 2:
        raise InputError(f"{folder}: {len(photos)} photos cannot be taken in pairs. Remove the odd one.")
    ordered = sorted(photos, key=lambda photo: _natural(photo.as_posix()))
    samples: dict[str, list[Path]] = defaultdict(list)
    for front, back in zip(ordered[::2], ordered[1::2], strict=True):
        samples[_stem(front, folder)] += [front, back]
    return dict(samples)


def plain_name(name: str) -> str:
    """What is left of a sample's name once it has been typed again, and a spreadsheet has dropped its zeros."""
    return re.sub(r"^0+(?=\d+$)", "", unicodedata.normalize("NFKC", name).casefold().replace("\\", "/"))


def _stem(photo: Path, folder: Path) -> str:
    return name_text(photo.relative_to(folder).with_suffix("").parts)


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold())
