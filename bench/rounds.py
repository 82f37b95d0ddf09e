"""Takes turns between profilers, and prints medians with their quartiles."""
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from profilers import ENVIRONMENT, Profiler, workload


@dataclass
class Run:
    wall_seconds: float
    result: dict[str, Any]  # what the workload printed about itself


# Computes a figure from a profiled run and the same round's unprofiled run.
Figure = Callable[[Run, Run], float]


def run(profiler: Profiler, *arguments: object) -> Run:
    start = time.perf_counter()
    output = subprocess.run(
        profiler.wrap(workload(*arguments)),
        env=ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    wall_seconds = time.perf_counter() - start
    printed = [line for line in output.splitlines() if line.startswith("{")]
    return Run(wall_seconds, json.loads(printed[0]) if printed else {})


def alternate(
    profilers: list[Profiler], rounds: int, measure: Callable[[Profiler], Run]
) -> list[list[Run]]:
    """Each profiler's runs, by round. The order rotates, so that drift favours none."""
    runs: list[list[Run]] = [[] for _ in profilers]
    for turn in range(rounds * len(profilers)):
        index = (turn + turn // len(profilers)) % len(profilers)
        runs[index].append(measure(profilers[index]))
    return runs


def print_cells(title: str, cells: list[str]) -> None:
    print(f"{title:<44}" + "".join(f"{cell:<30}" for cell in cells), flush=True)


def spread(unit: str, runs: list[Run], plain: list[Run], figure: Figure, digits: int = 1) -> str:
    values = [figure(*pair) for pair in zip(runs, plain)]
    low, middle, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{middle:.{digits}f}{unit} ({low:.{digits}f} to {high:.{digits}f})"


def print_row(title: str, unit: str, runs: list[list[Run]], figure: Figure) -> None:
    print_cells(title, [spread(unit, profiled, runs[0], figure) for profiled in runs[1:]])


def percent_more(key: str) -> Figure:
    return lambda one, plain: 100 * (float(one.result[key]) / float(plain.result[key]) - 1)


def own(key: str) -> Figure:
    return lambda one, _: float(one.result[key])


def added(key: str) -> Figure:
    return lambda one, plain: float(one.result[key]) - float(plain.result[key])


def added_memory(one: Run, plain: Run) -> float:
    return (int(one.result["peak_kb"]) - int(plain.result["peak_kb"])) / 1024


def added_milliseconds(one: Run, plain: Run) -> float:
    return 1000 * (one.wall_seconds - plain.wall_seconds)
