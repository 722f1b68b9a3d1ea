"""Grids with axes of one cell, which are solved without them."""

import h5py
import numpy as np
import pytest
from random_cases import material, uniform_case
from reference import Reference

SOLVES = {
    "explicit": {"steps": 2},
    "jacobi": {"method": "jacobi", "steps": 2},
    "multigrid": {},
    "implicit": {"time_step": 1, "steps": 1},
}


def bar(cells, solve):
    axis = "xyz"[int(np.argmax(cells))]
    walls = {f"{axis}_min": {"temperature": 1}, f"{axis}_max": {"temperature": 0}}
    return {"grid": {"cells": cells}, "walls": walls, "solve": solve, "output": {"fields": False}}


def memory(heat, case):
    return heat(case).summary["run"]["bytes_per_rank"]


@pytest.mark.parametrize(
    ("method", "thin", "wide"),
    [
        ("explicit", [1, 100, 100], [100, 100]),
        ("jacobi", [1, 1, 10000], [10000]),
        ("multigrid", [1, 1, 10000], [10000]),
        ("implicit", [100, 1, 100], [100, 100]),
        ("explicit", [2, 2, 2500], [2500, 2, 2]),
    ],
)
def test_a_thin_grid_takes_the_memory_of_its_cells_along_x(heat, method, thin, wide):
    solve = SOLVES[method]
    assert memory(heat, bar(thin, solve)) < 1.1 * memory(heat, bar(wide, solve))


@pytest.mark.parametrize(
    ("cells", "method", "ranks", "checksum"),
    [
        ([1, 9, 11], "explicit", 2, "1a9bf0086daeff29"),
        ([1, 1, 23], "jacobi", 1, "7f35411f22e19d60"),
        ([9, 1, 11], "jacobi", 1, "5ee175832a9a7c17"),
    ],
)
def test_the_checksums_are_those_of_release_0_1_0(heat, cells, method, ranks, checksum):
    case = {
        "grid": {"cells": cells, "spacing": [0.7, 0.3, 1.1]},
        "materials": {"a": {"conductivity": [3, 0.7, 1.9], "density": 1.3, "specific_heat": 0.9}},
        "walls": {
            "y_min": "periodic",
            "y_max": "periodic",
            "z_min": {"temperature": "3 + x + y"},
            "z_max": {"convection": 2, "ambient": 7},
        },
        "initial": "x + y*z",
        "solve": {"method": method, "steps": 37},
    }
    assert heat(case, ranks=ranks).checksum == checksum


@pytest.mark.parametrize(
    ("seed", "cells", "ranks"),
    [
        (0, [1, 1, 23], 2),
        (1, [1, 9, 11], 1),
        (2, [9, 1, 11], 1),
        (3, [1, 17], 1),
        (4, [1, 1, 1], 1),
    ],
)
def test_walls_regions_and_sources_keep_their_places(heat, seed, cells, ranks):
    rng = np.random.default_rng(seed)
    case = uniform_case(rng, cells)
    case["materials"]["b"] = material(rng, len(cells))
    case["regions"] = [{"material": "b", "where": "x + y + z > 1.1"}]
    case["sources"] = [{"power_density": "5 + x*y + 9*z"}]
    reference = Reference(case)
    steady = heat(case, ranks=ranks)
    np.testing.assert_allclose(steady.temperature, reference.steady(), rtol=0, atol=1e-6)
    flows = reference.heat_flows(reference.steady())
    assert {name: steady.summary["heat_flow"][name] for name in flows} == pytest.approx(flows)
    expected = reference.explicit(20, reference.default_time_step())
    swept = heat(case | {"solve": {"steps": 20}})
    np.testing.assert_allclose(swept.temperature, expected, rtol=0, atol=1e-11)


def test_a_bar_is_heated_through_its_sides(heat):
    """The areas of the faces along the axes that are left out, for loads in time."""
    case = {
        "grid": {"cells": [1, 1, 8], "size": [2, 3, 5]},
        "walls": {"x_min": {"flux": "4 + 0*t"}, "y_max": {"flux": "7 + 0*t*z"}},
        "solve": {"time_step": 1, "steps": 2},
        "output": {"heat_flux": True},
    }
    run = heat(case)
    assert run.summary["energy"]["stored"] == pytest.approx(2 * (4 * 3 * 5 + 7 * 2 * 5))
    with h5py.File(run.directory / "result.h5") as file:
        np.testing.assert_allclose(file["heat_flux"][3, 0, 0], [2, -3.5, 0], atol=1e-8)


def test_a_part_with_no_way_out_is_named_by_its_own_coordinates(heat):
    case = bar([1, 1, 9], {}) | {
        "materials": {"a": {"conductivity": 1}, "pore": {"conductivity": 0}},
        "regions": [{"material": "pore", "where": "z == 2.5 || z == 6.5"}],
    }
    assert heat(case).summary["effective_conductivity"] == 0
    case["sources"] = [{"power": 1, "box": [[0, 1], [0, 1], [4, 5]]}]
    assert "x = 0.5, y = 0.5, z = 4.5" in heat(case, status=2, ranks=2).stderr


@pytest.mark.parametrize("long", "xyz")
def test_heat_flux_crosses_the_thin_axes_of_a_graded_grid(heat, long):
    grid = {axis: {"faces": [0, 0.2, 0.5, 1] if axis == long else [0, 0.3]} for axis in "xyz"}
    case = {"grid": grid, "walls": {"all": {"temperature": "2*x + 3*y - z"}}}
    run = heat(case | {"output": {"heat_flux": True}})
    with h5py.File(run.directory / "result.h5") as file:
        np.testing.assert_allclose(file["heat_flux"][...].reshape(3, 3), [[-2, -3, 1]] * 3, 1e-7)
