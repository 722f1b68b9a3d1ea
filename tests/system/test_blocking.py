"""Real cases take many steps a pass, with the bits of one step a pass."""

import re

import numpy as np
import pytest
from harness import BACKEND, HAS_HOST_TEAMS, WHOLE_TEAMS
from random_cases import boundary, material, uniform_case, value
from reference import WALLS

pytestmark = pytest.mark.skipif(
    BACKEND not in ("cpu", "openmp", "cuda", "hip"), reason="no blocked kernels"
)

BRICKS = {2: (32, 64), 3: (32, 8, 8)}
FEATURES = ["inclusions", "layers", "surrounding", "walls", "melting", "energy", "sources", "beam"]


def special_share(run):
    return float(re.search(r"([\d.e+-]+)% of the cells", run.summary["run"]["kernels"])[1]) / 100


def small_box(rng, case, split):
    """A few cells wide, and mostly within two of a brick's edge, a rank's border or a wall."""
    cells, size = case["grid"]["cells"], case["grid"]["size"]
    box = []
    for count, length, brick, parts in zip(cells, size, BRICKS[len(cells)], split, strict=True):
        edges = [0, count, count // parts, brick, rng.integers(count)]
        lo = np.clip(rng.choice(edges) + rng.integers(-5, 3), 0, count - 1)
        hi = min(lo + rng.integers(1, 6), count)
        box.append([float(lo * length / count), float(hi * length / count)])
    return box


def beam(rng, case, split):
    """It jumps to three places, and from each it runs some ten cells in as many steps."""
    grid = case["grid"]
    width = min(np.divide(grid["size"], grid["cells"]))
    rows = []
    for _ in range(3):
        start = [(lo + hi) / 2 for lo, hi in small_box(rng, case, split)] + [0] * (3 - len(split))
        end = np.add(start, [*rng.uniform(-9, 9, 2) * width, 0]).tolist()
        rows += [[1, *start, 0, 0], [0, *end, 1e5 * width ** (len(split) - 2), 50 / width]]
    return {"path": rows, "absorption": 0.5, "sigma": [0.7 * width] * 3}


def add_feature(rng, case, feature, split):
    dims, size = len(split), case["grid"]["size"]
    regions = case.setdefault("regions", [])
    if feature == "inclusions":
        case["materials"] |= {"b": material(rng, dims), "pore": {"conductivity": 0}}
        regions += [
            {"material": name, "box": small_box(rng, case, split)} for name in ("b", "pore")
        ]
    elif feature == "layers":
        case["materials"]["c"] = material(rng, dims)
        box = [[0, length] for length in size]
        box[-1][0] = float(rng.uniform(0.3, 0.7) * size[-1])
        regions.insert(0, {"material": "c", "box": box})
    elif feature == "surrounding":
        case["surroundings"] = {"room": boundary(rng, dims, True, True)}
        regions.append({"surrounding": "room", "box": small_box(rng, case, split)})
    elif feature == "walls":
        open_walls = [name for name in WALLS[: 2 * dims] if case["walls"][name] != "periodic"]
        in_time = {"convection": 90, "ambient": "9e4*t", "flux": "900*sin(9e4*t)"}
        ramp = {"temperature": f"{value(rng, int(rng.choice([0, dims])), False)} + 9e4*t"}
        walls = [in_time, ramp, {"radiation": 0.9, "ambient": 300}]
        case["walls"] |= zip(map(str, rng.permutation(open_walls)), walls, strict=False)
    elif feature == "melting":
        solidus = float(rng.uniform(101, 110))
        liquidus = solidus + float(rng.choice([0, 30]))
        melting = {"solidus": solidus, "liquidus": liquidus, "latent_heat": 20}
        case["materials"]["a"]["melting"] = melting
        regions.append({"material": "a", "box": small_box(rng, case, split), "initial": 1e6})
    elif feature == "sources":
        for scale in (1, "1 + sin(9e4*t)"):
            heated = {"power": 1e4, "box": small_box(rng, case, split), "scale": scale}
            case.setdefault("sources", []).append(heated)
    elif feature == "beam":
        case.setdefault("sources", []).append({"beam": beam(rng, case, split)})
    elif feature == "energy":
        case["output"]["energy"] = True


def random_case(seed):
    """With each feature in turn, and others by chance; and the flags to split and block it."""
    rng = np.random.default_rng(seed)
    dims = 2 + seed // len(FEATURES) % 2
    least, most = ((150, 200), (300, 400)) if dims == 2 else ((70, 30, 30), (140, 44, 44))
    case = uniform_case(rng, rng.integers(least, most))
    case["solve"] = {
        "method": "explicit",
        "steps": int(rng.integers(9, 12 if HAS_HOST_TEAMS else 40)),
    }
    case["output"] = {"fields": False}
    split = [1] * dims
    for _ in range(rng.choice(3, p=[0.4, 0.4, 0.2])):
        split[rng.integers(dims)] *= 2
    for number, feature in enumerate(FEATURES):
        if number == seed % len(FEATURES) or rng.random() < 0.15:
            add_feature(rng, case, feature, split)
    if not case["regions"]:
        del case["regions"]
    flags = ["--split", "x".join(map(str, split)), "--depth", rng.integers(2, [0, 0, 13, 6][dims])]
    return case, flags + ["--halo-self"] * int(rng.integers(2)), int(np.prod(split))


def seeds(first, end, *marks):
    return [pytest.param(n, marks=marks) for n in range(first * len(FEATURES), end * len(FEATURES))]


# A barrier among 512 threads of the host takes milliseconds.
QUICK = 1 if HAS_HOST_TEAMS else 2


@pytest.mark.parametrize("seed", seeds(0, QUICK) + seeds(QUICK, 4, pytest.mark.slow))
def test_any_depth_on_any_split_gives_the_bits_of_plain_steps(heat, seed):
    case, flags, ranks = random_case(seed)
    plain, blocked = heat(case, "--depth", 1), heat(case, *flags, ranks=ranks, env=WHOLE_TEAMS)
    assert plain.summary["run"]["depth"] == 1 < blocked.summary["run"]["depth"]
    assert blocked.checksum == plain.checksum
    assert blocked.summary["residual"] == plain.summary["residual"]
    if "energy" in case["output"]:
        found, expected = (run.summary["energy"]["entered"] for run in (blocked, plain))
        assert found == pytest.approx(expected, rel=1e-11)


def cube(cells, steps, **keys):
    case = {"grid": {"cells": cells}, "initial": "cos(0.3*x) + sin(0.2*y + 0.1*z)"}
    return (
        case | {"solve": {"method": "explicit", "steps": steps}, "output": {"fields": False}} | keys
    )


def two_materials(where):
    materials = {"a": {"conductivity": 1}, "b": {"conductivity": 0.1}}
    return {"materials": materials, "regions": [{"material": "b"} | where]}


@pytest.mark.parametrize(
    ("box", "active"),
    [
        ([[40, 44], [20, 24], [20, 24]], 18**3),  # with its neighbours, and 6 cells on each side
        ([[0, 96], [0, 48], [0, 24]], 96 * 48 * 14),  # each half has the blocked kernels
    ],
)
def test_only_cells_near_an_interface_go_step_by_step(heat, box, active):
    case = cube([96, 48, 48], 6, walls={"all": {"temperature": 1}}, **two_materials({"box": box}))
    run = heat(case, "--depth", 4, env=WHOLE_TEAMS)
    assert special_share(run) == pytest.approx(active / (96 * 48 * 48), rel=0.01)


@pytest.mark.parametrize(
    ("cells", "reason"), [([200, 200], "too many cells"), ([1100, 1000], "finely mixed")]
)
def test_a_finely_mixed_body_takes_plain_steps_with_the_same_bits_on_any_split(heat, cells, reason):
    case = cube(cells, 5, **two_materials({"where": "sin(0.5*x) * sin(0.4*y) > 0"}))
    alone, split = heat(case), heat(case, "--depth", 1, ranks=2)
    assert alone.summary["run"]["depth"] == 1
    assert BACKEND != "cpu" or reason in alone.summary["run"]["kernels"]
    assert alone.checksum == split.checksum


def test_a_beam_leaves_the_same_events_and_history_at_any_depth(heat):
    """Its pool crosses the ranks' border and a periodic wall, and freezes behind it."""
    path = [[1, 150, 100, 0, 0, 0], [0, 290, 140, 0, 4000, 4]]
    melting = {"solidus": 40, "liquidus": 50, "latent_heat": 10}
    case = cube(
        [256, 256],
        400,
        materials={"a": {"conductivity": 1, "melting": melting}},
        walls={"x_min": "periodic", "x_max": "periodic"},
        sources=[{"beam": {"path": path, "absorption": 1, "sigma": [1.5, 1.5, 1.5]}}],
        monitors={"pool": {"extent_above": 50}},
    )
    case["output"] |= {"solidification": True, "history_interval": 9}
    plain = heat(case, "--depth", 1)
    blocked = heat(case, "--depth", 6, "--split", "1x2", ranks=2, env=WHOLE_TEAMS)
    assert blocked.summary["run"]["depth"] > 1 and special_share(blocked) < 0.8
    assert blocked.checksum == plain.checksum
    events, history = "solidification.csv", "history.csv"
    assert len((plain.directory / events).read_text().splitlines()) > 100
    for name in (events, history):
        assert (blocked.directory / name).read_text() == (plain.directory / name).read_text()


def test_a_pool_that_fills_the_body_takes_plain_steps_until_it_has_frozen(heat):
    """On `cpu`, since a GPU would not block so few cells unasked."""
    melting = {"solidus": 5, "liquidus": 6, "latent_heat": 1}
    materials = {"a": {"conductivity": 1, "melting": melting}}
    case = cube([300, 8], 1200, materials=materials, initial=9, walls={"all": {"temperature": 0}})
    run = heat(case, "--backend", "cpu")
    assert 0.2 < special_share(run) < 0.3  # the first 256 steps, and a pass
    assert run.checksum == heat(case, "--backend", "cpu", "--depth", 1).checksum


@pytest.mark.parametrize(
    "wall", [{"temperature": 9}, {"flux": 9}, {"convection": 5, "ambient": 9}], ids=str
)
def test_a_constant_wall_that_is_hot_melts_the_cells_beside_it(heat, wall):
    materials = {
        "a": {"conductivity": 1, "melting": {"solidus": 3, "liquidus": 4, "latent_heat": 5}}
    }
    case = cube([200, 200], 20, materials=materials, walls={"y_max": wall})
    blocked = heat(case, "--depth", 8, env=WHOLE_TEAMS)
    assert blocked.summary["temperature"]["max"] > 4
    assert blocked.checksum == heat(case, "--depth", 1).checksum


@pytest.mark.parametrize(
    ("grid", "box"),
    [
        ({"nodes": [130, 140]}, [[60, 66], [0, 4]]),
        ({"cells": [1, 130, 140]}, [[0, 1], [60, 66], [0, 4]]),
    ],
    ids=["nodes", "an axis of one cell"],
)
def test_other_grids_are_blocked_with_the_same_bits(heat, grid, box):
    walls = {"y_min": {"temperature": "1 + t"}, "y_max": {"temperature": 2}}
    walls |= {"all": {"temperature": 0}} if "nodes" in grid else {}
    case = cube([], 11, walls=walls, sources=[{"power": 50, "box": box}]) | {"grid": grid}
    blocked = heat(case, "--depth", 4, env=WHOLE_TEAMS)
    assert special_share(blocked) < 0.5
    assert blocked.checksum == heat(case, "--depth", 1).checksum
