"""The bits of `jacobi` and `explicit` depend on nothing but the case."""

import numpy as np
import pytest
from harness import BACKEND, HAS_HOST_TEAMS, WHOLE_TEAMS
from mixed_cases import Mixture
from random_cases import uniform_case
from reference import Reference


def solve(method, steps):
    return {"solve": {"method": method, "steps": steps}, "output": {"image": False}}


def wavy(cells, walls):
    return {
        "grid": {"cells": cells},
        "walls": walls,
        "initial": "sin(0.9*x + 0.1) * cos(0.7*y) + 0.3*z",
    } | solve("explicit", 25)


@pytest.mark.parametrize(
    ("cells", "ranks"),
    [([101, 67], 3), ([101, 67], 5), ([101, 67], 7), ([9, 5], 7), ([3, 2], 8), ([5], 6)],
)
def test_uneven_thin_and_empty_blocks_give_the_same_field(heat, cells, ranks):
    case = wavy(cells, {"x_min": {"temperature": "1 + y"}})
    alone, split = heat(case, "--depth", 1), heat(case, ranks=ranks)
    assert np.array_equal(alone.temperature, split.temperature)
    assert alone.checksum == split.checksum


def test_nodes_that_are_all_wall_keep_their_values_on_more_ranks_than_nodes(heat):
    walls = {"all": {"temperature": 1}, "y_max": {"temperature": 2}}
    run = heat({"grid": {"nodes": [3, 3]}, "walls": walls, "solve": {"method": "jacobi"}}, ranks=8)
    assert run.temperature[0].tolist() == [[1, 1, 1], [1, 1.25, 1], [2, 2, 2]]


@pytest.mark.parametrize(
    ("ranks", "flags"),
    [(1, []), (1, ["--halo-self"]), (2, ["--split", "2x1"]), (2, ["--split", "1x2"])],
)
def test_periodic_axis_whose_two_neighbours_are_one_rank(heat, ranks, flags):
    case = wavy([37, 29], {"all": "periodic"})
    reference = Reference(case)
    expected = reference.explicit(25, reference.default_time_step())
    assert np.abs(heat(case, *flags, ranks=ranks).temperature - expected).max() < 1e-13


@pytest.mark.parametrize("cells", [[1100, 700], [260, 400, 9]])
def test_overlapped_exchanges_give_the_same_bits(heat, cells, halo_modes):
    """Blocks this large compute their interior while the messages fly."""
    thin = {"z_min": "insulated", "z_max": {"temperature": 1}} if len(cells) == 3 else {}
    case = wavy(cells, {"all": "periodic", **thin}) | {"output": {"fields": False}}
    expected = heat(case, "--depth", 1).checksum
    for mode in halo_modes:
        assert heat(case, "--halo", mode, "--halo-self").checksum == expected
        assert heat(case, "--halo", mode, "--depth", 1, ranks=2).checksum == expected


@pytest.mark.parametrize("cells", [[70, 50], [40, 30, 20]])
def test_a_depth_that_is_asked_for_runs_the_blocked_kernels(heat, cells):
    """Otherwise the next test could compare plain steps with themselves."""
    case = wavy(cells, {"x_min": {"temperature": 1}})
    run = heat(case, "--depth", 8, ranks=2, env=WHOLE_TEAMS)
    assert (run.summary["run"]["depth"] > 1) == (BACKEND in ("cpu", "openmp", "cuda", "hip"))
    assert run.checksum == heat(case, "--depth", 1).checksum


@pytest.mark.host_teams
def test_teams_with_too_few_threads_take_the_plain_kernels_and_say_so(heat):
    case = wavy([70, 50], {"x_min": {"temperature": 1}})
    run = heat(case, "--depth", 4, ranks=2, env={"KMP_TEAMS_THREAD_LIMIT": "2"})
    assert run.stderr.count("threads that the blocked kernels need") == 1
    assert (
        run.summary["run"]["kernels"] == "plain (a team has too few threads for the blocked ones)"
    )
    assert run.checksum == heat(case, "--backend", "cpu").checksum


@pytest.mark.host_teams
def test_whole_teams_take_the_blocked_kernels(heat):
    case = wavy([70, 50], {"x_min": {"temperature": 1}})
    run = heat(case, "--depth", 4, env=WHOLE_TEAMS)
    assert "blocked kernels need" not in run.stderr
    assert run.summary["run"]["depth"] == 4
    assert run.summary["run"]["kernels"].startswith("blocked")
    assert run.checksum == heat(case, "--backend", "cpu").checksum


# Where a few cores take turns at being hundreds of threads, every barrier is slow.
SEEDS, MOST_CELLS, MOST_STEPS = (4, (80, 14), 10) if HAS_HOST_TEAMS else (12, (300, 70), 60)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_blocked_steps_on_any_split_equal_plain_steps(heat, seed, halo_modes):
    rng = np.random.default_rng(seed)
    dims = 2 + seed % 2
    cells = rng.integers(6, MOST_CELLS[dims - 2], dims)
    method = ["jacobi", "explicit"][seed // 2 % 2]
    case = uniform_case(rng, cells) | solve(method, int(rng.integers(2, MOST_STEPS)))
    split = [1] * dims
    for factor in rng.choice([1, 2, 2, 3], 2):
        split[rng.integers(dims)] *= int(factor)
    flags = ["--split", "x".join(map(str, split)), "--depth", rng.integers(2, 17)]
    flags += ["--tile", rng.integers(4, 50), "--halo", halo_modes[seed % len(halo_modes)]]
    blocked = heat(case, *flags, ranks=int(np.prod(split)), env=WHOLE_TEAMS)
    assert blocked.checksum == heat(case, "--depth", 1).checksum


@pytest.mark.parametrize("seed", range(9))
def test_uniform_kernels_agree_with_an_independent_solver(heat, seed):
    rng = np.random.default_rng(seed)
    dims = 1 + seed % 3
    case = uniform_case(rng, rng.integers(1, 9, dims))
    reference = Reference(case)
    if seed % 2:
        run, expected = heat(case | solve("jacobi", 30)), reference.jacobi(30)
    else:
        run = heat(case | solve("explicit", 30))
        expected = reference.explicit(30, reference.default_time_step())
    np.testing.assert_allclose(run.temperature, expected, rtol=0, atol=1e-11)
    for name, flow in reference.heat_flows(expected).items():
        assert run.summary["heat_flow"][name] == pytest.approx(flow, abs=1e-9)


@pytest.mark.parametrize("seed", [201, 202])
def test_a_mixture_of_features_has_one_checksum(heat, monkeypatch, seed):
    monkeypatch.chdir(heat.folder)
    case = Mixture(seed, wider=4).case() | {"solve": {"steps": 9}}
    assert heat(case, "--depth", 3, ranks=2).checksum == heat(case, "--depth", 1).checksum
