"""Tables, parameters, and the files that travel with a case."""

import h5py
import numpy as np
import pytest
from refusal import assert_refused


def heated(scale, **solve):
    """A body of 1 J/K and a source of 1 W: its temperature is the integral of the scale."""
    return {
        "grid": {"cells": [4], "size": 1},
        "sources": [{"power": 1, "scale": scale}],
        "solve": solve,
        "output": {"image": False},
    }


def test_a_long_table_brings_its_integral_in_steps_of_any_length(heat):
    random = np.random.default_rng(1)
    times, values = np.cumsum(random.uniform(1e-5, 1e-3, 20000)), random.uniform(0, 5, 20000)
    np.savetxt(heat.folder / "log.csv", np.c_[times, values], delimiter=",", header="t,power")
    end = times[-1] + 1
    ends = values[0] * times[0] + values[-1]
    for between, heights in ("linear", (values[1:] + values[:-1]) / 2), ("hold", values[:-1]):
        table = {"table": "log.csv", "column": "Power", "between": between}
        run = heat(heated(table, time_step=0.7, end_time=end))
        assert run.temperature == pytest.approx(ends + heights @ np.diff(times), rel=1e-10)


@pytest.mark.parametrize("solve", [{"time_step": 1000.3}, {"method": "explicit", "end_time": 3.05}])
def test_a_periodic_flux_brings_every_pulse(heat, solve):
    solve = {"end_time": 5000.05} | solve
    pulses = {"table": [[0, 10], [0.1, 0]], "between": "hold", "period": 1}
    run = heat(
        {"grid": {"cells": [4], "size": 1}, "walls": {"x_min": {"flux": pulses}}, "solve": solve}
    )
    assert run.temperature.mean() == pytest.approx(int(solve["end_time"]) + 0.5, rel=1e-9)


def test_a_wall_follows_a_table_as_it_does_the_same_formula(heat):
    case = {"grid": {"cells": [8]}, "solve": {"time_step": 0.25, "end_time": 6}}
    table, formula = (
        heat(case | {"walls": {"x_min": {"temperature": wall}}}).temperature
        for wall in ({"table": [[1, 20], [5, 100]]}, "min(max(20*t, 20), 100)")
    )
    assert table == pytest.approx(formula, rel=1e-12)


def test_a_restart_needs_no_file_but_notices_one_that_has_changed(heat):
    file = heat.folder / "power.csv"
    file.write_text("t;P\n0;0\n2,5;5\n")
    case = heat.write(heated({"table": "power.csv"}, time_step=0.5, end_time=1))
    first = heat(case, output="run")
    with h5py.File(first.directory / "result.h5") as result:
        assert result["files"][...].tobytes() == b"power.csv\0t;P\n0;0\n2,5;5\n\0"
    longer = "--resume", "--set", "solve.end_time=2"
    file.write_text("t;P\n0;0\n2,5;6\n")
    assert "power.csv differs" in heat(case, *longer, output="run", status=2).stderr
    assert heat(None, *longer, output="run", ranks=2).temperature == pytest.approx(4)
    file.unlink()
    again = heat(case, "--resume", "--set", "solve.end_time=3", output="run")
    assert again.temperature == pytest.approx(6.25 + 2.5)


def test_a_run_with_no_checkpoint_notices_a_changed_file_too(heat):
    file = heat.folder / "power.csv"
    file.write_text("0,1\n")
    case = heat.write(heated({"table": "power.csv"}, steps=1) | {"output": {"fields": False}})
    heat(case, output="run")
    file.write_text("0,2\n")
    assert "differs" in heat(case, "--resume", output="run", status=2).stderr


def test_parameters_stand_in_any_number_and_formula(heat):
    case = heated("2*P*t", time_step="span/4", end_time="span")
    case |= {"parameters": {"P": 5, "p": -1, "span": "p^2 * 3"}, "initial": "1e1 + p"}
    assert heat(case, "--set", "parameters.P=2").temperature == pytest.approx(9 + 18)
    assert_refused(heat, case, "no formula uses it", "--set", "parameters.SPAN=2")


SAVED = {  # all hold 10.5 at t = 0 and 30 at t = 2, in the column `gas`
    "semicolons": b"Furnace, run 3;;\r\n\r\nt;wall;Gas\r\ns;C;C\r\n0;1;10,5\r\n;;\r\n2,0;1;3e1\r\n",
    "utf-16": "t\twall\tGAS (°C)\n0\t\t10,5\n2\t1\t30\n".encode("utf-16"),
    "windows": "t,wall,gas [°C],\r0, 1, 10.5,\r2, 1, 30,".encode("cp1252"),
    "quotes": '\ufeff"t","wall,\n""inner""","gas"\n"0","1","10,5"\n"2","1","30"\n'.encode(),
    "numpy": b"2024 run\n# t wall gas\n  0.0  1  1.05e+01\n# pause\n  2.0  1  30\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_as_people_save_it(heat, form):
    (heat.folder / "a.csv").write_bytes(SAVED[form])
    run = heat(heated({"table": "a.csv", "column": "gas"}, time_step=1, end_time=1))
    assert run.temperature == pytest.approx(10.5 + 19.5 / 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t,gas\n0,1\n\n2,1\n2,3\n", "a.csv:5: the first column must rise"),
        ("t,gas\n0,n/a\n1,2\n", "a.csv:2: column 2 must hold a plain number, not 'n/a'"),
        ("t,gas\n0,20\n0,5,21,3\n", "a.csv:3: has more than the 2 columns"),
        ('t,gas\n0,20\n1,"1,200"\n', "a.csv:3: the ',' in '1,200' may mark decimals or part"),
        ("t;gas\n0;20,5\n1;1.200\n", "different decimal marks"),
        ("t,Gas,GAS\n0,1,2\n", "columns 2 and 3 are both called"),
        ("t,wall\n0,1\n", "no column after the first is called 'gas' in: t,wall"),
    ],
)
def test_a_file_in_doubt_is_refused_by_its_line(heat, text, cause):
    (heat.folder / "a.csv").write_text(text)
    assert_refused(heat, heated({"table": "a.csv", "column": "gas"}, steps=1), cause)
