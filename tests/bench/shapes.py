#!/usr/bin/env python3
"""Times the set-up of a smooth sphere, and explicit steps on stored faces, and checks the answers.

Usage: shapes.py EXECUTABLE [--cells N] [heat_mpi's own flags]
"""

import argparse
import json
import math
import subprocess
import tempfile
from pathlib import Path
from typing import Any

Json = dict[str, Any]

RADIUS = 0.45
STEPS = 200


def solve(command: list[str], case: Json) -> Json:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "case.yaml").write_text(json.dumps(case | {"output": {"fields": False}}))
        arguments = [str(folder / "case.yaml"), "--output", str(folder / "out")]
        subprocess.run([*command, *arguments], check=True, stdout=subprocess.DEVNULL)
        summary: Json = json.loads((folder / "out" / "summary.json").read_text())
    return summary


def check(what: str, found: float, exact: float, share: float) -> None:
    if not math.isclose(found, exact, rel_tol=share):
        raise SystemExit(f"{what} is {found}, and should be {exact}")


def time_sphere(command: list[str], cells: int) -> None:
    """A sphere that generates 1 W/m³ loses it all through its skin, at a Biot number of 0.45."""
    cube = {
        "grid": {"cells": [cells] * 3, "size": 1, "origin": [-0.5] * 3},
        "walls": {"all": {"convection": 1, "ambient": 0}},
        "sources": [{"power_density": 1}],
    }
    sphere = cube | {
        "surroundings": {"air": {"convection": 1, "ambient": 0}},
        "regions": [{"surrounding": "air", "where": f"x^2 + y^2 + z^2 > {RADIUS}^2"}],
    }
    without = solve(command, cube)["seconds"]["setup"]
    summary = solve(command, sphere)
    check("the centre", summary["temperature"]["max"], RADIUS / 3 + RADIUS**2 / 6, 0.5 / cells)
    print(f"A sphere in a surrounding adds {summary['seconds']['setup'] - without:.2f} s to set-up")


def time_graded_steps(command: list[str], cells: int) -> None:
    """Each step multiplies a cosine along an axis of equal cells by a known factor."""
    equal = [{"to": 1, "cells": cells}]
    time_step = 0.02 / cells**2
    case = {
        "grid": {
            "x": equal,
            "y": equal,
            "z": [{"to": 1, "cells": cells, "growth": 2 ** (1 / cells)}],
        },
        "initial": "cos(pi*x)",
        "solve": {"method": "explicit", "steps": STEPS, "time_step": time_step},
    }
    summary = solve(command, case)
    angle = math.pi / 2 / cells
    factor = 1 - time_step * (2 * cells * math.sin(angle)) ** 2
    check("the peak", summary["temperature"]["max"], math.cos(angle) * factor**STEPS, 1e-11)
    print(
        f"A graded grid takes {summary['cell_updates_per_second'] / 1e9:.3g} Gcell/s, at 48 B each"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable")
    parser.add_argument("--cells", type=int, default=512, help="along each axis")
    options, flags = parser.parse_known_args()
    time_sphere([options.executable, *flags], options.cells)
    time_graded_steps([options.executable, *flags], options.cells)


if __name__ == "__main__":
    main()
