"""A HeatSolver. Whatever touches the fields is collective over its communicator."""

import contextlib
import ctypes
import json
import os
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _library, _mpi, _options
from ._library import call, library, lock
from ._options import Case, Place
from .errors import CaseError, HeatWarning, SolverError
from .result import Field, Result, read_history

_ALL_STEPS = 2**63 - 1


class _Listener:
    """What the library calls back. An exception cannot cross C, so it only takes notes."""

    def __init__(self, verbose: bool) -> None:
        notes: list[str] = []
        interrupts: list[Any] = []

        def hear(_: int, kind: int, text: bytes) -> None:
            if kind == _library.WARNING:
                notes.append(_library.as_text(text))
            elif verbose:
                print(text.decode(errors="replace"), flush=True)

        self.notes, self.interrupts = notes, interrupts
        self.on_message = _library.MessageCallback(hear)
        self.on_progress = _library.ProgressCallback(lambda *_: bool(interrupts))

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """Ctrl-C stops the solve on all ranks, and then does here what it would have done."""
        handler = signal.getsignal(signal.SIGINT)
        catches = callable(handler) and threading.current_thread() is threading.main_thread()
        if catches:
            signal.signal(signal.SIGINT, lambda number, _: self.interrupts.append(number))
        try:
            yield
        finally:
            if catches:
                signal.signal(signal.SIGINT, handler)
            if self.interrupts:
                self.interrupts.clear()
                signal.raise_signal(signal.SIGINT)
            while self.notes:
                warnings.warn(self.notes.pop(0), HeatWarning, stacklevel=4)


