"""Graded, fitted, refined and round grids, against exact and published answers."""

import h5py
import numpy as np
import pytest
from harness import CASES
from pytest import approx
from refusal import assert_refused
from scipy import optimize, special

QUIET = ("--set", "output.image=false")
FACES = [[0, 0.1, 0.15, 0.5, 1], [-1, 0, 0.25, 2], [2, 2.5, 2.6]]
GRADED = {axis: {"faces": faces} for axis, faces in zip("xyz", FACES)}


def faces_of(path):
    with h5py.File(path) as file:
        return [file[f"{axis}_faces"][...] for axis in "xyz"]


def centres(faces):
    return np.convolve(faces, [0.5, 0.5], "valid")


def test_a_linear_field_is_exact_on_any_grading(heat):
    points = {"vertex": [0.15, 0.25, 2.5], "inside": [0.3, -0.1, 2.52], "wall": [1, 0, 2.3]}
    case = {
        "grid": GRADED,
        "materials": {"a": {"conductivity": 2}},
        "walls": {"all": {"temperature": "1 + 2*x + 3*y - z"}},
        "probes": points,
        "output": {"heat_flux": True},
        "solve": {"tolerance": 1e-13},
    }
    run = heat(case, *QUIET)
    z, y, x = np.meshgrid(*map(centres, FACES[::-1]), indexing="ij")
    assert run.temperature == approx(1 + 2 * x + 3 * y - z)
    summary = run.summary
    assert summary["probes"] == approx({n: 1 + np.dot([2, 3, -1], p) for n, p in points.items()})
    assert summary["temperature"]["mean"] == approx(1 + 2 * 0.5 + 3 * 0.5 - 2.3)
    assert summary["materials"]["a"]["volume"] == approx(1 * 3 * 0.6)
    assert summary["hottest"] == approx([0.75, 1.125, 2.25])
    assert summary["heat_flow"]["x_max"] == approx(2 * 2 * 3 * 0.6)
    with h5py.File(run.directory / "result.h5") as file:
        assert file["heat_flux"][...].reshape(-1, 3) == approx(np.tile([-4, -6, 2], (24, 1)))
        assert file.attrs["format"] == 2


def test_segments_grow_as_they_say_and_refine_splits_them(heat):
    segments = [{"to": 3, "cells": 2}, {"to": 10, "cells": 3, "growth": 2}]
    case = {"grid": {"origin": 1, "x": segments, "refine": 2}, "walls": {"all": {"temperature": 0}}}
    x, y, z = faces_of(heat(case, *QUIET).directory / "result.h5")
    assert x == approx([1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 8, 10])
    assert list(y) == list(z) == [0, 1]


def test_a_smoothly_graded_grid_is_second_order(heat):
    """T = sin(pi x) sinh(pi y) / sinh(pi) solves Laplace's equation."""
    errors = []
    for cells in (16, 32):
        case = {
            "grid": {
                "x": [{"to": 1, "cells": cells, "growth": 6 ** (1 / cells)}],
                "y": [{"to": 1, "cells": cells, "growth": 0.1 ** (1 / cells)}],
            },
            "walls": {"all": {"temperature": 0}, "y_max": {"temperature": "sin(pi*x)"}},
        }
        run = heat(case, *QUIET)
        x, y, _ = map(centres, faces_of(run.directory / "result.h5"))
        exact = np.outer(np.sinh(np.pi * y), np.sin(np.pi * x)) / np.sinh(np.pi)
        errors.append(abs(run.temperature[0] - exact).max())
    assert np.log2(errors[0] / errors[1]) > 1.9 and errors[1] < 1e-3


def test_iso_10211_case_2_passes_on_a_fitted_grid_with_a_tenth_of_the_cells(heat):
    """ISO 10211:2017, annex C: 9.5 W/m and these temperatures, each to 0.1."""
    fit = "grid.fit={fine: 5e-4, coarse: 0.02}"
    summary = heat(CASES / "iso10211-2.yaml", "--set", fit, *QUIET).summary
    published = [7.1, 0.8, 7.9, 6.3, 0.8, 16.4, 16.3, 16.8, 18.3]
    assert list(summary["probes"].values()) == approx(published, abs=0.1)
    assert summary["heat_flow"]["y_min"] == approx(9.5, abs=0.1)
    assert summary["cells"] < 95000 / 10


def test_the_axisymmetric_nafems_benchmark(heat):
    """Cameron, Casey and Simpson, Benchmark Tests for Thermal Analysis (NAFEMS, 1986): 332.97 K."""
    summary = heat(CASES / "nafems-cylinder.yaml", "--set", "grid.refine=2", *QUIET).summary
    assert summary["probes"]["reference"] == approx(332.97, abs=0.02)
    assert summary["heat_flow"]["x_min"] == approx(5e5 * 2 * np.pi * 0.02 * 0.06)


