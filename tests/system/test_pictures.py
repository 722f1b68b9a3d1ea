"""result.png shows what its user is looking for, in its true place."""

import numpy as np
import pytest
from PIL import Image

OUTLINE = (0, 190, 180)


def pixels(run):
    if not (run.directory / "result.png").exists():
        pytest.skip("built without libpng")
    return np.array(Image.open(run.directory / "result.png").convert("RGB")).astype(int)


def test_a_hot_spot_off_every_mid_plane_shows_in_three_slices(heat):
    case = {
        "grid": {"cells": [10, 10, 10]},
        "initial": "x > 1 && x < 2 && y > 7 && y < 8 && z > 2 && z < 3",
        "solve": {"method": "explicit", "steps": 0},
    }
    red, green, blue = pixels(heat(case)).transpose(2, 0, 1)
    is_hot = (red > 240) & (green > 240) & (blue < 150)
    columns = is_hot.sum(axis=0) > 20  # the colour bar's end is lower, and a cell is 40 high
    assert np.count_nonzero(np.diff(columns.astype(int)) == 1) == 3


def test_a_graded_grid_is_drawn_to_scale_with_its_materials_outlined(heat):
    case = {
        "grid": {"size": [2, 1], "fit": {"fine": 1e-4, "coarse": 0.2}},
        "materials": {"a": {"conductivity": 1}, "b": {"conductivity": 2}},
        "regions": [{"material": "b", "box": [[0.1, 1.3], [0.5, 0.9]]}],
        "walls": {"x_min": {"temperature": 1}, "x_max": {"temperature": 0}},
    }
    rows, columns = np.nonzero((pixels(heat(case)) == OUTLINE).all(axis=2))
    assert np.ptp(columns) / np.ptp(rows) == pytest.approx(1.2 / 0.4, rel=0.01)
    assert len(rows) == pytest.approx(2 * (np.ptp(columns) + np.ptp(rows)), rel=0.01)
