"""An output folder that is replaced all at once, and in which only filmmap's own files are ever touched."""

import hashlib
import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import filelock

from filmmap.errors import InputError

PRIVATE = ".filmmap"
_JOURNAL = "journal.json"
_SQLITE_COMPANIONS = ("-wal", "-shm", "-journal")


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_written(folder: Path, job: str) -> dict[str, str]:
    """The name and hash of each file that `job` last left in `folder`."""
    manifest = folder / PRIVATE / f"{job}.json"
    try:
        return json.loads(manifest.read_text(encoding="utf-8"))["files"] if manifest.is_file() else {}
    except (ValueError, KeyError):
        raise InputError(
            f"{manifest}: is damaged, so filmmap cannot tell its own files from yours. "
            f"Move {folder} aside, or choose another output folder."
        ) from None


class ResultFolder:
    """Write results under `staging`, then `publish` them."""

    def __init__(self, path: Path, job: str) -> None:
        self.path, self.job = path, job
        self.private = path / PRIVATE
        self.staging = self.private / "staging"
        self._set_aside = self.private / "set-aside"
        self._journal = self.private / _JOURNAL

    def claim(self, names: Iterable[str]) -> None:
        """Refuse to go on if writing `names` would overwrite someone else's file."""
        ours = files_written(self.path, self.job)
        for name in names:
            if name not in ours and (self.path / name).exists():
                raise InputError(
                    f"{self.path / name}: filmmap did not write this file and will not overwrite it. "
                    "Move it, or choose another output folder."
                )

    def publish(self, keep_earlier: bool = False) -> list[Path]:
        """Swap the staged files in. Earlier ones that the user has edited move to a dated folder, and are returned."""
        staged = {p.relative_to(self.staging).as_posix(): sha256_of(p) for p in self.staging.rglob("*") if p.is_file()}
        self.claim(staged)
        earlier = files_written(self.path, self.job)
        staying = {name: digest for name, digest in earlier.items() if keep_earlier and name not in staged}
        edits = Path(f"edited-{datetime.now():%Y%m%d-%H%M%S}")
        moves: list[tuple[Path, Path]] = []
        kept = []
        for name, digest in earlier.items():
            if name in staying or not (self.path / name).exists():
                continue
            parts = [name + end for end in ("", *_SQLITE_COMPANIONS) if (self.path / (name + end)).exists()]
            unsaved = self.path / f"{name}-wal"
            edited = sha256_of(self.path / name) != digest or (unsaved.exists() and unsaved.stat().st_size > 0)
            moves += [(Path(part), (edits if edited else self._inside(self._set_aside)) / part) for part in parts]
            kept += [self.path / edits / name] if edited else []
        moves += [(self._inside(self.staging / name), Path(name)) for name in staged]

        manifest = self.private / f"{self.job}.json"
        if manifest.exists():
            moves.append((self._inside(manifest), self._inside(self._set_aside / manifest.name)))
        following = self.private / "manifest.next"
        following.write_text(json.dumps({"format": 1, "files": staying | staged}), encoding="utf-8")
        moves.append((self._inside(following), self._inside(manifest)))

        unfinished = self._journal.with_suffix(".part")
        unfinished.write_text(json.dumps([[a.as_posix(), b.as_posix()] for a, b in moves]), encoding="utf-8")
        unfinished.replace(self._journal)
        for source, target in moves:
            (self.path / target).parent.mkdir(parents=True, exist_ok=True)
            (self.path / source).replace(self.path / target)
        self._journal.unlink()
        return kept

    def tidy(self) -> None:
        """Undo a swap that was cut short, and clear away what is half written."""
        if self._journal.exists():
            for source, target in reversed(json.loads(self._journal.read_text(encoding="utf-8"))):
                if (self.path / target).exists() and not (self.path / source).exists():
                    (self.path / target).replace(self.path / source)
            self._journal.unlink()
        for leftover in (self.staging, self._set_aside):
            shutil.rmtree(leftover, ignore_errors=True)

    def _inside(self, path: Path) -> Path:
        return path.relative_to(self.path)


@contextmanager
def result_folder(path: Path, job: str) -> Iterator[ResultFolder]:
    folder = ResultFolder(path, job)
    try:
        folder.private.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder.private / "lock", timeout=0):
            folder.tidy()
            try:
                folder.staging.mkdir()
                yield folder
            finally:
                folder.tidy()
    except filelock.Timeout:
        raise InputError(
            f"{path}: another filmmap run is writing here. Wait for it, or choose another folder."
        ) from None
    except (OSError, sqlite3.OperationalError) as error:
        where, cause = getattr(error, "filename", None) or path, getattr(error, "strerror", None) or error
        raise InputError(
            f"{where}: {cause}. Earlier results are unchanged. Check that the "
            "folder can be written, that the disk has room, and that no other program has the results open."
        ) from error


def recover(path: Path, job: str) -> None:
    """Before results are read: put the earlier ones back if a run was killed while it swapped its own in."""
    if (path / PRIVATE / _JOURNAL).exists():
        with result_folder(path, job):
            pass


def require_new(path: Path) -> None:
    """For a single file, which has no manifest to say whose it is. Call it before slow work."""
    if path.exists():
        raise InputError(f"{path}: already exists and will not be overwritten. Choose another name, or move it.")
    with _naming_the_file(path):
        path.parent.mkdir(parents=True, exist_ok=True)


def write_new(path: Path, content: bytes) -> None:
    require_new(path)
    with _naming_the_file(path), tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        Path(scratch, path.name).write_bytes(content)
        Path(scratch, path.name).replace(path)


@contextmanager
def _naming_the_file(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check that its folder can be written and has room.") from None
