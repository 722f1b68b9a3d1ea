"""Seeded random bodies that radiate, and their equations solved with none of the solver's code."""

import numpy as np
from reference import WALLS, Reference

SIGMA = 5.670374419e-8
GAMMA = 1 - 0.5**0.5


def solve_network(between, sinks, watts):
    """Gaussian elimination that never subtracts conductances, so no contrast costs it digits
    (Grassmann, Taksar and Heyman, Oper. Res. 33, 1985)."""
    between, sinks, x = between.copy(), sinks.copy(), watts.copy()
    pivots = np.empty_like(x)
    for k in range(len(x)):
        rest = slice(k + 1, None)
        pivots[k] = sinks[k] + between[k, rest].sum()
        shares = between[k, rest] / pivots[k]
        between[rest, rest] += np.outer(shares, between[k, rest])
        sinks[rest] += shares * sinks[k]
        x[rest] += shares * x[k]
    for k in reversed(range(len(x))):
        x[k] = (x[k] + between[k, k + 1 :] @ x[k + 1 :]) / pivots[k]
    return x


class RadiatingBody(Reference):
    """A small case with constant walls and sources, and no surroundings."""

    def __init__(self, case):
        self.rows = []
        super().__init__(case)
        self.between = -self.matrix.toarray()
        np.fill_diagonal(self.between, 0)
        self.walls, self.cells, *self.laws = map(np.array, zip(*self.rows, strict=True))
        self.watts = self.power()

    def add_surface(self, matrix, name, wall, cell, axis, step):
        if wall != "insulated":
            inner = 2 * self.conductivity[cell, axis] / self.widths[axis, cell]
            h = 1e30 if "temperature" in wall else wall.get("convection", 0)
            outside = wall.get("temperature", wall.get("ambient", 0))
            law = h, SIGMA * wall.get("radiation", 0), float(outside), wall.get("flux", 0)
            self.rows.append(
                (name, cell, self.volumes[cell] / self.widths[axis, cell], inner, *law)
            )

    def exchange(self, values):
        """Each face's watts into its cell, and their slope."""
        area, inner, h, radiation, outside, flux = self.laws
        t = values[self.cells]
        s = np.maximum(t, outside)
        for _ in range(200):
            gain = flux + h * (outside - s) + radiation * (outside**4 - s**4)
            slope = h + 4 * radiation * s**3
            step = (gain - inner * (s - t)) / (inner + slope)
            share = area * inner / (inner + slope)
            if np.all(np.abs(step) <= 1e-14 * s):
                return share * (gain + slope * (s - t)), share * slope
            s = s + step
        raise AssertionError("a face did not converge")

    def solve(self, base=0.0, stage=np.inf):
        """Plain Newton. The equations are convex, so it cannot fail from a start that is hot."""
        mass, n = self.capacity / stage, len(self.capacity)
        values = np.full(n, 3000.0)
        for _ in range(200):
            flows, slopes = self.exchange(values)
            residual = (self.between * (values - values[:, None])).sum(axis=1) + self.watts
            residual += np.bincount(self.cells, flows, n) - mass * (values - base)
            step = solve_network(self.between, mass + np.bincount(self.cells, slopes, n), residual)
            values = values + step
            if np.abs(step).max() <= 1e-12 * values.max():
                return values
        raise AssertionError("the reference did not converge")

    def sdirk_step(self, old, length):
        first = self.solve(old, GAMMA * length)
        return self.solve(old + (1 - GAMMA) / GAMMA * (first - old), GAMMA * length)


def radiating_case(seed):
    """Over many decades of conductivity, size, emissivity and load. In half of the cases radiation
    alone holds the body. Returns the case, and the time in which it would cool at 1000 K."""
    rng = np.random.default_rng(seed)

    def decades(low, high):
        return float(10 ** rng.uniform(low, high))

    dims = 1 + seed % 3
    cells = rng.integers(2, [0, 100, 11, 6][dims], dims).tolist()
    length, emissivity = decades(-6, 0), decades(-2.5, 0)
    size = [length * decades(-0.3, 0.3) for _ in cells]
    flux = emissivity * SIGMA * decades(1, 3.4) ** 4

    def material():
        return {"conductivity": decades(-2, 4), "density": decades(2, 4), "specific_heat": 500}

    def sky():
        return {"radiation": emissivity * decades(-1, 0), "ambient": decades(0.4, 3.3)}

    def wall():
        choices = ["insulated", sky(), {"flux": flux}, sky() | {"flux": flux}]
        if seed // 3 % 2:
            choices += [{"temperature": decades(1, 3.3)}, sky() | {"convection": decades(-1, 4)}]
        return choices[rng.integers(len(choices))]

    case = {
        "grid": {"cells": cells, "size": size},
        "materials": {"a": material()},
        "walls": {name: wall() for name in WALLS[: 2 * dims]} | {"x_min": sky()},
        "initial": [0, 3, 293, 1500][rng.integers(4)],
    }
    if rng.random() < 0.5:
        case["materials"]["b"] = material()
        case["regions"] = [{"material": "b", "box": [[0.371 * s, 0.813 * s] for s in size]}]
    if rng.random() < 0.5:
        case["sources"] = [{"power_density": flux / length}]
    return case, 500 * case["materials"]["a"]["density"] * length / (emissivity * SIGMA * 1e9)
