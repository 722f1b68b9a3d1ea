"""HotSpot's floorplans and power traces: where the watts go, and the blocks' temperatures."""

import csv

import numpy as np
import pytest
from harness import CASES, TEST_DATA

BLOCKS = {  # width, height, left and bottom; with a gap, an overlap and a corner that is not 0
    "core": (2.5, 3.25, 10, 20),
    "L2": (3.1, 1.5, 12.4, 20),
    "io": (0.3, 0.2, 13.1, 22.9),
}
ROWS = np.array([[4, 1, 0.5], [0, 3, 0.25], [2, 2, 1], [6, 0, 0]])
PLAN = "".join(f"{name}\t" + "\t".join(map(str, box)) + "\n" for name, box in BLOCKS.items())
TRACE = "io L2 core\n" + "".join(f"{io} {cache} {core}\n" for core, cache, io in ROWS)
FACES = [np.arange(count + 1.0) for count in (8, 6, 3)]


def chip(heat, plan=PLAN, trace=TRACE, **solve):
    """Cells of 1 J/(m³ K) that exchange no heat: each ends with its joules over its volume."""
    (heat.folder / "die.flp").write_text(plan, newline="")
    (heat.folder / "die.ptrace").write_text(trace, newline="")
    source = {"floorplan": "die.flp", "trace": "die.ptrace", "interval": 0.1}
    return {
        "grid": {"cells": [8, 6, 3]},
        "materials": {"a": {"conductivity": 0, "density": 1, "specific_heat": 1}},
        "sources": [source | {"z": [0.5, 1.75], "offset": [1.25, 0.5]}],
        "solve": {"method": "explicit", "time_step": 0.05, "end_time": 0.5} | solve,
        "output": {"energy": True, "image": False},
    }


def shares(faces=FACES):
    """Of each block's volume, by cell."""
    result = []
    for width, height, left, bottom in BLOCKS.values():
        x, y = left - 10 + 1.25, bottom - 20 + 0.5
        ends = [(x, x + width), (y, y + height), (0.5, 1.75)]
        parts = [
            np.diff(np.clip(f, *end)) / np.diff(end) for f, end in zip(faces, ends, strict=True)
        ]
        result.append(np.einsum("i,j,k->kji", *parts))
    return np.array(result)


def joules(time):
    """Of each block: a row holds for 0.1 s, and the last one stays."""
    return np.diff(np.minimum([0, 0.1, 0.2, 0.3, np.inf], time)) @ ROWS


def block_rows(run):
    with (run.directory / "blocks.csv").open(newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    "solve",
    [
        {"time_step": 0.0137},
        {"time_step": 0.27},
        {"method": "implicit", "order": 1, "time_step": 0.07},
        {"method": "implicit", "order": 2, "time_step": 0.23, "tolerance": 1e-13},
    ],
    ids=["short-steps", "long-steps", "order-1", "order-2"],
)
def test_each_cell_gets_its_share_of_the_rows_that_a_step_spans(heat, solve):
    run = heat(chip(heat, **solve))
    np.testing.assert_allclose(run.temperature, np.tensordot(joules(0.5), shares(), 1), atol=1e-11)
    assert run.summary["energy"]["by_source"] == pytest.approx([joules(0.5).sum()], rel=1e-12)
    assert not run.stderr


def test_row_that_ends_inside_a_step_lies_on_the_line_between_its_states(heat):
    run = heat(chip(heat, time_step=0.27, end_time=0.54))
    ends = [
        np.tensordot(shares(), np.tensordot(joules(t), shares(), 1), 3) for t in (0, 0.27, 0.54)
    ]
    expected = [
        [step, time, *(np.interp(time, [0, 0.27, 0.54], means) for means in np.transpose(ends))]
        for step, time in [(1, 0.1), (1, 0.2), (2, 0.3), (2, 0.4)]
    ]
    np.testing.assert_allclose(np.array(block_rows(run)[1:], float), expected, rtol=1e-12)


