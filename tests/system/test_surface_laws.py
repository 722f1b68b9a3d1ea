"""Surfaces whose convection and emissivity vary, and radiation in degrees Celsius. The answers are
SciPy's, for equations that are written out here."""

import numpy as np
import pytest
from harness import CASES
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

SIGMA = 5.670374419e-8
CURVE = np.loadtxt(CASES / "boiling.csv", delimiter=",", skiprows=3, encoding="utf-8")
BOILING = {"convection": {"table": CURVE.tolist(), "of": "T"}, "ambient": 30}
QUIET = {"image": False, "energy": True}


def boiling(surface):
    return np.interp(surface, *CURVE.T) * (surface - 30)


def slab(wall, cells=10, conductivity=20, **rest):
    steel = {"conductivity": conductivity, "density": 8000, "specific_heat": 500}
    return {
        "grid": {"cells": [cells], "size": 0.01},
        "materials": {"steel": steel},
        "walls": {"x_max": wall},
        "probes": {"surface": [0.01]},
        "output": QUIET,
    } | rest


def cool_slab(loss, start, end, cells=10):
    """The same finite volumes. `loss` takes the surface's temperature and the time."""
    inner = 20 / (0.01 / cells)

    def rate(time, field):
        surface = brentq(lambda s: 2 * inner * (field[-1] - s) - loss(s, time), 0, 1000)
        flows = np.r_[0, -inner * np.diff(field), loss(surface, time)]
        return -np.diff(flows) / (4e6 * 0.01 / cells)

    return solve_ivp(rate, (0, end), np.full(cells, float(start)), rtol=1e-7, atol=1e-6).y[:, -1]


@pytest.mark.parametrize("method", ["explicit", "implicit"])
def test_a_boiling_curve_cools_a_slab_through_its_falling_flux(heat, method):
    exact = cool_slab(lambda s, _: boiling(s), 600, 12, cells=20)
    step = 0.004 if method == "explicit" else 0.04
    solve = {"method": method, "time_step": step, "end_time": 12}
    run = heat(slab(BOILING, cells=20, initial=600, solve=solve))
    assert exact[-1] < 250
    assert run.temperature.ravel() == pytest.approx(exact, abs=0.3)
    assert abs(run.summary["energy"]["imbalance"]) < 1e-9 * abs(run.summary["energy"]["stored"])


@pytest.mark.parametrize(("cells", "step"), [(2, 0.5), (40, 2), (10, 30)])
def test_coarse_cells_and_long_steps_get_through_a_boiling_curve(heat, cells, step):
    case = slab(BOILING, cells, initial=850, solve={"time_step": step, "end_time": 300})
    case |= {"grid": {"cells": [cells, cells], "size": 0.01}, "probes": {}}
    summary = heat(case | {"walls": {"x_max": BOILING, "y_max": BOILING}}).summary
    assert summary["energy"]["entered"] == pytest.approx(-4e6 * 1e-4 * 820, rel=1e-3)


@pytest.mark.parametrize("method", ["multigrid", "jacobi"])
def test_natural_convection_starts_from_a_coefficient_of_zero(heat, method):
    wall = {"convection": "1300*abs(T - 20)^(1/3)", "ambient": 20}
    case = slab(wall, 5, initial=20, solve={"method": method, "tolerance": 1e-10}, output={})
    case["walls"]["x_min"] = {"flux": 1e5}
    assert heat(case).summary["probes"]["surface"] == pytest.approx(20 + (1e5 / 1300) ** 0.75)


def test_a_steady_boiling_surface_on_a_conductivity_that_varies(heat):
    """Kirchhoff's potential makes the flux exact on any grid."""
    case = slab(BOILING, 3, conductivity="10 + 0.05*T", output={})
    case["walls"]["x_min"] = {"temperature": 500}
    surface = brentq(lambda s: 1000 * (500 - s) + 2.5 * (500**2 - s**2) - boiling(s), 30, 500)
    summary = heat(case).summary
    assert summary["probes"]["surface"] == pytest.approx(surface, rel=1e-8)
    assert summary["heat_flow"]["x_max"] == pytest.approx(-boiling(surface), rel=1e-8)


def test_laws_in_place_time_and_temperature_with_radiation_in_celsius(heat):
    wall = {"convection": "3e4*x*(1 + t/20)", "radiation": "0.3 + T/2000", "ambient": "t"}

    def loss(s, t):
        radiant = (0.3 + s / 2000) * SIGMA * ((s + 273.15) ** 4 - (t + 273.15) ** 4)
        return 300 * (1 + t / 20) * (s - t) + radiant

    case = slab(wall, initial=900, solve={"time_step": 0.5, "end_time": 20})
    run = heat(case | {"temperature_unit": "celsius"})
    assert run.temperature.ravel() == pytest.approx(cool_slab(loss, 900, 20), abs=0.02)
    assert not run.stderr


