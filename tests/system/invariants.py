"""What must hold of any case, with no reference to compare with. To try more seeds than the tests:

PYTHONPATH=build/module python3 tests/system/invariants.py FIRST LAST [NAME...]
"""

import contextlib
import os
import sys
import tempfile
import warnings

import heat_mpi
import numpy as np
from mixed_cases import END, Mixture
from numpy.testing import assert_allclose, assert_array_equal

BACKEND = os.environ.get("HEAT_BACKEND", "cpu")
EXPLICIT = {"method": "explicit", "end_time": END}
IMPLICIT = {"time_step": END / 6, "end_time": END, "tolerance": 1e-12}
AUTO = {"time_step": "auto", "end_time": END, "accuracy": 0.5}
STEADY = {"tolerance": 1e-12}


@contextlib.contextmanager
def scratch():
    """A working directory, which is then removed."""
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            yield
        finally:
            os.chdir(before)


def solver(case, solve, **flags):
    output = {"energy": True, "peak": True, "history_every": 50} if "end_time" in solve else {}
    return heat_mpi.Solver({"output": output} | case | {"solve": solve}, backend=BACKEND, **flags)


def solved(case, solve, **flags):
    with solver(case, solve, **flags) as running:
        result = running.solve()
    assert result.summary["status"] in ("finished", "converged"), result.summary["reason"]
    return result


def assert_balance(summary):
    energy = summary["energy"]
    moved = 1 + sum(map(abs, [*energy["by_wall"].values(), *energy["by_source"]]))
    assert abs(energy["imbalance"]) < 1e-8 * moved, energy


def assert_alike(one, other, shift=0, tolerance=1e-5):
    for key in ("probes", "temperature"):
        for name, value in one.summary[key].items():
            if value is not None or other.summary[key][name] is not None:
                assert_allclose(other.summary[key][name] + shift, value, 0, tolerance, err_msg=name)
    flows = [sorted(each.summary["heat_flow"].values()) for each in (one, other)]
    assert_allclose(*flows, 1e-6, 100 * tolerance, err_msg="heat_flow")


def energy_is_conserved(seed):
    for solve in (EXPLICIT, IMPLICIT, IMPLICIT | {"order": 1}, AUTO):
        result = solved(Mixture(seed).case(), solve)
        summary, monitors = result.summary, result.summary["monitors"]
        assert_balance(summary)
        assert monitors["hottest"] == summary["temperature"]["max"] == np.nanmax(result.temperature)
        if monitors["mean_a"] is not None:
            assert_allclose(
                monitors["mean_a"], summary["materials"]["a"]["mean_temperature"], 1e-12
            )
        assert_allclose(monitors.get("flow", 0), summary["heat_flow"].get("x_max", 0), 1e-9, 1e-9)


def restarts_keep_the_bits(seed):
    for solve in (EXPLICIT, IMPLICIT, AUTO):
        half = os.path.abspath("half.h5")
        with scratch():
            case = Mixture(seed).case()
            whole = solved(case, solve)
            with solver(case, solve) as first:
                for _ in range(whole.summary["steps"] // 2):
                    first.step()
                    first.summary  # noqa: B018 (looking must change nothing)
                first.checkpoint(half)
        rest = heat_mpi.solve(None, restart=half, backend=BACKEND)
        assert_array_equal(rest.temperature, whole.temperature, str(solve))
        assert_allclose(
            rest.summary["energy"]["stored"], whole.summary["energy"]["stored"], 1e-9, 1e-9
        )
        assert_balance(rest.summary)


def depth_and_watching_keep_the_bits(seed):
    case = Mixture(seed).case() | {"output": {}}
    solve = EXPLICIT | {"end_time": 3 * END}
    watched = solved(case, solve, depth=1)
    del case["monitors"], case["probes"]
    for depth in (1, 3):
        assert_array_equal(solved(case, solve, depth=depth).temperature, watched.temperature)


def methods_agree(seed):
    case = Mixture(seed).case()
    steps = solved(case, EXPLICIT).summary["steps"]
    explicit = solved(case, EXPLICIT | {"time_step": END / max(400, 2 * steps)})
    implicit = solved(case, AUTO | {"accuracy": 0.02})
    assert_allclose(implicit.temperature, explicit.temperature, 0, 0.3)


def time_leads_to_the_steady_state(seed):
    case = Mixture(seed, steady=True).case()
    steady = solved(case, STEADY)
    late = solved(case, {"time_step": 50, "end_time": 600, "order": 1})
    assert_allclose(late.temperature, steady.temperature, 0, 1e-4)
    watts = late.summary["energy"]["generated"] / 600
    assert_allclose(-sum(steady.summary["heat_flow"].values()), watts, 1e-6, 1e-6)


def ways_of_writing_agree(seed):
    for solve in (EXPLICIT | {"time_step": END / 60}, IMPLICIT, STEADY):
        steady = solve is STEADY
        try:
            plain = solved(Mixture(seed, steady).case(), solve)
        except heat_mpi.CaseError as error:
            assert "stable" in str(error), error
            continue
        for way in ("celsius", "mirrored", "disguised"):
            mixture = Mixture(seed, steady, **{way: True})
            other = solved(mixture.case(), solve)
            field = other.temperature.swapaxes(1, 2) if mixture.swaps else other.temperature
            try:
                assert_allclose(field + mixture.zero, plain.temperature, 0, 1e-5)
                assert_alike(plain, other, mixture.zero)
            except AssertionError as error:
                raise AssertionError(f"{way}, {solve}: {error}") from None


def setters_work(seed):
    for solve in (EXPLICIT, IMPLICIT):
        case = Mixture(seed).case()
        with solver(case, solve) as running:
            running.set_power(70)
            running.step(1)
            running.temperature = running.temperature
            by_setter = running.solve()
        case["sources"].append({"power_density": 70})
        assert_allclose(by_setter.temperature, solved(case, solve).temperature, 0, 1e-6)
        assert_balance(by_setter.summary)


INVARIANTS = [
    energy_is_conserved,
    restarts_keep_the_bits,
    depth_and_watching_keep_the_bits,
    methods_agree,
    time_leads_to_the_steady_state,
    ways_of_writing_agree,
    setters_work,
]


def failures(seeds, names):
    for seed in seeds:
        for invariant in INVARIANTS:
            if names and invariant.__name__ not in names:
                continue
            try:
                invariant(seed)
            except (AssertionError, heat_mpi.CaseError, heat_mpi.SolverError) as error:
                if "since nothing conducts" in str(error):  # a body of one cell
                    continue
                yield f"{seed} {invariant.__name__}: {' '.join(str(error).split())[:330]}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", heat_mpi.HeatWarning)
    status = 0
    with scratch():
        for failure in failures(range(int(sys.argv[1]), int(sys.argv[2]) + 1), sys.argv[3:]):
            print(failure, flush=True)
            status = 1
    sys.exit(status)
