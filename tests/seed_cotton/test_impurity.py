import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import filmmap
from filmmap.cli import main
from filmmap.seed_cotton.counting import by_model, rate_pct, sort_pixels
from filmmap.seed_cotton.samples import by_name, in_pairs
from filmmap.seed_cotton.weighed import fit_line
from filmmap.training.lint import lint_photos, render
from tests.support.seed_cotton import heap, save_samples


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("籽棉")
    return folder, save_samples(folder, {f"0{number}": 0.02 * number for number in range(1, 7)})


def rates(made):
    return {row["sample"]: row["impurity_pct"] for row in made["samples"]}


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_block(path, white_rows, brown_rows):
    pixels = np.full((200, 200, 3), 20, np.uint8)
    pixels[:white_rows, :100] = 210
    pixels[white_rows : white_rows + brown_rows, :100] = (120, 80, 40)
    Image.fromarray(pixels).save(path)


def test_pixels_are_summed_over_sides_and_samples_as_in_the_paper(tmp_path):
    for name, rows in {"a_front": (90, 10), "a_back": (50, 0), "b": (160, 40)}.items():
        save_block(tmp_path / f"{name}.png", *rows)
    made = filmmap.impurity(tmp_path, tmp_path / "rates.csv", method="colour")
    assert rates(made) == {"a": 6.667, "b": 20} and made["pooled_pct"] == round(100 * 50 / 350, 3)
    assert [row["note"] for row in read(tmp_path / "rates.csv")] == ["", "one side only"]
    again = filmmap.impurity(tmp_path, tmp_path / "rates.csv", method="colour")
    assert again == made, "overlays are not taken for photos"


def test_the_shipped_model_finds_the_rendered_rates(rendered, tmp_path):
    folder, truth = rendered
    found = rates(filmmap.impurity(folder, tmp_path / "a.csv"))
    assert np.mean([abs(found[name] - rate) for name, rate in truth.items()]) < 0.5
    assert Image.open(tmp_path / "a_overlays" / "01_front.jpg").size == (768, 768)


@pytest.mark.parametrize("light", [(1, 1, 1), (0.5, 0.5, 0.5), (1.05, 1, 0.9)])
def test_shadows_and_gaps_are_not_impurity_in_any_light(light):
    pixels, cotton = heap()
    found = sort_pixels((pixels * light).clip(0, 255).astype(np.uint8), by_model())
    assert rate_pct(found.impurity.sum(), found.cotton.sum()) < 0.1
    assert found.cotton.sum() == pytest.approx(cotton.sum(), rel=0.01)


def test_a_phone_sized_photo_gives_the_same_rate(rendered, tmp_path):
    for path in rendered[0].glob("04_*"):
        shutil.copy(path, tmp_path / f"small {path.name}")
        Image.open(path).resize((3024, 3024), Image.Resampling.BICUBIC).save(tmp_path / path.name)
    found = rates(filmmap.impurity(tmp_path, tmp_path / "a.csv"))
    assert found["04"] == pytest.approx(found["small 04"], abs=0.2)


def test_fragments_on_real_lint_of_unseen_heaps(imagery):
    find, rng, errors = by_model(), np.random.default_rng(5), []
    for photo in list(lint_photos(imagery, "test"))[::5]:
        sample = render(*photo.clean, 0.07, rng)
        found = sort_pixels(sample.pixels, find)
        ours, true = (rate_pct(each.impurity.sum(), each.cotton.sum()) for each in (found, sample))
        errors.append(abs(ours - true))
    assert np.mean(errors) < 0.5


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("10_front 10-Back 9front 9back", {"9": 2, "10": 2}),
        ("样品1正面 样品1反面 样品2_正 样品2（背面）", {"样品1": 2, "样品2": 2}),
        ("7a 7b 8_A 8_B", {"7": 2, "8": 2}),
        ("7_1 7_2 8_1 8_2", {"7": 2, "8": 2}),
        ("7_1 7_2 7_3", {"7_1": 1, "7_2": 1, "7_3": 1}),
        ("IMG_1 IMG_2 setback", {"IMG_1": 1, "IMG_2": 1, "setback": 1}),
        ("x/front x/back y/IMG_1 y/IMG_2", {"x": 2, "y": 2}),
        ("front/1 front/2 back/1 back/2", {"1": 2, "2": 2}),
        ("a/x a/y b/x b/y", {"a": 2, "b": 2}),
        ("front back", {"lot": 2}),
    ],
)
def test_samples_are_grouped_by_name(names, expected):
    photos = [Path("lot", f"{name}.jpg") for name in names.split()]
    assert {name: len(sides) for name, sides in by_name(photos, Path("lot")).items()} == expected


