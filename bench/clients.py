"""What several commands at once cost an ASP.NET Core service, beside what one does."""
import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

from costs import SETTLING_SECONDS, efficiency, warm_twins
from profilers import Corscope, Profiler
from rounds import Run, alternate, own, print_cells, print_row
from service import under_load


class Several(Profiler):
    def __init__(self, folder: Path, count: int) -> None:
        super().__init__(folder)
        self.commands = [Corscope(folder) for _ in range(count)]
        for number, command in enumerate(self.commands):
            command.output = folder / f"client{number}.corscope"

    @contextlib.contextmanager
    def attached(self, pid: int) -> Iterator[list[int]]:
        with contextlib.ExitStack() as stack:
            yield [tool for one in self.commands for tool in stack.enter_context(one.attached(pid))]


def change_in_throughput(profiler: Profiler, twins: list[tuple[int, str]]) -> Run:
    """Counts the service's own CPU time, which includes the agent's, and not the commands'."""
    pids = [[pid] for pid, _ in twins]
    with contextlib.ExitStack() as stack:
        loads = [stack.enter_context(under_load(url)) for _, url in twins]
        time.sleep(0.3)
        plain = efficiency(loads, pids)
        stack.enter_context(profiler.attached(twins[0][0]))
        time.sleep(SETTLING_SECONDS - 1)
        profiled = efficiency(loads, pids)
    return Run(0, {"change": 100 * (profiled / plain - 1)})


def measure_clients(folder: Path, rounds: int) -> None:
    counts = [0, 1, 2, 8]
    profilers: list[Profiler] = [Several(folder, count) for count in counts]
    with warm_twins(folder / "service") as twins:
        runs = alternate(profilers, rounds, lambda one: change_in_throughput(one, twins))
    print_cells("Commands with --cpu at once", [str(count) for count in counts])
    print_row("Throughput of the service", "%", [runs[0], *runs], own("change"))
