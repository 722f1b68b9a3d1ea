"""Conductivities and specific heats that depend on T, and melting."""

import copy
import math

import h5py
import numpy as np
import pytest
import yaml
from harness import CASES
from scipy.optimize import brentq
from scipy.special import erf, erfc

EXPLICIT = {"method": "explicit", "time_step": None}


def shipped(name, cells=None, **solve):
    case = yaml.safe_load((CASES / f"{name}.yaml").read_text())
    case["grid"]["cells"] = cells or case["grid"]["cells"]
    case["solve"] = case.get("solve", {}) | solve
    case["output"] = case.get("output", {}) | {
        "energy": "end_time" in case["solve"],
        "image": False,
    }
    return case


def bar(material, cells=20, **rest):
    return {
        "grid": {"cells": [cells], "size": [1]},
        "materials": {"bar": {"conductivity": 1, "density": 1, "specific_heat": 1} | material},
        "output": {"image": False},
    } | rest


def melting(solidus, liquidus, latent_heat):
    return {"melting": {"solidus": solidus, "liquidus": liquidus, "latent_heat": latent_heat}}


def assert_balanced(run):
    energy = run.summary["energy"]
    assert abs(energy["imbalance"]) < 1e-9 * abs(energy["stored"])


def dataset(run, name):
    with h5py.File(run.directory / "result.h5") as file:
        return file[name][...]


# ---- Steady ----


def test_kirchhoffs_slab_converges_at_second_order(heat):
    """Arpaci, Conduction Heat Transfer: T + T²/200 = 5 (100 - x²) / 4."""
    errors = []
    for cells in (10, 20):
        run = heat(shipped("kirchhoff", [cells]))
        x = (np.arange(cells) + 0.5) * 10 / cells
        exact = 100 * (np.sqrt(1 + (100 - x**2) / 40) - 1)
        errors.append(np.abs(run.temperature.ravel() - exact).mean())
        assert run.summary["probes"]["hottest"] == pytest.approx(87.0828693, abs=1e-6)
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.02)


@pytest.mark.parametrize(
    ("conductivity", "mean"),
    [
        ("exp(T/40)", 0.4 * (math.exp(2.5) - 1)),
        ("T < 31.7 ? 1 : 10", 7.147),
        ("1 + 900*exp(-((T - 61.23)/0.001)^2)", 1 + 0.009 * math.sqrt(math.pi)),
        ("sqrt(T)", 20 / 3),
        ({"table": [[0, 1], [40, 5], [100, 2]]}, 3.3),
        ({"table": [[0, 1], [40, 5], [100, 2]], "between": "hold"}, 3.4),
    ],
)
def test_a_slab_conducts_with_the_mean_between_its_walls(heat, conductivity, mean):
    walls = {"x_min": {"temperature": 100}, "x_max": {"temperature": 0}}
    run = heat(bar({"conductivity": conductivity}, 7, walls=walls))
    assert run.summary["effective_conductivity"] == pytest.approx(mean, rel=1e-8)
    assert run.stderr == ""


