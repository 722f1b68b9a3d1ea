"""A run that is stopped and continued is the unbroken run, bit for bit."""

import json
import os
import shutil

import h5py
import pytest
from harness import BACKEND, ROOT
from long_run import (
    SQUARE,
    WAVE,
    assert_same_run,
    checkpoints,
    contents,
    errors,
    step_of,
    steps,
    stored_checksum,
)

ONE_STEP = ("--wall-time", "1ms")  # a run that is out of time still takes a step


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "limit", "paused", "end"),
    [(SQUARE, "max_steps", 3, 10**6), (WAVE, "steps", 0, 160)],
    ids=["jacobi", "explicit"],
)
def test_resuming_on_4_3_1_and_7_ranks_gives_the_unbroken_run(heat, case, limit, paused, end):
    case = case | {"output": case["output"] | {"every": 25}}

    def go(until, *arguments, **how):
        return heat(case, "--set", f"solve.{limit}={until}", *arguments, **how)

    go(37, "--resume", ranks=4, status=paused, output="out")
    stopped = go(end, "--resume", *ONE_STEP, ranks=3, status=75, output="out").summary
    assert (stopped["status"], stopped["steps"]) == ("stopped", 38)
    go(91, "--resume", "--checkpoint-every", 20, status=paused, output="out")
    resumed, unbroken = go(end, "--resume", ranks=7, output="out"), go(end)

    assert "from step 91" in resumed.stdout
    assert_same_run(resumed, unbroken)
    frames = sorted(unbroken.directory.glob("frame-*"))
    assert [step_of(frame) for frame in frames] == [*range(0, unbroken.summary["steps"] + 1, 25)]
    for frame in frames:
        assert stored_checksum(resumed.directory / frame.name) == stored_checksum(frame)


def test_resuming_on_other_back_ends_gives_the_unbroken_run(heat):
    others = os.environ.get("HEAT_OTHER_BACKENDS", "cpu").replace(",", " ").split()
    for turn, backend in enumerate([BACKEND, *others], start=1):
        run = heat(WAVE, "--resume", *steps(41 * turn), "--backend", backend, output="out")
        assert run.summary["run"]["backend"] == backend
    assert_same_run(run, heat(WAVE, *steps(run.summary["steps"])))


@pytest.mark.slow
def test_an_implicit_run_resumes_exactly_with_its_energy_balance(heat):
    case = WAVE | {"solve": {"method": "implicit", "time_step": 1e-4, "end_time": 1.25e-3}}
    unbroken = heat(case, "--checkpoint-every", 5, ranks=2)
    heat(case, *ONE_STEP, ranks=2, status=75, output="out")
    resumed = heat(None, "--resume", ranks=2, output="out")
    assert_same_run(resumed, unbroken)
    restarted = heat(None, "--restart", checkpoints(unbroken.directory)[-1], ranks=2)
    for key in ("checksum", "energy", "solver_iterations"):
        assert resumed.summary[key] == restarted.summary[key] == unbroken.summary[key]


@pytest.mark.slow
def test_multigrid_goes_on_to_the_tolerance_of_its_first_start(heat):
    case = SQUARE | {"grid": {"nodes": [101, 67]}, "solve": {"tolerance": 1e-11}}
    unbroken = heat(case)
    heat(case, "--set", "solve.max_steps=4", ranks=2, status=3, output="out")
    resumed = heat(case, "--resume", output="out")
    assert "from step 4 " in resumed.stdout
    assert resumed.summary["steps"] <= unbroken.summary["steps"] + 2
    assert resumed.temperature == pytest.approx(unbroken.temperature, abs=1e-7)


def test_a_background_checkpoint_holds_its_own_step_and_two_are_kept(heat):
    run = heat(WAVE, *steps(100), "--checkpoint-every", 15, "--split", "2x1", ranks=2)
    assert run.stdout.count("in the background") == 6
    assert [step_of(path) for path in checkpoints(run.directory)] == [75, 90]
    assert stored_checksum(checkpoints(run.directory)[0]) == heat(WAVE, *steps(75)).checksum


def test_a_restart_needs_no_other_file(heat):
    case = heat.write(WAVE | {"solve": {"method": "explicit", "end_time": 0.002}})
    unbroken = heat(case, "--checkpoint-every", 50)
    saved = shutil.copy(checkpoints(unbroken.directory)[0], heat.folder / "saved.h5")
    case.unlink()
    restarted = heat(None, "--restart", saved, ranks=2)
    assert restarted.summary["time"] == 0.002
    assert restarted.checksum == unbroken.checksum
    rows = (restarted.directory / "history.csv").read_text().splitlines()
    assert rows[1:] == (unbroken.directory / "history.csv").read_text().splitlines()[6:]


