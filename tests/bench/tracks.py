#!/usr/bin/env python3
"""Laser tracks: three of them timed with their solidification events, and NIST's AM-Bench 2018-02 B
beside its measurement. Prints Markdown tables, and fails if an answer of the first is wrong."""

from __future__ import annotations

import argparse
import csv
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
WATTS, SPEED, SIGMA = 0.3 * 195, 0.8, 30e-6  # of three-tracks.yaml
DENSITY, SPECIFIC_HEAT, CONDUCTIVITY, LATENT_HEAT, LIQUIDUS = 7500, 750, 25, 2e5, 1620


def solve(options: argparse.Namespace, case: str, settings: Json, out: Path) -> Json:
    command = [options.heat_mpi, ROOT / "jobs" / "cases" / case, "--json", "--overwrite"]
    command += ["--backend", options.backend, "--output", out]
    for key, value in settings.items():
        command += ["--set", f"{key}={json.dumps(value)}"]
    return dict(json.loads(subprocess.check_output([str(word) for word in command])))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def peak_without_latent_heat(distance: float) -> float:
    """So far from a long track, by Eagar and Tsai's integral of Green's function."""
    capacity, moment = DENSITY * SPECIFIC_HEAT, 2e-6
    ages = [(n + 0.5) * moment for n in range(500)]
    spreads = [(age, 2 * SIGMA**2 + 4 * CONDUCTIVITY / capacity * age) for age in ages]
    sums = (
        sum(
            math.exp(-((SPEED * age - behind * 5e-6) ** 2 + distance**2) / spread)
            / (math.pi * spread) ** 1.5
            for age, spread in spreads
        )
        for behind in range(40)
    )
    return 300 + 2 * WATTS / capacity * moment * max(sums)


def three_tracks(options: argparse.Namespace, out: Path) -> bool:
    """The beam is round, so the first track's pool is as deep as it is wide on its outer side.
    Latent heat, a fifth of what melting takes, can only shrink it, and by less than that."""
    coarse = options.coarsen
    width = 5e-6 * coarse
    settings = {
        "grid.cells": [count // coarse for count in (800, 600, 100)],
        "grid.spacing": width,
        "solve.time_step": 7.03125e-7 * coarse**2,
        "solve.steps": 17066 // coarse**2,
    }
    summary = solve(options, "three-tracks.yaml", settings, out)
    alloy = summary["materials"]["alloy"]
    warmth = SPECIFIC_HEAT * alloy["volume"] * (alloy["mean_temperature"] - 300)
    stored = DENSITY * (warmth + LATENT_HEAT * alloy["liquid_volume"])
    error = stored / (WATTS * 0.009 / SPEED) - 1
    with (out / "solidification.csv").open() as file:
        events = [[float(value) for value in line[:5]] for line in list(csv.reader(file))[1:]]
    first = [(0.0009 - y, -z) for x, y, z, melted, _ in events if x > 0.001 and melted < 0.003]
    side, depth = (max(sizes) + width / 2 for sizes in zip(*first, strict=True))
    bound = 1e-6 * next(n for n in range(200) if peak_without_latent_heat(n * 1e-6) < LIQUIDUS)
    is_right = abs(error) < 1e-8 and abs(side - depth) < width / 2
    is_right &= 0.8 * bound - width / 2 < depth < bound + width / 2
    row("Solve, s", "Whole run", "Events", "Energy error", "Half width", "Depth", "Bound", "Answer")
    row(*["---"] * 8)
    row(
        f"{summary['seconds']['solve']:.2f}",
        f"{summary['seconds']['total']:.2f}",
        len(events),
        f"{error:.1e}",
        *(f"{size * 1e6:.0f} um" for size in (side, depth, bound)),
        "right" if is_right else "WRONG",
    )
    return bool(is_right)


def am_bench(options: argparse.Namespace, out: Path) -> bool:
    """The measurement is NIST's, taken second-hand. Nothing is tuned to it."""
    row("Cells, um", "Isotherm", "Length, um", "Width, um", "Depth, um", "Solve, s")
    row(*["---"] * 6)
    for refine in (1, 2, 4)[: max(4 - options.coarsen, 1)]:
        settings = {"grid.refine": refine, "output": {"fields": False}}
        summary = solve(options, "laser-track.yaml", settings, out)
        for monitor, isotherm in (("pool", "liquidus"), ("mushy", "solidus")):
            x, y, z = (1e6 * summary["monitors"][f"{monitor}_{axis}"] for axis in "xyz")
            seconds = f"{summary['seconds']['solve']:.2f}"
            row(10 / refine, isotherm, f"{x:.0f}", f"{2 * y:.1f}", f"{z:.1f}", seconds)
    row("Measured", "", "359 +- 20", "123.5 +- 6.5", "36 +- 2", "")
    return True


def main() -> int:
    parts = {"three-tracks": three_tracks, "am-bench": am_bench}
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("part", choices=parts)
    add("--heat-mpi", default=os.environ.get("HEAT_MPI", ROOT / "build" / "heat_mpi"))
    add("--backend", default="auto")
    add("--coarsen", type=int, choices=[1, 2, 4], default=1, help="for a machine with no GPU")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return 0 if parts[options.part](options, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
