"""result.png shows what its user is looking for, in its true place."""

import numpy as np
import pytest
from PIL import Image

OUTLINE = (0, 190, 180)
LIQUIDUS = (0, 90, 255)


def pixels(run):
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


def test_the_liquidus_is_drawn_where_it_lies(heat):
    melting = {"solidus": 0.5, "liquidus": 0.75, "latent_heat": 1}
    case = {
        "grid": {"cells": [80, 40], "size": [2, 1]},
        "materials": {"wax": {"conductivity": 1, "melting": melting}},
        "initial": "1 - hypot((x - 1)/2, y - 0.5)",
        "solve": {"method": "explicit", "steps": 0},
    }
    rows, columns = np.nonzero((pixels(heat(case)) == LIQUIDUS).all(axis=2))
    assert [np.ptp(columns), np.ptp(rows)] == pytest.approx([600, 300], abs=3)  # 600 a metre


def test_a_small_body_in_a_far_field_gets_a_close_up(heat):
    case = {
        "grid": {"size": [100, 100], "fit": {"fine": 0.01, "coarse": 2}},
        "materials": {"soil": {"conductivity": 1}, "duct": {"conductivity": 2}},
        "regions": [{"material": "duct", "box": [[50, 51], [50, 51]]}],
        "walls": {"x_min": {"temperature": 1}, "x_max": {"temperature": 0}},
    }
    rows, _ = np.nonzero((pixels(heat(case)) == OUTLINE).all(axis=2))
    assert np.ptp(rows) > 100  # it is 6 pixels high in the whole map