def test_a_graded_pipe_of_two_materials_with_a_contact_carries_the_exact_flow(heat):
    """Each layer's potential falls with the logarithm of the radius."""
    case = {
        "grid": {
            "coordinates": "cylindrical",
            "origin": [1],
            "x": [{"to": 2, "cells": 40, "growth": 1.02}, {"to": 3, "cells": 30}],
        },
        "materials": {"a": {"conductivity": "1 + 0.1*T"}, "b": {"conductivity": "8 - 0.05*T"}},
        "regions": [{"material": "b", "box": [[2, 3]]}],
        "contacts": [{"between": ["a", "b"], "resistance": 0.05}],
        "walls": {"x_min": {"temperature": 100}, "x_max": {"convection": 20, "ambient": 0}},
        "probes": {"outside": [3], "contact": [2 - 1e-9]},
        "output": {"heat_flux": True, "image": False},
    }

    def temperatures(flow):
        inner = 10 * (math.sqrt(121 - 0.2 * flow * math.log(2) / (2 * math.pi)) - 1)
        return inner, inner - flow * 0.05 / (4 * math.pi), flow / (120 * math.pi)

    def excess(flow):
        _, hot, cold = temperatures(flow)
        return (hot - cold) * (8 - 0.025 * (hot + cold)) - flow * math.log(1.5) / (2 * math.pi)

    flow = brentq(excess, 1, 5000)
    run = heat(case, ranks=2)
    assert run.summary["heat_flow"]["x_min"] == pytest.approx(flow, rel=1e-4)
    assert run.summary["probes"]["outside"] == pytest.approx(temperatures(flow)[2], rel=1e-4)
    assert run.summary["probes"]["contact"] == pytest.approx(temperatures(flow)[0], rel=3e-4)
    faces = dataset(run, "x_faces")
    carried = dataset(run, "heat_flux").reshape(-1, 3)[:, 0] * math.pi * (faces[1:] + faces[:-1])
    assert carried == pytest.approx(flow, rel=3e-4)


@pytest.mark.parametrize("law", ["0.01 + 20*T^4", "T < 0.3 ? 1 : 10"])
def test_a_steep_law_converges_where_materials_meet_at_all_temperatures(heat, law):
    """Two names for one law, so its potential is a quarter of the hot wall's at the centre."""
    potential = {"0": lambda t: 0.01 * t + 4 * t**5, "T": lambda t: t + 9 * max(t - 0.3, 0)}[law[0]]
    case = {
        "grid": {"cells": [21, 21]},
        "materials": {name: {"conductivity": law} for name in "ab"},
        "regions": [{"material": "b", "box": [[0, 21], [0, 7]]}],
        "walls": {"all": {"temperature": 0}, "x_min": {"temperature": 1}},
    }
    assert potential(heat(case).temperature[0, 10, 10]) == pytest.approx(potential(1) / 4, rel=1e-7)


def test_each_axis_has_its_own_law_on_a_thin_grid(heat):
    case = {
        "grid": {"cells": [1, 3, 9], "size": [1, 1, 1]},
        "materials": {"a": {"conductivity": ["5 + T", 7, "1 + 3*T^2"]}},
        "walls": {"z_min": {"temperature": 2}, "z_max": {"temperature": 0}},
    }
    assert heat(case).summary["effective_conductivity"] == pytest.approx(5, rel=1e-8)


def test_nodes_follow_the_potential_too(heat):
    walls = {"x_min": {"temperature": 0}, "x_max": {"temperature": 1}}
    case = bar({"conductivity": "1 + 2*T"}, walls=walls) | {"grid": {"nodes": [9], "size": [1]}}
    t = heat(case).temperature.ravel()
    assert t + t**2 == pytest.approx(np.linspace(0, 2, 9), abs=1e-9)


def test_a_first_guess_at_which_the_formula_fails_is_no_matter(heat):
    """Silicon's law has a pole at the default guess, 0."""
    walls = {"x_min": {"flux": 2e4}, "x_max": {"radiation": 1, "ambient": 0}}
    run = heat(bar({"conductivity": "44400/T"}, walls=walls, probes={"hot": [0]}))
    exact = (2e4 / 5.670374419e-8) ** 0.25 * math.exp(2e4 / 44400)
    assert run.summary["probes"]["hot"] == pytest.approx(exact, rel=1e-7)


# ---- In time ----


def wilson(time):
    """With k = rho c the potential T + T²/4 obeys the linear equation, here of a half space."""
    return 2 * (math.sqrt(1 + 2 * math.sqrt(time / math.pi)) - 1)


@pytest.mark.parametrize("solve", [{}, EXPLICIT])
def test_wilsons_bar_converges_at_second_order(heat, solve):
    """Wilson, Rydin and Orivuori, Nuclear Technology 82 (1988)."""
    assert [wilson(t) for t in (0.025, 0.1)] == pytest.approx([0.1711, 0.3297], abs=1e-4)
    errors = []
    for cells in (60, 120):
        run = heat(
            shipped("wilson", [cells], **{"end_time": 0.1, "time_step": 0.1 / cells} | solve)
        )
        errors.append(abs(run.summary["probes"]["face"] - wilson(0.1)))
        assert_balanced(run)
    assert errors[1] < 1e-3
    assert errors[0] / errors[1] > 3


