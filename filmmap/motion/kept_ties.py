"""What matching found, kept on disk so that a repeated survey need not read the photos for it again."""

import hashlib
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from filmmap import __version__
from filmmap.motion.matching import TIE_POINTS, Tie
from filmmap.sources.camera import Camera

_RECORD = np.dtype(
    [
        ("key", "S32"),
        ("rays", float, (2, TIE_POINTS, 2)),
        ("homography", float, (3, 3)),
        ("matches", int),
        ("pixel", float),
    ]
)


def photo_key(path: Path, camera: Camera) -> str:
    """Changes with the file and with its recorded pose. A pair's key is its two photos' keys, joined."""
    stat = path.stat()
    return hashlib.sha256(repr((__version__, stat.st_size, stat.st_mtime_ns, camera.pose())).encode()).hexdigest()[:16]


def save_ties(path: Path, ties: Mapping[str, Tie | None]) -> None:
    """None stands for a pair that was tried and did not match."""
    rows = [(key, *((t.rays, t.homography, t.matches, t.pixel) if t else (0, 0, 0, 0))) for key, t in ties.items()]
    np.savez(path, ties=np.array(rows, _RECORD))


def load_ties(path: Path) -> dict[str, Tie | None]:
    """Empty if the file is missing or damaged."""
    try:
        with path.open("rb") as file, np.load(file) as saved:
            return {
                key.decode(): Tie(rays, homography, matches, pixel) if matches else None
                for key, rays, homography, matches, pixel in saved["ties"].tolist()
            }
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
        return {}
