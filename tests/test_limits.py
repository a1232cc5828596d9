"""Input that claims to be enormous is refused, in a process that could not have held it."""

import struct
import subprocess
import sys

import pytest
import rasterio
from affine import Affine

from tests.support.ground import Photo
from tests.support.models import brightness_model

CAPPED = """
import resource, sys
from filmmap.cli import main
resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
for line in sys.stdin:
    print(main(["survey", "-o", "out", *line.split()], standalone_mode=False), flush=True)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_stated_limits_refuse_under_a_memory_cap(tmp_path):
    photo = Photo().save(tmp_path / "a.jpg").read_bytes()
    size = struct.pack(">BHH", 8, 750, 1000)
    (tmp_path / "huge.jpg").write_bytes(photo.replace(size, struct.pack(">BHH", 8, 60_000, 60_000), 1))
    for name, side in (("huge.tif", 400_000), ("wide.tif", 300_000)):
        grid = {"crs": "EPSG:4538", "transform": Affine(0.02, 0, 500_000, 0, -0.02, 4_900_000)}
        layout = {"tiled": True, "blockxsize": 2048, "blockysize": 2048, "sparse_ok": True, "bigtiff": "yes"}
        rasterio.open(tmp_path / name, "w", "GTiff", side, side, 3, dtype="uint8", nodata=0, **grid, **layout).close()
    brightness_model(tmp_path / "wordy.onnx", class_names="x" * 200_000)
    for name in ("huge.srt", "huge.csv", "huge.json", "huge.geojson"):
        with (tmp_path / name).open("wb") as file:
            file.truncate(2 << 30)
    refusals = {
        "huge.jpg": "160 megapixels",
        "huge.tif": "100 gigapixels",
        "wide.tif --cell 0.05": "--cell",
        "huge.srt": "128 MB",
        "a.jpg --model wordy.onnx": "100000 characters",
        "a.jpg --quadrats huge.csv": "20 MB",
        "a.jpg --poses huge.csv": "20 MB",
        "a.jpg --calibration huge.json": "20 MB",
        "a.jpg --fields huge.geojson": "500 MB",
    }
    run = subprocess.run(
        [sys.executable, "-c", CAPPED], input="\n".join(refusals), cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.split() == ["2"] * len(refusals), run.stderr
    for limit, message in zip(refusals.values(), run.stderr.splitlines(), strict=True):
        assert limit in message
