import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

import filmmap
from filmmap import InputError
from filmmap.assessment.calibration import Imagery
from filmmap.assessment.calibration_file import as_document, from_document, read_calibration
from filmmap.assessment.fitting import fit_calibration
from filmmap.assessment.matching import Ground, match_quadrats
from filmmap.assessment.quadrats import COLUMNS
from filmmap.assessment.regression import RIDGE_PENALTIES, fit_line
from filmmap.jobs.measurements import total_up
from filmmap.language import Wording
from filmmap.layer import Layer
from filmmap.outputs.statements import calibration_lines
from filmmap.sources.crs import WGS84, reprojected
from tests.support.measured import GRID, ORIGIN, measurements, quadrats, write_sheet

SIX = (0.2, 0.5, 0.9, 1.4, 2.0, 2.6)


def matched(rows, ground=None):
    rows = [{"area_m2": 1, "depth_cm": 10, "row": number} | row for number, row in enumerate(rows, 2)]
    return match_quadrats(Layer.from_rows(rows, **COLUMNS), ground, Wording())


def fitted(rows, ground=None, **options):
    return fit_calibration(matched(rows, ground), "q.csv", Imagery(), 0.45, **options)


@pytest.fixture(scope="module")
def ground() -> Ground:
    measured = measurements()
    return total_up(measured, measured.pieces, 1).ground


def at(east, north):
    point = reprojected(shapely.Point(ORIGIN + np.array([east, north])), GRID, WGS84)
    return {"lon": point.x, "lat": point.y}


def test_the_file_holds_the_line_the_comparison_and_every_row_left_out(tmp_path):
    rows = quadrats(SIX, "coverage")
    rows[3]["weight_g"] = ""
    made = filmmap.calibrate(write_sheet(tmp_path / "q.csv", rows), tmp_path / "c.json")
    stored = json.loads((tmp_path / "c.json").read_text(encoding="utf-8"))
    assert (stored["format"], stored["model"], stored["depth_cm"], stored["n"]) == (1, "ridge", 10, 29)
    assert stored["line"]["coefficients"][1] == pytest.approx(50, rel=0.05)
    assert [score["model"] for score in stored["compared"]] == ["ridge", "linear", "random_forest", "svr"]
    assert stored["left_out"] == ["row 5, weight_g is empty (Q4)"]
    assert as_document(read_calibration(tmp_path / "c.json")).items() <= made.items()
    assert Image.open(tmp_path / "c.png").width > 1000


def test_a_file_of_the_users_is_not_overwritten(tmp_path):
    (tmp_path / "c.png").write_text("mine")
    with pytest.raises(InputError, match=r"c\.png: filmmap did not write"):
        filmmap.calibrate(write_sheet(tmp_path / "q.csv", quadrats(by="coverage")), tmp_path / "c.json")
    assert (tmp_path / "c.png").read_text() == "mine"


def test_weights_that_coverage_does_not_predict_are_refused():
    rows = quadrats(SIX, "coverage")
    for seed in range(10):
        weights = np.random.default_rng(seed).permutation([row["weight_g"] for row in rows])
        with pytest.raises(InputError, match="no better than the plain mean"):
            fitted([row | {"weight_g": weight} for row, weight in zip(rows, weights, strict=True)])
    with pytest.raises(InputError, match="no better than the plain mean"):
        fitted([row | {"weight_g": 0} for row in rows])


def test_validation_leaves_out_whole_fields():
    """Three fields, one far off the others' line: split by quadrat, this would score well."""
    rows = quadrats((0.5, 1.0, 3.0), "coverage")
    rows = [row | {"weight_g": row["weight_g"] * (4 if row["field"] == "F2" else 1)} for row in rows]
    with pytest.raises(InputError, match="fields left out"):
        fitted(rows)


def test_area_and_depth_are_allowed_for():
    rows = quadrats(SIX, "coverage")
    otherwise = [row | {"weight_g": row["weight_g"] / 0.45 / 4, "depth_cm": 30, "area_m2": 0.25} for row in rows[::3]]
    mixed = fitted([*otherwise, *rows[1::3], *rows[2::3]])
    assert mixed.depth_cm == 10
    assert mixed.line.coefficients == pytest.approx(fitted(rows).line.coefficients)


