"""Windows of one raster for many threads."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.errors import RasterioError
from rasterio.windows import Window

from filmmap.errors import UnusableImage
from filmmap.sources.bands import Bands

CACHE_BYTES = 192 << 20


class RasterReader:
    """GDAL caches by handle, so one shared handle decodes each tile or strip once, though windows overlap."""

    def __init__(self, path: Path, bands: Bands) -> None:
        self._path, self._bands = path, bands
        self._turn = threading.Lock()
        self._dataset: rasterio.DatasetReader | None = None

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return RasterReader, (self._path, self._bands)

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        with self._turn, reading():
            if self._dataset is None:
                self._dataset = rasterio.open(self._path)
            return self._bands.read(self._dataset, window)

    def close(self) -> None:
        with self._turn:
            if self._dataset is not None:
                self._dataset.close()
            self._dataset = None


@contextmanager
def reading() -> Iterator[None]:
    """GDAL with a small cache, and its errors raised as UnusableImage."""
    try:
        with rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES, GDAL_NUM_THREADS="ALL_CPUS"):
            yield
    except RasterioError as error:
        raise UnusableImage(f"unreadable: damaged or cut short ({error.__cause__ or error}); copy it again") from None
