"""The tables of docs/speed.md, on Linux:

    python -m tests.benchmarks.speed SCRATCH [--peers PYTHON] [--heavy MODEL.onnx] [--only PART...]

SCRATCH keeps the rendered inputs, about 12 GB, for the next run. PYTHON has sahi, supervision, onnxruntime, rasterio,
pyogrio and shapely. MODEL is from `filmmap train --arch inception-unet`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

# Nothing heavy is imported here, because a child's peak memory starts from its parent's.
ROOT = Path(__file__).parents[2]
_DECODE = """
import os, sys, time, simplejpeg
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
start = time.perf_counter()
with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
    list(pool.map(lambda path: simplejpeg.decode_jpeg(path.read_bytes()).shape, Path(sys.argv[1]).glob("*.JPG")))
print(time.perf_counter() - start)
"""
_CALL_TWICE = """
import sys, time, filmmap
filmmap.survey(sys.argv[1], sys.argv[2] + "/first")
start = time.perf_counter()
filmmap.survey(sys.argv[1], sys.argv[2] + "/second")
print(time.perf_counter() - start)
"""


@dataclass
class Run:
    seconds: float
    peak_mb: float
    printed: str

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.peak_mb:,.0f} MB"


def run(*command):
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True, cwd=ROOT) as child:
        printed = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"failed, with status {status}: {command}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, printed)


def filmmap(*arguments):
    return run(sys.executable, "-m", "filmmap", *arguments)


def median(measure, repeats=3):
    return sorted((measure() for _ in range(repeats)), key=lambda result: result.seconds)[repeats // 2]


class Benchmark:
    def __init__(self, scratch, peers, heavy):
        self.scratch, self.peer_python, self.heavy, self.out = scratch, peers, heavy, scratch / "out"

    def input(self, maker, *arguments):
        folder = self.scratch / "-".join([maker, *map(str, arguments)])
        truth = folder.with_name(f"{folder.name}.json")
        if not truth.exists():
            shutil.rmtree(folder, ignore_errors=True)
            call = f"inputs.{maker}(pathlib.Path(sys.argv[1]), *{arguments})"
            code = f"import json, pathlib, sys; from tests.benchmarks import inputs; print(json.dumps({call}))"
            truth.write_text(run(sys.executable, "-c", code, folder).printed)
        return folder, json.loads(truth.read_text())

    def fresh(self):
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()
        return self.out

    def survey(self, *arguments):
        return filmmap("survey", *arguments, "-o", self.fresh())

    def summary(self):
        return json.loads((self.out / "summary.json").read_text(encoding="utf-8"))

    def frames(self):
        flights = [("48 separate frames", 3, "separate_frames", 48), ("480 separate frames", 1, "separate_frames", 480)]
        for name, repeats, *recipe in [*flights, ("48 frames at 70% overlap", 3, "overlapping_frames")]:
            folder, _ = self.input(*recipe)
            pairs = [
                (float(run(sys.executable, "-c", _DECODE, folder).printed), self.survey(folder)) for _ in range(repeats)
            ]
            decoding, whole = sorted(pairs, key=lambda pair: pair[1].seconds / pair[0])[repeats // 2]
            used = self.summary()["frames_used"]
            yield name, f"{whole.seconds / decoding:.2f}x", f"{whole}; {used} used; decoding {decoding:.2f} s"
            if name == flights[0][0]:
                called = float(run(sys.executable, "-c", _CALL_TWICE, folder, self.fresh()).printed)
                yield "the same, from a running Python", f"{called / decoding:.2f}x", f"{called:.2f} s"

    def peers(self):
        shipped = ROOT / "filmmap/inference/film.onnx"
        for model, squares in [(shipped, (4, 4)), *[(self.heavy, (1, 1))] * bool(self.heavy)]:
            folder, truth = self.input("orthomosaic", *squares)
            ours = self.survey(folder / "mosaic.tif", "--model", model)
            results = {"filmmap": (ours, self.summary())}
            for peer in ("sahi", "supervision", "supervision-unmerged") * bool(self.peer_python):
                files = model, folder / "mosaic.tif", self.fresh() / "pieces.gpkg"
                theirs = run(self.peer_python, Path(__file__).with_name("peers.py"), peer, *files)
                results[peer] = theirs, json.loads(theirs.printed)
            for name, (result, found) in results.items():
                errors = ", ".join(f"{key} {found[key] / truth[key] - 1:+.1%}" for key in truth)
                title = f"{model.name}, {25 * squares[0] * squares[1]} MP, {name}"
                yield title, f"{result.seconds / ours.seconds:.2f}x", f"{result}; {errors}"
        if self.heavy:
            light = self.survey(folder / "mosaic.tif")
            yield f"{self.heavy.name} against the shipped model", f"{ours.seconds / light.seconds:.1f}x", light

    def scale(self):
        flights = [self.input("separate_frames", count, (1200, 900), 3.0, 9.0)[0] for count in (500, 5000)]
        mosaics = [self.input("orthomosaic", *squares)[0] / "mosaic.tif" for squares in ((4, 4), (16, 10))]
        for name, (small, large) in (("500 to 5,000 frames", flights), ("0.4 to 4 gigapixels", mosaics)):
            before, after = self.survey(small), self.survey(large)
            yield (
                name,
                f"{after.seconds / before.seconds:.1f}x",
                f"{before}; {after}, {self.summary()['pieces']:,} pieces",
            )
            yield "assess, the larger", "", filmmap("assess", self.out)

    def commands(self):
        sample, flight = ROOT / "sample_flights/rendered", self.input("separate_frames", 48)[0]
        thousand, _ = self.input("separate_frames", 1000, (1200, 900), 3.0)
        yield "--help", "", median(lambda: filmmap("--help"))
        yield "inspect, 1,000 frames", "", median(lambda: filmmap("inspect", thousand))
        yield "survey, one 20 MP frame", "", median(lambda: self.survey(flight / "DJI_0000.JPG"))
        yield "segment, 48 frames of 20 MP", "", filmmap("segment", flight, "--gsd", 1.34, "-o", self.fresh())
        yield "survey, the sample flight", "", self.survey(sample / "photos", "--fields", sample / "fields.geojson")
        fit = self.out / "fit.json"
        yield "calibrate", "", filmmap("calibrate", sample / "quadrats.csv", "--survey", self.out, "-o", fit)
        yield "assess", "", filmmap("assess", self.out, "--calibration", fit)
        yield "compare", "", filmmap("compare", self.out, self.out, "-o", self.out / "change")
        yield "plan", "", filmmap("plan", sample / "fields.geojson", "-o", self.out / "mission.kmz")
        yield "evaluate, 30 photos", "", filmmap("evaluate", sample / "photos", "--clean")


if __name__ == "__main__":
    parts = ("frames", "peers", "scale", "commands")
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--heavy", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    given.scratch.mkdir(exist_ok=True)
    benchmark = Benchmark(given.scratch.absolute(), given.peers, given.heavy and given.heavy.absolute())
    for part in given.only:
        for row in getattr(benchmark, part)():
            print("|", " | ".join(map(str, row)), "|", flush=True)
