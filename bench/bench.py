"""Measures corscope beside its peers and no profiler. docs/performance.md has the method."""
import argparse
import tempfile
import time
from pathlib import Path

from accuracy import measure_accuracy
from async_costs import measure_async_costs
from clients import measure_clients
from costs import measure_costs
from debugger import seconds_to_ready
from inlining import measure_inlined_frames
from native_memory import measure_native_memory
from probes import time_calls
from profilers import (
    CORSCOPE,
    RUNTIME_EVENTS,
    Corscope,
    DotnetTrace,
    Profiler,
    on_cue,
    seconds_of,
    workload,
)
from reports import gate_fails, in_browser, make_large
from request_costs import measure_request_costs
from rounds import (
    Figure,
    Run,
    added,
    added_milliseconds,
    alternate,
    own,
    percent_more,
    print_cells,
    print_row,
    run,
)
from sampling import measure_sampling
from scale import measure_scale
from service import service_in, under_load
from snapshots import take_snapshot
from traces import CorscopeEvents, make_trace, print_live, time_report


def measure_events(folder: Path, rounds: int) -> None:
    """dotnet-trace gets the keywords that the four collectors use, and runs no sampler."""
    profilers = [
        Profiler(folder),
        Corscope(folder, "--gc", "--jit", "--locks", "--exceptions"),
        DotnetTrace(folder, "--providers", f"{RUNTIME_EVENTS}:0x4800000D011:5"),
    ]
    runs = alternate(profilers, rounds, lambda profiler: run(profiler, "throw-loop"))
    print_row("Events: slow-down of a loop that throws", "%", runs, percent_more("nanoseconds"))

    runs = alternate(profilers, rounds * 3, lambda profiler: run(profiler, "nothing"))
    print_row("Events: added to an empty program", " ms", runs, added_milliseconds)


def measure_probes(folder: Path, rounds: int) -> None:
    timings = [time_calls(folder, workload()) for _ in range(rounds)]

    def row(title: str, unit: str, state: str, figure: Figure) -> None:
        runs = [[Run(0, times[name]) for times in timings] for name in ("plain", state)]
        print_row(title, unit, runs, figure)

    row("Added to a call by --calls, launched", " ns", "hooked", added("add_ns"))
    row("Added to a call by --calls, attached", " ns", "calls", added("add_ns"))
    row("Added to a call that --when rejects", " ns", "when", added("add_ns"))
    row("Added to a call by watch --stats", " ns", "stats", added("add_ns"))
    row("Added to a call not chosen, launched", " ns", "hooked", added("other_ns"))
    row("Added to a call not chosen, attached", " ns", "calls", added("other_ns"))
    row("Slow-down of the method after Ctrl+C", "%", "after calls", percent_more("add_ns"))
    row("Slow-down of the method after kill -9", "%", "after when", percent_more("add_ns"))


def measure_allocations(folder: Path, rounds: int) -> None:
    """dotnet-trace records the same event as corscope, and always takes its stacks too."""
    profilers = [
        Profiler(folder),
        Corscope(folder, "--alloc"),
        DotnetTrace(folder, "--providers", f"{RUNTIME_EVENTS}:0x80000000000:4"),
    ]
    with on_cue(workload("on-cue", "allocation-loop")) as (pid, cue):

        def time_loop(profiler: Profiler) -> Run:
            with profiler.attached(pid):
                return Run(0, cue())

        *runs, live = alternate([*profilers, Corscope(folder, "--live")], rounds * 2, time_loop)
    print_row("--alloc: slow-down of a loop that allocates", "%", runs, percent_more("nanoseconds"))
    print_row("--live: the same", "%", [runs[0], live], percent_more("nanoseconds"))

    profilers = [
        Profiler(folder),
        Corscope(folder, "--alloc=exact"),
        Corscope(folder, "--alloc=exact", "--live"),
    ]
    plain, exact, both = alternate(profilers, rounds, lambda one: run(one, "allocation-loop"))
    print_row("--alloc=exact: added to an allocation", " ns", [plain, exact], added("nanoseconds"))
    print_row("The same with --live", " ns", [plain, both], added("nanoseconds"))


def measure_snapshots(folder: Path, rounds: int) -> None:
    """dotnet-gcdump stops at ten million objects, so above that we measure only corscope."""
    for millions, tools, count in (10, (True, False), rounds), (50, (True,), 3):
        program = workload("holds-tree", millions * 1_000_000)
        taken = [
            [Run(0, take_snapshot(folder, program, tool)) for tool in tools] for _ in range(count)
        ]
        ours, *others = [[one[i] for one in taken] for i in range(len(tools))]
        for title, unit, key in [
            ("pause", " ms", "pause_ms"),
            ("added to the target", " MB", "added_mb"),
            ("the command's time", " s", "seconds"),
            ("the command's memory", " MB", "tool_mb"),
            ("report's time", " s", "report_seconds"),
            ("report's memory", " MB", "report_mb"),
        ]:
            runs = [ours, ours, *(peer for peer in others if key in peer[0].result)]
            print_row(f"{millions} million objects: {title}", unit, runs, own(key))


