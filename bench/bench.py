"""Measures corscope beside dotnet-trace and no profiler. docs/performance.md has the method."""
import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from typing import Any, Callable

from profilers import BUILD, Corscope, CorscopeWall, DotnetTrace, Profiler

PROGRAMS = BUILD / "programs"
ENVIRONMENT = {**os.environ, "WORKLOADS_FILES": str(PROGRAMS / "files")}


@dataclass
class Run:
    wall_seconds: float
    result: dict[str, Any]  # what the workload printed about itself
    misplaced: float = 0
    leaf_share: float = 0


def workload(*arguments: object) -> list[str]:
    return ["dotnet", str(PROGRAMS / "portable" / "Workloads.dll"), *map(str, arguments)]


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


def run_after_attach(profiler: Profiler) -> Run:
    """Attaches for a moment, and times the work that the process does afterwards."""
    command = workload("on-cue", "steady", 1, 200)
    with subprocess.Popen(command, env=ENVIRONMENT, text=True, stdin=PIPE, stdout=PIPE) as target:
        assert target.stdout
        target.stdout.readline()
        profiler.attach(target.pid)
        return Run(0, json.loads(target.communicate("\n")[0].splitlines()[0]))


def run_service(profiler: Profiler) -> Run:
    """Attaches to an ASP.NET Core service under load, and notes when the first sample came."""
    command = ["dotnet", str(PROGRAMS / "service" / "Service.dll")]
    with subprocess.Popen(command, cwd=profiler.folder, text=True, stdout=PIPE) as service:
        assert service.stdout
        url = service.stdout.readline().strip() + "/orders/20"
        with subprocess.Popen(["wrk", "-t1", "-c8", "-d4", url], stdout=subprocess.DEVNULL):
            time.sleep(2.5)
            seconds = profiler.attach(service.pid)
        service.terminate()
    return Run(seconds, {})


def run_mix(profiler: Profiler) -> Run:
    """Time asleep is left out, since dotnet-trace's sampler does not claim to show CPU alone."""
    mix = run(profiler, "mix", 25)
    truth = {f"Workloads.Mix.{part}": cost for part, cost in mix.result["parts"].items()}
    del truth["Workloads.Mix.Sleeps"]
    stacks = {
        stack: weight
        for stack, weight in profiler.stacks().items()
        if "Workloads.Mix.Run" in stack and "Workloads.Mix.Sleeps" not in stack
    }
    total = sum(stacks.values())
    if total:

        def share(name: str) -> float:
            return sum(weight for stack, weight in stacks.items() if name in stack) / total

        mix.misplaced = sum(
            max(0, cost / sum(truth.values()) - share(part)) for part, cost in truth.items()
        )
        mix.leaf_share = share("Workloads.Mix.Leaf")
    return mix


def alternate(
    profilers: list[Profiler], rounds: int, measure: Callable[[Profiler], Run]
) -> list[list[Run]]:
    """Each profiler's runs, by round. The order rotates, so that drift favours none."""
    runs: list[list[Run]] = [[] for _ in profilers]
    for turn in range(rounds * len(profilers)):
        index = (turn + turn // len(profilers)) % len(profilers)
        runs[index].append(measure(profilers[index]))
    return runs


def print_row(
    title: str, unit: str, runs: list[list[Run]], figure: Callable[[Run, Run], float]
) -> None:
    """`figure` takes a profiled run and the same round's plain one."""
    cells = []
    for profiled in runs[1:]:
        values = [figure(one, plain) for one, plain in zip(profiled, runs[0])]
        low, middle, high = statistics.quantiles(values, n=4, method="inclusive")
        cells.append(f"{middle:.1f}{unit} ({low:.1f} to {high:.1f})")
    print(f"{title:<44}" + "".join(f"{cell:<30}" for cell in cells), flush=True)


def percent_more(key: str) -> Callable[[Run, Run], float]:
    return lambda one, plain: 100 * (float(one.result[key]) / float(plain.result[key]) - 1)


def added_memory(one: Run, plain: Run) -> float:
    return (int(one.result["peak_kb"]) - int(plain.result["peak_kb"])) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, choices=range(2, 100), metavar="N")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        profilers = [kind(Path(folder)) for kind in (Profiler, Corscope, DotnetTrace)]
        print(
            f"{f'Median and quartiles of {rounds} rounds':<44}"
            + "".join(f"{p.name:<30}" for p in profilers[1:])
        )

        runs = alternate(profilers, rounds, run_mix)
        print_row("Misplaced share, mixed work", "%", runs, lambda one, _: 100 * one.misplaced)
        print_row(
            "Share seen in its tiny leaf method", "%", runs, lambda one, _: 100 * one.leaf_share
        )
        print_row("Slow-down, mixed work", "%", runs, percent_more("seconds"))

        for busy, idle in [(1, 0), (1, 200), (len(os.sched_getaffinity(0)), 200)]:
            runs = alternate(
                profilers, rounds, lambda profiler: run(profiler, "steady", busy, idle)
            )
            print_row(
                f"Slow-down, {busy} busy and {idle} idle threads",
                "%",
                runs,
                percent_more("seconds"),
            )
        print_row("Memory added to the target in that", " MB", runs, added_memory)

        runs = alternate(profilers, rounds * 3, lambda profiler: run(profiler, "nothing"))
        print_row(
            "Added to an empty program, start to exit",
            " ms",
            runs,
            lambda one, plain: 1000 * (one.wall_seconds - plain.wall_seconds),
        )

        walls = [profilers[0], CorscopeWall(Path(folder)), profilers[2]]
        runs = alternate(walls, rounds, lambda profiler: run(profiler, "steady", 1, 200))
        print_row("Slow-down of --wall, 1 busy and 200 idle", "%", runs, percent_more("seconds"))

        runs = alternate(profilers, rounds, run_after_attach)
        print_row("Slow-down once the tool has left", "%", runs, percent_more("seconds"))

        # dotnet-trace's file does not tell when its first sample came, so corscope stands alone.
        services = [run_service(profilers[1]) for _ in range(rounds)]
        print_row(
            "Command to first sample, loaded service",
            " ms",
            [services, services],
            lambda one, _: 1000 * one.wall_seconds,
        )


if __name__ == "__main__":
    main()
