"""`multigrid` where cells are 1000 times longer than thick, along other axes in other places."""

import numpy as np
import pytest

ONE_HOT_WALL = {"all": {"temperature": 0}, "x_min": {"temperature": 1}}


def graded(cells, towards):
    """An axis of length 1, whose thinnest cell is at its start or in its middle."""
    widths = 1000 ** np.abs(np.linspace(0 if towards == "start" else -1, 1, cells))
    return {"faces": (np.cumsum([0, *widths]) / widths.sum()).tolist()}


def solve(heat, grid, walls, *flags, ranks=1):
    case = {"grid": grid, "walls": walls, "solve": {"tolerance": 1e-8}}
    return heat(case | {"output": {"fields": False}}, *flags, ranks=ranks).summary


@pytest.mark.parametrize(
    ("dims", "sizes"), [(2, (60, 301)), pytest.param(3, (31, 64), marks=pytest.mark.slow)], ids=str
)
def test_iterations_grow_with_neither_the_grid_nor_the_ranks(heat, dims, sizes):
    """By symmetry, one hot wall of 2 d makes the mean 1 / (2 d)."""
    small, large = (dict.fromkeys("xyz"[:dims], graded(cells, "middle")) for cells in sizes)
    for grid, ranks in ((small, 1), (large, 1), (large, 6)):
        summary = solve(heat, grid, ONE_HOT_WALL, ranks=ranks)
        assert summary["temperature"]["mean"] == pytest.approx(0.5 / dims, rel=1e-6)
        assert summary["steps"] <= 22


@pytest.mark.parametrize("coordinates", ["cartesian", "cylindrical"])
def test_a_bar_graded_towards_a_corner_is_linear_along_its_axis(heat, coordinates):
    grid = {"x": graded(90, "start"), "y": graded(110, "start"), "coordinates": coordinates}
    summary = solve(heat, grid, {"y_min": {"temperature": 1}, "y_max": {"temperature": 0}})
    area = np.pi if coordinates == "cylindrical" else 1
    assert abs(summary["heat_flow"]["y_min"]) == pytest.approx(area, rel=1e-5)
    assert summary["steps"] <= 18


def test_ranks_that_cut_a_thin_plate_where_it_conducts_best_are_gathered(heat):
    """Each rank soon has one node across its slice, and nothing left to merge."""
    faces = {"faces": np.linspace(0, 1, 101).tolist()}
    grid = {"x": faces, "y": faces, "z": {"faces": [0, 1e-5, 3e-5, 4e-5, 7e-5, 9e-5, 1e-4]}}
    walls = {"x_min": {"temperature": 1}, "x_max": {"temperature": 0}}
    alone, shared = solve(heat, grid, walls), solve(heat, grid, walls, "--split", "1x1x3", ranks=3)
    assert abs(shared["heat_flow"]["x_min"]) == pytest.approx(1e-4, rel=1e-5)
    assert shared["steps"] <= alone["steps"] + 3 <= 25


def test_thin_layers_of_a_poor_conductor_take_few_iterations(heat):
    """Their resistance must not be doubled on each level with that of the cells around them."""
    case = {
        "grid": {"cells": [154, 154], "spacing": 1},
        "materials": {"metal": {"conductivity": 1000}, "glue": {"conductivity": 1}},
        "regions": [{"material": "glue", "where": "sin(2*pi*(x - 2.75)/11) > 0.95"}],
        "walls": {"x_min": {"temperature": "1 + sin(2*pi*y/154)"}, "x_max": {"temperature": 0}},
        "solve": {"tolerance": 1e-8},
    }
    summary = heat(case).summary
    in_series = 154 / (140 / 1000 + 14 / 1)
    assert abs(summary["heat_flow"]["x_max"]) == pytest.approx(in_series, rel=1e-5)
    assert summary["steps"] <= 16
