"""What --native-alloc and `memory` cost, beside heaptrack."""
import contextlib
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE

from costs import attached, warm_twins
from profilers import CORSCOPE, Corscope, Profiler, seconds_of
from rounds import Run, added, alternate, own, print_row, run
from service import under_load


class Heaptrack(Profiler):
    """It records every allocation. Its helper processes' CPU time is not counted against it."""

    def command(self, *target: str) -> list[str]:
        return ["heaptrack", "-o", str(self.folder / "heaptrack"), *target]

    def wrap(self, command: list[str]) -> list[str]:
        return self.command(*command)

    @contextlib.contextmanager
    def attached(self, pid: int) -> Iterator[list[int]]:
        command = self.command("-p", str(pid))
        with subprocess.Popen(
            command, text=True, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL
        ) as tool:
            assert tool.stdout
            next(line for line in tool.stdout if "injection finished" in line)
            yield []
            tool.terminate()
            tool.communicate()


def measure_native_memory(folder: Path, rounds: int) -> None:
    profilers = [Profiler(folder), Corscope(folder, "--native-alloc"), Heaptrack(folder)]
    runs = alternate(profilers, rounds, lambda profiler: run(profiler, "malloc-loop"))
    print_row("Added to a malloc and its free; heaptrack", " ns", runs, added("nanoseconds"))

    with warm_twins(folder / "service") as twins:
        runs = alternate(profilers, rounds, lambda one: Run(0, attached(one, *twins)))
        print_row("Loaded service: no profiler", "%", [runs[0], runs[0]], own("throughput"))
        print_row("Loaded service: --native-alloc; heaptrack", "%", runs, own("throughput"))
        pid, url = twins[1]
        with under_load(url):
            time.sleep(1)
            times = [
                Run(0, {"ms": 1000 * seconds_of(CORSCOPE, "memory", "-p", pid)})
                for _ in range(rounds)
            ]
    print_row("`memory`, on the loaded service", " ms", [times, times], own("ms"))
