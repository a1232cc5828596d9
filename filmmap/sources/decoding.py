"""Pixels from a photo's file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
import simplejpeg
from PIL import Image, UnidentifiedImageError

from filmmap.errors import UnusableImage

MOST_PIXELS = 160_000_000
RAW_SUFFIX = ".dng"

pillow_heif.register_heif_opener()
# Each of these either does no harm or becomes the photo's reason for being left out.
warnings.filterwarnings("ignore", module=r"PIL\.(Tiff|Jpeg)ImagePlugin")
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """The photo, with every way in which a file can be broken raised as UnusableImage."""
    try:
        if path.name.startswith("._"):
            raise UnusableImage("not a photo: a macOS side file")
        if path.is_dir():
            raise UnusableImage("unreadable: a folder that cannot be opened; check its permissions, or copy it again")
        if path.suffix.lower() == RAW_SUFFIX:
            raise UnusableImage("a raw photo; film is found in the JPEG, which the camera can save beside it")
        if not path.stat().st_size:
            raise UnusableImage("unreadable: the file is empty; copy it from the card again")
        with Image.open(path) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise UnusableImage(f"too large: a photo may have {MOST_PIXELS // 10**6} megapixels at most") from None
    except UnidentifiedImageError:
        raise UnusableImage("unreadable: not an image, or damaged; copy it from the card again") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UnusableImage(f"unreadable: damaged or cut short ({error}); copy it from the card again") from None


def decode(path: Path, reduction: float = 1, grey: bool = False) -> tuple[np.ndarray, int]:
    """RGB or grey in stored order, and the factor that it was shrunk by: 1, 2, 4 or 8, and at most `reduction`."""
    factor = max(factor for factor in (1, 2, 4, 8) if factor <= max(1, reduction * 1.01))
    with opened(path) as image:
        if image.format in ("JPEG", "MPO"):
            # Unlike Pillow and OpenCV, this refuses a damaged file instead of filling it with grey.
            width, height = -(-image.width // factor), -(-image.height // factor)
            pixels = simplejpeg.decode_jpeg(
                path.read_bytes(), "GRAY" if grey else "RGB", min_width=width, min_height=height
            )
            return pixels[..., 0] if grey else pixels, factor
        return np.asarray(image.convert("L" if grey else "RGB").reduce(factor)), factor
