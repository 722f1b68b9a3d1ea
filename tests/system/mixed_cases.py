"""Seeded tiny cases that mix every feature. One seed can be written in several ways, which must
all have the same answer: see Mixture."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

END = 0.04  # seconds, of a transient


@dataclass
class Mixture:
    seed: int
    steady: bool = False  # nothing depends on t, and a wall holds a temperature
    celsius: bool = False
    mirrored: bool = False  # x and y change places
    disguised: bool = False  # constants are written so that they vary, by a part in 10^12
    wider: int = 1  # so many times the cells along each axis

    def case(self):
        """Writes the files that the case names into the working directory."""
        self.rng = np.random.default_rng(self.seed)
        self.disguises = np.random.default_rng([self.seed, 1])
        self.zero = 273.15 if self.celsius else 0
        self.T = f"(T + {self.zero})"
        case = {"parameters": {"P": 40, "rate": 60}, "grid": self.grid()}
        case["temperature_unit"] = "celsius" if self.celsius else "kelvin"
        case |= self.body(case["grid"])
        case["walls"] = self.walls()
        case["initial"] = f"{340 - self.zero} + 30*sin({self.place()})"
        case["sources"] = [self.source(n) for n in range(self.rng.integers(3))]
        case["probes"] = {"p": self.axes(self.origin + self.size * self.rng.random(self.dims))}
        case["monitors"] = {
            "hottest": {"max": "all"},
            "mean_a": {"mean": "a"},
            "flow": {"heat_flow": self.name(0) + "_max"},
            "hot": {"extent_above": 352.5 - self.zero},
        }
        if case["walls"][self.name(0) + "_max"] == "periodic":
            del case["monitors"]["flow"]
        return case

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def number(self, low, high):
        return round(float(self.rng.uniform(low, high)), 4)

    def disguise(self, value, variable):
        wanted = self.disguised and self.disguises.random() < 0.5
        return f"{value}*(1 + 1e-14*{variable})" if wanted else value

    def name(self, axis):
        return ("yxz" if self.swaps else "xyz")[axis]

    def axes(self, values):
        values = np.asarray(values, object).tolist()
        return [values[1], values[0], *values[2:]] if self.swaps else values

    def place(self):
        return " + ".join(f"{self.number(1, 5)}*{self.name(a)}" for a in range(self.dims))

    def grid(self):
        self.dims = dims = self.pick(1, 2, 2, 3, 3)
        self.round = self.chance(0.25) and dims < 3
        self.swaps = self.mirrored and dims > 1 and not self.round
        self.kind = kind = self.pick("equal", "equal", "faces", "segments", "fit", "image")
        self.size = size = self.rng.uniform(0.7, 1.3, dims).round(3)
        self.origin = self.pick(0, 1) * self.rng.uniform(0.1, 1, dims).round(3)
        self.cells = cells = self.wider * self.rng.integers(4, [0, 20, 10, 7][dims], dims)
        if dims > 1 and self.chance(0.35) and kind != "image":
            cells[self.rng.integers(dims, size=dims - 1)] = self.pick(1, 1, 2)
        grid = {"origin": self.axes(self.origin)}
        if kind == "fit":
            fit = {"fine": 0.15 / self.wider, "coarse": 0.3 / self.wider, "growth": 2}
            grid |= {"size": self.axes(size), "fit": fit}
        elif kind == "image":
            labels = self.rng.choice(3, cells[::-1], p=[0.6, 0.3, 0.1]).astype(np.uint8)
            labels.flat[:3] = 0, 1, 2
            labels = np.atleast_2d(labels.swapaxes(-1, -2) if self.swaps else labels)
            np.save("scan.npy", labels)
            grid |= {"image": "scan.npy", "size": self.axes(size)}
            if dims == 1:
                self.kind, grid["cells"] = "equal", cells.tolist()
                del grid["image"]
        elif kind == "equal" and not (self.disguised and self.disguises.random() < 0.5):
            grid |= {"cells": self.axes(cells), "size": self.axes(size)}
        else:
            for a in range(dims):
                grid[self.name(a)] = self.axis(self.origin[a], size[a], int(cells[a]))
        if self.round:
            grid["coordinates"] = self.pick(
                "cylindrical", "spherical" if dims == 1 else "cylindrical"
            )
        if self.chance(0.15) and dims < 3:
            grid["refine"] = 2
        if self.chance(0.4):
            grid["surfaces"] = self.pick("smooth", "steps")
        return grid

    def axis(self, low, size, cells):
        if self.kind == "equal":
            return [{"to": low + size, "cells": cells, "growth": 1 + 1e-10}]
        if self.kind == "segments":
            return [
                {
                    "to": low + size,
                    "cells": cells,
                    "growth": self.number(0.85, 1.15) ** (1 / self.wider),
                }
            ]
        ends = np.cumsum(3 ** self.rng.random(cells))
        return {"faces": [low, *(low + size * ends / ends[-1]).tolist()]}

    def shape(self):
        low = self.origin + self.size * self.pick(0, 0.213, 0.213)
        high = self.origin + self.size * self.pick(0.613, 0.813, 1)
        if self.chance(0.5):
            return {"box": self.axes(np.stack([low, high], 1))}
        centre = self.origin + self.size * self.rng.uniform(0.3, 0.7, self.dims)
        terms = [f"({self.name(a)} - {centre[a]})^2" for a in range(self.dims)]
        return {"where": f"{' + '.join(terms)} < {0.035 * self.dims}"}

    def of_temperature(self, level):
        """A number, a formula or a table, which keeps near `level`."""
        rows = [[T - self.zero, level * self.number(0.5, 2)] for T in (250, 330, 351, 365, 500)]
        curve = f"{level}*(0.6 + (({self.T} - 300)/{self.number(50, 90)})^2)"
        jump = f"{self.T} < 342.5 ? {level} : {level * self.number(0.4, 2)}"
        constant = self.disguise(level, "T")
        return self.pick(constant, constant, constant, curve, jump, {"table": rows, "of": "T"})

    def of_time(self, level, swing, spatial=True):
        rows = [[END * t, level + swing * self.number(-1, 1)] for t in (0, 0.23, 0.41)]
        table = {"table": rows, "between": self.pick("linear", "hold")}
        if self.chance(0.4):
            table |= {"period": 0.57 * END, "between": "hold"}
        if self.chance(0.4):
            name = f"table-{self.rng.integers(10**6)}.csv"
            Path(name).write_text("t,other,value\n" + "".join(f"{t},0,{v}\n" for t, v in rows))
            table |= {"table": name, "column": self.pick(3, "value")}
        place = self.place() if spatial else "1"
        still = [level, level, f"{level} + {swing}*sin({place})"]
        moving = [
            table,
            f"{level} + {swing}*sin(rate*t)",
            f"{level} + {swing}*sin({place} - rate*t)",
        ]
        chosen = self.pick(*still, *([] if self.steady else moving))
        return chosen if self.steady or chosen != level else self.disguise(level, "t")

    def material(self):
        plain = self.chance(0.4 if self.wider == 1 else 0.7)
        value = (lambda level: self.disguise(level, "T")) if plain else self.of_temperature
        each_axis = self.axes([value(self.number(0.4, 2)) for _ in range(self.dims)])
        material = {
            "conductivity": self.pick(each_axis, value(self.number(0.4, 2)), value(1.5)),
            "density": self.number(1, 3),
            "specific_heat": value(self.number(1, 3)),
        }
        solidus = self.number(330, 350) - self.zero
        melting = {"solidus": solidus, "liquidus": solidus + self.pick(0, 8), "latent_heat": 40}
        if self.chance(0.35):
            material["melting"] = melting
        elif self.disguised and self.disguises.random() < 0.3:
            material["melting"] = melting | {"latent_heat": 1e-10}
        return material

    def body(self, grid):
        body = {"materials": {"a": self.material()}, "regions": []}
        image = self.kind == "image"
        if image or self.chance(0.6):
            body["materials"]["b"] = self.material()
            body["regions"].append({"name": "insert", "material": "b"} | self.shape())
            body["face_mean"] = self.pick("harmonic", "harmonic", "arithmetic")
            if self.chance(0.5):
                body["contacts"] = [{"between": ["a", "b"], "resistance": self.number(0.01, 0.5)}]
        if not image and not self.steady and self.chance(0.2):
            body["materials"]["pore"] = self.material() | {"conductivity": 0}
            body["regions"].append({"material": "pore"} | self.shape())
        if image or self.chance(0.4):
            body["surroundings"] = {"room": self.boundary(anchors=self.steady)}
            corner = " + ".join(f"{self.name(a)} - {self.origin[a]}" for a in range(self.dims))
            body["regions"].append(
                {"surrounding": "room", "where": f"{corner} < {0.26 * self.dims}"}
            )
        if image:
            for label, each in enumerate(
                [*body["materials"].values(), body["surroundings"]["room"]]
            ):
                if each == "insulated":
                    each = body["surroundings"]["room"] = {"flux": 0}
                each["label"] = label
        return body

    def boundary(self, anchors=False):
        level = self.number(310, 380) - self.zero
        if self.chance(0.25):
            return {"temperature": self.of_time(level, 10)}
        law = {}
        if anchors or self.chance(0.6):
            h = self.number(1, 10)
            rising = f"{h}*(0.3 + abs({self.T} - 345)^(1/3)/3)*(1.5 + sin({self.place()}))"
            law["convection"] = self.pick(self.disguise(h, "T"), self.of_time(h, h / 2), rising)
        if self.chance(0.3):
            law["radiation"] = self.pick(
                self.disguise(0.7, "T"), self.of_time(0.5, 0.3), f"{self.T}/900"
            )
        if law:
            law["ambient"] = self.of_time(level, 10)
        if self.chance(0.3):
            law["flux"] = self.of_time(20, 30)
        return law or "insulated"

    def walls(self):
        walls = {}
        for a in range(self.dims):
            radial = self.round and a == 0
            anchors = self.steady and a == 0
            periodic = self.chance(0.25) and not radial and not anchors
            for side in ("_min", "_max"):
                if not (radial and side == "_min" and self.origin[0] == 0):
                    walls[self.name(a) + side] = "periodic" if periodic else self.boundary(anchors)
        return walls

    def source(self, number):
        kind = self.pick("power", "density", "floorplan", "beam")
        if kind == "floorplan" and not self.round and self.dims > 1:
            return self.floorplan(f"die{number}")
        if kind == "beam" and not self.round and not self.steady and (self.dims > 1):
            return self.beam(f"path{number}.txt")
        shape = self.pick({}, self.shape(), self.shape())
        if kind == "density":
            return {"power_density": self.of_time(200, 150)} | shape
        return {"power": "2*P", "scale": self.of_time(1, 0.8, spatial=False)} | shape

    def floorplan(self, name):
        with open(f"{name}.flp", "w") as file:
            for block, width, left in (("core", 0.21, 0), ("cache", 0.15, 0.21)):
                print(name + block, *self.axes([width, 0.3]), *self.axes([left, 0]), file=file)
        rows = "".join(
            f"{self.number(0, 60)} {self.number(0, 60)}\n" for _ in range(1 if self.steady else 3)
        )
        Path(f"{name}.ptrace").write_text(f"{name}core {name}cache\n{rows}")
        source = {"floorplan": f"{name}.flp", "trace": f"{name}.ptrace", "interval": END / 4.3}
        source["offset"] = self.axes(self.origin[:2] + self.size[:2] * 0.413)
        if self.dims == 3:
            source["z"] = (self.origin[2] + self.size[2] * np.array([0.613, 1])).tolist()
        return source

    def beam(self, name):
        top = self.origin[2] + self.size[2] if self.dims == 3 else 0
        points = self.origin[:2] + self.size[:2] * self.rng.uniform(0.1, 0.9, (3, 2))
        rows = [[1, *self.axes(points[0]), top, 300, END / 7]]
        for start, end in zip(points, points[1:], strict=False):
            rows.append([0, *self.axes(end), top, 200, math.dist(start, end) / (END / 3)])
        Path(name).write_text("Mode X Y Z P v\n" + "\n".join(" ".join(map(str, r)) for r in rows))
        sigma = [0.1, 0.1, self.pick(0, 0.15)][: self.dims]
        return {"beam": {"path": self.pick(name, rows), "absorption": 0.4, "sigma": sigma}}