@pytest.mark.parametrize("order", [1, 2])
def test_implicit_keeps_its_order(heat, order):
    """One cell with c = 1 + T cools as ln T + T = 1 - t."""
    exact = brentq(lambda t: math.log(t) + t, 0.1, 1)
    walls = {"x_min": {"convection": 1, "ambient": 0}}
    case = bar({"conductivity": 1e9, "specific_heat": "1 + T"}, 1, walls=walls, initial=1)
    errors = [
        heat(
            case | {"solve": {"end_time": 1, "time_step": step, "order": order}}
        ).temperature.item()
        - exact
        for step in (0.1, 0.05)
    ]
    assert errors[0] / errors[1] == pytest.approx(2**order, rel=0.05)


@pytest.mark.parametrize("method", ["explicit", "implicit"])
@pytest.mark.parametrize(
    "material",
    [
        {"specific_heat": "1 + 4e4/sqrt(pi)*exp(-((T - 3.217)/1e-4)^2)"},
        {"specific_heat": {"table": [[0, 1], [3.2, 1], [3.2001, 40001], [3.2002, 1], [9, 1]]}},
        melting(3, 3, 4),
        melting(2, 3.5, 2) | {"specific_heat": "T < 5 ? 1.4 : 1"},
    ],
)
def test_no_step_jumps_over_a_peak(heat, material, method):
    """Each takes up 4 J more than a specific heat of 1 would."""
    solve = {"method": method, "steps": 1, "time_step": 1}
    case = bar(material | {"conductivity": 0.01}, 2, sources=[{"power_density": 12}], solve=solve)
    assert heat(case).temperature == pytest.approx(8, rel=1e-8)


def neumann(solid, liquid, latent, cold, hot, time):
    """The front of a half space that freezes, given each phase's k and rho c, and the distances of
    the wall and of the start from the melting point (Carslaw and Jaeger, 11.2)."""
    a, b = solid[0] / solid[1], liquid[0] / liquid[1]

    def excess(s):  # the front is at 2 s sqrt(t)
        out = solid[0] * cold * math.exp(-s * s / a) / (erf(s / a**0.5) * a**0.5)
        into = liquid[0] * hot * math.exp(-s * s / b) / (erfc(s / b**0.5) * b**0.5)
        return out - into - math.sqrt(math.pi) * latent * s

    return 2 * brentq(excess, 1e-9 * a**0.5, 2 * a**0.5) * math.sqrt(time)


@pytest.mark.parametrize("solve", [{}, EXPLICIT])
def test_freezing_converges_to_neumanns_answer(heat, solve):
    """Code_Aster's TTNL02."""
    front = neumann((210, 3e6), (95, 2.58e6), 1.08048e9, 80, 80, 6)
    assert front == pytest.approx(11.188e-3, abs=1e-6)
    errors = []
    for cells in (50, 200):
        run = heat(shipped("freezing", [cells], **{"time_step": 20 / cells} | solve))
        solid = 0.1 - run.summary["materials"]["aluminium"]["liquid_volume"]
        probes = run.summary["probes"]
        errors.append(abs(solid / front - 1))
        assert 0.1 * (1 - dataset(run, "liquid_fraction").mean()) == pytest.approx(solid)
        assert_balanced(run)
    assert errors[1] < min(errors[0] / 2, 3e-3)
    assert [probes["solid"], probes["liquid"]] == pytest.approx([616.46, 694.07], abs=0.4)


