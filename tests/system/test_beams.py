"""Beams on scan paths: where their heat goes, how much of it, and what is refused."""

import itertools
import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import ndtr

HEADER = "Mode\tX\tY\tZ\tPower\tParameter\n"
SIGMA = [1.5, 1.0, 0.8]
ZIGZAG = [  # a dwell, a straight line, a corner, a jump, a dark move and a diagonal
    [1, 11, 9, 8, 2, 0.3],
    [0, 17, 9, 8, 5, 10],
    [0, 17, 14, 8, 5, 20],
    [1, 12, 13.5, 7.5, 0, 0],
    [0, 11, 12, 7.5, 0, 30],
    [0, 18, 8, 8, 3, 12],
]


def unconnected(path, sigma=SIGMA, cells=(30, 22, 8), **solve):
    """Cells of 1 m³ and 1 J/K that exchange no heat: each ends with its joules."""
    return {
        "grid": {"cells": list(cells)},
        "materials": {"a": {"conductivity": 0, "density": 1, "specific_heat": 1}},
        "sources": [{"beam": {"path": path, "absorption": 0.4, "sigma": sigma}}],
        "solve": {"method": "explicit", "time_step": 1, "end_time": 3} | solve,
        "output": {"energy": True, "image": False},
    }


def segments(path):
    """Each row's first and last place, its watts and its seconds."""
    here = np.zeros(3)
    for mode, *place, power, parameter in path:
        there = np.array(place, float)
        seconds = parameter if mode else np.linalg.norm(there - here) / parameter
        yield (there if mode else here), there, power, seconds
        here = there


def joules(path, faces, sigma=SIGMA):
    """By cell: the normal distribution's integrals, summed at 40 Gauss points of each row."""
    nodes, weights = np.polynomial.legendre.leggauss(40)
    total = 0
    for first, last, power, seconds in segments(path):
        at = first + np.outer((nodes + 1) / 2, last - first)
        below = [ndtr((faces[n] - at[:, [n]]) / sigma[n]) for n in range(3)]
        below[2] = 2 * np.minimum(below[2], 0.5)
        shares = [np.diff(values) for values in below]
        total += 0.4 * power * seconds * np.einsum("n,ni,nj,nk->kji", weights / 2, *shares)
    return total


def energy(path):
    return 0.4 * sum(power * seconds for _, _, power, seconds in segments(path))


FACES = [np.arange(count + 1.0) for count in (30, 22, 8)]


@pytest.mark.parametrize(
    "solve",
    [
        {"time_step": 3},
        {"time_step": 0.0031},
        {"method": "implicit", "order": 1, "time_step": 0.7},
        {"method": "implicit", "order": 2, "time_step": 0.23, "tolerance": 1e-13},
    ],
    ids=["one-step", "short-steps", "order-1", "order-2"],
)
def test_each_cell_gets_the_integral_over_its_volume_and_the_path(heat, solve):
    run = heat(unconnected(ZIGZAG, **solve))
    expected = joules(ZIGZAG, FACES)
    np.testing.assert_allclose(run.temperature, expected, atol=1e-5 * expected.max())
    assert run.temperature.sum() == pytest.approx(energy(ZIGZAG), rel=1e-10)
    assert run.summary["energy"]["by_source"] == pytest.approx([energy(ZIGZAG)], rel=1e-10)
    assert not run.stderr


def test_beam_at_rest_is_exact_on_a_graded_grid(heat):
    faces = [np.cumsum([0, *1.1 ** np.arange(count)]) / 2 for count in (20, 18)]
    faces.append(np.array([0, 4, 6, 7, 7.6, 8]))
    path = [[1, 12.3, 9.1, 7.7, 4, 2]]
    grid = {axis: {"faces": values.tolist()} for axis, values in zip("xyz", faces, strict=True)}
    run = heat(unconnected(path) | {"grid": grid}, ranks=2)
    volumes = np.einsum("i,j,k->kji", *map(np.diff, faces))
    np.testing.assert_allclose(run.temperature * volumes, joules(path, faces), atol=3e-9)