def measure_graphs(folder: Path, rounds: int) -> None:
    """Each object refers to two others at random, so no cache helps with the large graph."""
    paths = [folder / f"graph{millions}.corscope" for millions in (1, 10)]
    for path, millions in zip(paths, (1, 10)):
        with on_cue(workload("holds-graph", millions * 1_000_000)) as (pid, _):
            seconds_of(CORSCOPE, "heap", "-p", pid, "-o", path)
    runs = []
    for _ in range(rounds):
        small, large = (seconds_of(CORSCOPE, "report", path) for path in paths)
        runs.append(Run(0, {"small": small, "large": large, "ratio": large / small}))
    print_row("Report of a random graph of 1 million", " s", [runs, runs], own("small"))
    print_row("The same of 10 million", " s", [runs, runs], own("large"))
    print_row("The second over the first", "", [runs, runs], own("ratio"))


def measure_traces(folder: Path, rounds: int) -> None:
    """dotnet-trace takes minutes over the large file, so each report is timed once."""
    for megabytes in 50, 500:
        path = folder / f"{megabytes}.nettrace"
        make_trace(path, megabytes, workload("forever", "steady", 1, 200))
        cells = ["{:.1f} s, {:.0f} MB".format(*time_report(path, tool)) for tool in (True, False)]
        print_cells(f"Report of a {megabytes} MB trace", cells)

    live = [Run(0, print_live(workload("paced-events", 200_000, 5))) for _ in range(rounds)]
    print_row("Live events printed in a second", "k", [live, live], own("rate"))
    print_cells("Of those, lost in all rounds", [str(sum(one.result["lost"] for one in live))])

    profilers = [
        Profiler(folder),
        CorscopeEvents(folder),
        CorscopeEvents(folder, "--no-activities"),
    ]
    plain, *traced = alternate(profilers, rounds, lambda one: run(one, "awaits"))
    for title, runs in zip(["with", "without"], traced):
        print_row(
            f"Added to an await, {title} activity ids", " ns", [plain, runs], added("nanoseconds")
        )


def measure_debugger(folder: Path, rounds: int) -> None:
    def row(title: str, pid: int) -> None:
        runs = [Run(0, {"ms": 1000 * seconds_to_ready(pid)}) for _ in range(rounds)]
        print_row(f"Debugger ready, {title}", " ms", [runs, runs], own("ms"))

    with on_cue(workload("on-cue", "nothing")) as (pid, _):
        row("small program", pid)
    with service_in(folder / "service") as (pid, url), under_load(url):
        time.sleep(3)
        row("loaded service", pid)


def measure_reports(folder: Path, rounds: int) -> None:
    """The peers are `go tool pprof -top` and speedscope, each given our export."""
    path = folder / "large.corscope"
    make_large(path, samples=1_000_000, methods=100_000)
    figures = [
        {
            "text": 1000 * seconds_of(CORSCOPE, "report", path),
            "html": 1000 * seconds_of(CORSCOPE, "report", path, "--format", "html"),
            "pprof": 1000 * seconds_of("go", "tool", "pprof", "-top", path.with_suffix(".pprof")),
            **in_browser("timing.js", path.with_suffix(".html")),
            **in_browser("speedscope.js", path.with_suffix(".speedscope")),
        }
        for _ in range(rounds)
    ]
    for title, unit, keys in [
        ("A million samples as text; pprof", " ms", ["text", "pprof"]),
        ("The same as a page", " ms", ["html"]),
        ("Opening 100,000 frames; speedscope", " ms", ["open", "milliseconds"]),
        ("The slowest of five zooms", " ms", ["zoom"]),
    ]:
        runs = [[Run(0, {"value": one[key]}) for one in figures] for key in keys]
        print_row(title, unit, [runs[0], *runs], own("value"))


def measure_gate(folder: Path, rounds: int) -> None:
    """Each run takes 4 s of CPU time at 250 Hz, 40% of it in the method that regresses."""
    pairs = max(rounds, 20)

    def record(name: str, extra: int) -> Path:
        path = folder / f"{name}.corscope"
        seconds_of(
            CORSCOPE, "record", "--cpu=250", "-o", path, "--", *workload("gated", 400, extra)
        )
        return path

    equal = regressed = 0
    before = record("first", 0)
    for pair in range(pairs):
        after = record(f"equal{pair}", 0)
        equal += gate_fails(before, after)
        regressed += gate_fails(before, record("slower", 30))
        before = after
    print_cells("Gate failed, for equal runs", [f"{equal} of {pairs}"])
    print_cells("Gate failed, for a method 30% slower", [f"{regressed} of {pairs}"])


PARTS = {
    "costs": measure_costs,
    "clients": measure_clients,
    "async": measure_async_costs,
    "requests": measure_request_costs,
    "sampling": measure_sampling,
    "accuracy": measure_accuracy,
    "inlining": measure_inlined_frames,
    "events": measure_events,
    "probes": measure_probes,
    "allocations": measure_allocations,
    "native": measure_native_memory,
    "snapshots": measure_snapshots,
    "graphs": measure_graphs,
    "traces": measure_traces,
    "debugger": measure_debugger,
    "reports": measure_reports,
    "gate": measure_gate,
    "scale": measure_scale,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, choices=range(2, 100), metavar="N")
    parser.add_argument("--only", choices=PARTS)
    options = parser.parse_args()
    print(
        f"{f'Median and quartiles of {options.rounds} rounds':<44}"
        + f"{'corscope':<30}dotnet-trace, or dotnet-gcdump"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name in [options.only] if options.only else PARTS:
            PARTS[name](Path(folder), options.rounds)


if __name__ == "__main__":
    main()
