"""The true area of surfaces that do not follow the cells."""

import numpy as np
import pytest

QUIET = {"image": False}
BALL = "(x - 0.51)^2 + (y - 0.48)^2 + (z - 0.5)^2 < 0.4^2"


def skin(grid, regions, **more):
    """A body that takes in 1 W/m², so that the heat flow is its area."""
    return {
        "grid": grid,
        "materials": {"body": {"conductivity": 1}},
        "surroundings": {"air": {"flux": 1}},
        "regions": [{"surrounding": "air"}, *regions],
        "solve": {"steps": 3},
        "output": QUIET,
    } | more


def area(heat, grid, *shapes, **more):
    regions = [{"material": "body", "where": s} if isinstance(s, str) else s for s in shapes]
    return heat(skin(grid, regions, **more)).summary["heat_flow"]["air"]


SQUARE = {"cells": [100, 60], "size": [1, 1]}
GRADED = {"x": [{"to": 1, "cells": 150, "growth": 1.01}], "y": [{"to": 1, "cells": 400}]}
DISC = "(x - 0.5)^2 + (y - 0.5)^2 < 0.16"
ROUND = {"cells": [50, 100], "size": [0.5, 1], "coordinates": "cylindrical"}
TWO_DISCS = ["(x - 0.4)^2 + (y - 0.5)^2 < 0.04", "(x - 0.6)^2 + (y - 0.5)^2 < 0.04"]
CUT_OFF = {"surrounding": "air", "box": [[0.5, 1], [0, 1]]}


@pytest.mark.parametrize(
    ("grid", "shapes", "exact"),
    [
        ({"cells": [40, 32, 36], "size": 1}, [BALL], 4 * np.pi * 0.16),
        (GRADED, [DISC], 0.8 * np.pi),
        (ROUND, ["x^2 + (y - 0.5)^2 < 0.16"], 4 * np.pi * 0.16),
        (GRADED, TWO_DISCS, 2 * 0.2 * 4 * np.pi / 3),
        (SQUARE, [DISC, CUT_OFF], 0.4 * np.pi + 0.8),
    ],
)
def test_a_drawn_shape_has_its_true_area(heat, grid, shapes, exact):
    assert area(heat, grid, *shapes) == pytest.approx(exact, rel=0.005)


@pytest.mark.parametrize("half", [0.25, 0.21875, 0.22])  # on faces, on centres, and between
def test_flat_faces_and_sharp_corners_keep_their_area_exactly(heat, half):
    cube = f"max(abs(x - 0.5), max(abs(y - 0.5), abs(z - 0.5))) <= {half}"
    assert area(heat, {"cells": [16] * 3, "size": 1}, cube) == pytest.approx(1.5, rel=1e-13)


def test_stripes_that_cross_periodic_walls_have_their_true_area(heat):
    stripes = area(heat, SQUARE, "sin(2*pi*(x + 2*y)) > 0.1", walls={"all": "periodic"})
    assert stripes == pytest.approx(2 * np.sqrt(5), rel=1e-3)


def test_a_fixed_temperature_takes_no_area(heat):
    case = skin(SQUARE, [{"material": "body", "where": DISC}])
    case["surroundings"] = {"air": {"temperature": 1}}
    assert heat(case).checksum == heat(case, "--set", "grid.surfaces=steps").checksum


def scanned_ball(folder, cells):
    z, y, x = (np.indices([cells] * 3) + 0.5) / cells
    np.save(folder / "ball.npy", eval(BALL.replace("^", "**")).astype(np.uint8))
    case = skin({"image": "ball.npy", "size": 1}, [])
    case["materials"]["body"]["label"], case["surroundings"]["air"]["label"] = 1, 0
    del case["regions"]
    return case


def test_an_image_is_smooth_only_if_asked(heat):
    case = scanned_ball(heat.folder, 32)
    steps, smooth, refined = (
        heat(case | {"grid": case["grid"] | keys}).summary["heat_flow"]["air"] / (0.64 * np.pi)
        for keys in ({}, {"surfaces": "smooth"}, {"surfaces": "smooth", "refine": [3, 2, 1]})
    )
    assert steps == pytest.approx(1.5, rel=0.01)
    assert smooth == pytest.approx(1, rel=0.01)
    assert refined == pytest.approx(smooth, rel=1e-12)


def test_a_smooth_image_gives_the_same_bits_on_thin_blocks_after_a_restart(heat):
    case = scanned_ball(heat.folder, 7)
    case["grid"]["surfaces"] = "smooth"
    first = heat(case, "--set", "solve.steps=1")
    restart = ("--restart", first.directory / "result.h5", "--set", "solve.steps=3")
    assert heat(None, *restart, "--split", "1x1x4", ranks=4).checksum == heat(case).checksum


@pytest.mark.parametrize(("surfaces", "core", "error"), [("smooth", 248.3, 1), ("steps", 189, 1.5)])
def test_a_round_bar_cools_as_its_bessel_series_says(heat, surfaces, core, error):
    """Carslaw and Jaeger, section 7.7. Steps have 4 / pi times the surface."""
    case = {
        "grid": {"cells": [50, 50], "size": 0.026, "surfaces": surfaces},
        "materials": {"steel": {"conductivity": 30, "density": 7850, "specific_heat": 650}},
        "surroundings": {"oil": {"convection": 500, "ambient": 30}},
        "regions": [{"surrounding": "oil", "where": "x^2 + y^2 > 0.025^2"}],
        "initial": 850,
        "solve": {"method": "implicit", "end_time": 200, "time_step": 5},
        "probes": {"core": [0, 0]},
        "output": QUIET,
    }
    assert heat(case).summary["probes"]["core"] == pytest.approx(core, abs=error)


def coated_sphere(cells, radius=0.6, **grid):
    """An eighth of one sphere of a cubic array, under a unit gradient."""
    return {
        "grid": {"cells": [cells] * 3, "size": 1} | grid,
        "materials": {"matrix": {"conductivity": 1}, "sphere": {"conductivity": 10}},
        "regions": [{"material": "sphere", "where": f"x^2 + y^2 + z^2 < {radius}^2"}],
        "contacts": [{"between": ["matrix", "sphere"], "resistance": 0.9 * radius}],
        "walls": {"x_min": {"temperature": 0}, "x_max": {"temperature": 1}},
        "output": QUIET,
    }


def test_a_coated_sphere_of_the_critical_radius_is_invisible(heat):
    """Hasselman and Johnson, J. Compos. Mater. 21, 1987: it acts as k / (1 + R k / a), here 1."""
    smooth, steps = (
        heat(coated_sphere(32, surfaces=surfaces)).summary["heat_flow"]["x_max"]
        for surfaces in ("smooth", "steps")
    )
    assert smooth == pytest.approx(1, abs=0.003)
    assert steps > 1.03


def test_smooth_contacts_give_the_same_bits_on_any_split(heat):
    case = coated_sphere(9) | {"solve": {"steps": 20}, "initial": "x + y*z"}
    case["walls"] |= {"y_min": "periodic", "y_max": "periodic"}
    assert heat(case, "--split", "1x2x2", ranks=4).checksum == heat(case).checksum
