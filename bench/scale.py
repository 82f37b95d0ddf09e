"""How costs grow, from a usual size to ten times that."""
import subprocess
import sys
import time
from pathlib import Path
from subprocess import DEVNULL

from profilers import CORSCOPE, Corscope, Figures, on_cue, seconds_of, workload
from reports import TESTS
from rounds import Run, own, print_cells, print_row
from service import cpu_seconds, kilobytes
from snapshots import run_measured

# Threads, methods and samples.
SIZES = (200, 20_000, 1_000_000), (2_000, 200_000, 10_000_000)


def cost_of_attaching(folder: Path, pid: int) -> Figures:
    """The process is idle, so all of its CPU time is the agent's."""
    brief = Corscope(folder).record("-p", str(pid), "-d", "1ms")
    figures = {"attach": 1000 * seconds_of(*brief)}
    figures["stack"] = 1000 * seconds_of(CORSCOPE, "stack", "-p", pid)
    for collector in "--cpu", "--wall":
        with Corscope(folder, collector).attached(pid):
            before = cpu_seconds(pid)
            time.sleep(2)
            figures[collector] = 100 * (cpu_seconds(pid) - before) / 2
    return figures


def cost_of_reading(path: Path) -> Figures:
    figures = {}
    for name in "text", "html", "pprof":
        command = [CORSCOPE, "report", str(path), "--format", name, "-o", f"{path}.out"]
        figures[name], figures[f"{name}_mb"] = run_measured(command)
    return figures


def measure_size(folder: Path, rounds: int, threads: int, methods: int, samples: int) -> list[Run]:
    with on_cue(workload("many", threads, methods)) as (pid, _):
        Path(f"/proc/{pid}/clear_refs").write_text("5")
        resident = kilobytes(pid, "VmRSS")
        attaches = [cost_of_attaching(folder, pid) for _ in range(rounds)]
        added = {"added_mb": (kilobytes(pid, "VmHWM") - resident) / 1024}
    path = folder / "large.corscope"
    writer = [sys.executable, TESTS / "e2e" / "large_recording.py", path, samples, methods, threads]
    subprocess.run(list(map(str, writer)), check=True, stdout=DEVNULL)
    return [Run(0, one | added | cost_of_reading(path)) for one in attaches]


def measure_scale(folder: Path, rounds: int) -> None:
    runs = [measure_size(folder, min(rounds, 3), *size) for size in SIZES]
    print_cells("Threads, methods and samples", [str(size) for size in SIZES])
    for title, unit, key in [
        ("The shortest attach", " ms", "attach"),
        ("stack", " ms", "stack"),
        ("The agent's share of a core, --cpu", "%", "--cpu"),
        ("The same, --wall", "%", "--wall"),
        ("Memory added to the target", " MB", "added_mb"),
        ("The text report", " s", "text"),
        ("Its memory", " MB", "text_mb"),
        ("The page", " s", "html"),
        ("Its memory", " MB", "html_mb"),
        ("pprof", " s", "pprof"),
        ("Its memory", " MB", "pprof_mb"),
    ]:
        print_row(title, unit, [runs[0], *runs], own(key))