@pytest.mark.parametrize("method", ["explicit", "implicit"])
def test_one_step_takes_thousands_of_rows(heat, method):
    """Jumps all over the surface, which no one plan holds, and then a finely cut circle."""
    places = np.random.default_rng(7).uniform(4, 56, (2500, 2))
    path = [[1, x, y, 4, 1 + n % 3, 2e-4] for n, (x, y) in enumerate(places)]
    turns = np.linspace(0, 2 * math.pi, 2000)
    path += [[int(a == 0), 30 + math.cos(a), 30 + math.sin(a), 4, 2, 9 * (a > 0)] for a in turns]
    (heat.folder / "scan.txt").write_text(HEADER + "\n".join(" ".join(map(str, r)) for r in path))
    sigma = [0.5, 0.5, 0.5]
    run = heat(unconnected("scan.txt", sigma, (60, 60, 4), method=method, time_step=3))
    assert run.temperature.sum() == pytest.approx(energy(path), rel=1e-10)
    assert run.summary["energy"]["by_source"] == pytest.approx([energy(path)], rel=1e-10)
    expected = np.zeros(60)
    for first, last, power, seconds in segments(path):
        shares = np.diff(ndtr((np.arange(61) - (first[0] + last[0]) / 2) / 0.5))
        expected += 0.4 * power * seconds * shares
    np.testing.assert_allclose(run.temperature.sum(axis=(0, 1)), expected, atol=1e-6)


@pytest.mark.parametrize(("z", "layer"), [(8, 7), (5, 4), (5.2, 5)])
def test_no_depth_heats_the_one_layer_below(heat, z, layer):
    run = heat(unconnected([[1, 15, 11, z, 5, 1]], [1, 1, 0]))
    assert run.temperature.sum(axis=(1, 2)) == pytest.approx(2 * (np.arange(8) == layer))


def test_surroundings_take_no_heat_and_each_beam_has_its_account(heat):
    paths = [[[1, 15, 11, 8, 5, 1]], [[1, 16, 9, 8, 0, 0], [0, 16, 13, 8, 3, 2]]]
    case = unconnected(paths[0], time_step=0.5) | {
        "surroundings": {"air": "insulated"},
        "regions": [{"surrounding": "air", "box": [[0, 15], [0, 22], [0, 8]]}],
    }
    case["sources"] += [{"power": 1}, unconnected(paths[1])["sources"][0] | {"scale": 2}]
    balance = heat(case, ranks=2).summary["energy"]
    inside = [joules(path, FACES)[:, :, 15:].sum() for path in paths]
    assert balance["by_source"] == pytest.approx([inside[0], 3, 2 * inside[1]], rel=1e-8)
    assert balance["stored"] == pytest.approx(balance["generated"], rel=1e-12)


def test_beam_goes_through_periodic_walls_and_heats_a_sheet_whole(heat):
    path = [[1, 9, 0.5, 3, 0, 0], [0, 14, 0.5, 3, 5, 2]]
    run = heat(unconnected(path, 1.0, (12, 3)) | {"walls": {"all": "periodic"}}, ranks=2)
    wide = joules(path, [np.arange(25.0), np.arange(-9.0, 10), np.array([-9, 3])], [1, 1, 1])
    expected = wide.reshape(6, 3, 2, 12).sum(axis=(0, 2))
    np.testing.assert_allclose(run.temperature[0], expected, atol=1e-6)
    assert not run.stderr