def test_blocks_have_their_means_and_maxima_on_a_graded_grid(heat):
    faces = [np.array([0, 1, 1.7, 3, 4.4, 4.5, 8]), np.array([0, 0.2, 2, 3.5, 6]), FACES[2] ** 1.2]
    grid = {axis: {"faces": values.tolist()} for axis, values in zip("xyz", faces, strict=True)}
    run = heat(chip(heat) | {"grid": grid}, ranks=2)
    weights, volumes = shares(faces), np.einsum("i,j,k->kji", *map(np.diff, faces))

    def field(time):
        return np.tensordot(joules(time), weights, 1) / volumes

    assert list(run.summary["blocks"]) == list(BLOCKS)
    for block, weight in zip(run.summary["blocks"].values(), weights, strict=True):
        end = field(0.5)
        assert block == pytest.approx({"mean": (weight * end).sum(), "max": end[weight > 0].max()})
    header, *rows = block_rows(run)
    assert header == ["step", "time", *BLOCKS]
    expected = [[2 * n, n / 10, *np.tensordot(weights, field(n / 10), 3)] for n in (1, 2, 3, 4)]
    np.testing.assert_allclose(np.array(rows, float), expected, rtol=1e-12)


def test_steady_case_takes_the_mean_of_the_rows(heat):
    case = chip(heat) | {"materials": None, "solve": None, "walls": {"z_max": {"temperature": 0}}}
    run = heat(case | {"output": None}, "--set", "sources[0].scale=3")
    assert run.summary["heat_flow"]["z_max"] == pytest.approx(-3 * ROWS.mean(axis=0).sum())
    assert not (run.directory / "blocks.csv").exists()


@pytest.mark.slow
def test_rows_and_bits_survive_a_split_and_a_restart_without_the_files(heat):
    case = chip(heat, time_step=0.007) | {"grid": {"cells": [24, 12, 9], "spacing": 0.5}}
    case["materials"]["a"]["conductivity"] = 1
    whole = heat(case)
    assert [row[0] for row in block_rows(whole)] == ["step", "15", "29", "43", "58"]
    heat(case, "--checkpoint-every", 14, "--keep-checkpoints", 9, ranks=2, output="run")
    for name in ("die.flp", "die.ptrace"):
        (heat.folder / name).unlink()
    again = heat(None, "--restart", "run/checkpoint-000000000028.h5", "--overwrite", output="run")
    assert again.checksum == whole.checksum
    rows = [np.array(block_rows(run)[1:], float) for run in (again, whole)]
    np.testing.assert_allclose(*rows, rtol=1e-12)


def test_automatic_steps_land_on_the_end_of_every_row(heat):
    run = heat(chip(heat, method="implicit", time_step="auto"))
    assert [float(row[1]) for row in block_rows(run)[1:]] == pytest.approx([0.1, 0.2, 0.3, 0.4])


def test_dies_share_a_trace_and_their_names_stay_apart_and_text(heat):
    names = ["=1+1", 'a,"b"', "007", "time"]
    plan = "".join(f"{name} 1 1 {n} 0\n" for n, name in enumerate(names))
    case = chip(heat, plan, " ".join([*names, "own"]) + "\n1 2 3 4 5\n", end_time=1)
    (heat.folder / "top.flp").write_text("007 1 1 0 0\nown 1 1 1 0\n")
    low = case["sources"][0] | {"z": [0, 1], "offset": [0, 0]}
    case["sources"] = [low, low | {"name": "top", "floorplan": "top.flp", "z": [2, 3]}]
    run = heat(case)
    shown = ["=1+1", 'a,"b"', "sources[0].007", "sources[0].time", "top.007", "own"]
    means = {name: block["mean"] for name, block in run.summary["blocks"].items()}
    assert means == pytest.approx(dict(zip(shown, [1, 2, 3, 4, 3, 5], strict=True)))
    assert block_rows(run)[0] == ["step", "time", "'=1+1", *shown[1:]]
    assert not run.stderr


@pytest.mark.slow
def test_many_blocks_take_the_device_memory_of_one(heat):
    watts = np.random.default_rng(3).integers(0, 9, (128, 128))
    places = list(np.ndindex(128, 128))
    plan = "".join(f"b{j}_{i} 1 1 {i} {j}\n" for j, i in places)
    trace = " ".join(f"b{j}_{i}" for j, i in places) + "\n" + " ".join(map(str, watts.flat))
    runs = []
    for files in ((plan, trace), ("all 128 128 0 0", "all\n1")):
        case = chip(heat, *files, end_time=1) | {"grid": {"cells": [256, 256]}}
        case["sources"][0] |= {"z": None, "offset": None}
        runs.append(heat(case, "--set", "grid.spacing=0.5"))
    np.testing.assert_allclose(runs[0].temperature[0], np.kron(watts, np.ones((2, 2))))
    many, one = (run.summary["run"]["bytes_per_rank"] for run in runs)
    assert many - one < 40 * len(places)


