"""The build shows a layer the headers of those below it, and no others; and solvers know of the
operator's interface alone."""

import re

import pytest
from compiling import compile_beside
from harness import ROOT


@pytest.mark.parametrize(
    ("source", "header", "is_seen"),
    [
        ("src/operator/domain.c", "offload/device.h", True),
        ("src/operator/domain.c", "solver/schedule.h", False),
        ("offload/launch.c", "base/box.h", True),
        ("offload/launch.c", "comm/comm.h", False),
        ("io/json.c", "offload/device.h", False),
        ("src/cli/main.c", "base/box.h", False),
    ],
)
def test_an_include_reaches_down_and_never_up(source, header, is_seen):
    done = compile_beside(source, f'#if __has_include("{header}")\n#error seen\n#endif\n')
    assert ("seen" in done.stderr) == is_seen
    assert (ROOT / header).exists() or (ROOT / "src" / header).exists()


@pytest.mark.parametrize(
    "words",
    [
        r"HEAT_(LAUNCH|REDUCE)",
        r"heat_device_|->device\b",
        "is_gpu",
        "HEAT_FORM_",
        "will_be_uniform",
        r"\bop->(?!domain\b)",
        r"tangent(\.|->)args",
    ],
)
def test_a_solver_names_no_kernel_device_format_or_member(words):
    def users(folder):
        files = (ROOT / "src" / folder).glob("*.[ch]")
        return {file.name for file in files if re.search(words, file.read_text())}

    assert users("operator"), "these words are out of date"
    assert not users("solver")
