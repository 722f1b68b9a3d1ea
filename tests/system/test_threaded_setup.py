"""Set-up shares a large block among threads, in pieces. A small block is one piece."""

import os

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
THREADS = {"OMP_NUM_THREADS": "2"}


def body(folder):
    labels = np.zeros((48, 40, 48), np.uint8)
    labels[-9:, 3:8] = 7  # in the last piece alone
    np.save(folder / "labels.npy", labels)
    return {
        "grid": {"image": "labels.npy", "size": 1},
        "materials": {"a": {"label": 0, "conductivity": 1}, "b": {"label": 7, "conductivity": 2}},
        "surroundings": {"air": {"convection": 5, "ambient": "x + z"}},
        "regions": [{"surrounding": "air", "where": "x^2 + y^2 + (z - 0.5)^2 < 0.2"}],
        "walls": {"x_max": {"flux": "y * z"}, "z_min": {"temperature": "x"}},
        "sources": [{"power": 3, "where": "x + y + z < 2.5"}, {"power_density": "z"}],
        "solve": {"method": "explicit", "steps": 2},
        "output": {"fields": False},
    }


@pytest.mark.slow
def test_threads_find_what_ranks_with_one_piece_each_find(heat):
    case = body(heat.folder)
    threaded = heat(case, env=THREADS)
    assert threaded.checksum == heat(case, "--split", "1x1x4", ranks=4).checksum
    assert "no voxel" not in threaded.stderr


@pytest.mark.parametrize(
    "setting", ["walls.x_max.flux=sqrt(0.9 - z)", "sources=[{power_density: sqrt(0.9 - z)}]"]
)
def test_the_first_bad_value_is_named_whichever_thread_meets_it(heat, setting):
    run = heat(body(heat.folder), "--set", setting, env=THREADS, status=2)
    assert "is not finite at" in run.stderr
    assert f"y = 0.0125, z = {43.5 / 48:g}" in run.stderr
