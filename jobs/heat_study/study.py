"""What a study is to run, and the folder that records it.

study.json                       the settings and the points
points/cpu-auto-4/check.log      what `heat_mpi --check --json` printed
points/cpu-auto-4/run-1/         a run's output; run-1.log, what it printed
points/cpu-auto-4/run-1.status   its exit status, written last: without it, it has yet to run
"""

from __future__ import annotations

import json
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from . import grids
from .text import StudyError, count

Json = dict[str, Any]
FORMAT = 1
SWEEPING_METHODS = ("jacobi", "explicit")
CHECK, WARM_UP = "check", "warm-up"
WARM_UP_ITERATIONS = 3  # of a solve to a tolerance
LARGE_GRID_CELLS = 2**30  # where what a run needs on any grid no longer counts

NO_PROBES = "probes=null"  # nobody reads them, and a resized grid may no longer hold them
NO_OUTPUT = ["fields=false", "csv=false", "every=null", "interval=null"]


def read_json(path: Path) -> Json | None:
    """The object in a file, past whatever a launcher printed around it. None if there is none."""
    try:
        text = "\n" + path.read_text(encoding="utf-8-sig", errors="replace")
        found: Json = json.JSONDecoder().raw_decode(text, text.index("\n{") + 1)[0]
    except (OSError, ValueError, RecursionError):
        return None
    return found


@dataclass(frozen=True, order=True)
class Point:
    backend: str
    halo: str
    ranks: int

    def __str__(self) -> str:
        halo = "" if self.halo == "auto" else f", {self.halo}"
        return f"{self.backend}{halo}, {count(self.ranks, 'rank')}"


@dataclass(frozen=True)
class Launch:
    """One start of heat_mpi."""

    point: Point
    path: Path  # its output folder
    arguments: list[str]

    @property
    def log(self) -> Path:
        return self.path.with_suffix(".log")

    @property
    def status_file(self) -> Path:
        return self.path.with_suffix(".status")

    @property
    def is_timed(self) -> bool:
        return self.path.name not in (CHECK, WARM_UP)

    def exit_status(self) -> int | None:
        try:
            return int(self.status_file.read_text())
        except (OSError, ValueError):
            return None

    def answer(self) -> Json | None:
        """Its JSON, if it has run to a good end."""
        if self.path.name == CHECK:
            return read_json(self.log)
        summary = read_json(self.path / "summary.json") if self.exit_status() == 0 else None
        if summary and summary.get("status") in ("finished", "converged") and summary["steps"]:
            return summary
        return None

    def failure(self) -> str | None:
        """Why it failed, in heat_mpi's own words if it left any."""
        status = self.exit_status()
        if status is None or self.answer():
            return None
        log = self.log.read_text(encoding="utf-8", errors="replace") if self.log.exists() else ""
        lines = [line.strip() for line in log.splitlines() if line.strip("- \t")]
        summary = read_json(self.path / "summary.json") or {}
        if summary.get("status") == "not_converged":
            lines.insert(0, f"it {summary['reason']}")
        own = [line for line in lines if line.startswith(("heat_mpi: error:", "study:"))]
        return f"exit status {status}: {[*own, *lines, 'it timed no step'][0][:300]}"


@dataclass(frozen=True)
class Work:
    """What is timed. Runs compare only if all of this is the same."""

    kind: str  # strong or weak
    case_digest: str
    sets: list[str]
    extra: list[str]
    steps: int | None  # None: multigrid, to its tolerance
    threads: int | None
    method: str
    grid: Json


