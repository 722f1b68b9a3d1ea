"""Monitors, and the times of the history's rows."""

import csv
import json

import numpy as np
import pytest
from refusal import assert_refused


def history(run):
    """The columns of history.csv, by name."""
    with (run.directory / "history.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, np.array(rows, dtype=float).T, strict=True))


def at_rest(grid, initial, monitors, **more):
    return {"grid": grid, "initial": initial, "monitors": monitors, "solve": {"steps": 0}} | more


# A bar that is heated evenly, so that T = 3 + 2 t everywhere.
WARMING = {
    "grid": {"cells": [4], "size": 1},
    "initial": 3,
    "sources": [{"power_density": 2}],
    "monitors": {"warm": {"mean": "all"}},
    "solve": {"time_step": 0.01, "end_time": 1},
}


@pytest.mark.parametrize("ranks", [1, 2])
def test_monitors_take_the_cells_that_their_names_mean(heat, ranks):
    monitors = {
        f"{what}_{name}": {what: name}
        for what in ("max", "min", "mean")
        for name in ("all", "b", "block", "disc", "heater")
    }
    case = at_rest(
        {"cells": [10, 8], "spacing": 1},
        "sin(x) + y^2",
        monitors,
        materials={"a": {"conductivity": 1}, "b": {"conductivity": 2}},
        surroundings={"air": "insulated"},
        regions=[
            {"name": "block", "material": "b", "box": [[1, 7], [0, 3]]},
            {"name": "disc", "material": "b", "where": "(x-6)^2 + (y-5)^2 < 4"},
            {"material": "a", "box": [[2, 3], [2, 3]]},
            {"surrounding": "air", "box": [[0, 10], [7, 8]]},
        ],
        sources=[{"name": "heater", "power": 1, "box": [[3.75, 6], [1, 2.5]]}],
    )
    found = heat(case, ranks=ranks).summary["monitors"]
    y, x = np.mgrid[0.5:8, 0.5:10]
    block = (x > 1) & (x < 7) & (y < 3) & ~((x == 2.5) & (y == 2.5))
    disc = (x - 6) ** 2 + (y - 5) ** 2 < 4

    def inside(at, low, high):
        return np.clip(np.minimum(at + 0.5, high) - np.maximum(at - 0.5, low), 0, 1)

    weights = {"all": y < 7, "b": block | disc, "block": block, "disc": disc}
    weights["heater"] = inside(x, 3.75, 6) * inside(y, 1, 2.5)
    field = np.sin(x) + y**2
    for name, weight in weights.items():
        assert found[f"max_{name}"] == pytest.approx(field[weight > 0].max(), rel=1e-13)
        assert found[f"min_{name}"] == pytest.approx(field[weight > 0].min(), rel=1e-13)
        assert found[f"mean_{name}"] == pytest.approx(np.average(field, weights=weight), rel=1e-13)


@pytest.mark.parametrize("ranks", [1, 2])
def test_an_extent_is_interpolated_between_cells_and_reaches_a_wall(heat, ranks):
    """The field is linear near each end of the isotherm's box, which is known exactly."""
    case = at_rest(
        {"cells": [20, 10, 5], "size": [2, 1, 0.5]},
        "min(x - 0.43, 1.02 - x, 4*(0.68 - y), 4*(z - 0.12))",
        {"pool": {"extent_above": 0}, "none": {"extent_above": 5}},
    )
    found = heat(case, ranks=ranks).summary["monitors"]
    assert [found[f"pool_{axis}"] for axis in "xyz"] == pytest.approx([0.59, 0.68, 0.38], rel=1e-12)
    assert [found[f"none_{axis}"] for axis in "xyz"] == [0, 0, 0]


def test_a_steady_case_has_its_monitors_and_their_picture(heat):
    """T = 100 (1 - x / 2), and k = 3 carries 150 W."""
    run = heat(
        {
            "grid": {"cells": [16], "size": 2},
            "materials": {"m": {"conductivity": 3}},
            "walls": {"x_min": {"temperature": 100}, "x_max": {"temperature": 0}},
            "monitors": {
                "loss": {"heat_flow": "x_max"},
                "hot": {"extent_above": 30},
                "mid": {"mean": "m"},
            },
        }
    )
    expected = {"loss": -150, "hot_x": 1.4, "mid": 50}
    assert run.summary["monitors"] == pytest.approx(expected, rel=1e-7)
    assert {name: history(run)[name][-1] for name in expected} == run.summary["monitors"]
    assert (run.directory / "history.png").read_bytes()[:4] == b"\x89PNG"


@pytest.mark.parametrize(
    ("output", "times"),
    [
        ({"history_interval": 0.1}, np.linspace(0, 1, 11)),
        ({"history_interval": 0.333}, [0, 0.34, 0.67, 1]),
        ({"history_times": [1e-6, 2e-6, 0.07, 0.5, 9]}, [0.01, 0.07, 0.5, 1]),
        ({}, np.linspace(0, 1, 101)),
    ],
)
def test_a_row_belongs_to_the_first_step_that_reaches_its_time(heat, output, times):
    columns = history(heat(WARMING | {"output": output}))
    assert columns["time"] == pytest.approx(times, abs=1e-12)
    assert columns["warm"] == pytest.approx(3 + 2 * columns["time"], rel=1e-9)


@pytest.mark.parametrize("end", [{"end_time": 50}, {"steps": 4000}])
def test_monitors_get_about_200_rows_from_the_start(heat, end):
    columns = history(heat(WARMING | {"solve": {"method": "explicit", "time_step": 0.01} | end}))
    assert len(columns["time"]) == 201
    assert columns["time"][0] == 0


def test_an_extended_run_has_the_rows_of_an_unbroken_one(heat):
    case = WARMING | {"output": {"history_interval": 0.125}}
    whole = (heat(case).directory / "history.csv").read_text()
    for end in (0.13, 0.3, 1):
        run = heat(case, "--resume", "--set", f"solve.end_time={end}", output="parts")
    parts = history(run)
    expected = np.array(list(csv.reader(whole.splitlines()))[1:], dtype=float)
    assert pytest.approx(expected, abs=1e-9) == np.array(list(parts.values())).T

    changed = ("--set", "solve.end_time=2", "--set", "monitors.warm={max: all}")
    assert "monitors have changed" in heat(case, "--resume", *changed, output="parts").stderr
    assert history(run)["time"][0] > 1


def test_names_stay_text(heat):
    name = '=1+1, "hot"'
    run = heat(WARMING | {"monitors": {name: {"max": "all"}}})
    assert list(history(run))[3:] == ["'" + name]
    assert list(json.loads((run.directory / "summary.json").read_text())["monitors"]) == [name]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"monitors": {"m": {"max": "die"}}}, "no material, region or source is called 'die'"),
        ({"monitors": {"m": {"heat_flow": "y_min"}}}, "there are x_min, x_max"),
        ({"output": {"interval": 1e-30}, "solve": {"time_step": "auto", "end_time": 1}}, "on each"),
        (
            {
                "grid": {"cells": [2, 2, 2]},
                "sources": [
                    {
                        "name": "spot",
                        "beam": {"path": [[1, 1, 1, 2, 1, 1]], "absorption": 1, "sigma": [1, 1, 1]},
                    }
                ],
                "monitors": {"m": {"max": "spot"}},
            },
            "is a beam",
        ),
        ({"monitors": {"m": {}}}, "needs max, min, mean"),
        ({"monitors": {"m": {"max": "all", "min": "all"}}}, "either 'max' or 'min'"),
        ({"monitors": {"time": {"max": "all"}}}, "already has a column called 'time'"),
        ({"monitors": {"p": {"extent_above": 1}}, "probes": {"p_x": [0]}}, "column called 'p_x'"),
        ({"output": {"history_times": [2, 1]}}, "the times must rise"),
        ({"output": {"history_interval": 1}, "solve": {}}, "which has no time"),
    ],
)
def test_bad_monitors_and_times_are_refused(heat, change, cause):
    assert_refused(heat, WARMING | change, cause)


