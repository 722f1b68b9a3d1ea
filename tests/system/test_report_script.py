"""jobs/report, in miniature, on a build that is already there."""

import subprocess

import pytest
from harness import BACKEND, ENVIRONMENT, EXECUTABLE, ROOT

pytestmark = [
    pytest.mark.slow,  # which also keeps it out of the tests that a whole report runs
    pytest.mark.skipif(
        not (EXECUTABLE.parent / "CMakeCache.txt").exists(), reason="heat_mpi was built elsewhere"
    ),
]


def jobs_report(folder, *arguments, **variables):
    """Returns the exit status, the verdicts and the details."""
    done = subprocess.run(
        [ROOT / "jobs" / "report", "--quick", *arguments],
        cwd=folder,
        env=ENVIRONMENT | {"HEAT_BUILD_DIR": str(EXECUTABLE.parent), "HEAT_RANKS": "2"} | variables,
        stdin=subprocess.DEVNULL,
        timeout=600,
        check=False,
    )
    _, verdicts, details = (folder / "heat-report.txt").read_text().split("\n\n", 2)
    return done.returncode, verdicts.splitlines(), details


def test_a_sound_machine_passes_and_only_the_report_is_left(tmp_path):
    status, verdicts, details = jobs_report(tmp_path, BACKEND)
    assert status == 0, details
    assert [line.split()[:2] for line in verdicts] == [["passed", f"{BACKEND}:"]] * 7
    for evidence in "uname -a", "a check of 2 ranks", "| right |", "tealeaf 250^2", "PASSED":
        assert evidence in details
    assert [path.name for path in tmp_path.iterdir()] == ["heat-report.txt"]


def test_a_back_end_that_does_not_start_fails_once_and_says_why(tmp_path):
    status, verdicts, details = jobs_report(tmp_path, "abacus")
    assert (status, verdicts) == (1, ["FAILED  abacus: starts"])
    assert "heat_mpi: error:" in details


def test_the_report_is_written_as_it_goes(tmp_path):
    """This launcher starts one rank; asked for more, it copies what a killed job would leave."""
    launcher = tmp_path / "launcher"
    lines = '[ "$1" = 1 ] && shift && exec "$@"', "cp -n heat-report.txt midway.txt", "exit 1"
    launcher.write_text("\n".join(["#!/bin/sh", *lines, ""]))
    launcher.chmod(0o755)
    status, verdicts, _ = jobs_report(tmp_path, BACKEND, HEAT_LAUNCHER=str(launcher))
    starts, halos = f"{BACKEND}: starts", f"{BACKEND}: 2 ranks, staged halos"
    assert f"passed  {starts}\nno end  {halos}\n" in (tmp_path / "midway.txt").read_text()
    assert (status, verdicts[:2]) == (1, [f"passed  {starts}", f"FAILED  {halos}"])
