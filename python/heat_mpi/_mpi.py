"""Starts and ends MPI where nobody else does, and takes communicators from mpi4py."""

import atexit
import ctypes
import sys
from typing import Any

import numpy as np

from ._library import library
from .errors import SolverError


def _name_of(binary: ctypes.CDLL) -> str:
    """Of the MPI that a shared library is linked with. MPI need not have started."""
    text = ctypes.create_string_buffer(1 << 14)
    binary.MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
    return " ".join(text.value.decode(errors="replace").splitlines()[0].split(",")[0].split())


def _refuse_another_mpi() -> None:
    """One library's handles mean nothing to another, so the first call would crash."""
    module = sys.modules.get("mpi4py.MPI")
    if module is None:
        return
    theirs = ctypes.CDLL(module.__file__)
    if len({ctypes.cast(each.MPI_Init, ctypes.c_void_p).value for each in (library, theirs)}) > 1:
        raise SolverError(
            f"mpi4py uses {_name_of(theirs)}, but heat_mpi was built with another library, "
            f"{_name_of(library)}. Build mpi4py with heat_mpi's: MPICC=/path/to/mpicc "
            "pip install --force-reinstall --no-binary mpi4py mpi4py"
        )


def has_ended() -> bool:
    flag = ctypes.c_int()
    library.MPI_Finalized(ctypes.byref(flag))
    return bool(flag.value)


def _end() -> None:
    if not has_ended():
        library.MPI_Finalize()


def duplicate(comm: Any) -> int:
    """A copy of an mpi4py communicator, or of all ranks' if it is None. Collective."""
    _refuse_another_mpi()
    if comm is not None and not (hasattr(comm, "py2f") and hasattr(comm, "Is_inter")):
        raise TypeError(f"comm must be an mpi4py communicator, not {type(comm).__name__}")
    started = library.heat_python_start_mpi()
    if started < 0:
        raise SolverError("MPI has been finalized, and cannot start again")
    if started:
        atexit.register(_end)
    if comm is not None and (not comm or comm.Is_inter()):
        raise ValueError("comm must be an intracommunicator that holds this rank")
    return int(
        library.heat_python_duplicate(library.heat_python_world() if comm is None else comm.py2f())
    )


def broadcast(comm: int, text: bytes) -> str:
    """Rank 0's text, on every rank."""
    length = ctypes.c_int(len(text))
    library.heat_python_broadcast(comm, ctypes.byref(length), ctypes.sizeof(length))
    received = np.frombuffer(text.ljust(length.value), np.uint8).copy()
    library.heat_python_broadcast(comm, received.ctypes.data, length)
    return received.tobytes().decode()