def test_a_quadrat_is_matched_by_the_surest_way_that_it_offers(ground):
    places = [
        {"coverage_pct": 9, "photo": "DJI_0001.JPG"},
        {"photo": "D:\\card\\dji_0017"} | at(7, 7),
        at(70 + 10, 9),
        at(70 + 15, 15),
        at(0, 500),
        {"photo": "other.jpg"},
    ]
    found = matched([{"field": "F", "weight_g": 1} | place for place in places], ground)
    assert list(found["matched_by"]) == ["sheet", "photo", "site", "field", None, None]
    assert found["coverage_pct"][[0, 1, 3]].tolist() == [
        9,
        ground.frames["coverage_pct"][17],
        ground.fields["coverage_pct"][1],
    ]
    assert "row 6, lon and lat" in found["reason"][4]
    assert "row 7, photo other.jpg" in found["reason"][5]


def test_quadrats_placed_by_gps_are_fitted_as_field_means(ground):
    rows = [row | {"photo": None} | at(70 * (n // 5) + 7.5, 7.5 + 15 * (n % 4)) for n, row in enumerate(quadrats())]
    fit = fitted(rows, ground)
    assert (fit.n, len(fit.points)) == (20, 4)
    assert fit.line.coefficients[1] == pytest.approx(50, rel=0.15)


def test_a_covariate_is_used_where_it_helps_and_is_known():
    years = dict(zip(("F1", "F2", "F3", "F4", "F5", "F6"), (30, 5, 25, 2, 20, 10), strict=True))
    rows = [
        row | {"years_mulched": years[row["field"]], "weight_g": row["weight_g"] + 0.2 * years[row["field"]]}
        for row in quadrats(SIX, "coverage")
    ]
    fit = fitted(rows, covariates=["years_mulched"])
    weight, _, _ = fit.weight(np.ones(3), {"years_mulched": np.array([0, 20, np.nan])}, of_field_mean=True)
    assert weight[:2] == pytest.approx([52, 92], rel=0.12)
    assert weight[2] == pytest.approx(sum(fit.line.coefficients))
    assert from_document(as_document(fit), "c.json") == fit
    with pytest.raises(InputError, match="row 2: has no soil"):
        fitted(rows, covariates=["soil"])


DOCUMENT = as_document(
    fitted(
        [
            row | ({"soil": "sand", "weight_g": row["weight_g"] + 4} if n // 5 % 2 else {"soil": "clay"})
            for n, row in enumerate(quadrats(SIX, "coverage"))
        ],
        covariates=["soil"],
    )
)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)


@settings(max_examples=400)
@given(st.data())
def test_a_damaged_calibration_is_refused_or_still_gives_ordered_weights(data):
    document = holder = json.loads(json.dumps(DOCUMENT))
    while True:
        key = data.draw(st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.booleans())):
            break
        holder = holder[key]
    holder[key] = data.draw(JSON | st.floats(-10, 10))
    try:
        fit = from_document(document, "c.json")
    except InputError as error:
        assert str(error).startswith("c.json: ")
        return
    weight, low, high = fit.weight(np.array([0, 1, 100.0]), {"soil": np.array(["sand", "clay", None])}, True)
    slack = 1e-6 * (1 + max(fit.line.offset, fit.covariate_line.offset if fit.covariate_line else 0))
    assert ((low >= 0) & (low <= weight + slack) & (weight <= high + slack) & np.isfinite(high)).all()
    assert calibration_lines(as_document(fit), Wording())


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"\x80\x04pickle", "not a calibration"), (b"[" * 100_000, "not a calibration"), (b'{"format": 2}', "format 2")],
    ids=["pickle", "nested", "newer"],
)
def test_what_is_not_a_calibration_is_named(tmp_path, content, message):
    (tmp_path / "c.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_calibration(tmp_path / "c.json")


@pytest.mark.parametrize("penalty", RIDGE_PENALTIES)
def test_the_line_is_scikit_learns_ridge_on_standardised_terms(penalty):
    rng = np.random.default_rng(0)
    terms = np.column_stack([np.ones(40), rng.uniform(0.1, 3, 40), rng.uniform(5, 25, 40)])
    weight = terms @ [4, 55, 1] * rng.lognormal(0, 0.05, 40)
    line = fit_line(terms, terms, weight, np.arange(40) % 8, penalty)
    trust = (terms @ line.coefficients + line.offset) ** -2
    standard = StandardScaler().fit_transform(terms[:, 1:], sample_weight=trust)
    expected = Ridge(penalty).fit(standard, weight, trust / trust.sum()).predict(standard)
    np.testing.assert_allclose(terms @ line.coefficients, expected, rtol=2e-3)
