"""Cases that run, but get a word."""

import pytest
from refusal import assert_refused

STEEL = {"conductivity": 50, "density": 7800, "specific_heat": 470}
BOILING = {"table": [[100, 500], [400, 9000], [900, 300]]}


def slab(steel=STEEL, ambient=300, **more):
    case = {
        "grid": {"cells": [4], "size": 0.1},
        "materials": {"steel": steel, "unused": {"conductivity": 1}},
        "walls": {"all": {"radiation": 0.9, "ambient": ambient}},
        "initial": 400,
        "solve": {"steps": 10},
        "output": {"fields": False},
    }
    return case | more


@pytest.mark.parametrize(
    ("case", "warning"),
    [
        (slab({"conductivity": 50}), "materials.steel: has no density and no specific_heat"),
        (slab(STEEL | {"specific_heat": None}), "materials.steel: has a density but no specific"),
        (slab(initial=None), "walls.all.radiation: needs kelvin, and with no 'initial'"),
        (slab(ambient=25, solve=None), "walls.all.ambient: '25' looks like degrees Celsius"),
        (slab(ambient=900, initial=20), "initial: '20' looks like degrees Celsius"),
        (slab(ambient=0, initial=150), "initial: '150' looks like degrees Celsius"),
        (slab(ambient="300 - 10*t*x/0.1"), "walls.all.ambient: is negative at t = 30."),
        (
            slab(walls={"all": {"convection": BOILING, "ambient": 300}}),
            "walls.all.convection: its table is read as a function of time, from 100 to 900 s",
        ),
    ],
    ids=["capacity", "half", "initial", "room", "furnace", "cold", "later", "curve"],
)
def test_a_slip_gets_one_warning_that_names_its_key(heat, case, warning):
    [line] = [line for line in heat(case).stderr.splitlines() if "warning" in line]
    assert warning in line


@pytest.mark.parametrize(
    "case",
    [
        slab(ambient=3, initial=1500),
        slab({"conductivity": 50}, ambient=77, initial=None, solve=None),
        slab({"conductivity": 50, "density": 3.7e6}, ambient="300 - t"),
        slab(initial=None, regions=[{"material": "steel", "initial": 400}]),
        slab(walls={"all": {"convection": BOILING | {"of": "t"}, "ambient": 300}}),
    ],
    ids=["space", "steady", "product", "region", "fan"],
)
def test_a_sound_case_gets_none(heat, case):
    assert "warning" not in heat(case).stderr


def test_an_end_time_past_the_limit_of_steps_is_refused(heat):
    assert_refused(heat, slab(solve={"end_time": 1e25}), "solve.end_time: 1e+25 s takes", ranks=2)
    assert_refused(heat, slab(solve={"end_time": 1e4, "time_step": 1e-12}), "1e+16 steps")