def test_files_read_as_people_save_them(heat):
    clean = heat(chip(heat)).checksum
    plan = "\ufeff# a die\n\n" + PLAN.replace("\t", "  ") + "core L2 0.5\n"
    trace = "Run 7 of gcc\n\n" + TRACE.upper().replace("\n", "\t\n\n")
    assert heat(chip(heat, *(t.replace("\n", "\r\n") for t in (plan, trace)))).checksum == clean
    saved = PLAN.replace("\t", ","), TRACE.replace(" ", ";").replace(".", ",") + ";;\n"
    assert heat(chip(heat, *saved)).checksum == clean


@pytest.mark.parametrize(
    ("plan", "trace", "status", "cause"),
    [
        (PLAN + "x 1 1 0", TRACE, 2, "die.flp:4: a block has a name"),
        (PLAN + "x 1 0 0 0", TRACE, 2, "die.flp:4: the height must be positive"),
        (PLAN + "x 1 1 0,5 0", TRACE, 2, "die.flp:4: the left x must be a number, not '0,5'"),
        (PLAN + "\nl2 1 1 10 20", TRACE, 2, "die.flp:5: the block of line 2 is also called"),
        (PLAN + "x 1 1 10 20", TRACE, 2, "die.ptrace:1: the block 'x' of die.flp:4 has no column"),
        ("# none", TRACE, 2, "floorplan: holds no block"),
        (PLAN, TRACE + "1 2", 2, "die.ptrace:6: has 2 values, but line 1 has 3 names"),
        (PLAN, TRACE + "1 nan 2", 2, "die.ptrace:6: a power must be a number"),
        (PLAN, "io L2 core io\n1 2 3 4", 2, "die.ptrace:1: two columns are called 'io'"),
        (PLAN, "io L2 core\n", 2, "die.ptrace:1: no row of watts"),
        (PLAN.replace("13.1", "23.1"), TRACE, 2, "'io' of die.flp:3, at x = 14.35 to 14.65 and"),
        (PLAN.replace("3.1", "8.7", 1), TRACE, 0, "only 50% of the block of die.flp:2 lies in"),
        (PLAN.replace("20\n", "20 1.75e6 0.01\n"), TRACE, 0, "die.flp:1: a block's own heat"),
        (PLAN, "io L2 core x\n1 2 3 4", 0, "trace: 1 of its 4 columns belong to no block"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_message_names_the_file_and_the_line(heat, plan, trace, status, cause):
    stderr = heat(chip(heat, plan, trace), status=status).stderr
    assert stderr.replace(f"{heat.folder}/", "").count(cause) == 1


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("sources[0].interval=null", "needs an 'interval'"),
        ("sources[0].z=null", "needs a 'z'"),
        ("sources[0].z=[1, 1]", "with low < high"),
        ("sources[0].offset=[1]", "must be [x, y]"),
        ("sources[0].trace=null", "needs a 'trace'"),
    ],
)
def test_floorplan_needs_its_keys(heat, setting, cause):
    assert cause in heat(chip(heat), "--set", setting, status=2).stderr


@pytest.mark.slow
@pytest.mark.skipif(not TEST_DATA, reason="no test data")
def test_ev6_has_the_peak_of_an_independent_solve_in_3d(heat):
    """HotSpot's second example. The watts are the mean of its trace's rows. The peak is that of
    an independent program on the same 3D stack; HotSpot's compact model gives 345.7."""
    files = {"floorplan": "ev6.flp", "trace": "gcc.ptrace"}
    settings = [f"sources[0].{key}={TEST_DATA}/hotspot/{name}" for key, name in files.items()]
    settings += ["solve.tolerance=1e-5", "output.fields=false"]
    summary = heat(CASES / "ev6.yaml", *(f"--set={setting}" for setting in settings)).summary
    assert summary["temperature"]["max"] == pytest.approx(348.24, abs=0.1)
    assert summary["blocks"]["IntReg_0"]["max"] == summary["temperature"]["max"]
    assert summary["heat_flow"]["z_max"] == pytest.approx(-40.2073, abs=1e-4)
