"""The long run of tests/test_fuzzing.py: python -m tests.benchmarks.fuzzing SECONDS [PARSER...]"""

import itertools
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

from tests.support.fuzzing import PARSERS, try_case


def fuzz(parser, seconds, folder):
    """Each kind of failure is printed once, with the seed that repeats it."""
    failures, slowest, start, cpu_start = Counter(), 0, time.monotonic(), time.process_time()
    for seed in itertools.takewhile(lambda _: time.monotonic() - start < seconds, itertools.count()):
        case_start = time.process_time()
        try:
            try_case(parser, seed, folder)
        except Exception as error:
            ours = [at for at in traceback.extract_tb(error.__traceback__) if "site-packages" not in at.filename]
            kind = f"{type(error).__name__} at {Path(ours[-1].filename).name}:{ours[-1].lineno}"
            if not failures[kind]:
                print(f"{parser} seed {seed}: {kind}: {ascii(error)[:150]}", flush=True)
            failures[kind] += 1
        slowest = max(slowest, time.process_time() - case_start)
    cost = f"{seconds:g} s ({time.process_time() - cpu_start:.0f} CPU s), the slowest in {slowest:.1f} s"
    print(f"{parser}: {seed + 1} cases in {cost}; {failures.total()} failed", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[2:] or PARSERS:
            fuzz(name, float(sys.argv[1]), Path(scratch))