@pytest.mark.parametrize(("liquidus", "superheat"), [(1e-3, 1), (0, 0)])
def test_a_front_crosses_dozens_of_cells_in_a_step(heat, liquidus, superheat):
    """Steps are 10000 times the explicit limit. The solid starts at its melting point, or below."""
    solve = {"end_time": 0.05, "time_step": 0.005}
    case = bar(melting(0, liquidus, 5), 1000, initial=-superheat, solve=solve)
    run = heat(case | {"walls": {"x_min": {"temperature": 2}}})
    front = neumann((1, 1), (1, 1), 5, 2, superheat, 0.05)
    assert run.summary["materials"]["bar"]["liquid_volume"] == pytest.approx(front, rel=0.01)
    assert run.summary["solver_iterations"] < 1500
    assert_balanced(run)


def test_ice_takes_up_heat_at_zero_and_a_later_run_starts_from_it(heat):
    walls = {"x_min": {"convection": 1, "ambient": 3}}
    solve = {"end_time": 10, "time_step": 2.5}
    case = bar(melting(0, 0, 300) | {"conductivity": 1e9}, 2, walls=walls, solve=solve)
    first = heat(case)
    second = heat(case | {"initial": str(first.directory / "result.h5")})
    melted = [run.summary["materials"]["bar"]["liquid_volume"] for run in (first, second)]
    assert melted == pytest.approx([0.1, 0.2], rel=1e-8)


@pytest.mark.slow
def test_the_fire_test_converges_to_within_a_kelvin(heat):
    """SFPE's case 8, from FDS's verification guide."""
    published = [[18, 99, 190, 300, 411, 512], [815, 923, 985, 1028, 1062, 1089]]
    errors = []
    for cells in (5, 20):
        run = heat(shipped("fire", [cells, cells]))
        history = np.genfromtxt(run.directory / "history.csv", delimiter=",", names=True)[-6:]
        errors.append(np.abs(np.array([history["centre"], history["corner"]]) - published).max())
        assert_balanced(run)
    assert errors[1] < min(errors[0] / 2, 1)


POOL = {
    "grid": {"cells": [14, 9, 8], "spacing": 0.1},
    "materials": {
        "metal": {"conductivity": 1, "density": 1, "specific_heat": 1} | melting(1, 1, 0.7),
        "alloy": {"conductivity": 2, "density": 1, "specific_heat": 2} | melting(0.8, 1.5, 1),
    },
    "regions": [{"material": "alloy", "box": [[0.8, 1.4], [0, 0.9], [0, 0.8]]}],
    "initial": 0.5,
    "walls": {"z_max": {"convection": 5, "ambient": "10*t"}, "x_min": {"temperature": 0.4}},
    "sources": [
        {
            "beam": {
                "path": [[1, 0.3, 0.4, 0.8, 0, 0], [0, 1.2, 0.5, 0.8, 4, 12]],
                "absorption": 1,
                "sigma": [0.1, 0.1, 0.1],
            }
        }
    ],
    "solve": {"steps": 40},
    "output": {"energy": True, "image": False},
}
VARYING_POOL = copy.deepcopy(POOL)
VARYING_POOL["materials"]["metal"] |= {"conductivity": "1 + T^2", "specific_heat": "1 + exp(-T)"}


@pytest.mark.parametrize("case", [POOL, VARYING_POOL])
def test_explicit_has_one_checksum_on_any_back_end_split_batch_and_restart(heat, case):
    whole = heat(case, "--backend", "cpu", "--depth", 1)
    assert_balanced(whole)
    heat(case, "--set", "solve.steps=23", "--set", "output.history_every=3", ranks=2, output="out")
    with h5py.File(heat.folder / "out" / "result.h5") as file:
        at_point = file["temperature"][...] == 1
        assert file.attrs["format"] == 2
        assert np.ptp(file["liquid_fraction"][...][at_point]) > 0.1
    resumed = heat(case, "--resume", output="out")
    assert resumed.checksum == whole.checksum
    assert np.array_equal(dataset(resumed, "liquid_fraction"), dataset(whole, "liquid_fraction"))
    assert_balanced(resumed)


