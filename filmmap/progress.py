"""Work spread over threads, with progress reported as it is done."""

import json
import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

type Report = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done and the steps in all."""


@contextmanager
def reporting(progress: bool | Report) -> Iterator[Report]:
    """The caller's own function, or bars that show on a terminal when `progress` is true."""
    if callable(progress):
        yield progress
        return
    if progress and os.environ.get("FILMMAP_PROGRESS") == "json":
        yield _print_as_json
        return
    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    with bars.Progress(
        *columns, console=console, transient=True, disable=not (progress and console.is_terminal)
    ) as shown:
        tasks: dict[str, bars.TaskID] = {}

        def report(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = shown.add_task(stage)
            shown.update(tasks[stage], completed=done, total=total)

        yield report


def _print_as_json(stage: str, done: int, total: int) -> None:
    """For a program that runs the command, such as the QGIS plugin."""
    print(json.dumps({"stage": stage, "done": done, "total": total}), file=sys.stderr, flush=True)


def default_workers() -> int:
    """One for each core, up to a number whose frames fit in a laptop's memory."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, 8)


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], workers: int | None, report: Report, stage: str
) -> Iterator[Result]:
    """Results in the order of `items`. Few are under way at once, so memory is flat and Ctrl-C is quick."""
    workers = workers or default_workers()
    pool = ThreadPoolExecutor(workers)
    try:
        under_way: deque[Future[Result]] = deque(pool.submit(work, item) for item in items[: 2 * workers])
        for done in range(len(items)):
            report(stage, done, len(items))
            yield under_way.popleft().result()
            if done + 2 * workers < len(items):
                under_way.append(pool.submit(work, items[done + 2 * workers]))
        if items:
            report(stage, len(items), len(items))
    finally:
        pool.shutdown(cancel_futures=True)
