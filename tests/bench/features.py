#!/usr/bin/env python3
"""What an inclusion, a source or a wall that varies costs `explicit`, beside one plain material.

Each run is checked against an exact mean temperature, and must have the checksum of the same case
at one step a pass. Prints a Markdown table.
"""

from __future__ import annotations

import argparse
import json
import math
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from stencil import AMPLITUDE, ROOT, Json, Trial, copy_limit, explicit, launch, materials

TIME_STEP = 0.125  # that of stencil.explicit, on cells of 1 m and of 1 J/K


def variant(label: str, n: int, steps: int, joules: float, **keys: object) -> Trial:
    """The insulated cube with its wave, which gains so much heat."""
    mean = 2 * AMPLITUDE + joules / n**3
    return Trial(
        label,
        explicit((n, n, n), steps, "insulated").case | keys,
        lambda summary: math.isclose(summary["temperature"]["mean"], mean, rel_tol=1e-11),
    )


def cube(corner: tuple[int, ...], width: int) -> list[list[int]]:
    return [[lo, lo + width] for lo in corner]


def inclusion(n: int, steps: int) -> Trial:
    width = n * 100 // 512
    return variant(
        f"An inclusion {width} cells wide",
        n,
        steps,
        0,
        materials={"matrix": {"conductivity": 1}, "inclusion": {"conductivity": 0.1}},
        regions=[{"material": "inclusion", "box": cube(((n - width) // 2,) * 3, width)}],
    )


def sources(label: str, count: int, n: int, steps: int) -> Trial:
    """Scattered by the additive recurrence of Roberts (2018). The scale's mean is 1.5."""
    end, watts, width = steps * TIME_STEP, 1e3, max(n // 32, 2)
    corners = [
        tuple(int((0.5 + m / 1.22074408460576**power) % 1 * (n - width)) for power in (1, 2, 3))
        for m in range(count)
    ]
    listed = [{"power": watts, "box": cube(at, width), "scale": f"1 + t / {end}"} for at in corners]
    return variant(label, n, steps, 1.5 * count * watts * end, sources=listed)


def ramped_wall(axis: str, n: int, steps: int) -> Trial:
    """Every cell warms as the wall does, on a parabola that the scheme holds exactly."""
    rate = AMPLITUDE / n**2
    trial = variant(
        f"A wall across {axis} whose temperature depends on t",
        n,
        steps,
        n**3 * rate * (steps * TIME_STEP + (n**2 - 1) / 6),
        walls={f"{axis}_min": {"temperature": f"{2 * AMPLITUDE} + {rate!r} * (t + {n**2 / 2})"}},
    )
    trial.case["initial"] = f"{2 * AMPLITUDE} + {rate / 2!r} * (({n} - {axis})^2 - 0.25)"
    return trial


def moving_flux(n: int, steps: int) -> Trial:
    """The spot stays 8 widths from the edges, so its faces sum to its integral."""
    end, peak, sigma = steps * TIME_STEP, 1e3, n / 25
    x = f"x - {n / 3!r} * (1 + t / {end})"
    flux = f"{peak} * exp(-(({x})^2 + (y - {n / 2})^2) / {2 * sigma**2!r})"
    joules = 2 * math.pi * sigma**2 * peak * end
    return variant("A moving Gaussian flux", n, steps, joules, walls={"z_max": {"flux": flux}})


def trials(n: int, steps: int) -> Iterator[tuple[str, Trial]]:
    yield "uniform", variant("One material", n, steps, 0)
    yield "inclusion", inclusion(n, steps)
    yield "source", sources("A small source with a scale in t", 1, n, steps)
    yield "sources", sources("100 such sources", 100, n, steps)
    yield from ((f"{axis}-wall", ramped_wall(axis, n, steps)) for axis in "xz")
    yield "flux", moving_flux(n, steps)
    mixed = materials((n, n, n), steps)
    yield "mixed", Trial("Three materials, finely mixed", mixed.case, mixed.is_right)


def solve(options: argparse.Namespace, trial: Trial, *flags: str) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder, "case.yaml")
        case.write_text(json.dumps(trial.case | {"output": {"fields": False}}))
        return launch(options, str(case), "--output", f"{folder}/out", *flags)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--only", nargs="+", choices=[name for name, _ in trials(64, 1)])
    parser.add_argument("--cells", type=int, default=512, help="along each axis; 8 times any")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--no-plain", action="store_true", help="leave out the runs at depth 1")
    parser.add_argument("--launcher", default="", help="such as 'srun -n 1'")
    parser.add_argument("--program", default=os.environ.get("HEAT_MPI", ROOT / "build/heat_mpi"))
    options = parser.parse_args()

    check = launch(options, "--check")
    limit = copy_limit(options, check)
    device = check["placement"][0]["name"]
    print(f"`{check['backend']}` on {device}: copy limit {limit / 1e9:.4g} Gcell/s\n")
    print("| Case | Depth | Gcell/s | Of one material's | Of the limit | At depth 1 | Answer |")
    print("|---|---|---|---|---|---|---|")
    uniform, all_right = math.nan, True
    for name, trial in trials(options.cells, options.steps):
        if name != "uniform" and options.only and name not in options.only:
            continue
        found = solve(options, trial)
        plain = None if options.no_plain else solve(options, trial, "--depth", "1")
        plain_rate = f"{plain['cell_updates_per_second'] / 1e9:.4g}" if plain else ""
        rate = found["cell_updates_per_second"]
        uniform = rate if name == "uniform" else uniform
        is_right = trial.is_right(found) and found["checksum"] == (plain or found)["checksum"]
        all_right &= is_right
        print(
            f"| {trial.label} | {found['run']['depth']} | {rate / 1e9:.4g} | {rate / uniform:.2f} "
            f"| {rate / limit:.2f} | {plain_rate} "
            f"| {'right' if is_right else 'WRONG'} |",
            flush=True,
        )
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