class Solver:
    """A case that is solved a few steps at a time. The arguments are those of `solve`."""

    def __init__(
        self,
        case: Case | None,
        set: Mapping[str, Any] | None = None,
        labels: ArrayLike | None = None,
        comm: Any = None,
        output: Place | None = None,
        *,
        verbose: bool = False,
        **flags: Any,
    ) -> None:
        self._solver = ctypes.c_void_p()
        self._comm: int | None = None
        self._listener = _Listener(verbose)
        options = list(_options.listed(case, set or {}, {"output": output, **flags}))
        voxels = None if labels is None else _options.as_labels(labels)
        with contextlib.ExitStack() as stack:
            handle = library.heat_options_create()
            if not handle:
                raise MemoryError
            stack.callback(library.heat_options_destroy, handle)
            for name, value in [*options, (b"keep-history", None)]:
                call(library.heat_options_set, handle, name, value)
            if voxels is not None:
                count = _library.Triple(*voxels.shape[::-1])
                library.heat_options_set_labels(handle, voxels.ctypes.data, count)
            library.heat_options_on_message(handle, self._listener.on_message, None)
            library.heat_options_on_progress(handle, self._listener.on_progress, None)
            self._create(handle, comm)

    def _create(self, options: int, comm: Any) -> None:
        try:
            with lock, self._listener.listening():
                self._comm = _mpi.duplicate(comm)
                call(library.heat_python_create, self._comm, options, ctypes.byref(self._solver))
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Frees the device's memory and the output directory."""
        with lock:
            if self._comm is not None and not _mpi.has_ended():
                library.heat_solver_destroy(self._solver)
                library.heat_python_free(self._comm)
            self._solver, self._comm = ctypes.c_void_p(), None

    def __enter__(self) -> "Solver":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if getattr(self, "_comm", None) is not None and _mpi is not None:
            self.close()

    @property
    def _handle(self) -> ctypes.c_void_p:
        if not self._solver or _mpi.has_ended():
            raise SolverError("the solver has been closed")
        return self._solver

    def _call(self, function: Any, *arguments: Any) -> None:
        with self._listener.listening():
            call(function, self._handle, *arguments)

    def _share(self, text: bytes | None) -> str:
        assert self._comm is not None
        with lock:
            return _mpi.broadcast(self._comm, text or b"")

    def step(self, steps: int = 1) -> bool:
        """Takes so many steps, or fewer if the run ends. Returns whether it can go on."""
        self._call(library.heat_solver_step, min(steps, _ALL_STEPS))
        return self.status in ("running", "stopped")

    def solve(self) -> Result:
        """Steps until the run ends, and warns if it did not come to its proper end."""
        self.step(_ALL_STEPS)
        if self.status in ("not_converged", "stopped"):
            text = f"the solve is {self.status.replace('_', ' ')} after {self.steps} steps"
            warnings.warn(text, HeatWarning, stacklevel=2)
        return self.result()

    def result(self) -> Result:
        """A copy of the present state."""
        history = read_history(self._share(library.heat_solver_history(self._handle)))
        return Result(self.summary, self.temperature, history, self.box, self.faces)

    def checkpoint(self, path: Place) -> None:
        """Writes a file that `restart=path` goes on from."""
        self._call(library.heat_solver_checkpoint, os.fsencode(path))

    @property
    def _progress(self) -> Any:
        return library.heat_solver_progress(self._handle).contents

    @property
    def status(self) -> str:
        """One of running, converged, finished, not_converged and stopped."""
        return str(_library.STATES[self._progress.state])

    @property
    def steps(self) -> int:
        return int(self._progress.step)

    @property
    def time(self) -> float:
        return float(self._progress.time)

    @property
    def summary(self) -> dict[str, Any]:
        """The dict of summary.json, on every rank."""
        text = ctypes.c_char_p()
        self._call(library.heat_solver_summary, ctypes.byref(text))
        return dict(json.loads(self._share(text.value)))

    @property
    def box(self) -> tuple[slice, ...]:
        """Where this rank's cells lie in an array of the whole grid, indexed z, y, x."""
        first, count = _library.Triple(), _library.Triple()
        library.heat_solver_box(self._handle, first, count)
        return tuple(slice(first[axis], first[axis] + count[axis]) for axis in (2, 1, 0))

    @property
    def _shape(self) -> tuple[int, ...]:
        return tuple(part.stop - part.start for part in self.box)

    @property
    def faces(self) -> tuple[Field, ...]:
        """The coordinates between this rank's cells, along z, y and x."""
        faces = tuple(np.empty(count + 1) for count in self._shape)
        for axis, values in enumerate(reversed(faces)):
            library.heat_solver_faces(self._handle, axis, values.ctypes.data)
        return faces

    @property
    def temperature(self) -> Field:
        """A copy of this rank's box, NaN outside the body. Assign to it to replace it."""
        values = np.empty(self._shape)
        self._call(library.heat_solver_get_temperature, values.ctypes.data)
        return values

    @temperature.setter
    def temperature(self, values: ArrayLike) -> None:
        self._set(library.heat_solver_set_temperature, values)

    def set_power(self, density: ArrayLike) -> None:
        """W/m³ in this rank's box, which add to the case's sources from now on."""
        self._set(library.heat_solver_set_power, density)

    def _set(self, function: Any, values: ArrayLike) -> None:
        try:
            spread = np.broadcast_to(np.asarray(values, np.float64), self._shape)
        except ValueError as cause:
            raise CaseError(f"the array does not fit this rank's {self._shape}: {cause}") from None
        dense = np.ascontiguousarray(spread)
        self._call(function, dense.ctypes.data)


def solve(
    case: Case | None,
    set: Mapping[str, Any] | None = None,
    labels: ArrayLike | None = None,
    comm: Any = None,
    output: Place | None = None,
    **flags: Any,
) -> Result:
    """Solves a case, which is the path of a case file or a dict of the same keys.

    set     overrides, as of --set: {"parameters.P": 200}
    labels  integers or bool of the shape (nz, ny, nx), in place of grid.image; on each rank, all
    comm    an mpi4py communicator; by default all ranks that were launched
    output  a directory for the program's files; by default none is written
    flags   the program's, such as backend="cpu" or resume=True; and verbose=True, for its log
    """
    with Solver(case, set, labels, comm, output, **flags) as solver:
        return solver.solve()
