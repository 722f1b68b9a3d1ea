"""The equations of a case on a grid of cells, assembled with SciPy and none of the solver's code.

A case is the dict that the tests hand to heat_mpi. Its formulas must also be Python, with ^ for
powers. There is no radiation. Arrays are indexed [x, y, z] here, and [z, y, x] in what is returned.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.special import roots_legendre

WALLS = ["x_min", "x_max", "y_min", "y_max", "z_min", "z_max"]


def evaluate(formula, at, t=0.0):
    names = {"x": at[0], "y": at[1], "z": at[2], "t": t, "pi": np.pi}
    names |= {"sin": np.sin, "cos": np.cos, "exp": np.exp}
    return eval(str(formula).replace("^", "**"), names) + np.zeros_like(at[0])


NODES, WEIGHTS = roots_legendre(400)


def supply(formula, at, t, step):
    """A load at t; or, in a step (start, end, share), at that share of its least-squares line."""
    if step is None:
        return evaluate(formula, at, t)
    start, end, share = step
    values = evaluate(formula, at, start + (end - start) * (NODES + 1) / 2)
    return (WEIGHTS / 2 * values * (1 + 3 * NODES * (2 * share - 1))).sum()


def faces_of(grid):
    """Along each axis. A graded grid lists them."""
    if "x" in grid:
        return [np.array(grid[axis]["faces"]) for axis in "xyz" if axis in grid]
    cells = grid["cells"]
    axes = zip(cells, grid.get("size", cells), grid.get("origin", [0] * len(cells)), strict=True)
    return [origin + np.linspace(0, size, count + 1) for count, size, origin in axes]


class Reference:
    """C dT/dt = b(t) - A T, over all cells. Rows of surroundings are empty."""

    def __init__(self, case):
        self.case = case
        grid = case["grid"]
        faces = faces_of(grid)
        self.dims = len(faces)
        faces += [np.array([-0.5, 0.5])] * (3 - self.dims)
        self.shape = tuple(len(along) - 1 for along in faces)
        indices = [index.ravel() for index in np.indices(self.shape)]
        self.widths = np.array([np.diff(f)[i] for f, i in zip(faces, indices, strict=True)])
        self.centres = (
            np.array([f[i] for f, i in zip(faces, indices, strict=True)]) + self.widths / 2
        )
        self.volumes = self.widths.prod(axis=0)
        self.paint()
        self.assemble()

    def inside(self, shape):
        inside = np.ones(self.centres.shape[1], bool)
        for centre, (lo, hi) in zip(self.centres, shape.get("box", []), strict=False):
            inside &= (lo <= centre) & (centre <= hi)
        return inside & (evaluate(shape.get("where", 1), self.centres) != 0)

    def shares(self, source):
        """Of each cell's volume, in a source's box."""
        assert "where" not in source
        shares = 1.0 * self.solved
        sides = zip(self.centres, self.widths, source.get("box", []), strict=False)
        for centre, width, (lo, hi) in sides:
            low, high = (np.clip((edge - centre) / width, -0.5, 0.5) for edge in (lo, hi))
            shares *= high - low
        return shares

    def paint(self):
        materials = self.case.get("materials", {"default": {}})
        self.names = np.full(self.centres.shape[1], next(iter(materials)), object)
        everywhere = evaluate(self.case.get("initial", 0), self.centres)
        self.initial = everywhere.copy()
        for region in self.case.get("regions", []):
            inside = self.inside(region)
            self.names[inside] = region.get("material") or region["surrounding"]
            own = evaluate(region["initial"], self.centres) if "initial" in region else everywhere
            self.initial[inside] = own[inside]
        self.solved = np.isin(self.names, list(materials))
        self.conductivity = np.zeros((len(self.names), 3))
        self.capacity = np.zeros(len(self.names))
        for name, material in materials.items():
            cells = self.names == name
            self.conductivity[cells, : self.dims] = material.get("conductivity", 1)
            heat = material.get("density", 1) * material.get("specific_heat", 1)
            self.capacity[cells] = heat * self.volumes[cells]

    def face_conductance(self, cells, axis):
        k, halves = self.conductivity[cells, axis], self.widths[axis, cells] / 2
        if not k.all():
            return 0
        resistance = (
            halves / (k.mean() if self.case.get("face_mean") == "arithmetic" else k)
        ).sum()
        for contact in self.case.get("contacts", []):
            if set(contact["between"]) == set(self.names[cells]):
                resistance += contact.get("resistance") or 1 / contact["conductance"]
        return self.volumes[cells[0]] / self.widths[axis, cells[0]] / resistance

    def assemble(self):
        walls = self.case.get("walls", {})
        matrix = sparse.dok_matrix((len(self.names),) * 2)
        self.conductance_sum = np.zeros(len(self.names))
        self.faces = []  # boundary, cell, place, outside temperature and its weight, flux and its
        for cell in np.flatnonzero(self.solved):
            for side in range(2 * self.dims):
                axis, step = side // 2, 1 if side % 2 else -1
                index = list(np.unravel_index(cell, self.shape))
                index[axis] += step
                wall = walls.get(WALLS[side], walls.get("all", "insulated"))
                if wall != "periodic" and not 0 <= index[axis] < self.shape[axis]:
                    self.add_surface(matrix, WALLS[side], wall, cell, axis, step)
                    continue
                other = np.ravel_multi_index(index, self.shape, mode="wrap")
                if not self.solved[other]:
                    name = self.names[other]
                    self.add_surface(
                        matrix, name, self.case["surroundings"][name], cell, axis, step
                    )
                    continue
                conductance = self.face_conductance([cell, other], axis)
                self.conductance_sum[cell] += conductance
                matrix[cell, cell] += conductance
                matrix[cell, other] -= conductance
        self.matrix = matrix.tocsr()

    def add_surface(self, matrix, name, wall, cell, axis, step):
        inner = 2 * self.conductivity[cell, axis] / self.widths[axis, cell]
        if wall == "insulated" or inner == 0:
            return
        area = self.volumes[cell] / self.widths[axis, cell]
        place = self.centres[:, cell].copy()
        place[axis] += step * self.widths[axis, cell] / 2
        if "temperature" in wall:
            face = (wall["temperature"], area * inner, 0, 0)
        else:
            h = wall.get("convection", 0)
            through = area * inner / (inner + h)
            face = (wall.get("ambient", 0), through * h, wall.get("flux", 0), through)
        self.conductance_sum[cell] += face[1]
        matrix[cell, cell] += face[1]
        self.faces.append((name, cell, place, *face))

    def surface_terms(self, t, step=None):
        for name, cell, place, outside, conductance, flux, area in self.faces:
            gain = conductance * evaluate(outside, place, t) + area * supply(flux, place, t, step)
            yield name, cell, conductance, gain

    def power(self, t=0.0, step=None):
        watts = np.zeros(len(self.names))
        for source in self.case.get("sources", []):
            inside = self.shares(source) * self.volumes
            if "power" in source:
                each = source["power"] / inside.sum()
            else:
                each = evaluate(source["power_density"], self.centres)
            watts += inside * each * supply(source.get("scale", 1), (0, 0, 0), t, step)
        return watts

    def load(self, t=0.0, step=None):
        """b(t), or b for the stage of a step that lies at t."""
        load = self.power(t, step)
        for _, cell, _, gain in self.surface_terms(t, step):
            load[cell] += gain
        return load

    def heat_flows(self, field, t=0.0):
        """Watts into the body by boundary, for a field as heat_mpi stores it."""
        flows = {}
        for name, cell, conductance, gain in self.surface_terms(t):
            flows[name] = flows.get(name, 0) + gain - conductance * field.T.ravel()[cell]
        return flows

    def field(self, values):
        return np.where(self.solved, values, np.nan).reshape(self.shape).T

    def default_time_step(self):
        return 0.9 / (self.conductance_sum[self.solved] / self.capacity[self.solved]).max()

    def relax(self, steps, divisors, time_step=0.0):
        weights = np.divide(1, divisors, out=np.zeros_like(divisors), where=divisors > 0)
        values = self.initial
        for step in range(steps):
            now = step * time_step
            load = self.load(now, (now, now + time_step, 0.5) if time_step else None)
            values = values + weights * (load - self.matrix @ values)
        return self.field(values)

    def explicit(self, steps, time_step):
        return self.relax(steps, self.capacity / time_step, time_step)

    def jacobi(self, sweeps):
        return self.relax(sweeps, self.conductance_sum)

    def steady(self):
        """By a direct solve. Every part must conduct to a fixed or ambient temperature."""
        idle = sparse.diags((self.matrix.diagonal() == 0) * 1.0)
        return self.field(spsolve((self.matrix + idle).tocsc(), self.load()))
