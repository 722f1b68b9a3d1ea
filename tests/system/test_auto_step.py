"""`time_step: auto`. The answers are exact in time on the case's own grid, so all that a run may be
off by is the error of its steps."""

import json

import h5py
import numpy as np
import pytest
import scipy.integrate
import scipy.linalg
from refusal import assert_refused
from test_monitors import history

CELLS = 20
CENTRES = (np.arange(CELLS) + 0.5) / CELLS


def bar(wall, end_time, accuracy=None, **more):
    """Of length, conductivity and capacity 1, held at x = 0, with a probe in every cell."""
    return {
        "grid": {"cells": [CELLS], "size": 1},
        "walls": {"x_min": {"temperature": wall}},
        "probes": {f"p{n}": [x] for n, x in enumerate(CENTRES)},
        "solve": {"time_step": "auto", "end_time": end_time, "accuracy": accuracy},
        "output": {"fields": False},
    } | more


def bar_matrix():
    matrix = np.eye(CELLS, k=1) + np.eye(CELLS, k=-1) - 2 * np.eye(CELLS)
    matrix[0, 0], matrix[-1, -1] = -3, -1
    return matrix * CELLS**2


def fields(run):
    columns = history(run)
    return columns["time"], np.array([columns[f"p{n}"] for n in range(CELLS)]).T


def after_jump(times):
    """From 0, when the wall went to 1 at t = 0."""
    rates, modes = scipy.linalg.eigh(bar_matrix())
    return 1 - np.exp(np.outer(np.maximum(times, 0), rates)) * modes.sum(axis=0) @ modes.T


def integrated(gain, times, since, longest_step):
    """By SciPy's LSODA, for a bar that is at 0 until `since`."""
    matrix = bar_matrix()
    return scipy.integrate.odeint(
        lambda field, t: matrix @ field + gain(t),
        np.zeros(CELLS),
        [since, *np.maximum(times, since)],
        rtol=1e-9,
        atol=1e-9,
        hmax=longest_step,
        mxstep=100000,
    )[1:]


@pytest.mark.parametrize(("accuracy", "most_steps"), [(1, 40), (None, 100), (0.001, 900)])
def test_a_sudden_start_is_within_the_accuracy_at_every_step(heat, accuracy, most_steps):
    run = heat(bar(100, 1000, accuracy))
    times, found = fields(run)
    allowed = accuracy or 0.1
    assert allowed / 100 < np.abs(found - 100 * after_jump(times)).max() <= allowed
    assert times[-1] == 1000
    assert run.summary["steps"] <= most_steps
    assert abs(run.summary["energy"]["imbalance"]) < 1e-6


def test_steps_land_on_a_short_late_pulse_of_a_wall(heat):
    run = heat(bar("t >= 700 && t < 700.01 ? 50 : 0", 1000))
    times, found = fields(run)
    assert [np.abs(times - switch).min() for switch in (700, 700.01)] == pytest.approx(
        [0, 0], abs=1e-12
    )
    exact = 50 * (after_jump(times - 700) - after_jump(times - 700.01))
    assert np.abs(found - exact).max() <= 0.05
    assert run.stderr == ""


@pytest.mark.parametrize("width", [0.003, 0.3])
def test_a_smooth_late_pulse_is_not_stepped_over(heat, width):
    source = {"power_density": 1 / width, "scale": f"exp(-((t - 40) / {width})^2)"}
    times, found = fields(heat(bar(0, 100, sources=[source])))
    near = times < 45
    exact = integrated(
        lambda t: np.exp(-(((t - 40) / width) ** 2)) / width, times[near], 40 - 8 * width, width
    )
    assert exact.max() > 0.8
    assert np.abs(found[near] - exact).max() <= 1e-3 * exact.max()


@pytest.mark.parametrize(
    "wall",
    [
        {"convection": "T*exp(-((t - late)/0.05)^2)", "ambient": 100},
        {"temperature": "abs(x - (t - late)) < 0.1 ? 100 : 10"},
        {"temperature": "10 + 100*exp(-((x - 0.25)/0.03)^2 - ((t - late)/0.05)^2)"},
    ],
    ids=["with T", "a moving edge", "a spot"],
)
def test_a_late_visit_to_a_wall_is_not_stepped_over(heat, wall):
    def after(late, **solve):
        case = {"grid": {"cells": [6, 3], "size": 1}, "walls": {"y_max": wall}, "initial": 10}
        case |= {"parameters": {"late": late}, "solve": {"end_time": late + 0.3} | solve}
        return heat(case).temperature

    fine = after(0.3, method="explicit", time_step=1e-4)
    assert fine.max() > 11
    assert after(500, time_step="auto") == pytest.approx(fine, abs=0.1)


def test_an_edge_that_never_moves_needs_no_endless_steps(heat):
    case = {"grid": {"cells": [4, 4], "size": 1}, "sources": [{"power_density": "max(x*t, y*t)"}]}
    solve = {"time_step": "auto", "end_time": 1, "accuracy": 0.01}
    assert heat(case | {"solve": solve}, timeout=60).summary["steps"] < 100


def test_a_swinging_wall_is_followed(heat):
    times, found = fields(heat(bar("10*sin(30*t)", 2, 0.02)))
    held = 2 * CELLS**2 * np.eye(CELLS)[0]
    assert (
        np.abs(found - integrated(lambda t: held * 10 * np.sin(30 * t), times, 0, 0.01)).max()
        <= 0.02
    )


def test_a_load_that_rises_from_nothing_needs_no_endless_steps(heat):
    run = heat(bar(0, 1, sources=[{"power_density": 1, "scale": "t^2"}]))
    times, found = fields(run)
    exact = integrated(lambda t: t * t, times, 0, 0.01)
    assert np.abs(found - exact).max() <= 1e-3 * exact.max()
    assert run.summary["steps"] < 400