@pytest.mark.parametrize("coordinates", ["cylindrical", "spherical"])
def test_a_quenched_core_follows_its_series(heat, coordinates):
    """Incropera and DeWitt, section 5.6. At this Fourier number one term is exact to 1e-10."""
    biot, fourier = 500 * 0.025 / 30, 30 / 7850 / 650 * 200 / 0.025**2
    if coordinates == "cylindrical":
        root = optimize.brentq(lambda z: z * special.j1(z) / special.j0(z) - biot, 0.1, 2)
        weight = 2 / root * special.j1(root) / (special.j0(root) ** 2 + special.j1(root) ** 2)
        volume = np.pi * 0.025**2
    else:
        root = optimize.brentq(lambda z: 1 - z / np.tan(z) - biot, 0.1, 3)
        weight = 4 * (np.sin(root) - root * np.cos(root)) / (2 * root - np.sin(2 * root))
        volume = 4 / 3 * np.pi * 0.025**3
    run = heat(CASES / "round-bar.yaml", "--set", f"grid.coordinates={coordinates}", *QUIET)
    summary = run.summary
    exact = 30 + 820 * weight * np.exp(-(root**2) * fourier)
    assert summary["probes"]["core"] == approx(exact, abs=0.02)
    stored = 7850 * 650 * volume * (summary["temperature"]["mean"] - 850)
    assert summary["energy"]["stored"] == approx(stored)
    assert summary["energy"]["entered"] == approx(stored)


@pytest.mark.parametrize(
    ("coordinates", "flow"),
    [("cylindrical", 2 * np.pi / np.log(1000)), ("spherical", 4 * np.pi / (1000 - 1))],
)
def test_a_shell_round_a_small_bore_is_exact_on_few_cells(heat, coordinates, flow):
    case = {
        "grid": {"x": {"faces": [0.001, 0.3, 0.4, 1]}, "coordinates": coordinates},
        "materials": {"a": {"conductivity": 3}},
        "walls": {"x_min": {"temperature": 1}, "x_max": {"temperature": 0}},
    }
    summary = heat(case, *QUIET).summary
    assert summary["heat_flow"]["x_min"] == approx(3 * flow)
    assert summary["effective_conductivity"] == approx(3)


@pytest.mark.parametrize("shape", [{"box": [[0.05, 0.55]]}, {"where": "x > 0.05 && x < 0.55"}])
def test_a_source_in_a_sphere_heats_its_true_volume(heat, shape):
    case = {
        "grid": {"x": {"faces": [0, 0.3, 0.4, 1]}, "coordinates": "spherical"},
        "walls": {"all": {"temperature": 0}},
        "sources": [{"power_density": 2, **shape}],
    }
    watts = 2 * 4 / 3 * np.pi * (0.55**3 - 0.05**3)
    assert heat(case, *QUIET).summary["heat_flow"]["x_max"] == approx(-watts, rel=1e-3)


@pytest.mark.parametrize(("order", "ranks"), [("C", 2), ("F", 1)])
def test_refine_splits_an_image_and_an_initial_field(heat, order, ranks):
    random = np.random.default_rng(5)
    labels = random.integers(0, 2, (2, 3, 5), dtype=np.uint8)
    start = random.random(labels.shape)
    np.save(heat.folder / "labels.npy", np.asarray(labels, order=order))
    with h5py.File(heat.folder / "start.h5", "w") as file:
        file["temperature"] = start
    case = {
        "grid": {"image": "labels.npy", "spacing": 6, "refine": [3, 1, 2]},
        "materials": {"a": {"conductivity": 1, "label": 0}, "b": {"conductivity": 2, "label": 1}},
        "initial": "start.h5",
        "solve": {"method": "explicit", "steps": 0},
    }
    run = heat(case, *QUIET, ranks=ranks)
    split = np.ones((2, 1, 3))
    assert run.summary["grid"]["spacing"] == [2, 6, 3]
    assert np.array_equal(run.temperature, np.kron(start, split))
    with h5py.File(run.directory / "result.h5") as file:
        assert np.array_equal(file["material"], np.kron(labels, split))
    again = heat(None, "--restart", run.directory / "result.h5", "--set", "solve.steps=1")
    assert again.summary["grid"] == run.summary["grid"]


FITTED = {
    "grid": {"size": [1, 1], "fit": {"fine": 0.03, "coarse": 0.2}, "coordinates": "cylindrical"},
    "materials": {"a": {"conductivity": 1}, "b": {"conductivity": 5, "density": 3}},
    "regions": [{"material": "b", "box": [[0, 0.3], [0.4, 0.45]]}],
    "sources": [{"power": 7, "box": [[0.2, 0.3], [0, 0.4]]}],
    "walls": {"x_max": {"convection": 4, "ambient": 1}, "all": "periodic"},
    "solve": {"method": "explicit", "steps": 40},
    "output": {"image": False, "energy": True},
}


def test_a_fitted_cylinder_restarts_on_other_ranks_with_the_same_bits(heat):
    whole = heat(FITTED)
    half = heat(FITTED, "--set", "solve.steps=20").directory / "result.h5"
    rest = heat(None, "--restart", half, "--set", "solve.steps=40", ranks=2)
    assert rest.checksum == whole.checksum
    energy = rest.summary["energy"]
    assert energy["generated"] == approx(7 * rest.summary["time"])
    assert energy["stored"] == approx(energy["generated"] + energy["entered"])


def test_a_fitted_grid_too_large_for_the_memory_names_the_key(heat):
    case = {"grid": {"size": [1, 1, 1], "fit": {"coarse": 2e-5}}, "walls": {"all": "periodic"}}
    cause = "125000000000000 cells (50000 x 50000 x 50000): raise grid.fit.coarse"
    assert_refused(heat, case | {"solve": {"end_time": 1}}, cause)
