"""Every method on the back end under test, on several ranks and across a restart, against `cpu`
on one rank. Other tests hold `cpu` to exact answers."""

import numpy as np
import pytest
from harness import BACKEND

PLATE = {
    "grid": {"nodes": [101, 67]},
    "walls": {"all": {"temperature": 100}, "y_min": {"temperature": 0}},
    "initial": "wall_mean",
}

BRICK = {
    "grid": {"cells": [19, 14, 11], "size": [1.3, 1, 0.7]},
    "walls": {"x_min": "periodic", "x_max": "periodic", "z_min": {"temperature": 3}},
    "initial": "sin(5*x) + y*z",
}

# Everything that a cell can have: materials, a surrounding, a source, and walls of each kind.
DEVICE = {
    "grid": {"cells": [23, 13, 9], "size": [0.23, 0.17, 0.1]},
    "materials": {
        "board": {"conductivity": [20, 7, 0.3], "density": 19, "specific_heat": 11},
        "chip": {"conductivity": 130, "density": 23, "specific_heat": 70},
    },
    "surroundings": {"air": {"convection": 35, "ambient": 290}},
    "regions": [
        {"material": "chip", "box": [[0.05, 0.15], [0.03, 0.1], [0, 0.06]], "initial": 350},
        {"surrounding": "air", "where": "(x-0.2)^2 + (y-0.1)^2 < 0.0007"},
    ],
    "walls": {
        "x_min": {"temperature": "300 + 50*y"},
        "y_max": {"flux": 500},
        "z_max": {"convection": 750, "radiation": 0.9, "ambient": 300},
    },
    "initial": "300 + 20*x",
    "sources": [{"power_density": "1e5*exp(-x)"}],
    "probes": {"inside": [0.1, 0.07, 0.03]},
}

# Formulas that the device evaluates, with every function that vendors round in their own ways.
FORMULAS = DEVICE | {
    "surroundings": {"air": {"convection": "9*abs(T - 290)^0.25 + erfc(9*x)", "ambient": 290}},
    "walls": {
        "x_min": {"temperature": "300 + 50*sin(40*y - 9*t) + atan2(z, 1 + t) + tanh(y + t)"},
        "y_max": {"flux": "5e4*exp(-((x - t)/0.03)^2) + log(1 + x*t) + erf(t - z)"},
        "z_max": {
            "radiation": {"table": [[290, 0.2], [330, 0.9]], "of": "T"},
            "ambient": "300 + t",
        },
    },
    "sources": [{"power_density": "1e5*cos(30*x + t)"}],
}

CASES = {"plate": PLATE, "brick": BRICK, "device": DEVICE, "formulas": FORMULAS}


def on_cpu(heat, case):
    return heat(case, "--backend", "cpu", "--depth", 1)


def in_two_halves(heat, case, steps):
    first = heat(case, "--set", f"solve.steps={steps // 2}", ranks=3)
    restart = first.directory / "result.h5"
    return heat(None, "--restart", restart, "--set", f"solve.steps={steps}", ranks=2)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("brick", "explicit"),
        ("brick", "jacobi"),
        ("device", "explicit"),
        ("device", "jacobi"),
        ("formulas", "explicit"),
    ],
)
def test_sweeps_have_the_checksum_of_cpu(heat, name, method):
    case = CASES[name] | {"solve": {"method": method, "steps": 30}}
    run, reference = in_two_halves(heat, case, 30), on_cpu(heat, case)
    assert run.summary["run"]["backend"] == BACKEND
    assert run.checksum == reference.checksum
    assert run.summary["residual"] == reference.summary["residual"]
    np.testing.assert_array_equal(run.temperature, reference.temperature)


def test_jacobi_stops_at_the_sweep_where_cpu_does(heat):
    case = PLATE | {"solve": {"method": "jacobi", "tolerance": 0.1}}
    run, reference = heat(case, ranks=2), on_cpu(heat, case)
    assert run.summary["status"] == "converged"
    assert run.summary["steps"] == reference.summary["steps"] > 100
    assert run.checksum == reference.checksum


def assert_same_answer(run, reference, parts=("heat_flow", "probes")):
    np.testing.assert_allclose(run.temperature, reference.temperature, rtol=1e-7, atol=1e-7)
    for part in parts:
        assert reference.summary[part]
        assert run.summary[part] == pytest.approx(reference.summary[part], rel=1e-5)


@pytest.mark.parametrize(("name", "parts"), [("plate", []), ("device", ["heat_flow", "probes"])])
def test_multigrid_agrees_with_cpu(heat, name, parts):
    case = CASES[name] | {"solve": {"method": "multigrid", "tolerance": 1e-11}}
    run, reference = heat(case, ranks=2), on_cpu(heat, case)
    assert_same_answer(run, reference, parts)
    # CG would mend a wrong preconditioner, but slowly.
    assert run.summary["steps"] <= 1.5 * reference.summary["steps"]


def test_implicit_steps_agree_with_cpu(heat):
    case = DEVICE | {"solve": {"method": "implicit", "time_step": 0.01, "steps": 2}}
    assert_same_answer(in_two_halves(heat, case, 2), on_cpu(heat, case))


def test_a_model_without_pointers_stages_its_halos_and_says_so(heat):
    case = BRICK | {"solve": {"steps": 2}}
    run = heat(case, ranks=2).summary["run"]
    says_so = "no pointers" in run["halo_reason"]
    assert says_so == (BACKEND == "opencl")
    if says_so:
        assert run["halo"] == "staged"
        assert "no pointers" in heat(case, "--halo", "direct", ranks=2, status=2).stderr
