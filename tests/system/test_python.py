"""The Python module, as the build leaves it in module/. Each test is a script in an interpreter of
its own, since MPI starts once in a process. .ci/85-python installs the module with pip."""

import json
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from harness import BACKEND, ENVIRONMENT, EXECUTABLE, LAUNCHER, MAX_RANKS

PROLOGUE = f"""
import functools, json, os, warnings
import numpy as np, pytest, heat_mpi
solve = functools.partial(heat_mpi.solve, backend={BACKEND!r})
Solver = functools.partial(heat_mpi.Solver, backend={BACKEND!r})
BAR = {{"grid": {{"cells": [8, 4], "size": [2, 1]}}, "probes": {{"middle": [1, 0.5]}},
       "walls": {{"x_min": {{"temperature": 0}}, "x_max": {{"temperature": 10}}}}}}
LAYERS = {{"materials": {{"a": {{"conductivity": 1, "label": 0}},
                        "b": {{"conductivity": 10, "label": 1}}}},
          "walls": {{"z_min": {{"temperature": 1}}, "z_max": {{"temperature": 0}}}}}}
layers = np.arange(6)[:, None, None] % 2 + np.zeros((6, 5, 4), int)
"""


def command(script, ranks=1):
    if 0 < MAX_RANKS < ranks:
        pytest.skip(f"needs {ranks} ranks, and HEAT_MAX_RANKS is {MAX_RANKS}")
    launcher = [*LAUNCHER, str(ranks)] if ranks > 1 else []
    return [*launcher, sys.executable, "-u", "-c", PROLOGUE + textwrap.dedent(script)]


@pytest.fixture
def options(tmp_path):
    module = os.environ.get("HEAT_MODULE", EXECUTABLE.parent / "module")
    environment = {**ENVIRONMENT, "PYTHONPATH": str(module), "MPLBACKEND": "agg"}
    return {"cwd": tmp_path, "env": environment, "text": True, "stdin": subprocess.DEVNULL}


