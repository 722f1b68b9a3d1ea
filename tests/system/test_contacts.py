"""Resistances between materials."""

import h5py
import numpy as np
import pytest
from random_cases import jointed_case
from reference import Reference
from test_implicit import assert_energy_balances, direct_steps

# Code_Aster's TTLP100: two plates with a conductance between them.
FLUX = 200 / (2 * 0.495 / 40 + 1 / 80)
PLATES = {
    "materials": {"left": {"conductivity": 40}, "right": {"conductivity": 40}},
    "regions": [{"material": "right", "box": [[0.495, 0.99]]}],
    "contacts": [{"between": ["left", "right"], "conductance": 80}],
    "walls": {"x_min": {"temperature": 100}, "x_max": {"temperature": 300}},
    "probes": {"low": [0.495 - 1e-12], "on": [0.495], "high": [0.495 + 1e-12], "near": [0.5]},
    "output": {"heat_flux": True, "image": False},
}
EQUAL = {"cells": [10], "size": [0.99]}
GRADED = {"x": {"faces": [0, 0.1, 0.4, 0.495, 0.52, 0.8, 0.99]}}


@pytest.mark.parametrize(("grid", "ranks"), [(EQUAL, 1), (GRADED, 2)])
def test_two_plates_have_the_published_flux_and_jump(heat, grid, ranks):
    run = heat(PLATES | {"grid": grid}, ranks=ranks)
    assert run.summary["heat_flow"]["x_max"] == pytest.approx(5369.13, abs=0.005)
    expected = {"low": 166.443, "on": 166.443, "high": 233.557, "near": 300 - FLUX * 0.49 / 40}
    assert run.summary["probes"] == pytest.approx(expected, abs=5e-4)
    with h5py.File(run.directory / "result.h5") as file:
        np.testing.assert_allclose(file["heat_flux"][..., 0], -FLUX, rtol=1e-8)


def test_a_sleeve_on_a_pipe_adds_its_contact_by_the_area_there(heat):
    case = {
        "grid": {"cells": [8], "size": [0.4], "origin": [0.1], "coordinates": "cylindrical"},
        "materials": {"pipe": {"conductivity": 5}, "sleeve": {"conductivity": 2}},
        "regions": [{"material": "sleeve", "box": [[0.3, 0.5]]}],
        "contacts": [{"between": ["sleeve", "pipe"], "resistance": 0.05}],
        "walls": {"x_min": {"temperature": 1}, "x_max": {"temperature": 0}},
    }
    resistance = (np.log(3) / 5 + 0.05 / 0.3 + np.log(5 / 3) / 2) / (2 * np.pi)
    assert heat(case).summary["heat_flow"]["x_min"] == pytest.approx(1 / resistance, rel=1e-8)


@pytest.mark.parametrize(
    ("contacts", "words"),
    [
        ([{"between": ["left"], "resistance": 1}], "the names of two materials"),
        ([{"between": ["left", "rigth"], "resistance": 1}], "no material is called 'rigth'"),
        ([{"between": ["left", "left"], "resistance": 1}], "names 'left' twice"),
        ([{"between": ["left", "right"]}], "needs a 'resistance' or a 'conductance'"),
        ([{"between": ["left", "right"], "conductance": 0}], "conductance"),
        ([*PLATES["contacts"], {"between": ["right", "left"], "resistance": 1}], "already have"),
    ],
)
def test_a_bad_contact_is_refused(heat, contacts, words):
    assert words in heat(PLATES | {"grid": EQUAL, "contacts": contacts}, status=2).stderr


# Seeds take 1D, 2D and 3D in turn. Equal cells take the tabulated format.
BODIES = pytest.mark.parametrize(
    ("seed", "graded", "ranks"),
    [(1, True, 2), (2, True, 1), (4, False, 1)]
    + [pytest.param(n, n < 11, 1 + n % 4, marks=pytest.mark.slow) for n in (3, 5, 7, 11)],
)


@BODIES
def test_multigrid_agrees_with_a_direct_solve(heat, seed, graded, ranks):
    case = jointed_case(seed, False, graded)
    reference = Reference(case)
    run = heat(case | {"output": {"image": False}}, ranks=ranks)
    np.testing.assert_allclose(run.temperature, reference.steady(), rtol=0, atol=1e-6)
    for name, flow in reference.heat_flows(reference.steady()).items():
        assert run.summary["heat_flow"][name] == pytest.approx(flow, abs=1e-4)


@BODIES
def test_implicit_agrees_with_direct_solves(heat, seed, graded, ranks):
    case, order = jointed_case(seed, True, graded), 1 + seed % 2
    solve = {"method": "implicit", "order": order, "time_step": 1e-3, "end_time": 2.5e-3}
    if order == 2:  # a jump between tiny cells would make it fall back to first order
        case["initial"] = case["regions"][0]["initial"] = 50
    run = heat(case | {"solve": solve, "output": {"image": False}}, ranks=ranks)
    expected = direct_steps(Reference(case), order, [1e-3, 1e-3, 5e-4])
    np.testing.assert_allclose(run.temperature, expected, rtol=0, atol=1e-6)
    assert_energy_balances(run.summary)


@BODIES
@pytest.mark.parametrize("method", ["explicit", "jacobi"])
def test_sweeps_agree_with_an_independent_solver_on_any_split(heat, method, seed, graded, ranks):
    case = jointed_case(seed, method == "explicit", graded)
    case |= {"solve": {"method": method, "steps": 12}, "output": {"image": False}}
    reference, run = Reference(case), heat(case)
    time_step = reference.default_time_step()
    expected = reference.jacobi(12) if method == "jacobi" else reference.explicit(12, time_step)
    np.testing.assert_allclose(run.temperature, expected, rtol=0, atol=1e-10)
    assert ranks == 1 or heat(case, ranks=ranks).checksum == run.checksum


@pytest.mark.parametrize("ranks", [1, 2])
def test_explicit_names_the_cell_that_limits_its_step(heat, ranks):
    case = {
        "grid": {"cells": [1, 4, 3]},
        "materials": {"clay": {"conductivity": 1}, "foil": {"conductivity": 1, "density": 0.01}},
        "regions": [{"material": "foil", "box": [[0, 1], [2, 3], [1, 2]]}],
        "solve": {"method": "explicit", "steps": 1},
    }
    cell = "the cell of foil at x = 0.5, y = 2.5, z = 1.5"
    assert f"limited by {cell}" in heat(case, ranks=ranks).stdout
    refusal = heat(case, "--set", "solve.time_step=0.01", ranks=ranks, status=2).stderr
    assert f"at most 0.0025 s in {cell}" in refusal
