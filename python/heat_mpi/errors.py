"""What the module raises."""


class CaseError(ValueError):
    """Bad input. Nothing was computed or overwritten."""


class SolverError(RuntimeError):
    """A failure while running: a value that is not finite, the device, the disk or MPI."""


class HeatWarning(UserWarning):
    """What the program would print as a warning, and a solve that did not converge."""
