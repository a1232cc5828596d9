"""Colour and voids from a raster, whatever its bands and number type."""

from dataclasses import dataclass

import cv2
import numpy as np
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.io import DatasetReader
from rasterio.windows import Window

from filmmap.errors import UnusableImage

_SAMPLES_A_SIDE = 12


@dataclass(frozen=True)
class Bands:
    rgb: tuple[int, ...]
    alpha: int | None
    nodata: float | None
    has_mask: bool
    gain: float
    """Brings values to 0-255."""

    def read(self, dataset: DatasetReader, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """RGB as uint8, and a mask that is 1 on real ground."""
        values, seen = self._values(dataset, window)
        if values.dtype != np.uint8:
            values = np.rint(np.nan_to_num(values.astype(np.float32)).clip(0, 255 / self.gain) * self.gain).astype(
                np.uint8
            )
        return cv2.merge(list(values)), seen.view(np.uint8)

    def _values(self, dataset: DatasetReader, window: Window) -> tuple[np.ndarray, np.ndarray]:
        planes = dataset.read([*self.rgb, *([self.alpha] if self.alpha else [])], window=window)
        values = planes[:3]
        seen = planes[3] > 0 if self.alpha else np.ones(values.shape[1:], bool)
        if self.has_mask:
            seen &= dataset.read_masks(1, window=window) > 0
        if self.nodata is not None and not self.alpha:
            # White and black film reach the nodata value in one band or two.
            seen &= (values != self.nodata).any(axis=0)
        if values.dtype.kind == "f":
            seen &= np.isfinite(values).all(axis=0)
        return values, seen


def read_bands(dataset: DatasetReader) -> Bands:
    rgb = _colour_bands(dataset)
    roles = dataset.colorinterp
    alpha = roles.index(ColorInterp.alpha) + 1 if ColorInterp.alpha in roles else None
    if alpha is None and dataset.count == 4 and 4 not in rgb and _looks_like_alpha(dataset):
        alpha = 4
    has_mask = dataset.mask_flag_enums[0] == [MaskFlags.per_dataset]
    nodata = dataset.nodata if alpha or has_mask or dataset.nodata is not None else _collar_value(dataset, rgb)
    bands = Bands(rgb, alpha, nodata, has_mask, 1)
    return bands if dataset.dtypes[0] == "uint8" else Bands(rgb, alpha, nodata, has_mask, _gain(dataset, bands))


def _colour_bands(dataset: DatasetReader) -> tuple[int, ...]:
    if dataset.count < 3:
        raise UnusableImage("a single-band raster, such as an elevation model; give the colour orthomosaic")
    described = [(text or "").strip().lower() for text in dataset.descriptions]
    for names in (described, [role.name for role in dataset.colorinterp]):
        if {"red", "green", "blue"} <= set(names):
            return tuple(names.index(colour) + 1 for colour in ("red", "green", "blue"))
    if dataset.count > 4:
        raise UnusableImage(
            f"multispectral, with {dataset.count} bands of which none is marked red, green or blue; export it as RGB"
        )
    return 1, 2, 3


def _samples(dataset: DatasetReader) -> list[Window]:
    width, height = min(64, dataset.width), min(16, dataset.height)
    cols, rows = (
        np.linspace(0, room, _SAMPLES_A_SIDE).astype(int) for room in (dataset.width - width, dataset.height - height)
    )
    return [Window(col, row, width, height) for row in rows for col in cols]


def _looks_like_alpha(dataset: DatasetReader) -> bool:
    """An alpha band is nearly all zero or full; a near-infrared one is not."""
    values = np.concatenate([dataset.read(4, window=window).ravel() for window in _samples(dataset)])
    return bool(np.mean((values == 0) | (values == values.max())) > 0.9)


def _collar_value(dataset: DatasetReader, rgb: tuple[int, ...]) -> float | None:
    """A mosaic saved without its mask still has a pure black or white surround, which shows in its corners."""
    windows = _samples(dataset)
    corners = [dataset.read(rgb, window=windows[i]) for i in (0, _SAMPLES_A_SIDE - 1, -_SAMPLES_A_SIDE, -1)]
    return next((value for value in (0, 255, 65535) if any((corner == value).all() for corner in corners)), None)


def _gain(dataset: DatasetReader, bands: Bands) -> float:
    samples = (bands._values(dataset, window) for window in _samples(dataset))
    values = np.concatenate([values[:, seen].ravel() for values, seen in samples])
    median = float(np.median(values)) if values.size else 0
    # The usual full scales come first, so that a copy of an 8-bit mosaic gives its very pixels.
    for full_scale in (255, 1, 65535):
        if 0.15 < median / full_scale < 0.95:
            return 255 / full_scale
    return 128 / median if median > 0 else 1
