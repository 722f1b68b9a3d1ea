#!/usr/bin/env python3
"""HotSpot's EV6 chip, steady and through its trace of 1 s. Prints Markdown tables of whole
commands, and fails if an answer is wrong.

The steady answer is the peak of jobs/cases/ev6.yaml in the limit of fine cells, from an independent
3D solve. Around the die's cells the grid is about the coarsest that stays within 0.5 K of it.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
PEAK, WATTS = 348.24, 40.2073


def grid(cells: int) -> Json:
    across = [
        {"to": -0.007, "cells": 3, "growth": 1 / 1.5},
        {"to": 0, "cells": 7, "growth": 1 / 1.7},
        {"to": 0.016, "cells": cells},
        {"to": 0.023, "cells": 7, "growth": 1.7},
        {"to": 0.038, "cells": 3, "growth": 1.5},
    ]
    layers = [{"to": 150e-6, "cells": 1}, {"to": 170e-6, "cells": 1}]
    layers += [{"to": top, "cells": 3, "growth": 2} for top in (1.17e-3, 8.07e-3)]
    return {"origin": [-0.022, -0.022, 0], "x": across, "y": across, "z": layers}


def timed(command: list[object], *, on_one_core: bool) -> float:
    core = ["taskset", "-c", min(os.sched_getaffinity(0))] if on_one_core else []
    started = time.perf_counter()
    subprocess.run([str(word) for word in core + command], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - started


def ours(options: argparse.Namespace, cells: int, solve: Json, out: Path) -> tuple[float, Json]:
    """With the default outputs. A steady solve gets one core."""
    is_steady = "end_time" not in solve
    settings = {
        "grid": grid(cells),
        "regions[3].spacing": None,
        "sources[0].floorplan": str(options.data / "ev6.flp"),
        "sources[0].trace": str(options.data / "gcc.ptrace"),
        "solve": solve,
    }
    command: list[object] = [options.heat_mpi, ROOT / "jobs" / "cases" / "ev6.yaml"]
    command += [
        "--output",
        out,
        "--overwrite",
        "--backend",
        "cpu" if is_steady else options.backend,
    ]
    for key, value in settings.items():
        command += ["--set", f"{key}={json.dumps(value)}"]
    seconds = timed(command, on_one_core=is_steady)
    return seconds, json.loads((out / "summary.json").read_text())


def theirs(options: argparse.Namespace, cells: int, out: Path) -> tuple[float, float]:
    """HotSpot's defaults are the package of its second example, but for the conductivities."""
    command: list[object] = [options.hotspot, "-model_type", "grid"]
    command += ["-f", options.data / "ev6.flp", "-p", options.data / "gcc.ptrace"]
    command += ["-k_chip", 130, "-k_spreader", 237, "-k_sink", 237]
    command += ["-grid_rows", cells, "-grid_cols", cells]
    command += ["-steady_file", out / "blocks", "-grid_steady_file", out / "cells"]
    seconds = timed(command, on_one_core=True)
    lines = [line.split() for line in (out / "cells").read_text().splitlines()]
    return seconds, max(float(line[1]) for line in lines if line and line[0].isdigit())


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def steady(options: argparse.Namespace, out: Path) -> bool:
    row("Cells on the die", "Seconds", "Peak, K", "HotSpot, s", "Its peak, K", "Times ours")
    row(*["---"] * 6)
    all_right = True
    for cells in options.cells or (256, 512):
        seconds, summary = ours(options, cells, {"tolerance": 1e-2}, out / "steady")
        peak = summary["temperature"]["max"]
        is_right = abs(peak - PEAK) < 0.5 and abs(summary["heat_flow"]["z_max"] + WATTS) < 0.01
        all_right &= is_right
        peer = ["", "", ""]
        if options.hotspot:
            its_seconds, its_peak = theirs(options, cells, out)
            peer = [f"{its_seconds:.1f}", f"{its_peak:.2f}", f"{its_seconds / seconds:.1f}"]
        row(f"{cells}^2", f"{seconds:.2f}", f"{peak:.2f}" + ("" if is_right else " WRONG"), *peer)
    return all_right


def temperatures(summary: Json, out: Path) -> list[float]:
    """Every block's mean after every row, and its maximum at the end."""
    with (out / "blocks.csv").open() as file:
        means = [float(value) for line in list(csv.reader(file))[1:] for value in line[2:]]
    return means + [block["max"] for block in summary["blocks"].values()]


def trace(options: argparse.Namespace, out: Path) -> bool:
    row("Cells on the die", "Steps", "Iterations", "Solve, s", "Seconds", "From a quarter step, K")
    row(*["---"] * 6)
    cells = options.cells[0] if options.cells else 256
    solve = {"end_time": 1, "time_step": options.step, "tolerance": options.tolerance}
    seconds, summary = ours(options, cells, solve, out / "trace")
    finer = solve | {"time_step": options.step / 4, "tolerance": 1e-6}
    _, finer_summary = ours(options, cells, finer, out / "finer")
    pairs = zip(
        temperatures(summary, out / "trace"),
        temperatures(finer_summary, out / "finer"),
        strict=True,
    )
    difference = max(abs(a - b) for a, b in pairs)
    is_right = difference < 0.1 and abs(summary["energy"]["generated"] - WATTS) < 1e-4
    row(
        f"{cells}^2",
        summary["steps"],
        summary["solver_iterations"],
        f"{summary['seconds']['solve']:.2f}",
        f"{seconds:.2f}",
        f"{difference:.3f}" + ("" if is_right else " WRONG"),
    )
    return bool(is_right)


def main() -> int:
    data = os.environ.get("HEAT_TEST_DATA")
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("part", choices=["steady", "trace"])
    add("--heat-mpi", default=os.environ.get("HEAT_MPI", ROOT / "build" / "heat_mpi"))
    add("--hotspot", help="its executable, to be timed beside the steady solves")
    add(
        "--data",
        type=lambda path: Path(path).resolve(),
        default=data and f"{data}/hotspot",
        required=not data,
        help="the folder with HotSpot's ev6.flp and gcc.ptrace",
    )
    add("--cells", type=int, nargs="+", help="along an edge of the die")
    add("--backend", default="auto", help="of the trace")
    add("--step", type=float, default=0.0025, help="of the trace, s")
    add("--tolerance", type=float, default=1e-2, help="of the trace's solves")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        part = steady if options.part == "steady" else trace
        return 0 if part(options, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
