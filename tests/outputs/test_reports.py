"""report.pdf, report.xlsx and the dig list."""

import csv
import shutil
import subprocess

import openpyxl
import pytest

from filmmap import InputError
from filmmap.language import chinese
from filmmap.outputs import font
from filmmap.outputs.spreadsheet import as_text
from filmmap.outputs.typesetting import printable
from tests.support.measured import CODE, HOSTILE

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler-utils")


def poppler(*command):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def table(sheet):
    header, *rows = sheet.values
    return [dict(zip(header, row, strict=True)) for row in rows]


@needs_poppler
def test_the_pdf_leads_with_verdicts_and_carries_its_own_font(survey):
    path = survey[0] / "report.pdf"
    text = "".join(poppler("pdftotext", "-raw", path, "-").split())
    parts = ["调查结论", CODE[:-1], "地块分布图", "覆盖率估计值", "回归方法", "识别结果示例", "方法与局限", "审核人"]
    assert sorted(parts, key=text.index) == parts
    assert all("".join(name.split()) in text for name in (*HOSTILE[:3], "东[U+1F600]"))
    fonts = poppler("pdffonts", path).splitlines()[2:]
    assert fonts
    assert all(line.split()[-5] == "yes" for line in fonts)
    assert len(poppler("pdfimages", "-list", path).splitlines()) >= 2 + 2


@needs_poppler
def test_the_papers_assumed_units_are_on_the_first_page_and_in_the_workbook(by_paper):
    assert "units are assumed" in " ".join(poppler("pdftotext", "-l", "1", by_paper / "report.pdf", "-").split())
    assert "units are assumed" in table(openpyxl.load_workbook(by_paper / "report.xlsx")["Fields"])[0]["Notes"]


def test_the_font_has_every_letter_of_the_chinese_wording():
    assert "[U+" not in printable("".join(chinese().values()) + "≤≥–…·²亩垚塱")


def test_a_missing_font_is_said_plainly(monkeypatch):
    monkeypatch.setattr(font, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="font is missing"):
        font.font_file()


def test_the_workbook_has_a_row_a_parcel_in_mu_with_codes_as_text(survey):
    book = openpyxl.load_workbook(survey[0] / "report.xlsx")
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    parcels = table(book["地块"])
    assert [row["地块"] for row in parcels] == [*HOSTILE, "Unflown"]
    assert (parcels[0]["DKBM"], parcels[0]["面积 (亩)"]) == (CODE, pytest.approx(5.4))
    for row, field in zip(parcels[:4], survey[1]["fields"], strict=False):
        assert row["残膜量（0-30 cm） (kg/亩)"] == pytest.approx(field["plough_kg_hm2"] / 15)
        assert sum(row[f"碎片数 {size} cm²"] for size in ("< 4", "4–25", "> 25")) == row["碎片数"] == 320
    assert parcels[0]["碎片数 < 4 cm²"] > parcels[3]["碎片数 < 4 cm²"]
    assert (parcels[4]["结论"], parcels[4]["碎片数"]) == ("未调查", None)

    east, west, total = table(book["按村汇总"])
    assert [(row["村"], row["地块"], row["未调查"]) for row in (east, west, total)] == [
        ("东村", 3, 1),
        ("=西村", 2, 0),
        ("合计", 5, 1),
    ]
    kg = [field["plough_kg_hm2"] * 0.36 for field in survey[1]["fields"][:4]]
    assert [row["已调查地块残膜总量 (kg)"] for row in (east, total)] == pytest.approx([kg[0] + kg[2], sum(kg)])


def test_a_csv_cell_is_never_run_or_rounded(survey):
    with (survey[0] / "dig_list.csv").open(encoding="utf-8-sig") as file:
        assert {row["地块"] for row in csv.DictReader(file)} == {"'=1+1", *HOSTILE[1:]}
    assert [as_text(value) for value in (CODE, "007", "12", -3.5)] == [f"'{CODE}", "'007", "12", -3.5]
