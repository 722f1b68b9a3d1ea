"""output.peak and solidification.csv."""

import h5py
import numpy as np
import pytest
from refusal import assert_refused

HEADER = "x,y,z,tm,tl,cr,Gx,Gy,Gz"


def text(run):
    return (run.directory / "solidification.csv").read_text()


def events(run):
    header, *rows = text(run).splitlines()
    assert header == HEADER
    return np.array([row.split(",") for row in rows], dtype=float).reshape(-1, 9)


def peak(run):
    with h5py.File(run.directory / "result.h5") as file:
        return file["peak_temperature"][...]


def sawtooth(cells, solidus, solve, conductivity=0):
    """Each cell's enthalpy starts at x + 2 y, rises by 100 in 1 s, falls back in the next,
    and so on. It is 70 at the liquidus."""
    melting = {"solidus": solidus, "liquidus": 50, "latent_heat": 20}
    return {
        "grid": {"cells": cells, "size": 1},
        "materials": {
            "m": {
                "conductivity": conductivity,
                "density": 1,
                "specific_heat": 1,
                "melting": melting,
            }
        },
        "initial": "x + 2*y",
        "sources": [{"power_density": 100, "scale": "t - 2*floor(t/2) < 1 ? 1 : -1"}],
        "solve": solve,
        "output": {"solidification": True, "peak": True},
    }


