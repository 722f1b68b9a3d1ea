"""A result in matplotlib."""

from itertools import combinations
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from .result import Result

_MOST_STRETCH = 8  # of a slice that is drawn to scale


def _names(result: Result) -> str:
    """Of the array's three axes."""
    coordinates = result.summary["grid"].get("coordinates", "cartesian")
    return "zyx" if coordinates == "cartesian" else " zr"


def _draw_slice(result: Result, panel: Any, up: int, across: int, through: Any) -> Any:
    names, values = _names(result), result.temperature
    normal = 3 - up - across
    xs, ys = result.faces[across], result.faces[up]
    mesh = panel.pcolormesh(xs, ys, values.take(through[normal], normal), cmap="inferno")
    mesh.set_clim(np.nanmin(values), np.nanmax(values))
    is_to_scale = 1 / _MOST_STRETCH <= np.ptp(xs) / np.ptp(ys) <= _MOST_STRETCH
    notes = [] if is_to_scale else ["not to scale"]
    if values.shape[normal] > 1:
        notes.insert(0, f"{names[normal]} = {result.centres[normal][through[normal]]:.4g} m")
    panel.set(xlabel=f"{names[across]} (m)", ylabel=f"{names[up]} (m)", title=", ".join(notes))
    panel.set_aspect("equal" if is_to_scale else "auto")
    return mesh


def draw(result: Result) -> Figure:
    values = result.temperature
    if not np.isfinite(values).any():
        raise ValueError("this rank has no cell of the body to draw")
    axes = [axis for axis in range(3) if values.shape[axis] > 1] or [2]
    planes = list(combinations(axes, 2))[::-1]
    count = max(len(planes), 1)
    figure, (panels,) = plt.subplots(
        1, count, squeeze=False, figsize=(2 + 4 * count, 4.5), layout="constrained"
    )
    figure.suptitle(result.summary.get("title", "").replace("$", r"\$"))
    if planes:
        hottest = np.unravel_index(np.nanargmax(values), values.shape)
        meshes = [
            _draw_slice(result, panel, *plane, hottest) for panel, plane in zip(panels, planes)
        ]
        figure.colorbar(meshes[0], ax=panels, label="Temperature")
    else:
        panels[0].plot(result.centres[axes[0]], values.ravel())
        panels[0].set(xlabel=f"{_names(result)[axes[0]]} (m)", ylabel="Temperature")
    return figure
