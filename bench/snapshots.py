"""What a snapshot of the heap costs the target, and what reading it costs the tool."""
import os
import subprocess
import time
from pathlib import Path
from subprocess import DEVNULL

from profilers import CORSCOPE, Figures, on_cue
from service import kilobytes


def run_measured(command: list[str]) -> tuple[float, float]:
    """Runs a command, and returns its time in seconds and its peak memory in megabytes."""
    start = time.perf_counter()
    tool = subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL)
    _, status, usage = os.wait4(tool.pid, 0)
    tool.returncode = os.waitstatus_to_exitcode(status)
    if tool.returncode:
        raise subprocess.CalledProcessError(tool.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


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
