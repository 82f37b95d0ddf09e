"""The main table: what each collector, and each peer, costs an ASP.NET Core service."""
import contextlib
import os
import signal
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE

from profilers import (
    PERF_MAP,
    RUNTIME_EVENTS,
    Corscope,
    DotnetTrace,
    Figures,
    Perf,
    Profiler,
    seconds_of,
)
from rounds import Figure, Run, added, alternate, own, percent_more, spread
from service import (
    PATH,
    SERVICE,
    WARM_UP_SECONDS,
    Load,
    cpu_seconds,
    kilobytes,
    load,
    on_core,
    service_in,
    under_load,
)

TOGETHER = "--cpu --alloc --locks --exceptions --gc"
EVENTS = "--gc --jit --locks --exceptions"
COLLECTORS = "--cpu --cpu=250 --wall --wall=1000 --alloc --live --exceptions --gc --jit --locks"
# By default the GC sizes generation 0 by the processor's cache, which would hide other memory use.
SMALL_HEAP = {"DOTNET_gcServer": "0", "DOTNET_GCgen0size": "400000"}
# The thread pool's search for its best size moves throughput by more than most collectors do.
STEADY = ["DOTNET_HillClimbing_Disable=1", "DOTNET_GCgen0size=1000000"]
SETTLING_SECONDS = 2  # one for attaching, and one for naming the first samples
WINDOW_SECONDS = 2.5

COLUMNS: list[tuple[str, str, Figure]] = [
    ("Throughput", "%", own("throughput")),
    ("p99 latency", "%", percent_more("p99")),
    ("Memory, MB", "", added("peak_mb")),
    ("Start-up, ms", "", added("start_ms")),
    ("File, KB", "", own("file_kb")),
    ("Report, ms", "", own("report_ms")),
]


def contenders(folder: Path) -> dict[str, Profiler]:
    """The second unprofiled run shows how much two runs differ by chance."""
    events = f"{RUNTIME_EVENTS}:0xC000000C001:4"
    return {
        "Nothing": Profiler(folder),
        "Nothing, again": Profiler(folder),
        **{f"`{option}`": Corscope(folder, option) for option in COLLECTORS.split()},
        **{f"`{options}`": Corscope(folder, *options.split()) for options in (EVENTS, TOGETHER)},
        "dotnet-trace, 1,000 Hz": DotnetTrace(folder),
        "The same with those events": DotnetTrace(
            folder, *DotnetTrace.usual, "--providers", events
        ),
        "`perf record -g`, 4,000 Hz": Perf(folder),
        "The same at 100 Hz": Perf(folder, "-F", "100"),
    }


def efficiency(loads: list[Load], pids: list[list[int]]) -> float:
    """The first service's requests per second of CPU time, divided by the second's."""

    def counters() -> list[float]:
        return [one.requests() for one in loads] + [sum(map(cpu_seconds, some)) for some in pids]

    before = counters()
    time.sleep(WINDOW_SECONDS)
    done, twin_done, cpu, twin_cpu = (b - a for a, b in zip(before, counters()))
    return done / cpu / (twin_done / twin_cpu)


def attached(profiler: Profiler, service: tuple[int, str], twin: tuple[int, str]) -> Figures:
    """The unprofiled twin runs on the same core at the same time, so noise affects both alike."""
    with contextlib.ExitStack() as stack:

        def load_both() -> list[Load]:
            return [stack.enter_context(under_load(url)) for _, url in (service, twin)]

        loads = load_both()
        time.sleep(0.3)
        plain = efficiency(loads, [[service[0]], [twin[0]]])
        tools = stack.enter_context(profiler.attached(service[0]))
        time.sleep(SETTLING_SECONDS - bool(tools))
        profiled = efficiency(loads, [[service[0], *tools], [twin[0]]])
        figures = {"throughput": 100 * (profiled / plain - 1)}
        for one in loads:
            one.end()
        ours, twins = load_both()
        time.sleep(2)
        figures["p99"] = ours.end() / twins.end()
    figures["file_kb"] = profiler.output.stat().st_size / 1000 if tools else 0
    figures["report_ms"] = 1000 * seconds_of(*profiler.report_command()) if tools else 0
    return figures


def runtime_under(pid: int) -> int:
    """The pid of the .NET process: this one, or its child if a tool launched it."""
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in listing.read_text().split():
            if Path(f"/proc/{child}/comm").read_text() == "dotnet\n":
                return int(child)
    return pid


def launched(profiler: Profiler) -> Figures:
    start = time.perf_counter()
    with subprocess.Popen(
        profiler.wrap(SERVICE),
        cwd=profiler.folder / "service",
        env={**os.environ, **SMALL_HEAP},
        text=True,
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=DEVNULL,
    ) as tool:
        assert tool.stdout
        url = next(line for line in tool.stdout if line.startswith("http:")).strip() + PATH
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).close()
        figures = {"start_ms": 1000 * (time.perf_counter() - start)}
        pid = runtime_under(tool.pid)
        load(url, 1)
        figures["peak_mb"] = kilobytes(pid, "VmHWM") / 1024
        os.kill(pid, signal.SIGTERM)
        tool.communicate()
    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    return figures


@contextlib.contextmanager
def warm_twins(folder: Path, *variables: str, path: str = PATH) -> Iterator[list[tuple[int, str]]]:
    with contextlib.ExitStack() as stack:
        twins = [
            stack.enter_context(
                service_in(folder, *on_core(0), *PERF_MAP, *STEADY, *variables, path=path)
            )
            for _ in range(2)
        ]
        for pid, _ in twins:
            stack.callback(Path(f"/tmp/perf-{pid}.map").unlink)
        with under_load(twins[0][1]), under_load(twins[1][1]):
            time.sleep(WARM_UP_SECONDS)
        yield twins


def measure_costs(folder: Path, rounds: int) -> None:
    profilers = contenders(folder)
    tools = list(profilers.values())
    with warm_twins(folder / "service") as twins:
        runs = alternate(tools, rounds, lambda tool: Run(0, attached(tool, *twins)))
    # Measure launches separately: work left over from a load test would slow the next launch.
    for of_tool, launches in zip(runs, alternate(tools, rounds, lambda one: Run(0, launched(one)))):
        for run, launch in zip(of_tool, launches):
            run.result |= launch.result
    print("| |", " | ".join(title for title, _, _ in COLUMNS), "|")
    print("|---" * (len(COLUMNS) + 1) + "|")
    for name, profiled in list(zip(profilers, runs))[1:]:
        cells = [spread(unit, profiled, runs[0], figure) for _, unit, figure in COLUMNS]
        print("|", " | ".join([name, *cells]), "|", flush=True)
