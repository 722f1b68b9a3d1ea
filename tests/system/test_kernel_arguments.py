"""A launch with wrong arguments does not compile, even with no warning turned on."""

import os
import shutil

import pytest
from compiling import compile_beside

INSTALLED = filter(None, map(shutil.which, ["cc", "gcc", "clang", "clang-19"]))
COMPILERS = sorted({os.path.realpath(path) for path in INSTALLED})

PROGRAM = """
#include "offload/launch.h"

void run(HeatDevice *device, HeatBox box, HEAT_ARRAY(double) t, HEAT_ARRAY(double) q,
         HEAT_ARRAY(float) z, HEAT_ARRAY(uint8_t) m, const HeatAddPowerArgs *right,
         const HeatFillArgs *wrong)
{
    HEAT_LAUNCH(device, add_power, %s, .volumes = q);
}
"""

WRONG = {
    "floats for doubles": "right, box, .densities = z, .kinds = m, .total = t",
    "doubles for bytes": "right, box, .densities = q, .kinds = q, .total = t",
    "two arrays swapped": "right, box, .densities = m, .kinds = q, .total = t",
    "a span with no type": "right, box, .densities = q.span, .kinds = m, .total = t",
    "by order, not by name": "right, box, t, m, q",
    "a name of another kernel": "right, box, .from = q, .kinds = m, .total = t",
    "an array left out": "right, box, .densities = q, .total = t",
    "one twice, and another never": "right, box, .densities = q, .kinds = m, .densities = t",
    "the struct of another kernel": "wrong, box, .densities = q, .kinds = m, .total = t",
    "a pointer to anything": "(const void *)right, box, .densities = q, .kinds = m, .total = t",
}


def compile_launch(compiler, arguments):
    return compile_beside("offload/launch.c", PROGRAM % arguments, compiler)


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "arrays",
    [".densities = q, .kinds = m, .total = t", ".total = t, .densities = q, .kinds = m"],
)
def test_a_right_launch_compiles_in_any_order(compiler, arrays):
    done = compile_launch(compiler, f"right, box, {arrays}")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("mistake", WRONG)
def test_a_wrong_launch_is_refused(compiler, mistake):
    done = compile_launch(compiler, WRONG[mistake])
    assert done.returncode != 0
    assert "<stdin>:8:" in done.stderr, done.stderr
