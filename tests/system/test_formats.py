"""A file has format 1 just when release 0.1.0 would read its case as we mean it."""

import h5py
import pytest

DISC = {
    "grid": {"cells": [12, 12], "size": [1, 1]},
    "surroundings": {"air": {"convection": 5, "ambient": 0}},
    "regions": [{"surrounding": "air", "where": "(x - 0.5)^2 + (y - 0.5)^2 > 0.2"}],
    "initial": 1,
    "solve": {"method": "explicit", "steps": 4},
    "output": {"image": False},
}
STEPS = ("--set", "grid.surfaces=steps")
BOX = ("--set", "regions[0].box=[[0, 0.5], [0, 0.5]]")


def stored(run):
    with h5py.File(run.directory / "result.h5") as file:
        return file.attrs["format"], file["case"][()].decode()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ((), 2),
        (STEPS, 1),
        (BOX, 1),
        (("--set", "surroundings.air={temperature: sin(t)}"), 1),
        ((*BOX, "--set", "grid.coordinates=cylindrical"), 2),
        ((*BOX, "--set", "surroundings.air.convection=5 + t"), 2),
        ((*BOX, "--set", "surroundings.air.ambient={table: [[0, 0], [1, 1]]}"), 2),
    ],
)
def test_only_a_new_key_or_meaning_raises_the_format(heat, settings, expected):
    number, text = stored(heat(DISC, *settings))
    assert number == expected
    assert "surfaces" not in text


def test_a_file_of_format_1_goes_on_in_steps_though_the_case_does_not_say_so(heat):
    first = heat(DISC, *STEPS, output="out")
    assert stored(first)[0] == 1
    monitored = ("--set", "monitors={peak: {max: all}}", "--set", "solve.steps=6")
    assert stored(heat(DISC, "--resume", *monitored, output="out"))[0] == 2
    end = ("--set", "solve.steps=8")
    last = heat(DISC, "--resume", *end, output="out")
    assert last.checksum == heat(DISC, *STEPS, *end).checksum != heat(DISC, *end).checksum
