"""Cases whose answers are known exactly."""

import h5py
import numpy as np
import pytest
from harness import CASES


def centres(count, size=1.0):
    return (np.arange(count) + 0.5) * size / count


@pytest.mark.parametrize("ranks", [1, 4])
def test_fourier_mode_decays_by_its_exact_factor(heat, ranks):
    z, y, x = np.meshgrid(centres(32), centres(40), centres(48), indexing="ij")
    mode = np.cos(2 * np.pi * x) * np.sin(np.pi * y) * np.sin(np.pi * z)
    run = heat(CASES / "mode3d.yaml", ranks=ranks)
    np.testing.assert_allclose(run.temperature, 0.55302102155415 * mode, rtol=0, atol=1e-12)


def orders(errors):
    return np.log2(np.divide(errors[:-1], errors[1:]))


@pytest.mark.parametrize("kind", ["cells", "nodes"])
def test_harmonic_function_converges_at_second_order(heat, kind):
    errors = []
    for n in (16, 32, 64):
        places = centres(n) if kind == "cells" else np.linspace(0, 1, n + 1)
        case = {
            "grid": {kind: [len(places)] * 2, "size": [1, 1]},
            "walls": {"all": {"temperature": "exp(2*x) * sin(2*y)"}},
            "solve": {"method": "jacobi", "tolerance": 1e-9},
        }
        exact = np.outer(np.sin(2 * places), np.exp(2 * places))
        errors.append(np.sqrt(np.mean((heat(case).temperature[0] - exact) ** 2)))
    assert orders(errors) == pytest.approx(2, abs=0.1)


def test_source_and_convection_converge_at_second_order(heat):
    """T = exp(x) cos(2y) with k = 2, so the source is 6 T; an ambient is T + (k / h) dT/dn."""
    exact = "exp(x) * cos(2*y)"
    errors = []
    for n in (8, 16, 32):
        case = {
            "grid": {"cells": [n, n], "size": [1, 1]},
            "materials": {"m": {"conductivity": 2}},
            "sources": [{"power_density": f"6 * {exact}"}],
            "walls": {
                "x_min": {"flux": f"-2 * {exact}"},
                "x_max": {"convection": 8, "ambient": f"1.25 * {exact}"},
                "y_max": {"convection": 16, "ambient": f"{exact} - exp(x) * sin(2*y) / 4"},
            },
            "solve": {"method": "jacobi", "tolerance": 1e-9},
        }
        field = np.outer(np.cos(2 * centres(n)), np.exp(centres(n)))
        errors.append(np.sqrt(np.mean((heat(case).temperature[0] - field) ** 2)))
    assert orders(errors) == pytest.approx(2, abs=0.1)


def test_nafems_t3_gives_its_published_temperature(heat):
    summary = heat(CASES / "nafems-t3.yaml").summary
    assert summary["time"] == 32
    assert summary["probes"]["inside"] == pytest.approx(36.60, abs=0.005)


def layers(driven):
    return {
        "grid": {"cells": [8, 6], "size": [1, 1]},
        "materials": {"poor": {"conductivity": 1}, "good": {"conductivity": 10}},
        "regions": [{"material": "good", "box": [[0.5, 1], [0, 1]]}],
        "walls": {f"{driven}_min": {"temperature": 1}, f"{driven}_max": {"temperature": 0}},
        "solve": {"method": "jacobi", "tolerance": 1e-14},
    }


@pytest.mark.parametrize(("driven", "exact"), [("x", 20 / 11), ("y", 5.5)])
def test_layers_conduct_in_series_and_in_parallel(heat, driven, exact):
    summary = heat(layers(driven)).summary
    assert summary["effective_conductivity"] == pytest.approx(exact, rel=1e-10)
    assert summary["heat_flow"][f"{driven}_min"] == pytest.approx(exact, rel=1e-10)
    assert summary["materials"]["good"]["volume"] == pytest.approx(0.5)


