"""The manual names what the program has, and nothing else."""

import re
import subprocess

import h5py
import pytest
from harness import CASES, ENVIRONMENT, EXECUTABLE, ROOT, Heat

DOCS = ROOT / "docs"
BY_NAME = {"probes", "monitors", "heat_flow", "by_wall", "materials", "blocks"}


def section(page, heading):
    return re.split(r"\n#+ ", (DOCS / page).read_text().split(f"# {heading}\n")[1])[0]


def quoted(text):
    return set(re.findall(r"`([^`\s]+)[^`]*`", text))


def first_column(text):
    return quoted(" ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)))


@pytest.fixture(scope="module")
def help_text():
    return subprocess.check_output([EXECUTABLE, "--help"], env=ENVIRONMENT, text=True)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Between them they have every output."""
    heat = Heat(tmp_path_factory.mktemp("manual"))
    melting = {"solidus": 1, "liquidus": 2, "latent_heat": 1}
    outputs = dict.fromkeys(["csv", "heat_flux", "peak", "solidification"], True)
    pipe = {
        "grid": {"cells": [4, 4], "coordinates": "cylindrical", "refine": 2},
        "materials": {"wax": {"conductivity": 1, "melting": melting}},
        "surroundings": {"air": {"temperature": 3}},
        "regions": [{"surrounding": "air", "where": "x < 1"}],
        "solve": {"time_step": "auto", "steps": 2},
        "output": outputs | {"every": 2},
    }
    walls = {"x_min": {"temperature": 1}, "x_max": {"temperature": 0}}
    porous = {
        "grid": {"cells": [4, 4]},
        "materials": {"solid": {"conductivity": 1}, "pore": {"conductivity": 0}},
        "regions": [{"material": "pore", "where": "y < 1"}],
    }
    briefly = ["--set", "solve.steps=2", "--set", "output.every=2", "--checkpoint-every", 1]
    return [
        heat(pipe),
        heat(porous | {"walls": walls}),
        heat(porous | {"solve": {"homogenize": "periodic"}}),
        heat(CASES / "chip.yaml", *briefly),
    ]


def test_case_keys(help_text):
    keys = set(re.findall(r"^  ([a-z]\S*) ", help_text, re.MULTILINE))
    page = (DOCS / "case-file.md").read_text()
    tables = re.findall(r"^\| (?:Key|Condition) \|.*?\n\n", page, re.MULTILINE | re.DOTALL)
    assert first_column("".join(tables) + section("materials.md", "Tables")) == keys


def test_flags(help_text):
    flags = set(re.findall(r"^  (--\S+)", help_text, re.MULTILINE))
    assert first_column(section("outputs.md", "Flags")) == flags


def test_back_ends():
    rules = "".join(path.read_text() for path in (ROOT / "offload" / "cmake").glob("*.cmake"))
    names = {"auto", "cpu", *re.findall(r"^heat_backend\((\w+)", rules, re.MULTILINE)}
    [row] = re.findall(r"`--backend NAME` \|(.*)", section("outputs.md", "Flags"))
    assert quoted(row) - {"--version"} == names
    [line] = re.findall(r'backend " NAME"\n(.*)', (DOCS / "heat_mpi.1").read_text())
    assert set(re.findall(r"\w+", line)) - {"or"} == names


def keys_in(value, parent=None):
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    if not isinstance(value, dict):
        return set()
    own = set() if parent in BY_NAME else set(value)
    return own.union(*(keys_in(child, key) for key, child in value.items()))


def test_summary_keys(runs):
    text = section("outputs.md", "summary.json")
    summaries = [run.summary for run in runs]
    assert first_column(text) == {"wall_time_too_short"}.union(*summaries)
    assert keys_in(summaries) - quoted(text) == set()


def test_output_files(runs):
    def unnumbered(names):
        return {re.sub(r"\d{12}", "STEP", name) for name in names}

    written = unnumbered(path.name for run in runs for path in run.directory.iterdir())
    pictures = {"result.png", "history.png"}  # which need libpng
    set_aside = {"history-STEP.csv", "….damaged", "….old"}
    passing = {".lock", ".started", ".chain"}
    listed = unnumbered(first_column(section("outputs.md", "Files")))
    assert listed == written | pictures | set_aside | passing


def test_objects_of_a_result(runs):
    listed = first_column(section("outputs.md", "The HDF5 format"))
    for run in runs:
        with h5py.File(run.directory / "result.h5") as file:
            names = {f"/{name}" for name in file} | set(file.attrs)
        names = {re.sub(r"^conductivity_..$", "conductivity_xx", name) for name in names}
        assert names - listed == {"/checksums"}


def test_every_link_leads_to_its_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page.parent / target if target else page, anchor)
        for page in [ROOT / "README.md", *DOCS.glob("*.md")]
        for target, anchor in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text())
    ]
    assert links and [link for link in links if link[1] not in anchors(link[0])] == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)\)", section("../README.md", "The manual")))
    assert listed == {page.name for page in DOCS.glob("*.md")}