@pytest.mark.parametrize("solve", [{}, {"time_step": 1e4, "steps": 5}])
@pytest.mark.parametrize("flux", [0, 500])
def test_celsius_is_kelvin_less_273_15_down_to_absolute_zero(heat, solve, flux):
    def run(zero, **unit):
        wall = {"radiation": 0.9, "ambient": zero, "flux": flux}
        return heat(slab(wall, initial=zero + 900, solve=solve, output={}, **unit)).temperature

    assert run(-273.15, temperature_unit="celsius") + 273.15 == pytest.approx(run(0), abs=1e-5)


def test_explicit_steps_have_the_same_bits_on_any_split_and_after_a_restart(heat):
    case = {
        "grid": {"cells": [12, 10], "size": 0.01},
        "materials": {"steel": {"conductivity": 20, "density": 8000, "specific_heat": 500}},
        "surroundings": {"water": BOILING | {"radiation": "0.5 + 0.4*sin(300*x + t)"}},
        "regions": [{"surrounding": "water", "where": "hypot(x - 0.004, y - 0.005) < 0.002"}],
        "walls": {
            "y_max": {"flux": "1e6*exp(-((x - 0.004*t)/0.001)^2)"},
            "y_min": {"temperature": "500 + 100*cos(500*x - t)"},
        },
        "sources": [{"power_density": "1e8*(y < 0.003*t)", "box": [[0.006, 0.01], [0, 0.008]]}],
        "initial": 500,
    }
    whole = heat(case | {"solve": {"steps": 90}})
    part = heat(case | {"solve": {"steps": 37}}, ranks=2)
    rest = heat(None, "--restart", part.directory / "result.h5", "--set", "solve.steps=90")
    assert rest.checksum == whole.checksum


@pytest.mark.parametrize("solve", [{"end_time": 20}, {"time_step": 0.5, "end_time": 20}])
def test_a_coefficient_that_turns_negative_stops_the_run(heat, solve):
    wall = {"convection": "T > 300 && T < 400 ? -5 : 3000", "ambient": 30}
    run = heat(slab(wall, initial=500, solve=solve), status=1)
    assert "walls.x_max.convection is -5 at T = 3" in run.stderr and "x = 0.01," in run.stderr
    assert not (run.directory / "result.h5").exists()


def quench_by_nodes(times, count=120):
    """quench.yaml by finite differences, with a node on the axis and one on the surface."""
    radii = np.linspace(0, 0.0125, count)
    between = (radii[1:] + radii[:-1]) / 2
    capacity = 7900 * 580 * np.diff(np.r_[0, between, radii[-1]] ** 2) / 2

    def rate(_, field):
        inwards = np.diff(14.6 * field + 0.0127 / 2 * field**2) / radii[1] * between
        loss = boiling(field[-1]) + 0.8 * SIGMA * ((field[-1] + 273.15) ** 4 - 303.15**4)
        return np.diff(np.r_[0, inwards, -loss * radii[-1]]) / capacity

    start = np.full(count, 850.0)
    options = {"method": "LSODA", "lband": 1, "uband": 1, "rtol": 1e-8, "t_eval": times}
    return solve_ivp(rate, (0, times[-1]), start, **options).y[[0, -1]]


@pytest.mark.slow
def test_the_quenched_bar_agrees_with_finite_differences(heat):
    run = heat(CASES / "quench.yaml", "--set", "output.history_interval=5")
    history = np.genfromtxt(run.directory / "history.csv", delimiter=",", names=True)[1:]
    assert history["core"] == pytest.approx(quench_by_nodes(history["time"])[0], abs=1)
    early, late = (quench_by_nodes(history["time"] + shift)[1] for shift in (-0.1, 0.1))
    assert np.all((late < history["surface"]) & (history["surface"] < early))


def test_a_spray_that_falls_between_the_stages_is_warned_of(heat):
    wall = {"convection": {"table": [[0, 0], [0.5, 1e4], [0.6, 0]], "between": "hold"}}
    run = heat(slab(wall | {"ambient": 20}, initial=500, solve={"time_step": 1, "steps": 2}))
    assert "walls.x_max.convection: the time step is too long to follow it" in run.stderr
