#!/usr/bin/env python3
"""Whole commands by the wall clock, from launch to exit, each beside its baseline.

Prints a Markdown table of the fastest of some runs, and fails if an answer is wrong. Other flags go
to heat_mpi. The files are written under TMPDIR, whose disk decides much of the time.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import h5py
from solvers import FOAM, Json, row

FOAM_CONDUCTIVITY = 0.07070326  # as in solvers.py
RADIUS = 0.45

Check = Callable[[Json, Path], None]


def require(what: str, found: float, exact: float, share: float) -> None:
    if not math.isclose(found, exact, rel_tol=share):
        raise SystemExit(f"{what} is {found}, and should be {exact}")


@dataclass
class Bench:
    command: list[str]
    repeats: int
    cells: int
    voxels: Path | None

    def once(self, case: Json, check: Check) -> tuple[float, Json]:
        with tempfile.TemporaryDirectory() as name:
            path, output = Path(name) / "case.yaml", Path(name) / "out"
            path.write_text(json.dumps(case))
            started = time.perf_counter()
            subprocess.run([*self.command, path, "--quiet", "--output", output], check=True)
            wall = time.perf_counter() - started
            summary = json.loads((output / "summary.json").read_text())
            check(summary, output)
        return wall, summary["seconds"]

    def time(self, label: str, case: Json, check: Check, baseline: float | None = None) -> float:
        runs = [self.once(case, check) for _ in range(self.repeats)]
        wall, seconds = min(runs, key=lambda run: run[0])
        parts = [seconds[name] for name in ("setup", "solve", "io")]
        times = [f"{part:.2f}" for part in (*parts, wall - seconds["total"])]
        row(label, f"{wall:.2f}", "" if baseline is None else f"{wall - baseline:.2f}", *times)
        return wall


def slab(cells: int) -> Json:
    """1 W/m² crosses it along x."""
    walls = {"x_min": {"temperature": 1}, "x_max": {"temperature": 0}}
    return {"grid": {"cells": [cells] * 3, "size": 1}, "walls": walls}


def check_slab(summary: Json, _: Path) -> None:
    require("the flow", summary["heat_flow"]["x_min"], 1, 1e-5)


def check_flux(_: Json, output: Path) -> None:
    with h5py.File(output / "result.h5") as file:
        planes = file["heat_flux"][:: max(len(file["heat_flux"]) // 7, 1)]
    require("1 + the flux's largest error", 1 + abs(planes - [1, 0, 0]).max(), 1, 1e-4)


def flux(bench: Bench) -> None:
    case = slab(bench.cells)
    baseline = bench.time(f"A slab, {bench.cells}³", case, check_slab)
    bench.time("… with `heat_flux`", case | {"output": {"heat_flux": True}}, check_flux, baseline)


def check_foam(summary: Json, _: Path) -> None:
    tensor = summary.get("conductivity_tensor")
    found = tensor[2][2] if tensor else summary["effective_conductivity"]
    require("the conductivity along z", found, FOAM_CONDUCTIVITY, 1e-4)


def foam(bench: Bench) -> None:
    if bench.voxels is None:
        print("Without --voxels, the foam is left out.")
        return
    baseline = bench.time("A slab, 4³", slab(4), check_slab)
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(bench.voxels / f"{FOAM}.zip") as archive,
    ):
        body = {
            "grid": {"image": archive.extract(FOAM, folder)},
            "materials": {
                "cells": {"label": 0, "conductivity": 0},
                "walls": {"label": 255, "conductivity": 1},
            },
            "solve": {"tolerance": 1e-6},
        }
        os.sync()
        walls = {"z_min": {"temperature": 1}, "z_max": {"temperature": 0}}
        baseline = bench.time("The foam, 500³", body | {"walls": walls}, check_foam, baseline)
        tensor = body | {"solve": {"tolerance": 1e-6, "homogenize": "insulated"}}
        bench.time("… along all axes", tensor, check_foam, baseline)


def sphere(bench: Bench) -> None:
    """Each generates 1 W/m³ and loses it all through its skin."""
    cube = {
        "grid": {"cells": [bench.cells] * 3, "size": 1, "origin": [-0.5] * 3},
        "walls": {"all": {"convection": 1, "ambient": 0}},
        "sources": [{"power_density": 1}],
        "output": {"fields": False},
    }
    ball = cube | {
        "surroundings": {"air": {"convection": 1, "ambient": 0}},
        "regions": [{"surrounding": "air", "where": f"x^2 + y^2 + z^2 > {RADIUS}^2"}],
    }

    def check_cube(summary: Json, _: Path) -> None:
        require("a wall's flow", summary["heat_flow"]["x_min"], -1 / 6, 1e-5)

    def check_ball(summary: Json, _: Path) -> None:
        exact = RADIUS / 3 + RADIUS**2 / 6
        require("the centre", summary["temperature"]["max"], exact, 0.5 / bench.cells)

    baseline = bench.time(f"A cube, {bench.cells}³, no fields", cube, check_cube)
    bench.time("… a sphere in a surrounding", ball, check_ball, baseline)


GROUPS = {group.__name__: group for group in (flux, foam, sphere)}


def main() -> None:
    data = os.environ.get("HEAT_TEST_DATA")
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("executable")
    add("--only", choices=GROUPS, action="append", help="repeatable; default: all")
    add("--cells", type=int, default=512, help="along each axis")
    add("--repeats", type=int, default=3)
    add("--voxels", type=Path, default=data and f"{data}/voxels", help=f"has {FOAM}.zip")
    options, flags = parser.parse_known_args()
    bench = Bench([options.executable, *flags], options.repeats, options.cells, options.voxels)
    row("Command", "Seconds", "Over the row above", "Start and set-up", "Solve", "Output", "Exit")
    row(*["---"] * 7)
    for name in options.only or GROUPS:
        GROUPS[name](bench)


if __name__ == "__main__":
    main()
