"""Resistances between materials."""

import h5py
import numpy as np
import pytest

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