@pytest.mark.slow
def test_bits_are_those_of_one_rank_after_a_split_and_a_restart(heat):
    (heat.folder / "scan.txt").write_text(HEADER + "\n".join(" ".join(map(str, r)) for r in ZIGZAG))
    case = unconnected("scan.txt", time_step=0.003, end_time=2)
    case["materials"]["a"]["conductivity"] = 3
    case["sources"] += [
        {"power": 2, "scale": "sin(9*t)", "box": [[13.5, 17], [9, 12], [2, 8]]},
        {"power_density": "x", "where": "hypot(x - 15, y - 11) < 2"},
    ]
    whole = heat(case).checksum
    first = heat(case, "--set", "solve.end_time=0.9", ranks=3)
    (heat.folder / "scan.txt").unlink()
    again = ("--restart", first.directory / "result.h5", "--set", "solve.end_time=2")
    assert heat(None, *again, ranks=2).checksum == whole


@pytest.mark.parametrize("conductivity", [0.3, 300], ids=["gentle", "stiff"])
def test_implicit_keeps_its_second_order(heat, conductivity):
    case = unconnected([[1, 8, 0, 0, 0, 0], [0, 16, 0, 0, 5, 2]], 1.5, [24], method="implicit")
    case["materials"]["a"]["conductivity"] = conductivity
    case["walls"] = {"all": {"temperature": 0}}
    fields = [heat(case, "--set", f"solve.time_step={3 / n}").temperature for n in (10, 20, 40)]
    coarse, fine = (abs(a - b).max() for a, b in itertools.pairwise(fields))
    assert math.log2(coarse / fine) > 1.8


def moving_gaussian(behind):
    """On the surface of a half space at 2 ms: Eagar and Tsai's integral of Green's function."""

    def rate(age):
        variance = 30e-6**2 + 2 * 25 / (7500 * 750) * age
        spread = math.exp(-((0.8 * age - behind) ** 2) / (2 * variance))
        return 2 * 0.3 * 195 / (7500 * 750) * spread / (2 * math.pi * variance) ** 1.5

    return 300 + quad(rate, 0, 2e-3, points=[1e-4, 3e-4, 6e-4], limit=200)[0]


@pytest.mark.slow
def test_moving_gaussian_converges_to_greens_function(heat):
    """Half the body, y > 0. Only the track's last 0.8 mm matter to these places."""
    behind = [0, 50e-6, 200e-6, 400e-6]
    exact = np.array([moving_gaussian(distance) for distance in behind])
    assert exact == pytest.approx([2269.8, 2967.8, 1625.4, 1074.3], abs=0.06)
    path = [[1, 8e-4, 0, 0, 0, 0], [0, 2e-3, 0, 0, 195, 0.8]]
    case = {
        "grid": {"cells": [50, 11, 11], "spacing": 2e-5, "origin": [8e-4, 0, -2.2e-4]},
        "materials": {"alloy": {"conductivity": 25, "density": 7500, "specific_heat": 750}},
        "initial": 300,
        "sources": [{"beam": {"path": path, "absorption": 0.3, "sigma": 30e-6}}],
        "probes": {f"p{n}": [1.6e-3 - distance, 0, 0] for n, distance in enumerate(behind)},
        "solve": {"method": "explicit", "end_time": 1e-3},
        "output": {"fields": False},
    }
    errors = []
    for refine in (1, 2, 4):
        probes = heat(case, "--set", f"grid.refine={refine}").summary["probes"]
        errors.append(abs(np.array(list(probes.values())) / exact - 1).max())
    assert errors[2] < 0.007
    assert math.log2(errors[1] / errors[2]) > 1.8


@pytest.mark.parametrize(("gap", "point"), [(" \t", "."), (", ", "."), (";", ",")])
def test_file_reads_as_people_save_it(heat, gap, point):
    rows = f"\r\n{gap * 5}\r\n".join(gap.join(f"{value:e}" for value in row) for row in ZIGZAG)
    text = f"\ufeffBracket 7, layer 12\r\n{HEADER.upper().strip()}\r\n{rows.replace('.', point)}"
    (heat.folder / "scan.txt").write_text(text, newline="")
    assert heat(unconnected("scan.txt")).checksum == heat(unconnected(ZIGZAG)).checksum


