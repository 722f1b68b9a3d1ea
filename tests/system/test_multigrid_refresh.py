"""Multigrid keeps its aggregates, and refreshes their numbers for a new tangent or time step."""

import numpy as np
import pytest
from messages import volume_case


def radiating_box(folder, cells, conductivities):
    labels = np.random.default_rng(0).integers(len(conductivities), size=cells[::-1], dtype="u1")
    case = volume_case(folder, labels, conductivities)
    if len(conductivities) == 1:
        case |= {"grid": {"cells": cells}, "materials": {"m": {"conductivity": conductivities[0]}}}
    return case | {
        "walls": {"x_min": {"temperature": 900}, "y_max": {"radiation": 0.8, "ambient": 300}},
        "initial": "600 + 100*sin(x*x + 2*y*y)",
        "output": {"image": False},
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("conductivities", "rtol"), [([500], 1e-4), ([500, 550], 1e-6)], ids=["grids", "graphs"]
)
def test_refreshed_levels_run_the_same_cycle_on_any_split(heat, conductivities, rtol):
    """All connections are strong and no cut is odd, so the aggregates are the same. They are built
    with no walls, which reach the deep halos and the gathered levels by a refresh alone. A solve
    that stops far from the answer thus still agrees, to a float's rounding; or less closely where
    grids give way to graphs on another level."""
    case = radiating_box(heat.folder, [256, 256], conductivities)
    case["solve"] = {
        "method": "implicit",
        "order": 1,
        "time_step": 1e3,
        "steps": 1,
        "tolerance": 1e-3,
    }
    alone, shared = heat(case), heat(case, "--split", "2x2", ranks=4)
    assert shared.summary["solver_iterations"] == alone.summary["solver_iterations"]
    assert shared.summary["residual"] == pytest.approx(alone.summary["residual"], rel=1e-2)
    np.testing.assert_allclose(shared.temperature, alone.temperature, rtol=rtol)


def test_a_restart_before_a_short_last_step_gives_the_same_bits(heat):
    """The restarted run never takes a step of the length that its levels are built for."""
    case = radiating_box(heat.folder, [40, 36], [1, 300])
    case["solve"] = {"method": "implicit", "time_step": 0.5, "end_time": 1.001}
    whole = heat(case, ranks=2)
    part = heat(case, "--set", "solve.end_time=1", ranks=2)
    flags = ["--restart", part.directory / "result.h5", "--set", "solve.end_time=1.001"]
    resumed = heat(None, *flags, ranks=2)
    assert (part.summary["steps"], whole.summary["steps"]) == (2, 3)
    for key in ("checksum", "solver_iterations"):
        assert resumed.summary[key] == whole.summary[key]


@pytest.mark.slow
def test_refreshed_edges_run_the_same_cycle_on_any_split(heat):
    """As above, but the levels are built for one conductivity, and the field's vary threefold."""
    case = radiating_box(heat.folder, [256, 256], ["500*(T/600)^3", "550*(T/600)^2.9"])
    case["solve"] = {"method": "implicit", "order": 1, "time_step": 1e3, "steps": 1}
    case["solve"]["tolerance"] = 1e-3
    alone, shared = heat(case), heat(case, "--split", "2x2", ranks=4)
    assert shared.summary["solver_iterations"] == alone.summary["solver_iterations"]
    assert shared.summary["residual"] == pytest.approx(alone.summary["residual"], rel=1e-2)


def test_levels_built_for_a_short_first_step_suit_long_ones(heat):
    """At first each cell's mass outweighs its edges. With no coarse levels, a late step would take
    over 100 iterations."""
    case = {
        "grid": {"cells": [64, 64], "size": [1, 1]},
        "walls": {"x_min": {"temperature": 1}},
        "solve": {"method": "implicit", "time_step": "auto", "end_time": 30},
    }
    summary = heat(case).summary
    assert summary["temperature"]["min"] == pytest.approx(1, abs=1e-2)
    assert summary["solver_iterations"] <= 2 * 14 * (summary["steps"] + 5)


def test_an_implicit_step_takes_only_its_field_beside_a_steady_solve(heat):
    case = radiating_box(heat.folder, [300, 300], [1, 1.1]) | {"walls": {"all": {"temperature": 1}}}
    steady, implicit = (
        heat(case | {"solve": solve}).summary["run"]["bytes_per_rank"]
        for solve in (
            {"method": "multigrid", "steps": 1},
            {"method": "implicit", "order": 1, "time_step": 1e3, "steps": 1, "tolerance": 0.1},
        )
    )
    assert implicit - steady <= 10 * 300**2
