"""What a parallel file system would see: long, aligned transfers, counted as system calls."""

import os
import subprocess
from collections import namedtuple
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import ENVIRONMENT, Heat
from long_run import checkpoints, errors, stored_checksum

MIB = 1 << 20
CUBE = {
    "grid": {"cells": [192, 192, 192], "size": 1},
    "walls": {"x_min": {"temperature": 1}},
    "initial": "x + 2*y + 4*z",
    "solve": {"method": "explicit", "steps": 2},
    "output": {"image": False},
}
EIGHT = "--split", "2x2x2"

Call = namedtuple("Call", "verb thread offset bytes path")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("spy") / "disk_spy.so"
    source = Path(__file__).with_name("disk_spy.c")
    compiler = os.environ.get("CC", "cc").split()
    subprocess.run([*compiler, "-shared", "-fPIC", "-o", path, source], check=True)
    return path


class Spy:
    """Runs heat_mpi with disk_spy.c, and keeps the calls of the last run."""

    def __init__(self, heat, library):
        self.heat = heat
        self.log = heat.folder / "calls.log"
        self.env = {
            "LD_PRELOAD": f"{library} {ENVIRONMENT.get('LD_PRELOAD', '')}",
            "SPY_FOLDER": str(heat.folder.resolve()),
            "SPY_LOG": str(self.log),
            "ASAN_OPTIONS": ENVIRONMENT.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }

    def __call__(self, *arguments, env=None, **options):
        self.log.unlink(missing_ok=True)
        return self.heat(*arguments, env=self.env | (env or {}), **options)

    def calls(self, verb, name):
        lines = (line.split(maxsplit=4) for line in self.log.read_text().splitlines())
        calls = [Call(v, thread, int(at), int(size), path) for v, thread, at, size, path in lines]
        return [call for call in calls if call.verb == verb and name in Path(call.path).name]


@pytest.fixture
def spy(heat, library):
    return Spy(heat, library)


def total(calls):
    return sum(call.bytes for call in calls)


def assert_long(calls, array_bytes, least_mean):
    """The total shows that no call went unseen, and that nothing was moved twice."""
    assert array_bytes <= total(calls) <= 1.05 * array_bytes
    assert total(calls) / len(calls) >= least_mean


@pytest.fixture(scope="module")
def cube(tmp_path_factory, library):
    spy = Spy(Heat(tmp_path_factory.mktemp("cube")), library)
    run = spy(CUBE, *EIGHT, "--checkpoint-every", 1, "--set", "output.every=2", ranks=8)
    return spy, run


@pytest.mark.slow
@pytest.mark.parametrize("name", ["checkpoint-000000000001", "frame-000000000002", "result.h5"])
def test_eight_ranks_write_whole_stripes(cube, name):
    spy, run = cube
    calls = spy.calls("write", name)
    assert_long(calls, 8 * 192**3, 4 * MIB)
    blocks = [call for call in calls if call.bytes >= MIB]
    assert all(call.offset % MIB == 0 == call.bytes % MIB for call in blocks)
    assert {call.thread for call in blocks} == {"other" if "checkpoint" in name else "main"}
    assert "in the background" in run.stdout


@pytest.mark.slow
def test_the_blocks_hold_the_right_cells(cube):
    centres = (np.arange(192) + 0.5) / 192
    with h5py.File(cube[1].directory / "frame-000000000000.vtkhdf") as file:
        exact = centres + 2 * centres[:, None] + 4 * centres[:, None, None]
        assert np.abs(file["temperature"][...] - exact).max() < 1e-14


@pytest.mark.slow
def test_a_restart_reads_its_file_once_and_in_long_pieces(cube, spy):
    first = cube[1]
    checkpoint = spy.heat.folder / "start.h5"
    os.link(checkpoints(first.directory)[0], checkpoint)
    run = spy(None, "--restart", checkpoint, "--split", "3x2x1", ranks=6)
    assert run.checksum == first.checksum
    assert_long(spy.calls("read", "start.h5"), 8 * 192**3, 2 * MIB)


@pytest.mark.slow
def test_large_slabs_are_written_by_their_owners(spy):
    """Each has over 2²² cells, and they meet in the middle of a stripe."""
    case = CUBE | {"grid": {"cells": [205, 203, 207], "size": 1}}
    run = spy(case, "--split", "1x1x2", "--checkpoint-every", 1, ranks=2)
    calls = spy.calls("write", "checkpoint")
    assert_long(calls, 8 * 205 * 203 * 207, 4 * MIB)
    assert [call.offset for call in calls if call.offset > MIB and call.offset % MIB] == [
        MIB + 8 * 205 * 203 * 104
    ]
    assert spy(None, "--restart", checkpoints(run.directory)[0]).checksum == run.checksum


