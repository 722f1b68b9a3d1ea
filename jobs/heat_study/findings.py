"""What a study shows, in sentences."""

from __future__ import annotations

from collections.abc import Sequence

from .results import Result, Series
from .study import SWEEPING_METHODS
from .text import count, percent

GOOD_EFFICIENCY = 0.8
ROUND_OFF = 1e-9
ERROR_PER_RESIDUAL = 100  # a residual understates the error by up to the condition number


def _costs(result: Result) -> dict[str, float]:
    """Rank-seconds for each cell update, by cause.

    Ranks wait for the slowest in the exchange and the reduction. That wait is the imbalance's.
    """
    compute, halo, reduce = result.part("compute"), result.part("halo"), result.part("reduce")
    waiting = min(result.part("compute", "max") - compute, halo + reduce)
    own = 1 - waiting / (halo + reduce) if halo + reduce else 0
    seconds = {
        "compute": compute,
        "imbalance between ranks": waiting,
        "the exposed halo exchange": halo * own,
        "the global reduction": reduce * own,
    }
    updates = result.summary["cells"] * result.summary["steps"]
    return {cause: value * result.ranks / updates for cause, value in seconds.items()}


def limit(base: Result, result: Result) -> str:
    """The cause whose cost has grown most since the baseline."""
    if result.sharing:
        return f"that ranks share {result.sharing}"
    before, after = _costs(base), _costs(result)
    cause = max(after, key=lambda name: after[name] - before[name])
    if cause != "compute":
        return cause
    if base.limits and result.limits:
        kept = (result.limits[0] / result.ranks) / (base.limits[0] / base.ranks)
        if kept < 0.9:
            return f"shared memory bandwidth (a rank's copy rate falls to {percent(kept)})"
    return "slower computation of each cell (smaller blocks, or caches and clocks that are shared)"


def verdict(series: Series) -> str:
    good = series.good
    if len(good) < 2:
        return "An efficiency needs two rank counts that ran."
    below = [result for result in good if series.efficiency(result).median < GOOD_EFFICIENCY]
    worst = below[0] if below else good[-1]
    share = series.efficiency(worst).median
    opening = f"Efficiency stays above {percent(GOOD_EFFICIENCY)} up to"
    if below:
        fall = f"on {worst.ranks} it is {percent(share)}, and what limits it is"
        held = good[good.index(worst) - 1]
        if held is good[0]:
            opening = f"Efficiency falls below {percent(GOOD_EFFICIENCY)} beyond"
        return f"{opening} {count(held.ranks, 'rank')}; {fall} {limit(good[0], worst)}."
    loss = "nothing limits it yet" if share >= 1 else f"the chief loss is {limit(good[0], worst)}"
    return (
        f"{opening} {worst.ranks} ranks, the most that ran; there it is {percent(share)}, "
        f"and {loss}."
    )


def agreement(study_series: Sequence[Series]) -> tuple[bool, str] | None:
    """Whether all runs of one strong study have the same answer. None if there is no telling."""
    runs = [run for series in study_series for result in series.good for run in result.runs]
    work = study_series[0].study.work
    if work.kind != "strong" or len(runs) < 2:
        return None
    first_launch, first = runs[0]
    if work.method in SWEEPING_METHODS:
        odd = [launch for launch, summary in runs if summary["checksum"] != first["checksum"]]
        what, good = "checksum", f"All {len(runs)} runs have the checksum {first['checksum']}."
    else:
        residual = max(summary["residual"] or 0 for _, summary in runs)
        expected = first["temperature"]
        size = max(abs(expected["min"]), abs(expected["max"]))
        allowed = max(ROUND_OFF, ERROR_PER_RESIDUAL * residual) * size
        odd = [
            launch
            for launch, summary in runs
            if any(abs(summary["temperature"][key] - expected[key]) > allowed for key in expected)
        ]
        what, good = "temperature", f"All {len(runs)} runs agree in temperature to {allowed:.1g}."
    if not odd:
        return True, good
    points = "; ".join(dict.fromkeys(str(launch.point) for launch in odd))
    return (
        False,
        f"The answers disagree: the {what} on {points} is not that on {first_launch.point}.",
    )
