"""What a snapshot of the heap costs the target, and what reading it costs the tool."""
import subprocess
import sys
from pathlib import Path

from profilers import CORSCOPE, Figures, on_cue
from service import kilobytes

# A child's peak memory starts at its parent's, so a small process of its own starts each command.
MEASURER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
start = time.perf_counter()
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""


def run_measured(command: list[str]) -> tuple[float, float]:
    """Runs a command, and returns its time in seconds and its peak memory in megabytes."""
    measurer = [sys.executable, "-S", "-c", MEASURER]
    seconds, megabytes = subprocess.check_output([*measurer, *command]).split()
    return float(seconds), float(megabytes)


def take_snapshot(folder: Path, program: list[str], by_corscope: bool) -> Figures:
    """`program` holds a heap, and prints at each cue how long it has been paused."""
    output = folder / ("run.corscope" if by_corscope else "run.gcdump")
    output.unlink(missing_ok=True)
    tool = [CORSCOPE, "heap"] if by_corscope else ["dotnet-gcdump", "collect"]
    with on_cue(program) as (pid, cue):
        Path(f"/proc/{pid}/clear_refs").write_text("5")
        resident = kilobytes(pid, "VmRSS")
        seconds, tool_mb = run_measured([*tool, "-p", str(pid), "-o", str(output)])
        figures = {"seconds": seconds, "tool_mb": tool_mb}
        figures["added_mb"] = (kilobytes(pid, "VmHWM") - resident) / 1024
        figures["pause_ms"] = cue()["paused_ns"] / 1e6
    if by_corscope:
        report = [CORSCOPE, "report", str(output)]
        figures["report_seconds"], figures["report_mb"] = run_measured(report)
    return figures
