"""A survey that is killed and run again, and one on a real dask scheduler with two worker processes."""

import subprocess
import sys

import pytest
import shapely
from distributed import Client

import filmmap
from filmmap import InputError
from filmmap.mapping import cluster
from tests.support.ground import Photo, mosaic_of, save_raster, scatter
from tests.support.reading import read_layer

FRAMES = 10


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    for number in range(FRAMES):
        photo = Photo(20 * number, size=(400, 300), focal=1100)
        photo.save(folder / f"{number}.JPG", scatter(photo.footprint(), number))
    Photo(-20, size=(400, 300)).save(folder / "cut.JPG").write_bytes((folder / "cut.JPG").read_bytes()[:3000])
    area = shapely.box(0, 10, 7, 11)
    save_raster(folder / "mosaic.tif", *mosaic_of(scatter(area), area, 4538), 4538)
    return folder


@pytest.fixture(scope="module")
def expected(card, perfect, tmp_path_factory):
    out = tmp_path_factory.mktemp("local")
    summary = filmmap.survey(card, out, model=perfect)
    assert summary["pieces"] > 50 and list(summary["skipped"]) == ["cut.JPG"]
    return result_in(out, summary)


def result_in(out, summary):
    pieces = read_layer(out, "pieces")
    return summary | {"frames_reused": None}, shapely.to_wkb(pieces["geometry"]).tolist(), pieces["score"].tolist()


def test_a_killed_survey_goes_on_where_it_was(card, perfect, expected, tmp_path):
    dying = """
import os, sys, filmmap
filmmap.survey(*sys.argv[1:3], model=sys.argv[3], workers=1,
               progress=lambda stage, done, total: stage == "Finding film" and done == 6 and os._exit(9))
"""
    assert subprocess.run([sys.executable, "-c", dying, card, tmp_path, perfect]).returncode == 9
    assert not (tmp_path / "summary.json").exists()
    summary = filmmap.survey(card, tmp_path, model=perfect)
    assert 6 <= summary["frames_reused"] <= 8
    assert result_in(tmp_path, summary) == expected


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address, and its workers. They run in another folder, as on another machine."""
    where, quiet = tmp_path / "scheduler.json", {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", where]
    command = [sys.executable, "-m", "dask"]
    started = [subprocess.Popen([*command, "scheduler", "--port", "0", *shared], **quiet)]
    worker = [*command, "worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path, *shared]
    started += [subprocess.Popen(worker, **quiet) for _ in range(2)]
    try:
        with Client(scheduler_file=str(where), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, 120)
            yield client, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_result_though_workers_die(card, perfect, expected, dask, tmp_path, monkeypatch):
    client, workers = dask
    monkeypatch.chdir(card.parent)
    options = {"model": perfect, "scheduler": client.scheduler.address}
    assert result_in(tmp_path / "a", filmmap.survey(card.name, tmp_path / "a", **options)) == expected
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def kill_one(stage, done, total):
        if (stage, done) == ("Finding film", 2):
            workers[0].kill()

    assert result_in(tmp_path / "b", filmmap.survey(card, tmp_path / "b", progress=kill_one, **options)) == expected
    assert len(client.nthreads()) == 1

    def hide_a_photo(stage, done, total):
        if (stage, done) == ("Finding film", 0) and (card / "9.JPG").exists():
            (card / "9.JPG").rename(tmp_path / "9.JPG")

    with pytest.raises(InputError, match=r"9\.JPG: a worker cannot see it"):
        filmmap.survey(card, tmp_path / "c", progress=hide_a_photo, **options)
    (tmp_path / "9.JPG").rename(card / "9.JPG")

    monkeypatch.setattr(cluster, "_PATIENCE_S", 2)
    with pytest.raises(InputError, match="has no workers"):
        filmmap.survey(card, tmp_path / "d", progress=lambda *_: workers[1].kill(), **options)
