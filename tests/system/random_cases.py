"""Seeded random cases, as dicts that heat_mpi and reference.py both read."""

import numpy as np
from reference import WALLS


def value(rng, dims, varies):
    """Between 0 and 100: a number, or a formula in space, in time or in both."""
    level = round(float(rng.uniform(20, 80)), 3)
    terms = [f"{rng.uniform(1, 6):.3f}*{axis}" for axis in "xyz"[:dims] if rng.random() < 0.4]
    terms += [f"{rng.uniform(50, 900):.1f}*t"] if varies and rng.random() < 0.5 else []
    return f"{level} + 20*sin({' + '.join(terms)})" if terms else level


def boundary(rng, dims, varies, heated):
    convection = {"convection": float(rng.uniform(0.5, 50)), "ambient": value(rng, dims, varies)}
    choices = ["insulated", {"temperature": value(rng, dims, varies)}, convection]
    if heated:
        flux = {"flux": value(rng, dims, varies)}
        choices += [flux, convection | flux]
    return choices[rng.integers(len(choices))]


def uniform_case(rng, cells, varies=False, heated=True):
    """One material. Some wall holds a temperature, so the case has a steady state."""
    dims = len(cells)
    walls = {}
    anchor = int(rng.integers(dims))
    for axis in range(dims):
        periodic = axis != anchor and rng.random() < 0.4
        for name in WALLS[2 * axis : 2 * axis + 2]:
            walls[name] = "periodic" if periodic else boundary(rng, dims, varies, heated)
    walls[WALLS[2 * anchor + int(rng.integers(2))]] = {"temperature": value(rng, dims, varies)}
    return {
        "grid": {"cells": [int(n) for n in cells], "size": rng.uniform(0.6, 1.4, dims).tolist()},
        "materials": {"a": material(rng, dims)},
        "walls": walls,
        "initial": "50 + 40*sin(5*x + 3*y)*cos(4*z)",
    }


def material(rng, dims):
    return {
        "conductivity": (10 ** rng.uniform(-0.7, 0.7, dims)).tolist(),
        "density": float(rng.uniform(0.5, 3)),
        "specific_heat": float(rng.uniform(0.5, 3)),
    }


def box(rng, size):
    return [[float(rng.uniform(0, 0.4) * s), float(rng.uniform(0.65, 1.1) * s)] for s in size]


def body_case(seed, varies=True, heated=True):
    """Three materials, one of which conducts nothing, and a surrounding. With `heated`, fluxes and
    sources too; without, every temperature that it names lies between 0 and 100."""
    rng = np.random.default_rng(seed)
    dims = 1 + seed % 3
    cells = rng.integers(5, [0, 40, 16, 9][dims], dims)
    case = uniform_case(rng, cells, varies, heated)
    size = case["grid"]["size"]
    corner = " + ".join(f"({a} - {rng.uniform(0.2, 0.5):.4f})^2" for a in "xyz"[:dims])
    case["materials"] |= {"b": material(rng, dims), "pore": {"conductivity": 0}}
    case["surroundings"] = {"room": boundary(rng, dims, varies, heated)}
    case["regions"] = [
        {"material": "b", "box": box(rng, size), "initial": value(rng, dims, False)},
        {"material": "pore", "box": [[0.71 * s, 0.89 * s] for s in size]},
        {"surrounding": "room", "where": f"{corner} < {0.012 * dims**2}"},
    ]
    case["face_mean"] = ["harmonic", "arithmetic"][rng.integers(2)]
    case["grid"]["surfaces"] = "steps"  # as reference.py counts them
    if heated:
        case["sources"] = [
            {"power_density": value(rng, dims, False), "scale": value(rng, 0, varies)},
            {"power": 30, "box": box(rng, size)},
        ]
    return case


def jointed_case(seed, varies=True, graded=True):
    """A body with a contact, on cells of which one may be 20 times as wide as the next."""
    rng = np.random.default_rng([seed, 1])
    case = body_case(seed, varies)
    case["contacts"] = [{"between": ["b", "a"], "resistance": float(10 ** rng.uniform(-2, 0))}]
    if not varies:
        del case["regions"][1]  # a part that the pore cuts off could have no steady state
    grid = case["grid"]
    if graded:
        for axis, cells, size in zip("xyz", grid.pop("cells"), grid.pop("size"), strict=False):
            ends = np.cumsum(20 ** rng.random(cells))
            grid[axis] = {"faces": [0, *(size * ends / ends[-1]).tolist()]}
    return case