def test_monitors_weigh_and_measure_a_graded_cylinder(heat):
    faces = np.array([0, 0.1, 0.3, 0.6, 1])
    grid = {"x": {"faces": list(faces)}, "y": {"faces": [0, 1, 3]}, "coordinates": "cylindrical"}
    monitors = {"mean": {"mean": "all"}, "core": {"extent_above": 0.6}}
    found = heat(at_rest(grid, "1 - x", monitors, solve={"steps": 0, "time_step": 1})).summary
    mean = np.average(1 - (faces[1:] + faces[:-1]) / 2, weights=np.diff(faces**2))
    assert found["monitors"] == pytest.approx({"mean": mean, "core_x": 0.4, "core_y": 3}, rel=1e-13)


def test_monitors_follow_a_moving_wall_and_leave_the_result_alone(heat):
    """T = t + x² / 2, whose flux at x = 1 is 1."""
    case = {
        "grid": {"cells": [40, 40], "size": 1},
        "initial": "x^2/2 - 1/12800",
        "walls": {"x_max": {"temperature": "t + 0.5"}},
        "solve": {"steps": 300},
    }
    watched = case | {"monitors": {"gain": {"heat_flow": "x_max"}, "hot": {"extent_above": 0.3}}}
    run = heat(watched, "--set", "output.history_every=7", "--depth", "3")
    assert history(run)["gain"] == pytest.approx(1, rel=1e-9)
    assert run.checksum == heat(case).checksum
