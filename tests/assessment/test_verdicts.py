"""Intervals, verdicts, dig sites and the kriged estimate, short of writing files."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from filmmap import InputError
from filmmap.assessment.calibration import Calibration, Imagery, papers_line
from filmmap.assessment.dig_sites import dig_sites
from filmmap.assessment.grades import Rules
from filmmap.assessment.regression import Line
from filmmap.assessment.sampling import Sample, estimate_layer, sample_fields
from filmmap.assessment.weights import Scale
from filmmap.jobs.measurements import total_up
from filmmap.layer import Layer
from tests.support.measured import ORIGIN, measurements

FIT = Calibration("ridge", 10, 30, 6, 0.9, 10, (0.05, 3), Line((2, 50), ((1, 0), (0, 4)), 1, 0.1, 0.2, 28), Imagery())


def sampled(measured):
    totals = total_up(measured, measured.pieces, 1)
    return totals.ground, sample_fields(totals.ground.fields, totals.plots, measured.observed["geometry"])


def judged(coverage, fit=FIT, spread=1.1, **options):
    fields = Layer({"coverage_pct": np.array([coverage]), "observed_m2": np.array([100.0])})
    sample = Sample(coverage / spread, coverage * spread, True)
    return Scale(fit, options.pop("rules", Rules()), **options).judge(fields, [sample], {}).rows()[0]


@given(st.floats(0, 5), st.floats(1, 3), st.floats(10, 400))
def test_a_verdict_needs_the_whole_interval_on_its_side(coverage, spread, limit):
    field = judged(coverage, spread=spread, rules=Rules().edited(limit))
    assert 0 <= field["plough_low"] <= field["plough_kg_hm2"] <= field["plough_high"]
    assert (field["verdict"] == "exceeds") == (field["plough_low"] > limit)
    assert field["verdict"] != "within" or field["plough_high"] <= limit


def test_the_depth_share_widens_the_interval_only_for_a_shallow_dig():
    shallow, deep = judged(1), judged(1, replace(FIT, depth_cm=30))
    assert shallow["plough_kg_hm2"] == pytest.approx(52 / 0.45)
    assert shallow["plough_high"] > 1.15 * shallow["weight_high"] / 0.45
    assert (deep["plough_low"], deep["plough_high"]) == pytest.approx((deep["weight_low"], deep["weight_high"]))


def test_no_field_is_cleared_on_a_calibration_that_does_not_speak_for_it():
    assert judged(0.1)["verdict"] == "within"
    outside = judged(0.1, replace(FIT, coverage_range_pct=(1, 3)))
    assert (outside["verdict"], outside["doubt"], outside["extrapolated"]) == (
        "undetermined",
        "outside_calibration",
        True,
    )
    assert outside["weight_kg_hm2"] == 7
    assert judged(0.1, in_season=False)["doubt"] == "other_season"
    assert [Imagery(month=12).same_season_as(Imagery(month=month)) for month in (1, 4, None)] == [True, False, True]


def test_the_papers_line_can_condemn_but_never_clear():
    clean, dirty = judged(1, papers_line()), judged(8, papers_line())
    assert clean["weight_kg_hm2"] == pytest.approx(13.03, abs=0.01)
    assert (clean["verdict"], clean["grade"], dirty["verdict"]) == ("undetermined", "undetermined", "exceeds")


def test_the_rules_can_be_edited():
    assert Rules().edited(limit=100).grade_breaks == (100, 200, 300, 400)
    assert Rules().edited(depth_share=0.9).shares(10) == pytest.approx((0.9, 0.66, 1))
    assert judged(0.75, rules=Rules().edited(grade_breaks="100，200, 300 400"))["grade"] == "slight"
    for option, value in (("limit", 0), ("grade_breaks", "4,3,2,1"), ("depth_share", 45), ("depth_share_low", 0.5)):
        with pytest.raises(InputError, match="--" + option.replace("_", "-")):
            Rules().edited(**{option: value})


@pytest.mark.parametrize("across", [1, 4])
def test_one_photo_or_one_corner_gives_no_verdict(across):
    measured = measurements((0.05,), across=across, spacing=8)
    large = shapely.box(*ORIGIN, *(ORIGIN + 200))
    ground, samples = sampled(
        replace(measured, fields=measured.fields.take(slice(1)).adding(geometry=np.array([large])))
    )
    assert Scale(FIT, Rules()).judge(ground.fields, samples, {})["doubt"][0] == "too_few_photos"


def test_photos_without_film_do_not_prove_that_there_is_none():
    _, (sample, unflown) = sampled(measurements((0.0,)))
    assert sample.low == 0 < sample.high < 0.01
    assert np.isnan(unflown.low)


def test_kriging_follows_a_real_trend_and_stays_inside_the_field():
    ground, samples = sampled(measurements((1.0,), across=5, slope=1.2))
    estimate, _ = estimate_layer(ground.fields, samples, 1)
    truth = 1 + 1.2 * ((estimate["x"] - ORIGIN[0]) / 75 - 0.5)
    errors = estimate["estimated_coverage_pct"] - truth
    assert errors.std() < 0.3 * truth.std()
    assert np.mean(np.abs(errors) < 2 * estimate["standard_error_pct"]) > 0.9
    assert estimate["standard_error_pct"].max() < truth.std()
    assert shapely.area(estimate["geometry"]).sum() == pytest.approx(75**2)


def test_noise_is_seldom_passed_off_as_a_pattern():
    _, samples = sampled(measurements([1.0] * 40, pieces=2))
    assert sum(sample.pattern is not None for sample in samples) <= 2


def test_dig_sites_span_the_fields_and_the_coverage():
    measured = measurements(np.linspace(0.2, 3, 12), slope=1, pieces=5)
    ground, _ = sampled(measured)
    sites = dig_sites(ground, measured.observed)
    assert (len(sites), len(set(sites["field"]))) == (40, 8)
    assert sites["coverage_pct"].min() < 0.2 < 3 < sites["coverage_pct"].max()
    assert shapely.intersects(shapely.union_all(measured.observed["geometry"]), sites["geometry"]).all()