def test_probes_and_flux_are_exact_across_an_interface(heat):
    places = [[0, 0], [0.03, 0.4], [0.47, 1], [0.5, 0.5], [0.52, 0.01], [0.8, 0.3], [1, 1]]
    case = layers("x") | {"probes": {f"p{n}": at for n, at in enumerate(places)}}
    run = heat(case | {"output": {"heat_flux": True}})
    exact = np.interp([x for x, _ in places], [0, 0.5, 1], [1, 1 / 11, 0])
    assert list(run.summary["probes"].values()) == pytest.approx(exact, abs=1e-10)
    with h5py.File(run.directory / "result.h5") as file:
        assert np.abs(file["heat_flux"][...] - [20 / 11, 0, 0]).max() < 1e-9


def test_probe_reads_the_surface_of_a_surrounding(heat):
    """A wall 0.6 m thick with k = 3 and h = 5 has equal resistances within and without."""
    case = {
        "grid": {"cells": [10], "size": [1]},
        "materials": {"brick": {"conductivity": 3}},
        "surroundings": {"room": {"convection": 5, "ambient": 20}},
        "regions": [{"surrounding": "room", "box": [[0.6, 1]]}],
        "walls": {"x_min": {"temperature": 0}},
        "probes": {"surface": [0.6], "air": [0.8]},
        "solve": {"method": "jacobi", "tolerance": 1e-13},
    }
    run = heat(case)
    assert run.summary["probes"] == {"surface": pytest.approx(10), "air": None}
    assert run.summary["heat_flow"]["room"] == pytest.approx(50)
    assert run.summary["hottest"][0] == pytest.approx(0.55)
    assert np.isnan(run.temperature.ravel()).tolist() == [False] * 6 + [True] * 4
    assert "probe air lies in a surrounding" in run.stderr


@pytest.mark.parametrize("solve", [{"method": "jacobi", "tolerance": 1e-9}, {"end_time": 0.01}])
def test_radiating_bar_reaches_the_temperature_of_nafems_t2(heat, solve):
    case = {
        "grid": {"cells": [10], "size": [0.1]},
        "materials": {"bar": {"conductivity": 55.6}},
        "walls": {"x_min": {"temperature": 1000}, "x_max": {"radiation": 0.98, "ambient": 300}},
        "initial": 300,
        "probes": {"end": [0.1]},
        "solve": solve,
    }
    assert heat(case).summary["probes"]["end"] == pytest.approx(927.004, abs=5e-4)


def test_moving_wall_nodes_carry_a_parabola_exactly(heat):
    """T = x² + y² + 4t has no truncation error in space or in time."""
    case = {
        "grid": {"nodes": [9, 7], "size": [1, 1]},
        "walls": {"all": {"temperature": "x^2 + y^2 + 4*t"}},
        "initial": "x^2 + y^2",
        "solve": {"end_time": 0.05},
    }
    x, y = np.meshgrid(np.linspace(0, 1, 9), np.linspace(0, 1, 7))
    np.testing.assert_allclose(heat(case, ranks=3).temperature[0], x**2 + y**2 + 0.2, atol=1e-13)


def test_last_step_is_shortened_to_land_on_the_end_time(heat):
    """The shortest wave on a periodic bar is multiplied by 1 - 4 dt at each step."""
    case = {
        "grid": {"cells": [4]},
        "walls": {"all": "periodic"},
        "initial": "sin(pi*x)",
        "solve": {"method": "explicit", "time_step": 0.1, "end_time": 0.25},
    }
    run = heat(case)
    assert (run.summary["steps"], run.summary["time"]) == (3, 0.25)
    assert run.temperature[0, 0, 0] == pytest.approx(0.6 * 0.6 * 0.8, abs=1e-14)


def test_a_buried_cable_loses_what_its_shape_factor_says(heat):
    """A cylinder under an isothermal plane, by the method of images. The case holds one half."""
    run = heat(CASES / "cable.yaml", "--set", "output.fields=false")
    exact = 50 * 2 * np.pi * 1.2 / np.arccosh(2 * 1 / 0.1)
    assert 2 * run.summary["heat_flow"]["cable"] == pytest.approx(exact, rel=0.003)
