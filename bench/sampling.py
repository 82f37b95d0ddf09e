"""What the CPU and wall-clock samplers cost."""
import json
import os
import subprocess
import time
from pathlib import Path
from subprocess import PIPE

from profilers import CORSCOPE, ENVIRONMENT, Corscope, DotnetTrace, Profiler, workload
from rounds import (
    Run,
    added,
    added_memory,
    added_milliseconds,
    alternate,
    percent_more,
    print_cells,
    print_row,
    run,
)
from service import WARM_UP_SECONDS, load, service_in, under_load

COARSE_CLOCK = 6  # Linux advances it once a tick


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
    with service_in(profiler.folder / "service") as (pid, url):
        with under_load(url):
            time.sleep(2.5)
            seconds = profiler.attach(pid)
    return Run(seconds, {})


def bytes_a_sample(folder: Path) -> float:
    """Measures the second minute, when the recording already has most names and stacks."""
    profiler = Corscope(folder)
    profiler.output.unlink(missing_ok=True)
    with service_in(folder / "service") as (pid, url):
        load(url, WARM_UP_SECONDS)
        with profiler.attached(pid):
            load(url, 60)
            size = profiler.output.stat().st_size
            load(url, 60)
    report = [CORSCOPE, "report", str(profiler.output), "--last", "60s", "--format", "json"]
    samples: int = json.loads(subprocess.check_output(report))["samples"]
    return (profiler.output.stat().st_size - size) / samples


def measure_sampling(folder: Path, rounds: int) -> None:
    profilers = [kind(folder) for kind in (Profiler, Corscope, DotnetTrace)]
    runs = alternate(profilers, rounds, lambda profiler: run(profiler, "mix", 25))
    print_row("Slow-down, mixed work", "%", runs, percent_more("seconds"))

    for busy, idle in [(1, 0), (1, 200), (len(os.sched_getaffinity(0)), 200)]:
        runs = alternate(profilers, rounds, lambda profiler: run(profiler, "steady", busy, idle))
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
        added_milliseconds,
    )

    walls = [profilers[0], Corscope(folder, "--wall"), profilers[2]]
    runs = alternate(walls, rounds, lambda profiler: run(profiler, "steady", 1, 200))
    print_row("Slow-down of --wall, 1 busy and 200 idle", "%", runs, percent_more("seconds"))

    runs = alternate(profilers, rounds, run_after_attach)
    print_row("Slow-down once the tool has left", "%", runs, percent_more("seconds"))

    ticks = round(1 / time.clock_getres(COARSE_CLOCK))
    tops = [profilers[0], Corscope(folder, f"--cpu={ticks}")]
    runs = alternate(tops, rounds, lambda profiler: run(profiler, "interruptions", ticks))
    print_row("A sample of 30 frames", " µs", runs, added("microseconds"))
    for rate in 1000, 10_000:
        fast = [profilers[0], Corscope(folder, f"--cpu={rate}")]
        runs = alternate(fast, rounds, lambda profiler: run(profiler, "steady", 1, 0))
        print_row(f"Slow-down at {rate:,} Hz, 1 busy thread", "%", runs, percent_more("seconds"))
    print_cells("On disk for a sample, loaded service", [f"{bytes_a_sample(folder):.1f} bytes"])

    # dotnet-trace's file does not tell when its first sample came, so we measure only corscope.
    services = [run_service(profilers[1]) for _ in range(rounds)]
    print_row(
        "Command to first sample, loaded service",
        " ms",
        [services, services],
        lambda one, _: 1000 * one.wall_seconds,
    )
