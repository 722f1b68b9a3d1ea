"""heat.h and bridge.c, as ctypes sees them."""

import ctypes
import re
import threading
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path
from typing import Any

from .errors import CaseError, SolverError

BAD_INPUT = 2
WARNING = 1
STATES = ("running", "converged", "finished", "not_converged", "stopped")


class Error(ctypes.Structure):
    _fields_ = [("status", c_int), ("message", ctypes.c_char * 1024)]


class Progress(ctypes.Structure):
    _fields_ = [
        ("state", c_int),
        ("step", c_int64),
        ("time", c_double),
        ("time_step", c_double),
        ("residual", c_double),
    ]


Triple = c_int64 * 3
ProgressCallback = ctypes.CFUNCTYPE(c_bool, c_void_p, c_void_p)
MessageCallback = ctypes.CFUNCTYPE(None, c_void_p, c_int, c_char_p)

_ERROR = POINTER(Error)

# The result's type, and then the arguments'.
_PROTOTYPES: dict[str, list[Any]] = {
    "heat_version": [c_char_p],
    "heat_options_create": [c_void_p],
    "heat_options_destroy": [None, c_void_p],
    "heat_options_set": [c_int, c_void_p, c_char_p, c_char_p, _ERROR],
    "heat_options_set_labels": [None, c_void_p, c_void_p, Triple],
    "heat_options_on_progress": [None, c_void_p, ProgressCallback, c_void_p],
    "heat_options_on_message": [None, c_void_p, MessageCallback, c_void_p],
    "heat_solver_destroy": [None, c_void_p],
    "heat_solver_step": [c_int, c_void_p, c_int64, _ERROR],
    "heat_solver_progress": [POINTER(Progress), c_void_p],
    "heat_solver_summary": [c_int, c_void_p, POINTER(c_char_p), _ERROR],
    "heat_solver_history": [c_char_p, c_void_p],
    "heat_solver_checkpoint": [c_int, c_void_p, c_char_p, _ERROR],
    "heat_solver_box": [None, c_void_p, Triple, Triple],
    "heat_solver_faces": [None, c_void_p, c_int, c_void_p],
    "heat_solver_get_temperature": [c_int, c_void_p, c_void_p, _ERROR],
    "heat_solver_set_temperature": [c_int, c_void_p, c_void_p, _ERROR],
    "heat_solver_set_power": [c_int, c_void_p, c_void_p, _ERROR],
    "heat_python_start_mpi": [c_int],
    "heat_python_world": [c_int],
    "heat_python_duplicate": [c_int, c_int],
    "heat_python_free": [None, c_int],
    "heat_python_broadcast": [None, c_int, c_void_p, c_int],
    "heat_python_create": [c_int, c_int, c_void_p, POINTER(c_void_p), _ERROR],
}

library = ctypes.CDLL(str(Path(__file__).with_name("libheat_python.so")))
for _name, (_result, *_arguments) in _PROTOTYPES.items():
    getattr(library, _name).restype = _result
    getattr(library, _name).argtypes = _arguments

# Calls release the interpreter's lock, but MPI and HDF5 take one thread at a time.
lock = threading.RLock()


def as_text(message: bytes) -> str:
    """A dict has no lines, so those of the text that it became are left out."""
    return re.sub(r"^case text:\d+: ", "", message.decode(errors="replace"))


def call(function: Any, *arguments: Any) -> None:
    """Calls a function whose last argument is a HeatError, and raises that."""
    error = Error()
    with lock:
        status = function(*arguments, ctypes.byref(error))
    if status:
        kind = CaseError if status == BAD_INPUT else SolverError
        raise kind(as_text(error.message))
