"""Heat conduction on CPUs and clusters of GPUs.

>>> result = heat_mpi.solve("case.yaml", set={"parameters.P": 200})
>>> result.summary["temperature"]["max"], result.temperature.shape
"""

from . import _library
from .errors import CaseError, HeatWarning, SolverError
from .result import Result
from .solver import Solver, solve

__all__ = ["CaseError", "HeatWarning", "Result", "Solver", "SolverError", "solve"]
__version__: str = _library.library.heat_version().decode()
