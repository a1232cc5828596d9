"""Finding the imagery among files and folders."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from filmmap.errors import InputError
from filmmap.files import File
from filmmap.result_folder import files_written

type Inputs = File | Iterable[File]

PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".heic", ".heif", ".tif", ".tiff"})
RASTER_SUFFIXES = frozenset({".tif", ".tiff", ".jp2", ".img"})
VIDEO_SUFFIXES = frozenset({".mp4", ".mov", ".m4v", ".mkv", ".avi"})
_SYSTEM_FOLDERS = (".", "$", "__MACOSX", "System Volume Information")


def as_paths(inputs: Inputs) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [Path(path) for path in inputs]


def find_imagery(inputs: Inputs, suffixes: frozenset[str] = PHOTO_SUFFIXES | RASTER_SUFFIXES) -> dict[str, Path]:
    """Each file once, under the shortest end of its path that no other file shares."""
    given = as_paths(inputs)
    found: set[Path] = set()
    for path in given:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Check the path.")
        found.update(file.resolve() for file in (_walk(path, suffixes) if path.is_dir() else [path]))
    if not found:
        where = ", ".join(map(str, given)) or "No input was given"
        raise InputError(
            f"{where}: no imagery found. Give a folder with files ending in {', '.join(sorted(suffixes))}."
        )
    endings = {path: [name_text(path.parts[-n:]) for n in range(1, len(path.parts) + 1)] for path in sorted(found)}
    uses = Counter(ending.casefold() for options in endings.values() for ending in options)
    return {
        next((e for e in options if uses[e.casefold()] == 1), options[-1]): path for path, options in endings.items()
    }


def name_text(parts: Iterable[str]) -> str:
    """A name from a GBK zip, unpacked on Linux or macOS, is not Unicode and could not be written into any result."""
    return os.fsencode("/".join(parts)).decode(errors="backslashreplace")


def _walk(root: Path, suffixes: frozenset[str]) -> Iterator[Path]:
    results: set[Path] = set()
    closed: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=closed.append):
        subfolders[:] = [name for name in subfolders if not name.startswith(_SYSTEM_FOLDERS)]
        results.update(
            Path(folder, name) for job in ("survey", "segment", "impurity") for name in files_written(Path(folder), job)
        )
        paths = (Path(folder, name) for name in names)
        yield from (path for path in paths if path.suffix.lower() in suffixes and path not in results)
    # So that they are listed among what was left out.
    yield from (Path(error.filename) for error in closed)