@pytest.mark.parametrize("solidus", [30, 50])
@pytest.mark.parametrize(
    "solve",
    [{"method": "explicit", "time_step": 0.125}, {"time_step": 0.125}, {"time_step": "auto"}],
)
def test_each_melting_gives_a_row_with_its_exact_times(heat, solidus, solve):
    run = heat(sawtooth([4, 3], solidus, solve | {"end_time": 4}, conductivity=1e-9))
    x, y, z, tm, tl, cr, *_ = events(run).T
    assert len(x) == 2 * 12
    assert len(set(zip(x, y, tl // 2, strict=True))) == len(x)
    assert (np.diff(tl) >= 0).all()
    rise = (70 - x - 2 * y) / 100
    assert tm == pytest.approx(tl // 2 * 2 + rise, abs=1e-6)
    assert tl == pytest.approx(tl // 2 * 2 + 2 - rise, abs=1e-6)
    assert cr == pytest.approx(100, rel=1e-6)
    assert not z.any()
    y, x = np.mgrid[0.5:3, 0.5:4]
    assert peak(run)[0] == pytest.approx(80 + x / 4 + 2 * y / 3, abs=1e-5)


@pytest.mark.parametrize("solidus", [30, 50])
def test_times_and_rates_go_by_the_specific_heat_of_the_liquid(heat, solidus):
    """That of the solid is 2 here, which adds 20 to the enthalpy at the liquidus."""
    case = sawtooth([4, 3], solidus, {"time_step": 0.125, "end_time": 2}, conductivity=1e-9)
    case["materials"]["m"]["specific_heat"] = "T < 20 ? 2 : 1"
    tm, tl, cr = events(heat(case | {"initial": 0})).T[3:6]
    assert len(cr) == 12
    assert (tm, tl, cr) == (pytest.approx(0.9), pytest.approx(1.1), pytest.approx(100))


@pytest.mark.parametrize("resistance", [0, 0.5])
def test_the_gradient_beside_another_material_is_the_melts_own(heat, resistance):
    """A flux of 2 crosses both materials, which cool alike."""
    case = sawtooth([4], 0, {"time_step": 0.25, "end_time": 3}, conductivity=1)
    case["materials"]["m"]["melting"]["latent_heat"] = 1e-9
    case["materials"]["base"] = {"conductivity": 4, "density": 1, "specific_heat": 1}
    case |= {
        "regions": [{"material": "base", "box": [[0, 0.5]]}],
        "contacts": [{"between": ["m", "base"], "resistance": resistance}],
        "initial": f"x > 0.5 ? 60 + 2*(x - 0.5) : 60 - 2*{resistance} + 0.5*(x - 0.5)",
        "walls": {"x_min": {"flux": -2}, "x_max": {"flux": 2}},
        "sources": [{"power_density": -10}],
    }
    assert events(heat(case))[:, 6] == pytest.approx([2, 2])


@pytest.mark.parametrize("solve", [{"method": "explicit"}, {"time_step": 0.01}])
def test_the_gradient_is_that_of_a_melt_that_cools_evenly(heat, solve):
    """T = 60 + 3 x - 2 z - 10 t solves it, up to its walls, on a graded grid with a thin axis."""
    case = sawtooth(None, 0, solve | {"end_time": 1.4}, conductivity=0.1)
    case["materials"]["m"]["melting"]["latent_heat"] = 1e-9
    case |= {
        "grid": {
            "x": {"faces": [0, 0.2, 0.5, 1]},
            "y": {"faces": [0, 1]},
            "z": {"faces": [0, 0.6, 1]},
        },
        "initial": "60 + 3*x - 2*z",
        "sources": [{"power_density": -10}],
        "walls": {
            "x_min": {"flux": -0.3},
            "x_max": {"flux": 0.3},
            "z_min": {"flux": 0.2},
            "z_max": {"flux": -0.2},
        },
    }
    rows = events(heat(case))
    assert len(rows) == 6
    assert not rows[:, 3].any()
    assert rows[:, 4] == pytest.approx(1 + 0.3 * rows[:, 0] - 0.2 * rows[:, 2], abs=1e-7)
    assert rows[:, 5:] == pytest.approx(np.tile([10, 3, 0, -2], (6, 1)), abs=1e-6)


@pytest.mark.slow
def test_no_event_is_lost_where_they_overflow_the_buffer_and_the_merge(heat):
    """Every cell freezes in every second step, and the buffer has room for four events of each."""
    solve = {"method": "explicit", "time_step": 1, "steps": 24}
    rows = events(heat(sawtooth([64, 48], 50, solve), ranks=2))
    assert len(np.unique(rows[:, [0, 1, 4]], axis=0)) == len(rows) == 12 * 64 * 48
    assert (np.diff(rows[:, 4]) >= 0).all()


TRACK = {
    "grid": {"cells": [24, 12, 6], "spacing": 2e-5, "origin": [0, 0, -12e-5]},
    "materials": {
        "alloy": {
            "conductivity": 25,
            "density": 7500,
            "specific_heat": 750,
            "melting": {"solidus": 1410, "liquidus": 1620, "latent_heat": 2e5},
        }
    },
    "initial": 300,
    "sources": [
        {
            "beam": {
                "path": [
                    [1, 1e-4, 1e-4, 0, 0, 0],
                    [0, 4e-4, 1e-4, 0, 150, 0.8],
                    [0, 1e-4, 1.4e-4, 0, 150, 0.8],
                ],
                "absorption": 0.3,
                "sigma": [3e-5, 3e-5, 3e-5],
            }
        }
    ],
    "solve": {"method": "explicit", "time_step": 1e-5, "steps": 120},
    "output": {"solidification": True, "peak": True},
}


def test_a_track_has_the_same_events_and_peak_on_any_split_and_after_restarts(heat):
    whole = heat(TRACK)
    assert len(events(whole)) > 50
    assert set(peak(whole).flat) != {300}
    melted = {tuple(row) for row in events(whole)[:, :3]}
    assert len(melted) == (peak(whole) >= 1620).sum()
    assert text(heat(TRACK, "--set", "output.peak=false", "--depth", "3")) == text(whole)

    # As if it were killed at step 70: those rows are written, but the state is of step 40.
    killed = heat(TRACK, "--set", "solve.steps=70", "--checkpoint-every", "40", output="parts")
    for name in ("result.h5", "result.vtkhdf", "summary.json"):
        (killed.directory / name).unlink()
    with (killed.directory / "solidification.csv").open("a") as file:
        file.write("0.1,0.2,")
    parts = heat(TRACK, "--resume", "--split", "2x1x1", output="parts", ranks=2)
    assert text(parts) == text(whole)
    assert (peak(parts) == peak(whole)).all()
    assert [path.name for path in parts.directory.glob("solid*")] == ["solidification.csv"]

    heat(TRACK, "--overwrite", "--set", "output=null", output="parts")
    assert not list(parts.directory.glob("solid*"))


def test_the_peak_of_a_decaying_mode_and_of_a_growing_one(heat):
    """Half of a cosine only falls, and the other only rises."""
    case = {"grid": {"cells": [16, 16], "size": 1}, "initial": "cos(pi*x)", "solve": {"steps": 50}}
    run = heat(case | {"output": {"peak": True}})
    start = np.cos(np.pi * np.arange(0.5, 16) / 16)
    assert peak(run) == pytest.approx(np.maximum(start, run.temperature), abs=1e-14)
    assert run.checksum == heat(case).checksum


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        ({"output": {"peak": True}, "walls": {"all": {"temperature": 0}}}, "which has no time"),
        ({"output": {"solidification": True}, "solve": {"steps": 1}}, "no material has `melting`"),
    ],
)
def test_events_need_time_and_melting(heat, case, cause):
    assert_refused(heat, {"grid": {"cells": [4]}} | case, cause)


@pytest.mark.slow
def test_blocked_steps_find_the_events_of_plain_ones_at_a_melting_point(heat):
    grid = {"cells": [96, 64, 40], "spacing": 2e-5, "origin": [-6e-4, -5e-4, -8e-4]}
    case = TRACK | {"grid": grid, "output": {"solidification": True}}
    at_point = ("--set", "materials.alloy.melting.solidus=1620")
    plain = heat(case, *at_point, "--depth", "1")
    heat(case, *at_point, "--depth", "3", "--set", "solve.steps=33", output="parts")
    blocked = heat(case, *at_point, "--depth", "3", "--resume", output="parts")
    assert blocked.summary["run"]["depth"] == 3
    assert len(events(plain)) > 100
    assert text(blocked) == text(plain)


def test_a_step_that_is_taken_back_leaves_no_event(heat):
    """A cold wall: each cell freezes once, whatever the rejected steps did."""
    case = sawtooth([12, 1], 40, {"time_step": "auto", "end_time": 3, "accuracy": 2}, 1)
    run = heat(case | {"initial": 80, "sources": [], "walls": {"x_min": {"temperature": 0}}})
    assert run.summary["rejected_steps"] > 0
    assert events(run)[:, 0] == pytest.approx(np.arange(0.5, 12) / 12)
    assert peak(run) == pytest.approx(80, abs=2)
