"""What VTK's own readers make of graded results and frames."""

import json
import os
import subprocess

import h5py
import numpy as np
import pytest
from pytest import approx

FACES = [[0, 0.1, 0.15, 0.5, 1], [-1, 0, 0.25, 2], [2, 2.5, 2.6]]
RAMP = [0.5, 0.5, 5, 5, 50, 50]  # x + 10 y + 100 z at the centre, from a cell's bounds

# For each file and reader, and each time: the cells' bounds, and the arrays.
READ_WITH_VTK = """
import json, sys
from vtkmodules.vtkCommonCore import vtkVersion
from vtkmodules.vtkIOHDF import vtkHDFReader
from vtkmodules.vtkIOXdmf2 import vtkXdmfReader
from vtkmodules.vtkIOXdmf3 import vtkXdmf3Reader

def look(reader, path):
    reader.SetFileName(path)
    reader.UpdateInformation()
    times = reader.GetOutputInformation(0).Get(reader.GetExecutive().TIME_STEPS())
    for time in times or [0]:
        reader.UpdateTimeStep(time)
        grid = reader.GetOutputDataObject(0)
        data, cells = grid.GetCellData(), range(grid.GetNumberOfCells())
        arrays = map(data.GetArray, range(data.GetNumberOfArrays()))
        yield {a.GetName(): [*map(a.GetTuple, cells)] for a in arrays} | {
            "time": time,
            "bounds": [grid.GetCell(n).GetBounds() for n in cells],
            "hidden": [n for n in cells if not grid.IsCellVisible(n)],
        }

is_new = (vtkVersion.GetVTKMajorVersion(), vtkVersion.GetVTKMinorVersion()) >= (9, 7)
readers = {"xdmf": [vtkXdmfReader, vtkXdmf3Reader], "h5": [vtkHDFReader] * is_new}
print(json.dumps([[[*look(r(), p)] for r in readers[p.split(".")[-1]]] for p in sys.argv[1:]]))
"""


def seen_by_vtk(*paths):
    python = os.environ.get("HEAT_VTK_PYTHON")
    if not python:
        pytest.skip("HEAT_VTK_PYTHON does not name a Python with VTK 9.6 or later")
    done = subprocess.run([python, "-c", READ_WITH_VTK, *paths], capture_output=True, check=False)
    assert not done.stderr, done.stderr.decode()
    return json.loads(done.stdout)


def ramp(dims, **output):
    return {
        "grid": {axis: {"faces": faces} for axis, faces in zip("xyz", FACES[:dims])},
        "initial": "x + 10*y + 100*z",
        "solve": {"method": "explicit", "steps": 0, "time_step": 1e-4},
        "output": {"image": False} | output,
    }


def test_results_and_light_frames_lie_at_their_true_places(heat):
    light = {"stride": [2, 1, 1], "box": [[0, 1], [0, 2], [2, 2]], "precision": "single"}
    holed = {
        "surroundings": {"<air> & co": {"temperature": 0}},
        "regions": [{"surrounding": "<air> & co", "box": [[0.1, 0.15], [-1, 0]]}],
    }
    rod, plate, block = (
        heat(case, output=f'"<{n}> & so"').directory
        for n, case in enumerate(
            (ramp(1), ramp(2, heat_flux=True) | holed, ramp(3, every=1, frames=light))
        )
    )
    assert not [*block.glob("*.series"), *block.glob("result.vtkhdf")]
    results = [folder / "result.xdmf" for folder in (rod, plate, block)] + [block / "result.h5"]
    *seen, frames = seen_by_vtk(*results, block / "frames.xdmf")
    for path, views, dims in zip(results, seen, (1, 2, 3, 3), strict=True):
        with h5py.File(path.with_suffix(".h5")) as file:
            arrays = {name: array[...].ravel() for name, array in file["VTKHDF/CellData"].items()}
        for (view,) in views:
            for name, values in arrays.items():
                assert np.array_equal(np.ravel(view[name]), values, equal_nan=True)
            assert view["hidden"] == ([1] if dims == 2 else [])
            centres = np.array(view["bounds"])[:, : 2 * dims] @ RAMP[: 2 * dims]
            shown = ~np.isnan(arrays["temperature"])
            assert centres[shown] == approx(arrays["temperature"][shown])
    samples = [
        [*x, *y, 2, 2.5, at + 5 * sum(y) + 225]
        for y in ([0, 0.25], [0.25, 2])
        for *x, at in ([0, 0.15, 0.05], [0.15, 1, 0.325])
    ]
    for (view,) in frames:
        assert np.hstack([view["bounds"], view["temperature"]]) == approx(np.array(samples))


def test_the_series_follows_a_kill_a_change_of_settings_and_an_overwrite(heat):
    case = ramp(3, every=2)
    directory = heat(case, "--set", "solve.steps=4", output="run").directory
    series = directory / "frames.xdmf"
    # As if the run was killed while it listed its last frame.
    series.write_text(series.read_text()[:-100])
    for name in ("result.h5", "result.xdmf", "summary.json"):
        (directory / name).unlink()
    more = ("--set", "solve.steps=6", "--set", "output.heat_flux=true")
    heat(case, "--resume", *more, output="run")
    for views in seen_by_vtk(series)[0]:
        assert [view["time"] for view in views] == approx([0, 2e-4, 4e-4, 6e-4])
        for view, frame in zip(views, sorted(directory.glob("frame-*")), strict=True):
            with h5py.File(frame) as file:
                assert np.array_equal(
                    np.ravel(view["temperature"]), file["temperature"][...].ravel()
                )
        assert ["heat_flux" in view for view in views] == [False, False, False, True]
    heat(case | {"grid": {"cells": [4, 3, 2]}}, "--overwrite", output="run")
    assert not [*directory.glob("*.xdmf")]
