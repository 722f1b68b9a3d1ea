"""`multigrid` on many ranks: few messages, and the cycle and iterations of one rank."""

import numpy as np
import pytest
from messages import Counted, volume_case
from scipy.ndimage import gaussian_filter


@pytest.fixture
def counted(tmp_path):
    return Counted(tmp_path)


def grains(shape, width):
    """Random grains of about that width, which fill 40% of the volume."""
    noise = np.random.default_rng(0).random(shape, np.float32)
    field = gaussian_filter(noise, width / 2, mode="wrap", truncate=2)
    return field > np.quantile(field, 0.6)


def box_case(folder, cells, conductivities, iterations):
    labels = np.random.default_rng(0).integers(len(conductivities), size=cells[::-1], dtype="u1")
    case = volume_case(folder, labels, conductivities)
    if len(conductivities) == 1:
        case |= {"grid": {"cells": cells}, "materials": {"m": {"conductivity": 1}}}
    return case | {"solve": {"method": "multigrid", "steps": iterations}}


def ranks_of(split):
    return np.prod([int(parts) for parts in split.split("x")])


@pytest.mark.slow
def test_rounds_and_reductions_at_192_cubed_on_8_ranks(counted):
    """Set-up included. Release 0.1.0 took 28 rounds."""
    case = volume_case(counted.folder, np.tile(grains([64] * 3, 8), [3, 3, 3]), [1, 1000])
    run = counted(case, "--split", "2x2x2", ranks=8)
    iterations = run.summary["steps"]
    assert run.summary["status"] == "converged"
    assert run.counts["rounds"] <= 10 * iterations
    assert run.summary["reductions"] <= 1.5 * iterations
    assert run.counts["other_collectives"] < iterations


@pytest.mark.parametrize("conductivities", [[1, 1000], [1]], ids=["graphs", "grids"])
def test_an_iteration_takes_two_rounds_a_level_and_one_collective(counted, conductivities):
    """A rank has levels of 128², 64² and, of a grid, 32². The gathering and CG add a round each.
    The run's loop adds a reduction after a batch of iterations."""
    short, long = (
        counted(box_case(counted.folder, [256, 256], conductivities, n), ranks=4).counts
        for n in (2, 10)
    )
    assert 8 * 6 <= long["rounds"] - short["rounds"] <= 8 * 8
    assert 8 <= long["allreduces"] - short["allreduces"] <= 8 + 3
    assert long["other_collectives"] == short["other_collectives"]


@pytest.mark.parametrize(("order", "more"), [(1, 2 + 1), (2, 2 * 2 + 2)])
def test_an_implicit_step_takes_the_reductions_that_the_manual_counts(heat, order, more):
    case = {
        "grid": {"cells": [48, 48]},
        "walls": {"x_min": {"temperature": 1}},
        "solve": {"time_step": 0.1, "steps": 8, "order": order},
        "output": {"fields": False},
    }
    summary = heat(case).summary
    assert 8 <= summary["reductions"] - summary["solver_iterations"] <= 3 + 2 + 8 * more


@pytest.mark.parametrize(
    ("cells", "conductivities", "periodic", "split"),
    [
        ([64, 64, 64], [1], "", "2x1x2"),
        ([32, 64, 64], [1, 1.1], "yz", "2x2x1"),
        ([32, 32, 32], [1], "yz", "1x1x4"),
        ([128, 256, 16], [1, 1.1], "z", "1x1x4"),
        pytest.param([512, 512], [1, 1.1], "y", "4x4", marks=pytest.mark.slow),
        pytest.param([2048, 2304], [1, 1.1], "", "2x1", marks=pytest.mark.slow),
    ],
    ids=["grids", "graphs", "periodic grid", "thin", "gathered twice", "too large to deepen"],
)
def test_ranks_run_the_same_cycle_as_one(heat, cells, conductivities, periodic, split):
    """Where all connections are strong and no cut is odd, the aggregates are the same on any split.
    So two iterations, which leave an error of some percent, agree to a float's rounding."""
    case = box_case(heat.folder, cells, conductivities, 2) | {"initial": "sin(x*x + 2*y*y + z*y)"}
    case["walls"] |= {f"{axis}_{end}": "periodic" for axis in periodic for end in ("min", "max")}
    case["output"] = {"image": False}
    alone, shared = heat(case), heat(case, "--split", split, ranks=ranks_of(split))
    assert alone.summary["residual"] > 1e-4
    np.testing.assert_allclose(shared.temperature, alone.temperature, rtol=0, atol=1e-5)


@pytest.mark.slow
def test_iterations_on_a_porous_volume_do_not_grow_with_the_ranks(heat):
    """The blocks are odd, and so are the groups that gather them."""
    case = volume_case(heat.folder, grains([42, 75, 75], 3), [0, 1])
    alone, shared = heat(case).summary, heat(case, "--split", "5x5x1", ranks=25).summary
    assert shared["steps"] <= 1.1 * alone["steps"]
    assert shared["heat_flow"] == pytest.approx(alone["heat_flow"], rel=1e-6)


@pytest.mark.slow
def test_a_neighbour_thinner_than_the_sweeps_reach(heat):
    """On the second coarse level the ranks have 4, 4, 3 and 3 planes, and a path of four edges
    leads through the third. So that level takes three layers of ghosts, and two more rounds."""
    case = volume_case(heat.folder, grains([50, 96, 96], 3), [1, 3])
    alone, shared = heat(case).summary, heat(case, "--split", "1x1x4", ranks=4).summary
    assert shared["messages"]["rounds"] >= (3 + 2 + 4 + 2) * shared["steps"]
    assert shared["steps"] <= alone["steps"] + 2
    assert shared["heat_flow"] == pytest.approx(alone["heat_flow"], rel=1e-6)
