"""Where a source heats: the share of each cell's volume in its shape, its cost, and its errors."""

import json
import math

import numpy as np
import pytest


def unconnected(cells, sources, **solve):
    """Cells of 1 m³ and 1 J/K that exchange no heat: after a second each holds its watts."""
    return {
        "grid": {"cells": cells},
        "materials": {"a": {"conductivity": 0}},
        "sources": sources,
        "solve": {"method": "explicit", "time_step": 1, "steps": 1} | solve,
        "output": {"energy": True, "image": False},
    }


def overlap(low, high, count):
    faces = np.arange(count + 1)
    return np.diff(np.clip(faces, low, high))


def test_box_between_cell_faces_gives_its_own_watts(heat):
    case = {
        "grid": {"cells": [8], "size": 0.008},
        "walls": {"x_min": {"temperature": 0}},
        "sources": [{"power_density": 1e6, "box": [[0.0025, 0.0035]]}],
    }
    assert heat(case).summary["heat_flow"]["x_min"] == pytest.approx(-1000)


@pytest.mark.parametrize(
    "shape",
    [
        {"box": [[0.3, 4.75], [2.1, 2.2], [-5, 1.5]]},
        {"where": "x > 0.3 && x < 4.75 && abs(y - 2.15) < 0.05 && z < 1.5"},
    ],
    ids=["box", "where"],
)
def test_each_cell_gets_the_share_of_its_volume(heat, shape):
    shares = np.einsum("k,j,i", overlap(-5, 1.5, 3), overlap(2.1, 2.2, 4), overlap(0.3, 4.75, 6)).T
    run = heat(
        unconnected([6, 4, 3], [{"power_density": 2} | shape, {"power": 5} | shape]), ranks=2
    )
    expected = 2 * shares + 5 * shares / shares.sum()
    np.testing.assert_allclose(run.temperature, expected, rtol=1e-12 if "box" in shape else 1e-4)


def test_curved_slanted_and_tiny_shapes_have_their_volumes(heat):
    volumes = {
        "(x - 6.2)^2 + (y - 5.9)^2 + (z - 6)^2 < 16": 4 / 3 * math.pi * 64,
        "sqrt((x - 6)*(x - 6) + (y - 6)*(y - 6)) < 2.5": math.pi * 2.5**2 * 12,
        "sqrt(9 - (x - 6)^2 - (y - 6)^2) > z": 2 / 3 * math.pi * 27,
        "abs(x - y - 0.03) < 0.004": 12 * 0.008 * 11.97,
        "(x - 6.3)^2 + (y - 6.4)^2 + (z - 6.5)^2 < 0.01": 4 / 3 * math.pi * 1e-3,
        "x + y < 12": 12**3 / 2,
        "x + y + z < 6": 6**3 / 6,
        "abs(x - y) < 0.2": 12 * (12**2 - 11.8**2),
        "hypot(x - 3.3, z - 7.1) < 1e-5": math.pi * 1e-10 * 12,
        "x < 0.3 || x > 11.6": 0.7 * 12**2,
    }
    run = heat(unconnected([12, 12, 12], [{"power_density": 1, "where": w} for w in volumes]))
    found = dict(zip(volumes, run.summary["energy"]["by_source"], strict=True))
    assert found == pytest.approx(volumes, rel=0.01, abs=0)
    assert run.temperature.sum() == pytest.approx(sum(found.values()))


def test_symmetric_shape_heats_symmetrically(heat):
    source = {"power": 1, "where": "(x - 5)^2 + (y - 5)^2 < 11"}
    watts = heat(unconnected([10, 10], [source])).temperature[0]
    for mirrored in (watts.T, watts[::-1], watts[:, ::-1]):
        np.testing.assert_allclose(mirrored, watts, rtol=1e-5)


def test_density_need_not_be_defined_outside_its_shape(heat):
    source = {"power_density": "sqrt(30.1^2 - x^2)", "where": "x < 30.1"}
    total = heat(unconnected([40], [source])).temperature.sum()
    assert total == pytest.approx(math.pi / 4 * 30.1**2, rel=0.002)


def test_shape_with_no_volume_takes_the_cells_whose_centres_it_holds(heat):
    run = heat(unconnected([4], [{"power": 3, "where": "x == 2.5"}]))
    assert run.temperature.ravel().tolist() == [0, 0, 3, 0]


def test_steady_source_spills_nothing_into_a_perfect_insulator(heat):
    shape = {"where": "hypot(x, y) < 4.6"}
    case = {
        "grid": {"cells": [8, 8]},
        "materials": {"void": {"conductivity": 0}, "metal": {"conductivity": 1}},
        "regions": [{"material": "metal"} | shape],
        "walls": {"x_min": {"temperature": 0}},
        "sources": [{"power": 9} | shape],
    }
    assert heat(case).summary["heat_flow"]["x_min"] == pytest.approx(-9)


@pytest.mark.parametrize(
    "where",
    [
        "(x - {x})^2 + (y - {y})^2 < 16",
        "hypot(x - {x}, y - {y}) < 3 || hypot(x - 400 + {x}, y - 400 + {y}) < 3",
    ],
    ids=["disc", "two-spots"],
)
@pytest.mark.slow
def test_local_sources_cost_memory_in_proportion_to_their_cells(heat, where):
    places = [{"x": 10 + 9.3 * (n % 20), "y": 10 + 17.1 * (n // 20)} for n in range(200)]
    sources = [{"power": 1, "where": where.format(**at), "scale": "2*t"} for at in places]
    case = unconnected([400, 400], sources)
    plain = ("--depth", 1)  # a blocked pass also keeps the rims of its special tiles
    many, one = heat(case, *plain), heat(case | {"sources": sources[:1]}, *plain)
    extra = many.summary["run"]["bytes_per_rank"] - one.summary["run"]["bytes_per_rank"]
    assert extra < 200 * 100 * 16
    assert many.temperature.sum() == pytest.approx(200)
    planned = json.loads(heat(case, *plain, "--plan", 1, "--json").stdout)["bytes_per_rank"]
    assert planned < 2 * many.summary["run"]["bytes_per_rank"]


@pytest.mark.parametrize(
    ("source", "status", "cause"),
    [
        ("{power: 1, box: [[7, 8]]}", 2, ": holds no part of any solved cell"),
        ("{power_density: 1, where: x > 7}", 0, ": holds no part of any solved cell"),
        ("{power_density: sqrt(2 - x)}", 2, ".power_density: is not finite at x = 2.5"),
        ("{power: 1, where: sqrt(2 - x)}", 2, ".where: is not finite at x = 2.5"),
        ("{power: 1, scale: 1/t}", 2, ".scale: is not finite at t = 0"),
    ],
)
def test_message_about_a_source_names_its_key_and_line(heat, source, status, cause):
    text = f"grid: {{cells: [4]}}\nsolve: {{steps: 1}}\nsources:\n  - power: 1\n  - {source}\n"
    assert heat(text, ranks=2, status=status).stderr.count(f".yaml:5: sources[1]{cause}") == 1


def test_trapped_source_is_named_by_its_key_and_line(heat):
    text = """grid: {cells: [4]}
materials: {a: {conductivity: 1}, gap: {conductivity: 0}}
regions: [{material: gap, box: [[2, 3]]}]
walls: {x_min: {temperature: 0}}
sources:
  - {power: 1, box: [[0, 1]]}
  - {power: 1, box: [[3, 4]]}
"""
    assert ".yaml:7: sources[1]: the case has no steady state" in heat(text, status=2).stderr
