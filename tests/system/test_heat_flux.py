"""output.heat_flux, of fields whose flux is known exactly."""

import h5py
import numpy as np
import pytest

SOLID = {"grid": {"cells": [5, 4, 3], "size": [1, 2, 3]}, "initial": "2*x + 3*y - z"}
WALLS = {
    "all": {"temperature": SOLID["initial"]},
    "x_max": {"convection": 4, "ambient": SOLID["initial"] + " + 0.5"},
    "y_min": {"flux": -3},
}
# Each field is the exact one for its walls, and is looked at before any step.
CASES = {
    "uniform": (SOLID | {"walls": WALLS}, [-2, -3, 1]),
    "listed": (SOLID | {"walls": WALLS | {"y_min": {"flux": "t - 3"}}}, [-2, -3, 1]),
    "thin": (
        SOLID
        | {"grid": {"cells": [1, 4, 1], "size": 1}, "walls": WALLS, "sources": [{"power": 0}]},
        [-2, -3, 1],
    ),
    # The integral of k is T + T², which is 2 x + 3 y.
    "nodes": (
        {
            "grid": {"nodes": [5, 4], "size": 1},
            "materials": {"a": {"conductivity": "1 + 2*T"}},
            "initial": "sqrt(0.25 + 2*x + 3*y) - 0.5",
            "walls": {"all": {"temperature": "sqrt(0.25 + 2*x + 3*y) - 0.5"}},
        },
        [-2, -3, 0],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_constant_flux_is_exact_in_every_cell(heat, name):
    case, exact = CASES[name]
    rest = {
        "solve": {"method": "explicit", "steps": 0},
        "output": {"heat_flux": True, "image": False},
    }
    with h5py.File(heat(case | rest).directory / "result.h5") as file:
        assert np.abs(file["heat_flux"][...] - exact).max() < 1e-9