@dataclass
class Study:
    folder: Path
    work: Work
    case: str
    title: str
    label: str
    repeat: int
    check: bool
    warm_up: bool
    points: list[Point]
    cores: int  # of the machine that started the study
    variant: str = ""  # tells this build from another with the same back end
    commands: list[str] = field(default_factory=list)
    traits: Json = field(default_factory=dict)  # of the case: see plan_traits

    @property
    def periodic(self) -> tuple[bool, ...]:
        return tuple(self.traits.get("periodic") or [False] * 3)[: len(self.case_grid)]

    @property
    def tolerance(self) -> float:
        return float(self.traits.get("tolerance") or 0)

    @property
    def checkpoint_bytes_per_cell(self) -> float:
        return float(self.traits.get("checkpoint_bytes_per_cell") or 8)

    @property
    def a_step(self) -> str:
        return "an iteration" if self.work.method == "multigrid" else "a step"

    def describe_run(self, steps: int | None = None) -> str:
        """Of its own length, or of `steps`."""
        steps = steps or self.work.steps
        if steps is None:
            return f"one solve by multigrid to a tolerance of {self.tolerance:g}"
        return f"{count(steps, self.a_step.split()[1])} of {self.work.method}"

    @property
    def case_grid(self) -> grids.Extents:
        return tuple(self.work.grid["count"][: self.work.grid["dims"]])

    def grid_on(self, ranks: int) -> grids.Extents:
        if self.work.kind == "strong":
            return self.case_grid
        return grids.stacked(self.case_grid, grids.weak_split(self.case_grid, ranks))

    def point_folder(self, point: Point) -> Path:
        return self.folder / "points" / f"{point.backend}-{point.halo}-{point.ranks}"

    def _solve(self, point: Point, name: str, steps: int | None) -> Launch:
        # The method is named because giving `steps` would change a case's default one.
        sets = [*self.work.sets, f"solve.method={self.work.method}"]
        sets += [f"solve.steps={steps}"] if steps else []
        sets += [NO_PROBES, *(f"output.{setting}" for setting in NO_OUTPUT)]
        options = ["--backend", point.backend, "--halo", point.halo, *self.work.extra]
        if self.work.kind == "weak":
            sets += _resized(self.work.grid, self.grid_on(point.ranks))
            options += [
                "--split",
                "x".join(map(str, grids.weak_split(self.case_grid, point.ranks))),
            ]
        path = self.point_folder(point) / name
        options += ["--checkpoint-every", "never", "--quiet", "--overwrite", "--output", str(path)]
        return Launch(point, path, [self.case, *set_options(sets), *options])

    def check_launch(self, point: Point) -> Launch:
        arguments = ["--check", "--json", "--backend", point.backend]
        return Launch(point, self.point_folder(point) / CHECK, arguments)

    def warm_up_launch(self, point: Point) -> Launch:
        steps = max(self.work.steps // 4, 1) if self.work.steps else WARM_UP_ITERATIONS
        return self._solve(point, WARM_UP, steps)

    def timed_launches(self, point: Point) -> list[Launch]:
        return [self._solve(point, f"run-{n + 1}", self.work.steps) for n in range(self.repeat)]

    def remaining(self, point: Point) -> list[Launch]:
        """What a point has yet to run. What failed is tried again."""
        timed = [launch for launch in self.timed_launches(point) if not launch.answer()]
        check = self.check_launch(point)
        return [
            *([check] if self.check and not check.answer() else []),
            *([self.warm_up_launch(point)] if self.warm_up and timed else []),
            *timed,
        ]

    def save(self) -> None:
        record = {"format": FORMAT, **asdict(self)}
        del record["folder"]
        draft = self.folder / "study.json.tmp"
        draft.write_text(json.dumps(record, indent=1) + "\n")
        draft.replace(self.folder / "study.json")

    def continue_from(self, earlier: Study) -> None:
        """Takes over the points of the study that is in the folder already."""
        for key, value in asdict(self.work).items():
            if getattr(earlier.work, key) != value:
                what = "case file" if key == "case_digest" else key
                raise StudyError(
                    f"{self.folder} holds a study that differs in its {what}: "
                    "give the same settings to go on with it, or another --output"
                )
        self.points = sorted({*self.points, *earlier.points})
        self.repeat = max(self.repeat, earlier.repeat)
        self.label = self.label or earlier.label
        self.variant = self.variant or earlier.variant
        self.commands = list(dict.fromkeys(earlier.commands + self.commands))


def load(folder: Path) -> Study:
    record = read_json(folder / "study.json")
    if record is None or record.pop("format", None) != FORMAT:
        raise StudyError(f"{folder} holds no study: it has no readable study.json")
    try:
        record["work"] = Work(**record["work"])
        record["points"] = [Point(**point) for point in record["points"]]
        return Study(folder.resolve(), **record)
    except (KeyError, TypeError) as error:
        raise StudyError(f"{folder / 'study.json'} is damaged: {error}") from None


def _resized(grid: Json, extents: Sequence[int]) -> list[str]:
    """The settings that give a grid other extents, at the same spacing."""
    if "narrowest" in grid:
        raise StudyError("a graded or fitted grid cannot grow with the ranks: scale it strongly")
    spacing = grid["spacing"][: grid["dims"]]
    unrefined = ["grid.refine=null"] if "refine" in grid else []
    return [f"grid.{grid['type']}={list(extents)}", f"grid.spacing={spacing}", *unrefined]


def set_options(sets: list[str]) -> list[str]:
    return [word for setting in sets for word in ("--set", setting)]


def plan(executable: str, arguments: list[str], environment: dict[str, str]) -> Json:
    """What heat_mpi makes of a case on this node. It solves nothing, and needs no launcher."""
    done = subprocess.run(
        [executable, *arguments, "--plan", "1", "--json"],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    try:
        found: Json = json.loads(done.stdout)
    except ValueError:
        raise StudyError(done.stderr.strip() or f"{executable} printed no plan") from None
    return found


def plan_traits(
    executable: str, arguments: list[str], environment: dict[str, str], own: Json
) -> Json:
    """What a prediction needs to know of a case, whose plan is `own`."""
    grid, large = own["case"]["grid"], own
    if own["case"]["cells"] < LARGE_GRID_CELLS:
        extents = [round(LARGE_GRID_CELLS ** (1 / grid["dims"]))] * grid["dims"]
        with suppress(StudyError):  # an image or a graded grid has its own size
            large = plan(executable, arguments + set_options(_resized(grid, extents)), environment)
    cells = large["case"]["cells"]
    return {
        **{key: own["case"].get(key) for key in ("periodic", "tolerance")},
        "bytes_per_cell": large["bytes_per_rank"] / cells,
        "checkpoint_bytes_per_cell": large.get("disk", {}).get("checkpoint_bytes", 0) / cells,
    }
