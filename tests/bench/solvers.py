#!/usr/bin/env python3
"""Whole multigrid and implicit solves at full size, each checked against its known answer.

Prints a Markdown table, and fails if an answer is wrong. Times include the solver's set-up.
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import os
import shlex
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "jobs" / "cases"
FOAM = "TF-500x500x500-1x2x6-v3.tiff"
TEALEAF = {250: 106.272211786, 1000: 97.2773320507, 4000: 95.4623515834, 8000: 95.1747387683}
ONE_PHASE = {"pore": 0.21659363, "particle": 0.04584615, "binder": 0.01640266}


@dataclass
class Trial:
    label: str
    case: Path | Json
    answer: Callable[[Json], float]
    expected: float
    tolerance: float  # relative
    settings: Json = field(default_factory=dict)


def conductivity(summary: Json) -> float:
    return float(summary["effective_conductivity"])


def along_z(summary: Json) -> float:
    return float(summary["conductivity_tensor"][2][2])


def mean(summary: Json) -> float:
    return float(summary["temperature"]["mean"])


def entry(section: str, name: str) -> Callable[[Json], float]:
    return lambda summary: float(summary[section][name])


def tealeaf_check(summary: Json) -> float:
    parts = [(summary["materials"][name], rho) for name, rho in (("dense", 100), ("pipe", 0.1))]
    return float(sum(part["volume"] * part["mean_temperature"] * rho for part, rho in parts))


def one_hot_wall(grid: Json) -> Json:
    walls = {"all": {"temperature": 0}, "x_min": {"temperature": 1}}
    return {"grid": grid, "walls": walls, "solve": {"tolerance": 1e-8}}


def published(_: Path | None) -> Iterator[Trial]:
    exactly = {"solve.method": "multigrid", "solve.tolerance": 1e-12}
    rows: tuple[tuple[str, Callable[[Json], float], float, float, Json], ...] = (
        ("plate", entry("probes", "centre"), 50.29915431, 1e-9, exactly),
        ("nafems-t2", entry("probes", "end"), 927.004, 1e-6, {}),
        ("nafems-t3", entry("probes", "inside"), 36.60, 2e-4, {"solve.time_step": 0.25}),
        ("nafems-t4", entry("heat_flow", "y_min"), 10283.79, 1e-6, {}),
        ("iso10211-2", entry("heat_flow", "y_min"), 9.489284, 1e-6, {}),
        ("iso10211-4", entry("heat_flow", "room"), 0.535534, 1e-6, {}),
        ("iso10211-4", entry("heat_flow", "room"), 0.538, 1e-3, {"grid.cells": [160, 104, 160]}),
    )
    for name, answer, expected, tolerance, settings in rows:
        label = name + (" at half the spacing" if "grid.cells" in settings else "")
        yield Trial(label, CASES / f"{name}.yaml", answer, expected, tolerance, settings)


def uniform(_: Path | None) -> Iterator[Trial]:
    """By symmetry, one hot wall of 2 d makes the mean 1 / (2 d)."""
    for dims, sizes in ((2, (64, 1024, 8192)), (3, (32, 128, 512))):
        for n in sizes:
            case = one_hot_wall({"cells": [n] * dims})
            yield Trial(f"uniform {n}^{dims} to 1e-8", case, mean, 0.5 / dims, 1e-5)


def varying(_: Path | None) -> Iterator[Trial]:
    """k grows tenfold, and its integral T + 4.5 T² is a sixth of the hot wall's at the centre. A
    second material, even of the same law, makes it Picard's iteration."""
    law = {"conductivity": "1 + 9*T"}
    centre = (math.sqrt(1 + 18 * 5.5 / 6) - 1) / 9
    for n in (65, 385):
        case = one_hot_wall({"cells": [n] * 3}) | {"probes": {"centre": [n / 2] * 3}}
        half: Json = {"regions": [{"material": "b", "box": [[0, n], [0, n], [0, n // 3]]}]}
        for label, material, expected in (
            ("constant k", {"conductivity": "1"}, 1 / 6),
            ("k(T)", law, centre),
        ):
            one = case | {"materials": {"a": material}}
            two = case | half | {"materials": {"a": material, "b": material}}
            for note, whole in (("", one), (", two materials", two)):
                yield Trial(
                    f"{n}^3, {label}{note}", whole, entry("probes", "centre"), expected, 1e-6
                )


def graded(_: Path | None) -> Iterator[Trial]:
    """The same, with cells 1000 times thinner in the middle of each axis than at its ends."""
    for dims, sizes in ((2, (64, 1024, 4096)), (3, (32, 128, 256))):
        for n in sizes:
            widths = [1000 ** abs(2 * i / (n - 1) - 1) for i in range(n)]
            axis = {"faces": [0, *itertools.accumulate(widths)]}
            case = one_hot_wall(dict.fromkeys("xyz"[:dims], axis))
            yield Trial(f"graded {n}^{dims} to 1e-8", case, mean, 0.5 / dims, 1e-5)


def tealeaf(_: Path | None) -> Iterator[Trial]:
    for n, expected in TEALEAF.items():
        case = CASES / "tealeaf.yaml"
        yield Trial(f"tealeaf {n}^2", case, tealeaf_check, expected, 1e-7, {"grid.cells": [n, n]})


def electrode(voxels: Path | None) -> Iterator[Trial]:
    if voxels is None:
        return
    case = CASES / "electrode.yaml"
    image: Json = {"grid.image": str(voxels / "electrode.tiff")}
    yield Trial("electrode", case, conductivity, 2.3414379, 1e-7, image)
    loose = image | {"solve.tolerance": 3e-8}
    yield Trial("electrode to 3e-8", case, conductivity, 2.3414379, 1e-6, loose)
    for phase, expected in ONE_PHASE.items():
        alone = {f"materials.{name}.conductivity": int(name == phase) for name in ONE_PHASE}
        yield Trial(f"electrode, {phase} alone", case, conductivity, expected, 1e-6, image | alone)


def foam(voxels: Path | None) -> Iterator[Trial]:
    if voxels is None:
        return
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(voxels / f"{FOAM}.zip") as archive,
    ):
        case = {
            "grid": {"image": archive.extract(FOAM, folder)},
            "materials": {
                "cells": {"label": 0, "conductivity": 0},
                "walls": {"label": 255, "conductivity": 1},
            },
            "walls": {"z_min": {"temperature": 1}, "z_max": {"temperature": 0}},
        }
        swapped = {"materials.cells.conductivity": 1, "materials.walls.conductivity": 0}
        loose = {"solve.tolerance": 1e-6}
        yield Trial("foam 500^3 to 1e-6", case, conductivity, 0.07070326, 1e-4, loose)
        yield Trial("foam 500^3", case, conductivity, 0.07070326, 1e-6)
        yield Trial("foam 500^3, no path", case, conductivity, 0, 0, swapped)
        tensor = loose | {"walls": None, "solve.homogenize": "insulated"}
        yield Trial("foam 500^3, all axes to 1e-6", case, along_z, 0.07070326, 1e-4, tensor)


GROUPS = {
    group.__name__: group
    for group in (published, uniform, graded, varying, tealeaf, electrode, foam)
}


def launched(options: argparse.Namespace, *command: object) -> Json:
    launcher = [*shlex.split(options.launcher), options.ranks] if options.ranks > 1 else []
    words = [str(word) for word in (*launcher, *command)]
    done = subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True)
    return dict(json.loads(done.stdout))


def solve(options: argparse.Namespace, case: Path | Json, settings: Json, *flags: str) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        if isinstance(case, dict):
            text, case = json.dumps(case), Path(folder) / "case.yaml"
            case.write_text(text)
        for key, value in (settings | {"output.fields": False}).items():
            flags += ("--set", f"{key}={json.dumps(value)}")
        flags += ("--backend", options.backend, "--output", f"{folder}/out", "--json")
        return launched(options, options.heat_mpi, case, *flags)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def run_groups(options: argparse.Namespace) -> bool:
    row("Case", "Iterations", "Seconds", "Whole run", "MiB a rank", "Answer", "Expected")
    row(*["---"] * 7)
    all_right = True
    for name in options.groups or GROUPS:
        for trial in GROUPS[name](options.voxels):
            if options.only not in trial.label:
                continue
            summary = solve(options, trial.case, trial.settings)
            answer = trial.answer(summary)
            is_right = math.isclose(answer, trial.expected, rel_tol=trial.tolerance)
            all_right &= is_right
            row(
                trial.label,
                summary["solver_iterations"],
                f"{summary['seconds']['solve']:.3f}",
                f"{summary['seconds']['total']:.2f}",
                f"{summary['run']['bytes_per_rank'] / 2**20:.0f}",
                f"{answer:.10g}" + ("" if is_right else " WRONG"),
                f"{trial.expected:.10g}",
            )
    return all_right


def grains(n: int) -> bytes:
    """Labels of a cube: 1 in wavy grains about 12 cells across, which fill a third of it."""
    wave = [math.sin(0.26 * i) + 0.6 * math.sin(0.11 * i + 1) for i in range(3 * n)]
    cells = range(n)
    return bytes(
        wave[x + y // 2] + wave[y + z // 2] + wave[z + x // 2] > 0.65
        for z in cells
        for y in cells
        for x in cells
    )


def run_against_hypre(options: argparse.Namespace) -> bool:
    """Both get the same matrix, slabs, start and tolerance. Each time is the best of three."""
    row("Cube", "Solver", "Iterations", "Seconds", "Times ours", "Mean temperature")
    row(*["---"] * 6)
    n = options.cube
    all_right = True
    with tempfile.TemporaryDirectory() as folder:
        image = Path(folder) / "labels.raw"
        image.write_bytes(grains(n))
        case = one_hot_wall({"image": str(image), "shape": [n] * 3})
        for label, contrast in (("uniform", 1), ("contrast 1e4", 1e4)):
            case["materials"] = {
                "a": {"label": 0, "conductivity": 1},
                "b": {"label": 1, "conductivity": contrast},
            }
            system = case if contrast > 1 else one_hot_wall({"cells": [n] * 3})
            runs = [solve(options, system, {}, "--split", f"1x1x{options.ranks}") for _ in range(3)]
            seconds = min(run["seconds"]["solve"] for run in runs)
            ours = mean(runs[0])
            row(label, "heat_mpi", runs[0]["solver_iterations"], f"{seconds:.3f}", 1, f"{ours:.8f}")
            for solver, found in launched(options, options.hypre, image, n, contrast, 1e-8).items():
                if not found["converged"]:
                    row(
                        label,
                        solver,
                        f"over {found['iterations']}",
                        f"over {found['seconds']:.3f}",
                        "",
                        "",
                    )
                    continue
                agrees = math.isclose(found["mean"], ours, rel_tol=1e-4)
                all_right &= agrees
                times = f"{found['seconds']:.3f}", f"{found['seconds'] / seconds:.1f}"
                answer = f"{found['mean']:.8f}" + ("" if agrees else " DIFFERS")
                row(label, solver, found["iterations"], *times, answer)
    return all_right


def main() -> int:
    data = os.environ.get("HEAT_TEST_DATA")
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; default: all")
    add("--only", default="", help="run only the cases whose label holds this")
    add("--heat-mpi", default=os.environ.get("HEAT_MPI", ROOT / "build" / "heat_mpi"))
    add("--backend", default="auto")
    add("--ranks", type=int, default=1)
    add("--launcher", default=os.environ.get("HEAT_LAUNCHER", "mpirun -n"))
    add(
        "--voxels",
        type=lambda path: Path(path).resolve(),
        default=data and f"{data}/voxels",
        help=f"the folder with TauFactor's electrode.tiff and {FOAM}.zip",
    )
    add("--hypre", help="compare on the CPU with this build of tests/bench/hypre, instead")
    add("--cube", type=int, default=128, help="cells along an edge, with --hypre")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    if options.hypre:
        options.backend = "cpu"
        os.environ["OMP_NUM_THREADS"] = "1"  # as hypre has
        return 0 if run_against_hypre(options) else 1
    if options.voxels is None and {"electrode", "foam"} & set(options.groups or GROUPS):
        print("Without --voxels, the electrode and the foam are left out.", file=sys.stderr)
    return 0 if run_groups(options) else 1


if __name__ == "__main__":
    sys.exit(main())
