"""An ASP.NET Core service, the load on it, and what the kernel says of a process."""
import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE

from profilers import PROGRAMS

SERVICE = ["dotnet", str(PROGRAMS / "service" / "Service.dll")]
PATH = "/orders/20"
WARM_UP_SECONDS = 50  # on one core, its hot methods take about 25 to reach their last tier
SECONDS_OF = {"us": 1e-6, "ms": 1e-3, "s": 1}


def cpu_seconds(pid: int) -> float:
    """Includes threads that have ended. The expression is Linux's id for a process's CPU clock."""
    return time.clock_gettime(~pid << 3 | 2)


def kilobytes(pid: int, field: str) -> int:
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def on_core(which: int) -> list[str]:
    cores = sorted(os.sched_getaffinity(0))
    return ["taskset", "-c", str(cores[which % len(cores)])]


@contextlib.contextmanager
def service_in(folder: Path, *prefix: str, path: str = PATH) -> Iterator[tuple[int, str]]:
    """Yields the service's pid and URL. It watches its folder, so write recordings elsewhere."""
    folder.mkdir(exist_ok=True)
    with subprocess.Popen([*prefix, *SERVICE], cwd=folder, text=True, stdout=PIPE) as service:
        assert service.stdout
        try:
            yield service.pid, service.stdout.readline().strip() + path
        finally:
            service.terminate()


def wrk(url: str, seconds: int) -> list[str]:
    return [*on_core(1), "wrk", "-t1", "-c64", f"-d{seconds}", "--latency", url]


def load(url: str, seconds: int) -> None:
    subprocess.run(wrk(url, seconds), check=True, stdout=DEVNULL)


class Load:
    """Sends requests with wrk until end() is called."""

    def __init__(self, url: str) -> None:
        self.wrk = subprocess.Popen(wrk(url, 3600), text=True, stdout=PIPE)

    def requests(self) -> int:
        """The requests sent so far. We count wrk's write calls, since it makes one for each."""
        return int(re.findall(r"syscw: (\d+)", Path(f"/proc/{self.wrk.pid}/io").read_text())[0])

    def end(self) -> float:
        """Returns the 99th percentile of latency, in seconds."""
        self.wrk.send_signal(signal.SIGINT)
        ((p99, unit),) = re.findall(r"99%\s+([\d.]+)(\w+)", self.wrk.communicate()[0])
        return float(p99) * SECONDS_OF[unit]


@contextlib.contextmanager
def under_load(url: str) -> Iterator[Load]:
    running = Load(url)
    try:
        yield running
    finally:
        running.wrk.kill()
        running.wrk.wait()