@pytest.fixture
def python(options):
    def run(script, ranks=1):
        done = subprocess.run(command(script, ranks), capture_output=True, timeout=120, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_a_solve_gives_the_exact_line_and_writes_nothing(python, tmp_path):
    printed = python("""
        result = solve(BAR, set={"walls.x_max.temperature": np.float32(20)})
        assert result.summary["status"] == "converged"
        assert result.temperature.shape == (1, 4, 8)
        np.testing.assert_allclose(result.temperature[0, 2], 10 * result.centres[2], atol=1e-7)
        np.testing.assert_allclose(result.faces[2], np.linspace(0, 2, 9))
        assert result.history["middle"][-1] == pytest.approx(10)
        assert result.history["step"][-1] == result.summary["steps"]
    """)
    assert printed == "" and list(tmp_path.iterdir()) == []


def test_labels_of_any_integer_type_stand_in_for_the_image(python):
    """Two equal layers of k = 1 and 10 conduct 20/11 across."""
    python("""
        for labels in (layers, layers > 0, layers.astype(">i2"), np.asfortranarray(layers)):
            result = solve(LAYERS, labels=labels)
            assert result.summary["effective_conductivity"] == pytest.approx(20 / 11, rel=1e-8)
            assert result.temperature.shape == layers.shape
        named = {**LAYERS, "grid": {"image": "absent.raw", "shape": [9, 9, 9], "spacing": 2}}
        assert solve(named, labels=layers).faces[0][-1] == 12
    """)


def test_bad_input_raises_and_the_interpreter_goes_on(python):
    python("""
        for words, arguments in [
            ("^grid.cels: ", ({"grid": {"cels": [4]}},)),
            ("absent.yaml", ("absent.yaml",)),
            ("path or a dict", (7,)),
            ("the case", ({"grid": object()},)),
            ("the case", ({"initial": float("nan")},)),
            ("zero character", ("a\\0b",)),
            ("nonsense", (BAR, {"nonsense": 1})),
            ("label 2", (LAYERS, None, 2 * layers)),
            ("from -1 to 0", (LAYERS, None, -layers)),
            ("segment", (LAYERS, None, 0.5 * layers)),
            ("shape", (LAYERS, None, layers[:0])),
        ]:
            with pytest.raises(heat_mpi.CaseError, match=words):
                solve(*arguments)
        assert issubclass(heat_mpi.CaseError, ValueError)
        with pytest.raises(heat_mpi.SolverError, match="not finite"):
            solve({**BAR, "solve": {"steps": 900}}, {"walls.x_min.temperature": "1/(t < 1)"})
        with pytest.warns(heat_mpi.HeatWarning, match="not converged"):
            solve(BAR, {"solve.method": "jacobi", "solve.max_steps": 2})
        assert solve(BAR).summary["status"] == "converged"
    """)


def test_a_solver_steps_takes_fields_and_restarts(python):
    """An insulated body with ρc = 1 warms by its power density each second."""
    python("""
        case = {"grid": {"cells": [5, 3]},
                "solve": {"method": "explicit", "time_step": 0.125, "steps": 8}}
        with Solver(case) as solver:
            solver.temperature = 7
            solver.set_power(np.full((3, 5), 2.0))
            assert solver.step(4) and (solver.steps, solver.time) == (4, 0.5)
            np.testing.assert_allclose(solver.temperature, 8)
            solver.checkpoint("half.h5")
            with pytest.raises(heat_mpi.CaseError, match="does not fit"):
                solver.temperature = np.zeros(4)
            assert not solver.step(100) and solver.status == "finished"
        with pytest.raises(heat_mpi.SolverError, match="closed"):
            solver.step()
        np.testing.assert_allclose(solve(None, restart="half.h5").temperature, 8)
        left_open = Solver(case)
    """)


def test_an_output_directory_gets_the_files_of_the_program(python, heat, tmp_path):
    printed = python("print(json.dumps(solve(LAYERS, labels=layers, output='out').summary))")
    saved = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert json.loads(printed)["checksum"] == saved["checksum"]
    again = heat(None, "--restart", tmp_path / "out" / "result.h5")
    assert again.summary["effective_conductivity"] == pytest.approx(20 / 11, rel=1e-8)


def test_under_a_launcher_each_rank_has_its_box_and_all_the_summary(python, tmp_path):
    python(
        """
        result = solve(LAYERS, labels=layers, split="1x1x2")
        assert result.summary["effective_conductivity"] == pytest.approx(20 / 11, rel=1e-8)
        np.save(f"from-{result.box[0].start}", result.temperature)
        with pytest.raises(heat_mpi.CaseError, match="label 2"):
            solve(LAYERS, labels=2 * layers)
        """,
        ranks=2,
    )
    whole = np.concatenate([np.load(tmp_path / f"from-{z}.npy") for z in (0, 3)])
    resistances = np.tile([1, 0.1], 3)
    expected = 1 - (np.cumsum(resistances) - resistances / 2) / resistances.sum()
    np.testing.assert_allclose(whole[:, 0, 0], expected, atol=1e-7)


def test_ctrl_c_stops_a_solve_which_can_go_on(options):
    script = """
        solver = Solver({"grid": {"cells": [30, 30]}, "solve": {"steps": 10**14}})
        try:
            print("ready")
            solver.solve()
        except KeyboardInterrupt:
            steps = solver.steps
            assert solver.step(3) and solver.steps == steps + 3
            print("interrupted")
    """
    with subprocess.Popen(command(script), stdout=subprocess.PIPE, **options) as process:
        try:
            assert "ready\n" in iter(process.stdout.readline, "")
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0].endswith("interrupted\n")
        finally:
            process.kill()


@pytest.mark.slow
def test_many_solves_leak_no_memory_files_or_threads(python):
    python("""
        def held():
            pages = int(open("/proc/self/statm").read().split()[1])
            counts = [len(os.listdir(f"/proc/self/{each}")) for each in ("fd", "task")]
            return pages * os.sysconf("SC_PAGESIZE"), *counts
        def loop(count):
            for _ in range(count):
                solve(LAYERS, labels=layers)
                with pytest.raises(heat_mpi.CaseError):
                    solve(LAYERS, labels=2 * layers)
        loop(50)
        before = held()
        loop(300)
        after = held()
        assert after[0] - before[0] < 300 * 1000 and after[1:] == before[1:], (before, after)
    """)


@pytest.mark.slow
def test_a_plot_has_a_curve_a_map_or_three_slices(python):
    python("""
        line = solve(BAR, {"grid.cells": [8], "grid.size": [2], "probes": None}).plot()
        x, temperatures = line.axes[0].lines[0].get_data()
        np.testing.assert_allclose(temperatures, 5 * x, atol=1e-7)
        assert [panel.get_xlabel() for panel in solve(BAR).plot().axes] == ["x (m)", ""]
        slices = solve(LAYERS, labels=layers).plot()
        assert slices.axes[0].get_title() == "z = 0.5 m" and len(slices.axes) == 4
        slices.savefig("slices.png")
    """)


@pytest.mark.slow
def test_random_mixtures_of_features_keep_the_invariants(options):
    script = [sys.executable, Path(__file__).with_name("invariants.py"), "13", "16"]
    done = subprocess.run(script, capture_output=True, timeout=600, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
