"""Published and exact answers, by `multigrid`."""

import math

import pytest
from harness import CASES, TEST_DATA

DRIVEN = {"x_min": {"temperature": 1}, "x_max": {"temperature": 0}}


def test_plate_reaches_the_answer_of_a_direct_solve(heat):
    flags = ["--set", "solve.method=multigrid", "--set", "solve.tolerance=1e-12"]
    summary = heat(CASES / "plate.yaml", *flags, ranks=2).summary
    assert summary["probes"]["centre"] == pytest.approx(50.29915431, abs=1e-8)
    assert summary["status"] == "converged"
    assert summary["steps"] == summary["solver_iterations"] <= 18


def test_nafems_t2_radiating_bar(heat):
    summary = heat(CASES / "nafems-t2.yaml").summary
    assert summary["probes"]["end"] == pytest.approx(927.004, abs=5e-4)


def test_nafems_t4_convecting_plate(heat):
    summary = heat(CASES / "nafems-t4.yaml").summary
    assert summary["probes"]["E"] == pytest.approx(18.254, abs=5e-4)
    assert summary["heat_flow"]["y_min"] == pytest.approx(10283.79, abs=5e-3)


def test_iso_10211_roof(heat):
    summary = heat(CASES / "iso10211-2.yaml", ranks=2).summary
    published = [7.1, 0.8, 7.9, 6.3, 0.8, 16.4, 16.3, 16.8, 18.3]
    assert [summary["probes"][name] for name in "ABCDEFGHI"] == pytest.approx(published, abs=0.1)
    assert summary["heat_flow"]["y_min"] == pytest.approx(9.489284, abs=1e-6)


def test_iso_10211_iron_bar(heat):
    summary = heat(CASES / "iso10211-4.yaml").summary
    assert summary["heat_flow"]["room"] == pytest.approx(0.535534, abs=1e-6)
    assert summary["probes"]["bar_end"] == pytest.approx(0.812, abs=5e-4)


def two_materials(cells, where):
    return {
        "grid": {"cells": cells, "size": [1] * len(cells)},
        "materials": {"a": {"conductivity": 1}, "b": {"conductivity": 10}},
        "regions": [{"material": "b", "where": where}],
        "walls": DRIVEN,
    }


@pytest.mark.parametrize(("where", "exact"), [("x < 0.5", 20 / 11), ("z < 0.5", 5.5)])
def test_layers_in_series_and_in_parallel(heat, where, exact):
    summary = heat(two_materials([18, 7, 10], where)).summary
    assert summary["effective_conductivity"] == pytest.approx(exact, rel=1e-8)


@pytest.mark.parametrize(("n", "expected"), [(32, 3.025), (128, 3.115), (512, 3.146)])
def test_checkerboard_approaches_the_root_of_ten(heat, n, expected):
    summary = heat(two_materials([n, n], "(x - 0.5)*(y - 0.5) > 0")).summary
    assert summary["effective_conductivity"] == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(("watts", "ambient"), [(1e5, 0), (400, 293), (1e-4, 3)])
def test_body_that_can_only_radiate_settles_from_absolute_zero(heat, watts, ambient):
    case = {
        "grid": {"cells": [40, 30], "size": [0.2, 1]},
        "materials": {"a": {"conductivity": 30}},
        "walls": {"x_max": {"radiation": 0.8, "ambient": ambient}},
        "sources": [{"power": watts}],
        "probes": {"skin": [0.2, 0.5]},
    }
    summary = heat(case).summary
    skin = math.pow(watts / (0.8 * 5.670374419e-8) + ambient**4, 0.25)
    assert summary["probes"]["skin"] == pytest.approx(skin, rel=1e-7)
    assert summary["heat_flow"]["x_max"] == pytest.approx(-watts, rel=1e-6)


@pytest.mark.slow
@pytest.mark.skipif(TEST_DATA is None, reason="no test data")
def test_electrode_to_six_digits_in_few_iterations(heat):
    flags = ["--set", f"grid.image={TEST_DATA.resolve() / 'voxels' / 'electrode.tiff'}"]
    flags += ["--set", "solve.tolerance=3e-8", "--set", "output.fields=false"]
    summary = heat(CASES / "electrode.yaml", *flags).summary
    assert summary["effective_conductivity"] == pytest.approx(2.3414379, abs=2e-6)
    assert summary["solver_iterations"] <= 30
    assert summary["run"]["bytes_per_rank"] <= 72 * 256**3