def test_a_radiating_sheet_follows_its_exact_cooling(heat):
    """dT/dt = -2 eps sigma T^4 / (rho c d), with a Biot number under 1e-5."""
    case = {
        "grid": {"cells": [2], "size": 1e-5},
        "materials": {"m": {"conductivity": 4000, "density": 8000, "specific_heat": 500}},
        "walls": {"all": {"radiation": 0.9, "ambient": 0}},
        "initial": 1500,
        "probes": {"middle": [5e-6]},
        "solve": {"time_step": "auto", "end_time": 1e5, "accuracy": 0.5},
    }
    columns = history(heat(case))
    exact = (1500.0**-3 + 3 * 2 * 0.9 * 5.670374419e-8 / 40 * columns["time"]) ** (-1 / 3)
    assert np.abs(columns["middle"] - exact).max() <= 0.5


@pytest.mark.parametrize("level", [0, 293.15])
def test_the_step_at_least_doubles_where_nothing_changes(heat, level):
    run = heat(bar(level, None, initial=level), "--set", "solve.steps=12")
    lengths = np.diff(fields(run)[0], prepend=0)
    assert len(lengths) == 12
    assert (lengths[1:] >= 2 * lengths[:-1]).all()


def test_steps_land_on_every_time_of_output(heat):
    output = {"history_times": [1e-6, 0.1, 0.3, 0.7], "interval": 0.3}
    run = heat(bar(100, 1, output=output))
    assert fields(run)[0] == pytest.approx([1e-6, 0.1, 0.3, 0.7, 1], rel=1e-14)
    series = json.loads((run.directory / "frames.vtkhdf.series").read_text())
    assert [frame["time"] for frame in series["files"]] == pytest.approx(
        [0, 0.3, 0.6, 0.9], rel=1e-14
    )


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_resumed_run_has_the_same_bits_and_rows(heat, ranks):
    case = bar("t < 0.2 ? 100 : 20", 1, 0.5, output={"history_interval": 0.05})
    case["walls"]["x_max"] = {"radiation": 1, "ambient": 50}
    whole = heat(case, ranks=ranks)
    heat(case, "--set", "solve.steps=9", output="parts", ranks=ranks)
    parts = heat(case, "--resume", output="parts", ranks=ranks)
    for key in ("checksum", "steps", "rejected_steps"):
        assert parts.summary[key] == whole.summary[key]
    rows = [(run.directory / "history.csv").read_text() for run in (whole, parts)]
    assert rows[0] == rows[1]
    with h5py.File(parts.directory / "result.h5") as file:
        assert file.attrs["format"] == 2


@pytest.mark.parametrize(
    ("solve", "cause"),
    [
        ({"time_step": 1, "accuracy": 1, "steps": 1}, "is for the implicit method with"),
        ({"time_step": "auto", "order": 1, "steps": 1}, "needs order 2"),
        ({"time_step": "auto", "method": "multigrid"}, "which has no time"),
    ],
)
def test_what_cannot_choose_its_steps_is_refused(heat, solve, cause):
    assert_refused(heat, bar(1, 1, solve=solve), cause)


def test_the_heat_that_a_melting_body_takes_in_is_followed_while_its_temperature_rests(heat):
    """Its enthalpy rises by 1.5 + 10 sin(t) - T a second. SciPy integrates that."""
    melting = {"solidus": 0, "liquidus": 0, "latent_heat": 300}
    case = {
        "grid": {"cells": [1], "size": 1},
        "materials": {
            "m": {"conductivity": 1e7, "density": 1, "specific_heat": 1, "melting": melting}
        },
        "walls": {"x_min": {"convection": 1, "ambient": "1.5 + 10*sin(t)"}},
        "monitors": {"body": {"mean": "all"}},
        "solve": {"time_step": "auto", "end_time": 200, "accuracy": 0.2},
        "output": {"history_every": 1},
    }
    columns = history(heat(case))
    enthalpy = scipy.integrate.odeint(
        lambda h, t: 1.5 + 10 * np.sin(t) - np.minimum(h, 0) - np.maximum(h - 300, 0),
        0,
        [0, *columns["time"]],
        rtol=1e-9,
        hmax=0.1,
    )[1:, 0]
    assert enthalpy.max() > 305
    assert np.abs(columns["body"] - np.maximum(enthalpy - 300, 0)).max() <= 0.2


def test_the_fire_test_takes_under_100_steps(heat):
    """SFPE's verification case 8, as in the FDS Verification Guide: a quarter of the column."""
    fire = {"convection": 10, "radiation": 0.8, "ambient": "345*log10(8*t/60 + 1)"}
    conductivity = {"table": [[0, 1.5], [200, 0.7], [1000, 0.5]]}
    case = {
        "temperature_unit": "celsius",
        "grid": {"cells": [32, 32], "size": 0.1},
        "materials": {"m": {"conductivity": conductivity, "density": 2400, "specific_heat": 1000}},
        "walls": {"x_max": fire, "y_max": fire},
        "probes": {"centre": [0, 0], "corner": [0.1, 0.1]},
        "solve": {"time_step": "auto", "end_time": 10800},
        "output": {"history_interval": 1800, "fields": False},
    }
    run = heat(case)
    assert history(run)["centre"][1:] == pytest.approx([18, 99, 190, 300, 411, 512], abs=1)
    assert history(run)["corner"][1:] == pytest.approx([815, 923, 985, 1028, 1062, 1089], abs=1)
    assert run.summary["steps"] < 100
