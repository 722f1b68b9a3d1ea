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
        case["walls"][open_walls[0]] = {"temperature": f"{value(rng, dims, False)} + 900*t"}
        case["walls"][open_walls[-1]] = {"radiation": 0.9, "ambient": 300}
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


@pytest.mark.parametrize("seed", seeds(0, 2) + seeds(2, 4, pytest.mark.slow))
def test_any_depth_on_any_split_gives_the_bits_of_plain_steps(heat, seed):
    case, flags, ranks = random_case(seed)
    plain, blocked = heat(case, "--depth", 1), heat(case, *flags, ranks=ranks, env=WHOLE_TEAMS)
    assert plain.summary["run"]["depth"] == 1 < blocked.summary["run"]["depth"]
    assert blocked.checksum == plain.checksum
    assert blocked.summary["residual"] == plain.summary["residual"]
    if "energy" in case["output"]:
        found, expected = (run.summary["energy"]["entered"] for run in (blocked, plain))
        assert found == pytest.approx(expected, rel=1e-11)
