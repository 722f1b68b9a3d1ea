"""The benchmark runs, and finds its answers right. No speed is judged here."""

import subprocess
import sys

import pytest
from harness import BACKEND, ENVIRONMENT, EXECUTABLE, ROOT


@pytest.mark.slow
def test_stencil_benchmark_checks_every_answer_in_miniature():
    suites = ["plain", "blocked", "shapes", "halo", "materials"]
    command = [sys.executable, ROOT / "tests/bench/stencil.py", "--suite", *suites]
    command += ["--shrink", "4000", "--steps", "40", "--backend", BACKEND, "--program", EXECUTABLE]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("| right |") >= 17


@pytest.mark.slow
def test_benchmark_of_features_checks_every_answer_in_miniature():
    command = [sys.executable, ROOT / "tests/bench/features.py", "--cells", "64", "--steps", "12"]
    command += ["--backend", BACKEND, "--program", EXECUTABLE]
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("| right |") == 8
