"""Formulas in space and t, which the device integrates. With no conduction to speak of, a cell's
temperature is the time integral of what it gets."""

import numpy as np
import pytest
from refusal import assert_refused
from scipy.special import erf

X = (np.arange(200) + 0.5) / 200
SPOT = "exp(-((x - 0.1 - 0.8*t)/0.02)^2)"
STILL = {"still": {"conductivity": 1e-20, "density": 1, "specific_heat": 1}}
SOLVES = [{"method": "explicit", "time_step": 0.003}, {"time_step": 0.07}, {"time_step": 1}]


def passage(start, end):
    before, after = (erf((0.1 + 0.8 * t - X) / 0.02) for t in (start, end))
    return 0.025 * np.sqrt(np.pi) / 2 * (after - before)


LOADS = {
    SPOT: passage(0, 1),
    f"t > 0.31 && t < 0.52 ? {SPOT} : 0": passage(0.31, 0.52),
    "abs(x - 2*t) < 0.01": (X + 0.01 - np.maximum(X - 0.01, 0)) / 2,
    "sin(9*x)^2 * t^5 + cos(40*t - x)": np.sin(9 * X) ** 2 / 6 + (np.sin(40 - X) + np.sin(X)) / 40,
}


@pytest.mark.parametrize("solve", SOLVES)
@pytest.mark.parametrize("load", LOADS)
def test_each_cell_gets_the_integral_of_a_density(heat, load, solve):
    case = {
        "grid": {"cells": [200], "size": 1},
        "materials": STILL,
        "solve": solve | {"end_time": 1},
        "sources": [{"power_density": load}],
        "output": {"energy": True, "image": False},
    }
    run = heat(case)
    assert run.temperature.ravel() == pytest.approx(LOADS[load], rel=1e-8, abs=1e-11)
    assert run.summary["energy"]["generated"] == pytest.approx(LOADS[load].mean(), rel=1e-9)


def test_each_face_gets_the_integral_of_a_flux_on_two_ranks(heat):
    case = {
        "grid": {"cells": [200, 60, 1], "size": 1},
        "materials": STILL,
        "walls": {"z_max": {"flux": f"{SPOT} * exp(-((y - 0.4)/0.05)^2)"}},
        "solve": SOLVES[0] | {"end_time": 1},
    }
    across = np.exp(-((((np.arange(60) + 0.5) / 60 - 0.4) / 0.05) ** 2))
    run = heat(case, ranks=2)
    assert run.temperature[0] == pytest.approx(np.outer(across, LOADS[SPOT]), rel=1e-9, abs=1e-12)


def test_a_density_and_a_scale_in_time_are_integrated_as_a_product(heat):
    case = {"grid": {"cells": [2]}, "solve": {"time_step": 3, "steps": 1}}
    source = {"power_density": "t", "scale": "t"}
    assert heat(case | {"sources": [source]}).temperature == pytest.approx(9)
    source["scale"] = {"table": [[0, 1]]}
    assert_refused(heat, case | {"sources": [source]}, "cannot both depend on t")