@pytest.mark.slow
def test_implicit_melts_alike_on_any_ranks_and_resumes_exactly(heat):
    case = VARYING_POOL | {"solve": {"steps": 4, "time_step": 0.008}}
    whole = heat(case)
    assert_balanced(whole)
    heat(case, "--set", "solve.steps=2", output="out")
    assert heat(case, "--resume", output="out").checksum == whole.checksum
    assert heat(case, ranks=2).temperature == pytest.approx(whole.temperature, abs=1e-7)


def test_a_given_step_that_becomes_unstable_is_taken_in_parts(heat):
    """The conductivity grows twentyfold. In the steady state T + T² = 200 (1 - x²)."""
    case = bar({"conductivity": "1 + 2*T"}, 10, sources=[{"power_density": 400}])
    case["walls"] = {"x_max": {"temperature": 0}}
    case["solve"] = {"method": "explicit", "end_time": 0.6, "time_step": 0.004}
    run = heat(case)
    assert run.summary["temperature"]["max"] == pytest.approx(math.sqrt(200.25) - 0.5, rel=1e-4)
    assert run.stderr.count("steps are taken in parts") == 1


def test_explicit_does_not_overshoot_out_of_a_peak(heat):
    case = bar({"specific_heat": "1 + 1000*exp(-(100*(T - 1))^2)"}, 8, initial=1)
    case |= {"walls": {"x_min": {"temperature": 0}}, "solve": {"steps": 1}}
    assert heat(case).summary["temperature"]["min"] >= 0


# ---- Where properties fail ----


@pytest.mark.parametrize("solve", [{"method": "explicit"}, {"time_step": 0.01}])
@pytest.mark.parametrize(
    ("material", "says"),
    [
        ({"conductivity": "1 - T/5"}, "materials.bar.conductivity is negative"),
        ({"specific_heat": "1 + sqrt(5 - T)"}, "materials.bar.specific_heat is not finite"),
    ],
)
def test_a_bad_property_stops_the_run_and_keeps_the_checkpoint(heat, material, says, solve):
    sources = [{"power_density": 300, "box": [[0.7, 0.8]]}]
    case = bar(material, 10, sources=sources, solve=solve | {"end_time": 1})
    run = heat(case, "--checkpoint-every", 2, status=1)
    assert says in run.stderr
    assert "at T = 5." in run.stderr
    assert "x = 0.75" in run.stderr
    with h5py.File(sorted(run.directory.glob("checkpoint-*.h5"))[-1]) as file:
        assert 3 < file["temperature"][...].max() <= 5


def test_a_steady_answer_may_not_lie_where_a_property_fails(heat):
    case = bar(
        {"conductivity": "1 - T/5"}, walls={"x_min": {"flux": 3}, "x_max": {"temperature": 0}}
    )
    assert "conductivity is negative" in heat(case, status=1).stderr


def test_leaving_a_table_warns_once(heat):
    case = bar({"specific_heat": {"table": [[0, 1], [1, 3]]}}, 2, sources=[{"power_density": 8}])
    run = heat(case | {"solve": {"end_time": 1, "time_step": 0.1}})
    assert run.stderr.count("materials.bar.specific_heat") == 1
    assert run.temperature == pytest.approx(3)


@pytest.mark.parametrize(
    ("material", "solve", "says"),
    [
        ({"conductivity": "1 + T"}, {"method": "jacobi"}, "jacobi cannot follow"),
        ({"conductivity": "-1 - T^2"}, {"steps": 1}, "no temperature was found"),
        ({"conductivity": "T - 1"}, {"steps": 1}, "is negative (-1) at T = 0"),
        (melting(2, 1, 1), {"steps": 1}, "is below its solidus"),
        ({"melting": {"solidus": 1}}, {"steps": 1}, "needs a 'solidus', a 'liquidus'"),
    ],
)
def test_what_cannot_be_solved_is_refused(heat, material, solve, says):
    case = bar(material, solve=solve, walls={"x_min": {"temperature": 2}})
    assert says in heat(case, status=2).stderr
