"""When a job submits its successor, and with what. PBS and the run itself are stand-ins here."""

import json
import os
import shlex
import subprocess

import pytest
from harness import ROOT

pytestmark = pytest.mark.slow  # the same in every build

STAND_INS = {
    "module": "",
    "qstat": "printf '    Resource_List.%s = %s\n' select 2:mpiprocs=4 walltime 08:09:00",
    "qsub": 'printf "%s\\0" "$HEAT_ARGS" "$@" >submitted',
    "mpiexec": 'printf "%s\\0" "$@" >launched; cp next.json run/summary.json; exit "$STATUS"',
}


class Job:
    def __init__(self, folder):
        self.folder = folder
        (folder / "run").mkdir()
        (folder / "nodes").write_text("a\n" * 4 + "b\n" * 4)
        for name, body in STAND_INS.items():
            (folder / name).write_text(f"#!/bin/sh\n{body}\n")
            (folder / name).chmod(0o755)

    def __call__(self, arguments, status, steps, exit_status=0, reason="the wall time"):
        """Runs Hunter's script around a run that ends as told. Returns the job's exit status."""
        (self.folder / "submitted").unlink(missing_ok=True)
        summary = json.dumps({"status": status, "reason": reason, "steps": steps}, indent=2)
        (self.folder / "next.json").write_text(summary)
        environment = {
            "PATH": f"{self.folder}:{os.defpath}",
            "PBS_JOBID": "17.server",
            "PBS_JOBNAME": "heat",
            "PBS_O_QUEUE": "test",
            "PBS_O_WORKDIR": str(self.folder),
            "PBS_NODEFILE": str(self.folder / "nodes"),
            "HEAT_JOBS": str(ROOT / "jobs"),
            "HEAT_MPI": "heat_mpi",
            "HEAT_ARGS": arguments,
            "STATUS": str(exit_status),
        }
        script = ROOT / "jobs" / "hunter.pbs"
        return subprocess.run(["bash", script], env=environment, check=False).returncode

    def words(self, name):
        path = self.folder / name
        return path.read_text().split("\0")[:-1] if path.exists() else None


@pytest.fixture
def job(tmp_path):
    return Job(tmp_path)


@pytest.mark.parametrize("exit_status", [75, 0, 1])
def test_a_stopped_run_goes_on_whatever_the_launcher_makes_of_its_status(job, exit_status):
    assert job("--output run", "stopped", 500, exit_status) == 0
    assert {"select=2:mpiprocs=4", "walltime=08:09:00"} <= set(job.words("submitted"))


def test_the_run_gets_every_rank_and_the_time_that_is_left(job):
    job("--output run", "finished", 500)
    launched = job.words("launched")
    assert launched[launched.index("-np") + 1] == "8"
    limit = 8 * 3600 + 9 * 60
    assert limit - 300 < int(launched[launched.index("--wall-time") + 1].rstrip("s")) <= limit


def test_arguments_reach_the_next_job_as_they_were_typed(job):
    typed = ["my case.yaml", "--set", 'title=it\'s $(touch x), "a" `b` \\ *', "--output", "run"]
    job(shlex.join(typed), "stopped", 500, 75)
    job(job.words("submitted")[0], "finished", 900)
    launched = job.words("launched")
    assert launched[launched.index("heat_mpi") + 1 :][:6] == [*typed, "--resume"]
    assert not (job.folder / "x").exists()


@pytest.mark.parametrize("start", ["--overwrite", "--restart old.h5", "--restart=old.h5"])
def test_only_the_first_job_starts_afresh(job, start):
    job(f"--output run {start}", "stopped", 500, 75)
    assert "--resume" not in job.words("launched")
    assert shlex.split(job.words("submitted")[0]) == ["--output", "run"]


@pytest.mark.parametrize(
    "start",
    ["--overwrite --restart old.h5", "--restart old.h5 --overwrite", "--resume --restart old.h5"],
)
def test_the_first_job_starts_as_it_was_told(job, start):
    job(f"--output run {start}", "stopped", 500, 75)
    assert f"--output run {start} --wall-time" in " ".join(job.words("launched"))


@pytest.mark.parametrize(
    "status, steps, exit_status, job_status",
    [
        ("converged", 900, 0, 0),
        ("finished", 900, 0, 0),
        ("not_converged", 900, 3, 3),
        ("failed", 900, 0, 1),
        ("stopped", 500, 75, 1),  # no progress
        ("stopped", 500, 137, 1),  # killed, and the summary is the last job's
    ],
)
def test_the_chain_ends(job, status, steps, exit_status, job_status):
    job("--output run", "stopped", 500, 75)
    assert job("--output run", status, steps, exit_status) == job_status
    assert job.words("submitted") is None


def test_a_run_that_a_person_stopped_stays_stopped(job):
    assert job("--output run", "stopped", 500, 75, reason="was stopped by a STOP file") == 0
    assert job.words("submitted") is None
