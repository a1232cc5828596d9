from pathlib import Path

import pytest

from filmmap import InputError
from filmmap.result_folder import ResultFolder, recover, result_folder


def write(path, files):
    with result_folder(path, "job") as folder:
        for name, text in files.items():
            (folder.staging / name).write_text(text)
        folder.publish()


def shown(path):
    return {file.name: file.read_text() for file in path.iterdir() if file.is_file()}


def test_stale_results_go_and_other_files_stay(tmp_path):
    write(tmp_path, {"a": "1", "b": "1"})
    (tmp_path / "mine").write_text("x")
    write(tmp_path, {"a": "2"})
    assert shown(tmp_path) == {"a": "2", "mine": "x"}


@pytest.mark.parametrize("killed", [False, True], ids=["error", "kill"])
@pytest.mark.parametrize("failing_move", range(7))
def test_a_swap_that_stops_at_any_move_is_undone(tmp_path, monkeypatch, failing_move, killed):
    write(tmp_path, {"a": "1", "b": "1"})
    moves, replace = iter(range(99)), Path.replace

    def failing(source, target):
        if next(moves) == failing_move:
            if killed:
                patch.setattr(ResultFolder, "tidy", lambda _: None)
            raise PermissionError(13, "open in another program", str(target))
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="open in another program"):
        patch.setattr(Path, "replace", failing)
        write(tmp_path, {"a": "2", "c": "2"})
    if killed:
        recover(tmp_path, "job")
    assert shown(tmp_path) == {"a": "1", "b": "1"}
    write(tmp_path, {"a": "3"})
    assert shown(tmp_path) == {"a": "3"}


def test_two_runs_cannot_share_a_folder(tmp_path):
    with result_folder(tmp_path, "job"), pytest.raises(InputError, match="another filmmap run"):
        write(tmp_path, {"a": "1"})


def test_a_manifest_lost_in_a_power_cut_stops_any_overwriting(tmp_path):
    write(tmp_path, {"a": "1"})
    (tmp_path / ".filmmap/job.json").write_bytes(bytes(40))
    with pytest.raises(InputError, match=r"job\.json: is damaged"):
        write(tmp_path, {"a": "2"})
    assert shown(tmp_path) == {"a": "1"}
