"""What reading a large trace costs, and whether corscope keeps up with live events."""
import json
import subprocess
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE

from profilers import CORSCOPE, ENVIRONMENT, Figures, Profiler
from snapshots import run_measured

# The sampler's events, and those of the GC with a tick for every 100 KB allocated.
BUSY_PROVIDERS = "Microsoft-DotNETCore-SampleProfiler,Microsoft-Windows-DotNETRuntime:0x19:5"


def make_trace(path: Path, megabytes: int, program: list[str]) -> None:
    """Has dotnet-trace trace a program that never ends, until the file is that large."""
    with subprocess.Popen(program, env=ENVIRONMENT, stdin=PIPE, stdout=DEVNULL) as target:
        time.sleep(1)
        options = ["--providers", BUSY_PROVIDERS, "-o", str(path), "-p", str(target.pid)]
        with subprocess.Popen(["dotnet-trace", "collect", *options], stdout=DEVNULL) as tool:
            while tool.poll() is None and (
                not path.exists() or path.stat().st_size < megabytes * 10**6
            ):
                time.sleep(0.1)
            tool.terminate()
        target.kill()


def time_report(path: Path, by_corscope: bool) -> tuple[float, float]:
    ours = [CORSCOPE, "report", str(path), "--view", "wall"]
    return run_measured(ours if by_corscope else ["dotnet-trace", "report", str(path), "topN"])


def print_live(program: list[str]) -> Figures:
    """`program` writes events of Test-Manifest, and prints how many and for how long."""
    command = [CORSCOPE, "events", "--providers", "Test-Manifest", "--format", "json", "--"]
    with subprocess.Popen([*command, *program], stdout=PIPE, stderr=DEVNULL) as tool:
        assert tool.stdout
        output = tool.stdout.read()
    start = output.index(b'{"sent"')
    sent = json.loads(output[start : output.index(b"}", start) + 1])
    received = output.count(b'"Shop.Order"')
    return {"rate": sent["sent"] / sent["seconds"] / 1000, "lost": sent["sent"] - received}


class CorscopeEvents(Profiler):
    def wrap(self, command: list[str]) -> list[str]:
        options = ["-q", "--providers", "Test-Manifest", *self.options]
        return [CORSCOPE, "events", *options, "--", *command]