@given(st.sets(st.text("ab12_正", min_size=1, max_size=4), min_size=1))
def test_every_photo_is_in_one_sample(names):
    photos = [Path("lot", f"{name}.jpg") for name in names]
    assert sorted(photo for sides in by_name(photos, Path("lot")).values() for photo in sides) == sorted(photos)


def test_pairs_follow_the_numbers():
    photos = [Path(f"IMG_{number}.jpg") for number in (11, 10, 9, 8)]
    assert in_pairs(photos, Path()) == {"IMG_8": photos[:1:-1], "IMG_10": photos[1::-1]}
    with pytest.raises(filmmap.InputError, match="3 photos cannot be taken in pairs"):
        in_pairs(photos[:3], Path())


def test_a_fit_to_weighed_rates_from_a_chinese_sheet(rendered, tmp_path):
    folder = rendered[0]
    by_area = rates(filmmap.impurity(folder, tmp_path / "a.csv"))
    rows = [f"{int(name)},20,{(1.2 * rate + 1) / 5}" for name, rate in by_area.items()][:5]
    (tmp_path / "称重.csv").write_text("\n".join(["样品编号,总质量(g),杂质质量(g)", *rows]), encoding="gbk")
    words = ["impurity", folder, "-o", tmp_path / "a.csv", "--weighed", tmp_path / "称重.csv", "--lang", "zh"]
    assert "依据 5 个样品" in CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False).stdout
    last = read(tmp_path / "a.csv")[-1]
    assert (last["sample"], last["weighed_pct"], last["note"]) == ("'06", "", "超出称重样品的范围")
    assert float(last["fitted_pct"]) == pytest.approx(1.2 * by_area["06"] + 1, abs=0.002)


def test_the_fits_error_leaves_each_sample_out():
    area, weight = np.array([3.0, 5, 6, 9, 12]), np.array([4.0, 5, 8, 9, 14])
    lines = [np.polyfit(np.delete(area, n), np.delete(weight, n), 1) for n in range(5)]
    errors = [abs(np.polyval(line, x) - y) for line, x, y in zip(lines, area, weight, strict=True)]
    assert fit_line(area, weight, Path()).mae == pytest.approx(np.mean(errors))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("1,3 2,4", "a fit needs 5"),
        ("1,3 9,4", "row 3: no one sample is named '9'"),
        ("1,3 01,4", "there twice"),
        ("1,9 2,8 3,7 4,6 5,5", "do not rise"),
        ("1,.03 2,.04 3,.05 4,.06 5,.07", "fractions"),
    ],
)
def test_a_bad_sheet_is_refused(rendered, tmp_path, rows, words):
    (tmp_path / "w.csv").write_text("\n".join(["sample,weighed_pct", *rows.split()]))
    with pytest.raises(filmmap.InputError, match=words):
        filmmap.impurity(rendered[0], tmp_path / "a.csv", weighed=tmp_path / "w.csv", method="colour")
    assert not (tmp_path / "a.csv").exists()


def test_what_is_not_cotton_gets_no_rate(rendered, sample, tmp_path):
    (tmp_path / "1_front.jpg").write_text("broken")
    Image.new("RGB", (64, 64), (15, 15, 15)).save(tmp_path / "cloth.png")
    shutil.copy(sample / "photos" / "DJI_0001.JPG", tmp_path)
    with pytest.raises(filmmap.InputError, match="no photo can be used"):
        filmmap.impurity(tmp_path, tmp_path / "a.csv")
    shutil.copy(rendered[0] / "01_back.jpg", tmp_path / "1_back.jpg")
    first, *others = filmmap.impurity(tmp_path, tmp_path / "a.csv")["samples"]
    assert first["impurity_pct"] > 0 and "1_front.jpg: unreadable" in first["note"] and "one side" in first["note"]
    assert [row["impurity_pct"] for row in others] == [None, None]


def test_a_users_file_is_not_overwritten(rendered, tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(filmmap.InputError, match="did not write this file"):
        filmmap.impurity(rendered[0], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "mine"