@pytest.mark.parametrize(
    ("row", "sigma", "warning"),
    [
        ([1, 15e3, 11e3, 8e3, 5, 1], 1, "path: lies outside the grid at x = 15000"),
        ([1, 15, 11, 0, 5, 1], 1, "A beam heats what is below its z"),
        ([1, 15, 11, 8, 5, 1], 1e6, "sigma: 1e+06 m is more than the grid's length along x"),
    ],
)
def test_beam_that_misses_the_grid_is_warned_of(heat, row, sigma, warning):
    run = heat(unconnected([row], sigma))
    assert warning in run.stderr
    assert run.temperature.sum() < 1e-12


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "1 0 0 0 5 1\n\n2 0 0 0 5 1", "scan.txt:4: Mode must be 0"),
        (HEADER + "0 1 0 0 5 0", "scan.txt:2: Parameter is a speed"),
        (HEADER + "1 1 0 0 5 -1", "scan.txt:2: Parameter is a time"),
        (HEADER + "1 1 0 0 -5 1", "scan.txt:2: Power must not be negative"),
        (HEADER + "1 1 0 0 5", "scan.txt:2: Parameter is missing"),
        (HEADER + "l 1 0 0 5 1", "scan.txt:2: Mode must be a number, not 'l'"),
        (HEADER + "1 1 0 0 5 1 7", "scan.txt:2: a row has six numbers"),
        ("Mode Y X Z Power Parameter\n1 1 0 0 5 1", "scan.txt:1: the columns must be in the order"),
        (HEADER, "has no row of six numbers"),
        (HEADER + "1,1,0,0,5,1\n1,1,,0,0,5,1", "scan.txt:3: Mode must be a number"),
    ],
)
def test_fault_in_a_path_names_its_line(heat, text, cause):
    (heat.folder / "scan.txt").write_text(text)
    assert cause in heat(unconnected("scan.txt"), status=2).stderr


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("solve={method: multigrid}", "this case finds a steady state"),
        ("sources[0].scale=t", "scale: must be constant here"),
        ("sources[0].where=x > 1", "has a shape of its own"),
        ("sources[0].interval=1", "belongs to a source with a 'floorplan'"),
        ("sources[0].beam.sigma=[1, 0, 1]", "or 0 along z alone"),
        ("grid={cells: [4, 4], coordinates: cylindrical}", "not round grid.coordinates"),
    ],
)
def test_what_a_beam_cannot_go_with_is_refused(heat, setting, cause):
    assert cause in heat(unconnected(ZIGZAG), "--set", setting, status=2).stderr


def test_grid_of_nodes_is_refused(heat):
    case = unconnected(ZIGZAG) | {"grid": {"nodes": [4, 4]}, "walls": {"all": {"temperature": 0}}}
    assert "not grid.nodes" in heat(case, status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize("method", ["explicit", "implicit"])
@pytest.mark.parametrize("conductivity", [1, "1 + T"])
def test_energy_balance_closes_while_a_beam_melts(heat, method, conductivity):
    path = [[1, 6, 6, 4, 0, 0], [0, 9, 7, 4, 90, 3]]
    case = unconnected(path, 0.9, (15, 13, 6), method=method, time_step=0.025, end_time=1.1)
    melting = {"solidus": 0.3, "liquidus": 0.4, "latent_heat": 0.5}
    case["materials"]["a"] |= {"conductivity": conductivity, "melting": melting}
    case["grid"]["origin"] = [0, 0, -2]
    summary = heat(case).summary
    body = summary["materials"]["a"]
    assert body["liquid_volume"] > 5
    held = body["volume"] * body["mean_temperature"] + 0.5 * body["liquid_volume"]
    for found in (held, summary["energy"]["stored"], summary["energy"]["generated"]):
        assert found == pytest.approx(energy(path), rel=1e-8)
