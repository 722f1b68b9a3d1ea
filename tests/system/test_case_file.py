"""Case files as people save them, and as they get them wrong."""

import json

import h5py
import numpy as np
import pytest
import yaml
from harness import CASES
from refusal import assert_refused, assert_refused_in_2_gib

# No step is taken, so the result is the initial field: 2.5 x at x = 0.125, 0.375, ...
BAR = """\
title: Stab bei 20 °C \u20ac
grid: {cells: [4], size: [1]}  # Länge
initial: 25e-1 * x
solve: {steps: 0}
"""

LAUGHS = "a0: &a0 [1]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(20)
)


def save(heat, content):
    path = heat.folder / "saved.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def stored_case(run):
    with h5py.File(run.directory / "result.h5") as file:
        return yaml.safe_load(file["case"][()])


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")],
)
def test_encoding_and_line_ends_do_not_matter(heat, encoding, newline):
    run = heat(save(heat, BAR.replace("\n", newline).encode(encoding)))
    assert run.temperature.ravel().tolist() == [0.3125, 0.9375, 1.5625, 2.1875]
    assert "Stab bei 20 °C \u20ac" in run.stdout


def test_the_built_in_case_is_the_plate(heat):
    built_in, from_file = (
        heat(case, "--set", "solve.steps=1") for case in (None, CASES / "plate.yaml")
    )
    assert stored_case(built_in) == stored_case(from_file)
    assert stored_case(built_in)["solve"]["tolerance"] == "1e-5"


@pytest.mark.parametrize(
    ("content", "cause", "ranks"),
    [
        (BAR + "probs: {}\n", "saved.yaml:5: probs: unknown key; did you mean 'probes'?", 3),
        (BAR + "initial: 3\n", "saved.yaml:5: initial: repeated key", 2),
        (BAR.replace("[4]", "[-4]"), "saved.yaml:2: grid.cells[0]: must be a whole number", 7),
        (BAR.replace("25e-1 * x", "sqrt(-1)"), "its value is not a finite number", 4),
        (BAR.replace("25e-1 * x", "2,5"), "a comma", 1),
        (bytes(range(256)) * 4, "saved.yaml: a binary file", 2),
        (BAR.encode("utf-16-be"), "UTF-16 with no byte order mark", 1),
        (f"```yaml\n{BAR}```\n", "remove the ``` lines", 1),
        ("grid:\n\u00a0\u00a0cells: [4]\n", "it holds a no-break space", 1),
        ("title:\u00a0Bar\ngrid: {cells: [4]}\n", "it holds a no-break space", 1),
        ("grid: " + "[" * 1_000_000, "nested more than 32 deep", 2),
        (LAUGHS, "aliases written out", 3),
    ],
    ids=[
        "unknown",
        "repeated",
        "negative",
        "nan",
        "comma",
        "binary",
        "utf-16",
        "fence",
        "indent",
        "colon",
        "nesting",
        "aliases",
    ],
)
def test_bad_input_gets_one_message_on_any_number_of_ranks(heat, content, cause, ranks):
    assert_refused(heat, save(heat, content), cause, ranks=ranks)


def test_a_missing_file_and_a_folder_are_named(heat):
    assert_refused(heat, heat.folder / "gone.yaml", "gone.yaml: cannot read the case", ranks=2)
    assert_refused(heat, heat.folder, "Is a directory")


def test_a_formula_that_fails_in_some_cells_never_ends_well(heat):
    assert_refused(heat, BAR, "the initial temperature", "--set", "initial=sqrt(x - 0.2)", ranks=2)


@pytest.mark.slow
def test_aliases_are_refused_in_little_memory(heat):
    assert_refused_in_2_gib(heat, LAUGHS, "aliases written out")


@pytest.mark.slow
def test_the_initial_field_may_come_from_a_dataset(heat):
    field = np.random.default_rng(1).random((3, 5, 7)).astype(">f4")
    with h5py.File(heat.folder / "start.h5", "w") as file:
        file.create_dataset("a/b", data=field, compression="gzip")
    case = {"grid": {"cells": [7, 5, 3]}, "solve": {"steps": 0}}
    first = heat(case | {"initial": {"file": "start.h5", "dataset": "/a/b"}}, ranks=3)
    assert np.array_equal(first.temperature, field)
    second = heat(case | {"initial": f"{first.directory.name}/result.h5"}, ranks=2)
    assert np.array_equal(second.temperature, field)
    assert_refused(heat, case | {"initial": "start.h5"}, "no dataset '/temperature'; it holds /a/b")
    wrong = {"grid": {"cells": [3, 5, 7]}, "initial": str(first.directory / "result.h5")}
    assert_refused(heat, case | wrong, "is (3, 5, 7), but the grid's is (7, 5, 3)")


@pytest.mark.slow
def test_every_shipped_case_is_accepted(heat):
    """HotSpot's files are not ours to ship, so those of chip.yaml stand in."""
    stand_ins = ["--set=sources[0].floorplan=chip.flp", "--set=sources[0].trace=chip.ptrace"]
    for case in sorted(CASES.glob("*.yaml")):
        if "image" not in yaml.safe_load(case.read_text())["grid"]:
            files = stand_ins if case.name == "ev6.yaml" else []
            assert json.loads(heat(case, *files, "--plan", 1, "--json").stdout)["ranks"] == 1