def test_a_restart_in_place_keeps_its_file_and_drops_what_came_after(heat):
    first = heat(WAVE, *steps(100), "--checkpoint-every", 40, output="out")
    older = checkpoints(first.directory)[0]
    heat(None, "--restart", older, status=2, output="out")
    heat(None, "--restart", older, "--overwrite", *ONE_STEP, status=75, output="out")
    assert [step_of(path) for path in checkpoints(first.directory)] == [40, 41]
    assert not (first.directory / "result.h5").exists()
    assert_same_run(heat(None, "--resume", output="out"), heat(WAVE, *steps(100)))


@pytest.mark.parametrize(
    ("setting", "status"), [("title=x", 0), ("output.fields=false", 0), ("solve.max_steps=9", 3)]
)
def test_resuming_a_run_that_has_ended_does_nothing(heat, setting, status):
    first = heat(SQUARE, "--set", setting, status=status, output="out")
    before = contents(first.directory)
    for case in ([heat.write(SQUARE), "--set", setting], []):
        again = heat(None, *case, "--resume", "--json", status=status, output="out")
        assert contents(first.directory) == before
        assert json.loads(again.stdout) == first.summary


def test_a_run_killed_just_after_its_result_gets_its_summary(heat):
    first = heat(SQUARE, output="out")
    (first.directory / "summary.json").unlink()
    assert_same_run(heat(None, "--resume", output="out"), heat(SQUARE))


def test_a_converged_run_goes_on_to_a_tighter_tolerance(heat):
    tighter = ("--set", "solve.tolerance=1e-4")
    heat(SQUARE, output="out")
    assert_same_run(heat(None, "--resume", *tighter, output="out"), heat(SQUARE, *tighter))


def test_a_stopped_run_without_fields_still_has_its_checkpoint(heat):
    lean = (*steps(30), "--set", "output.fields=false")
    heat(WAVE, *lean, *ONE_STEP, status=75, output="out")
    resumed = heat(None, "--resume", output="out")
    assert "from step 1 " in resumed.stdout
    assert not (resumed.directory / "result.h5").exists()
    assert_same_run(resumed, heat(WAVE, *lean))


def test_other_physics_is_refused_by_key_and_nothing_is_touched(heat):
    first = heat(SQUARE, output="out")
    before = contents(first.directory)
    run = heat(SQUARE, "--resume", "--set", "initial=5", status=2, output="out")
    assert "initial" in errors(run.stderr)[0]
    assert contents(first.directory) == before


def test_new_probes_begin_a_new_history_and_keep_the_old(heat):
    old = (heat(WAVE, *steps(20), output="out").directory / "history.csv").read_text()
    run = heat(None, "--resume", *steps(40), "--set", "probes.far=[0.9,0.1]", output="out")
    assert (run.directory / "history-000000000020.csv").read_text() == old
    rows = (run.directory / "history.csv").read_text().splitlines()
    assert [row.split(",")[0] for row in rows] == ["step", "30", "40"]
    assert rows[0] == "step,time,residual,near,far"


def test_a_newer_format_is_refused_and_not_passed_over(heat):
    directory = heat(WAVE, *steps(30), "--checkpoint-every", 10, output="out").directory
    with h5py.File(directory / "result.h5", "r+") as file:
        file.attrs["format"] = 3
    before = contents(directory)
    [error] = errors(heat(None, "--resume", status=2, output="out").stderr)
    assert "result.h5 has format 3" in error
    assert contents(directory) == before


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests" / "fixtures").glob("format-*.h5")), ids=lambda path: path.stem
)
def test_a_checkpoint_of_a_released_format_still_goes_on(heat, path):
    described = json.loads(heat(None, "--verify", path, "--json").stdout)
    assert described["outcome"] == "running"
    restarted, unbroken = heat(None, "--restart", path), heat(described["case"])
    assert restarted.summary["steps"] == unbroken.summary["steps"] > described["step"] > 0
    # Not bit for bit: the file's first steps were taken with another machine's sine.
    assert restarted.temperature == pytest.approx(unbroken.temperature, rel=1e-12, nan_ok=True)
    for part in ("stored", "entered", "generated") if path.stem.endswith("materials") else ():
        assert restarted.summary["energy"][part] == pytest.approx(unbroken.summary["energy"][part])