def save_raw(path, labels):
    labels.tofile(path)
    return {"shape": list(labels.shape[::-1]), "type": "uint8"}


def save_fortran(path, labels):
    with path.open("wb") as file:
        np.save(file, np.asfortranarray(labels))
    return {}


def save_hdf5(**options):
    def save(path, labels):
        with h5py.File(path, "w") as file:
            file.create_dataset("labels", data=labels, **options)
        return {"dataset": "labels"}

    return save


def scan_case(spy, save, shape):
    labels = np.random.default_rng(1).integers(0, 2, shape, np.uint8)
    case = {
        "grid": {"image": "scan"} | save(spy.heat.folder / "scan", labels),
        "materials": {name: {"label": n, "conductivity": 1 + n} for n, name in enumerate("ab")},
        "solve": {"method": "explicit", "steps": 0},
        "output": {"image": False, "heat_flux": save is save_raw},
    }
    run = spy(case, "--split", "2x2x1", ranks=4)
    with h5py.File(run.directory / "result.h5") as file:
        assert np.array_equal(file["material"], labels)
    return labels


@pytest.mark.slow
@pytest.mark.parametrize(
    "save", [save_raw, save_fortran, save_hdf5()], ids=["raw", "fortran", "hdf5"]
)
def test_a_scan_is_read_once_and_in_long_pieces(spy, save):
    labels = scan_case(spy, save, (131, 127, 129))
    voxels = [call for call in spy.calls("read", "scan") if call.bytes > 4096]
    assert_long(voxels, labels.size, MIB // 2)
    if save is save_raw:  # a cell of the heat flux is 24 bytes, which no stripe is a multiple of
        writes = spy.calls("write", "result.h5")
        assert_long(writes, 33 * labels.size, 4 * MIB)
        assert all(call.offset % MIB == 0 for call in writes if call.bytes >= 4 * MIB)


@pytest.mark.slow
@pytest.mark.parametrize("chunks", [(1, 128, 128), (256, 16, 16)], ids=["planes", "columns"])
def test_the_chunks_of_a_scan_are_read_once(spy, chunks):
    labels = scan_case(spy, save_hdf5(chunks=chunks), (256, 128, 128))
    assert labels.size <= total(spy.calls("read", "scan")) <= 1.1 * labels.size


@pytest.mark.slow
def test_a_disk_that_fills_under_one_writer_costs_only_that_file(spy):
    """The field is three blocks, and the rank that has the last finds no room."""
    case = CUBE | {"grid": {"cells": [150, 140, 130], "size": 1}}
    arguments = "--split", "2x2x1", "--checkpoint-every", 1, "--set", "solve.steps=3"
    run = spy(case, *arguments, ranks=4, env={"SPY_FULL": f"{17 * MIB} 000000002.h5"}, timeout=60)
    assert run.stderr.count("No space left on device; the run goes on") == 1
    [kept] = checkpoints(run.directory)
    before = stored_checksum(kept)

    (run.directory / "result.h5").unlink()
    full = {"SPY_FULL": f"{17 * MIB} .h5"}
    run = spy(None, "--resume", *arguments, ranks=4, env=full, status=1, output=run.directory.name)
    [error] = errors(run.stderr)
    assert "result.h5: No space left on device" in error
    assert not any(run.directory.glob("*.partial"))
    assert checkpoints(run.directory) == [kept]
    assert before in spy.heat(None, "--verify", kept).stdout


THREADED = {
    "grid": {"cells": [128, 128, 100], "size": 1},
    "walls": {"x_min": {"temperature": 1}},
    "solve": {"method": "explicit", "steps": 1},
    "output": {"image": False, "heat_flux": True},
}


@pytest.mark.slow
def test_threads_write_a_sound_file_and_report_a_full_disk(spy):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two cores")
    env = {"OMP_NUM_THREADS": "2"}
    run = spy(THREADED, env=env)
    assert "other" in {call.thread for call in spy.calls("write", "result.h5")}
    assert_long(spy.calls("write", "result.h5"), 32 * 128 * 128 * 100, 4 * MIB)
    subprocess.run(spy.heat.command("--verify", run.directory / "result.h5"), check=True)
    full = spy(THREADED, env=env | {"SPY_FULL": f"{50 * MIB} result.h5"}, status=1)
    assert "No space left" in full.stderr
    assert not [*full.directory.glob("result*")]
