"""Seeded random bodies of several materials, with surroundings, moving walls and sources."""

import re

import numpy as np
import pytest
from random_cases import body_case
from reference import Reference

STEPS = 24


def explicit(case, steps=STEPS):
    return case | {"solve": {"steps": steps}, "output": {"energy": True, "image": False}}


@pytest.mark.parametrize("seed", range(9))
def test_explicit_agrees_with_an_independent_solver_and_conserves_energy(heat, seed):
    case = body_case(seed)
    reference = Reference(case)
    time_step = reference.default_time_step()
    expected = reference.explicit(STEPS, time_step)
    run = heat(explicit(case), ranks=1 + seed % 4)
    summary = run.summary
    np.testing.assert_allclose(run.temperature, expected, rtol=0, atol=1e-11)
    assert summary["time"] == pytest.approx(STEPS * time_step, rel=1e-13)
    for name, flow in reference.heat_flows(expected, summary["time"]).items():
        assert summary["heat_flow"][name] == pytest.approx(flow, abs=1e-8)
    for name, material in summary["materials"].items():
        cells = expected.T.ravel()[reference.names == name]
        assert material["volume"] == pytest.approx(reference.volumes[reference.names == name].sum())
        assert material["mean_temperature"] == (pytest.approx(cells.mean()) if len(cells) else None)

    energy = summary["energy"]
    held = np.nansum(reference.capacity * np.abs(expected.T.ravel()))
    scale = held + abs(energy["entered"]) + abs(energy["generated"])
    generated = STEPS * time_step * reference.power(step=(0, STEPS * time_step, 0.5)).sum()
    assert abs(energy["generated"] - generated) < 1e-11 * scale
    assert abs(energy["stored"] - energy["entered"] - energy["generated"]) < 1e-11 * scale


@pytest.mark.parametrize("seed", range(3))
def test_jacobi_agrees_with_an_independent_solver(heat, seed):
    case = body_case(seed, varies=False, heated=False)
    run = heat(case | {"solve": {"method": "jacobi", "steps": STEPS}}, ranks=1 + seed)
    np.testing.assert_allclose(run.temperature, Reference(case).jacobi(STEPS), rtol=0, atol=1e-11)


@pytest.mark.parametrize("seed", range(10, 13))
def test_checksum_and_energy_survive_other_ranks_and_a_restart(heat, seed):
    case = body_case(seed)
    whole = heat(explicit(case)).summary
    first = heat(explicit(case, steps=7), ranks=4)
    restart = ("--restart", first.directory / "result.h5", "--set", f"solve.steps={STEPS}")
    second = heat(None, *restart, ranks=3).summary
    assert second["checksum"] == whole["checksum"]
    for key, joules in whole["energy"].items():
        assert second["energy"][key] == pytest.approx(joules, rel=1e-11, abs=1e-11)


@pytest.mark.parametrize("seed", range(20, 26))
def test_no_temperature_leaves_the_range_of_those_given(heat, seed):
    temperature = heat(explicit(body_case(seed, heated=False), steps=200)).summary["temperature"]
    assert 0 <= temperature["min"] < temperature["max"] <= 100


def swap_x_and_y(item, key=None):
    if isinstance(item, dict):
        return {swap_x_and_y(name): swap_x_and_y(inner, name) for name, inner in item.items()}
    if isinstance(item, list) and key in ("cells", "size", "conductivity", "box"):
        return [item[1], item[0], *item[2:]]
    if isinstance(item, list):
        return [swap_x_and_y(inner) for inner in item]
    if isinstance(item, str):
        return re.sub(r"\b[xy](?=\b|_m)", lambda found: "xy"[found[0] == "x"], item)
    return item


@pytest.mark.parametrize("seed", [31, 32])
def test_swapping_axes_swaps_the_answer(heat, seed):
    case = explicit(body_case(seed))
    swapped = heat(swap_x_and_y(case)).temperature.swapaxes(1, 2)
    np.testing.assert_allclose(swapped, heat(case).temperature, rtol=0, atol=1e-11)


def test_regions_that_the_grid_cannot_show_are_warned_of_once(heat):
    solid = {"conductivity": 1, "density": 2000, "specific_heat": 800}
    case = {
        "grid": {"cells": [10, 10], "size": [1, 1]},
        "materials": {"a": solid, "b": solid | {"conductivity": 2}},
        "regions": [
            {"material": "b", "box": [[0.2, 0.4], [0.3, 0.7]]},
            {"material": "b", "box": [[0.51, 0.54], [0, 1]]},
            {"material": "b", "box": [[0.63, 0.87], [0, 1]]},
        ],
        "solve": {"steps": 1},
    }
    warnings = [line for line in heat(case, ranks=3).stderr.splitlines() if "region" in line]
    assert len(warnings) == 2
    assert "regions[1] (b) holds no cell" in warnings[0]
    assert "[[0.6, 0.9], [0, 1]]" in warnings[1]
