"""Quadrat sheets as people save them."""

import numpy as np
import openpyxl
import pytest

from filmmap import InputError
from filmmap.assessment.quadrats import read_quadrats
from tests.support.measured import CODE

CLEAN = f"id,field,weight_g,depth_cm,lon,lat\nQ1,东地,7.25,30,86.5,44.255\nQ2,{CODE},0,30,86.25,44.5\n"
SAVED = {
    "gbk": CLEAN.encode("gbk"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "title and empty rows": ("2026 年样方表\n\n" + CLEAN.replace("\n", "\r\n,,,,,\r\n")).encode(),
    "capitals": CLEAN.upper().encode(),
    "chinese titles": CLEAN.replace(CLEAN.split()[0], "样方编号,地块,残膜重量（g）,取样深度(cm),经度,纬度").encode(
        "gbk"
    ),
    "degrees": CLEAN.replace("86.5,44.255", "86°30′00″E,44°15′18″N").encode(),
    "typed degrees": CLEAN.replace("86.5,44.255", "东经86°30’,44°15’18”").encode("gbk"),
    "decimal degrees": CLEAN.replace("86.5,44.255", "E86.5,44.255°N").encode(),
    "a total": (CLEAN + ",合 计,7.25,60,172.75,88.755\n").encode(),
    "code kept as text": CLEAN.replace(CODE, f"'{CODE}").encode(),
}


def read(tmp_path, content):
    (tmp_path / "q.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_quadrats(tmp_path / "q.csv")


def assert_is_the_clean_sheet(quadrats):
    assert list(quadrats["field"]) == ["东地", CODE]
    numbers = [quadrats[name] for name in ("weight_g", "area_m2", "depth_cm", "lon", "lat")]
    np.testing.assert_allclose(numbers, [[7.25, 0], [1, 1], [30, 30], [86.5, 86.25], [44.255, 44.5]])


@pytest.mark.parametrize("way", SAVED)
def test_a_sheet_reads_the_same_however_it_was_saved(tmp_path, way):
    assert_is_the_clean_sheet(read(tmp_path, SAVED[way]))


@pytest.mark.parametrize("name", ["Veë Rôbö-Seçsörâ", "5°", "ئېتىز"])
def test_utf_8_that_would_pass_for_gbk(tmp_path, name):
    assert read(tmp_path, CLEAN.replace("东地", name))["field"][0] == name


def test_a_workbook_with_a_cover_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["说明"])
    sheet = book.create_sheet()
    for row in (
        ["标题"],
        CLEAN.split()[0].split(","),
        ["Q1", "东地", 7.25, 30, 86.5, 44.255],
        ["Q2", CODE, 0, 30, 86.25, 44.5],
    ):
        sheet.append(row)
    book.save(tmp_path / "q.xlsx")
    assert_is_the_clean_sheet(read_quadrats(tmp_path / "q.xlsx"))


def test_a_merged_field_holds_for_each_row_but_a_merged_weight_does_not(tmp_path):
    book = openpyxl.Workbook()
    for row in (["field", "weight_g", "coverage_pct"], ["A", 5, 1], [None, 6, 2], ["B", 7, 1], ["B", None, 2]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("B4:B5")
    book.save(tmp_path / "q.xlsx")
    quadrats = read_quadrats(tmp_path / "q.xlsx")
    assert list(quadrats["field"]) == list("AABB")
    np.testing.assert_equal(quadrats["weight_g"], [5, 6, 7, np.nan])


def test_coverage_given_as_fractions_is_refused(tmp_path):
    with pytest.raises(InputError, match="look like fractions"):
        read(tmp_path, "field,weight_g,coverage_pct\nA,5,0.012\nB,9,0.03")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7.25", "seven", "row 2: weight_g is 'seven'"),
        ("7.25", "-1", "row 2: weight_g is -1"),
        ("7.25", '"7,250"', "row 2: weight_g .* ambiguous"),
        ("86.25,44.5", "44.5,186.25", "row 3: lat"),
        ("44.255", "44°75′", "row 2: lat is '44°75′'"),
        ("86.25,44.5", ",", "row 3: .* lon and lat"),
        ("东地", "", "row 2: field is empty"),
        ("0,30", "0,", "row 3: depth_cm is empty"),
        (CODE, "6.59001E+18", "row 3: field .* rounded"),
        ("weight_g", "mass", "no header row with a weight_g"),
        ("depth_cm", "depth_mm", "depth_mm.*depth_cm"),
        ("depth_cm", "取样深度（m）", "取样深度.*depth_cm"),
    ],
)
def test_a_bad_cell_is_named_by_row_and_column(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, CLEAN.replace(old, new))


def test_all_bad_rows_are_named_at_once(tmp_path):
    with pytest.raises(InputError, match=r"(?s)row 2: depth_cm.*row 3: depth_cm"):
        read(tmp_path, CLEAN.replace(",30,", ",deep,"))
