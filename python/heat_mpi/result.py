"""What a solve gives."""

import csv
import io
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Field = NDArray[np.float64]


def read_history(text: str) -> dict[str, NDArray[Any]]:
    """The columns of history.csv, less the quote that keeps a spreadsheet from running a name."""
    header, *rows = csv.reader(io.StringIO(text))
    table = np.array([[cell or "nan" for cell in row] for row in rows], np.float64)
    names = [re.sub(r"^'(?=[=+@-])", "", name) for name in header]
    columns: dict[str, NDArray[Any]] = dict(zip(names, table.reshape(-1, len(names)).T))
    return {**columns, "step": columns["step"].astype(np.int64)}


@dataclass(frozen=True, eq=False)
class Result:
    summary: dict[str, Any] = field(repr=False)
    """The dict of summary.json."""
    temperature: Field = field(repr=False)
    """This rank's box, indexed z, y, x. NaN outside the body."""
    history: dict[str, NDArray[Any]] = field(repr=False)
    """The columns of history.csv, by name."""
    box: tuple[slice, ...]
    """Where `temperature` lies in an array of the whole grid."""
    faces: tuple[Field, ...] = field(repr=False)
    """The coordinates between its cells, along z, y and x."""

    @property
    def centres(self) -> tuple[Field, ...]:
        """The coordinates of its cells, along z, y and x."""
        return tuple((faces[1:] + faces[:-1]) / 2 for faces in self.faces)

    def plot(self) -> "Figure":
        """Draws this rank's box: a curve, a map, or three slices through its hottest point."""
        try:
            from ._plot import draw
        except ModuleNotFoundError as cause:
            raise ModuleNotFoundError(
                f"plot() needs matplotlib: {cause}", name=cause.name
            ) from None
        return draw(self)
