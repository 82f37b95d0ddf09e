"""What --requests costs two loaded services, beside the OpenTelemetry SDK and dotnet-trace."""
import contextlib
import subprocess
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE

from costs import SETTLING_SECONDS, STEADY, efficiency, warm_twins
from profilers import BUILD, PROGRAMS, Corscope, DotnetTrace, Profiler
from rounds import Run, alternate, own, print_cells, print_row
from service import WARM_UP_SECONDS, on_core, under_load

TESTS = BUILD.parent / "tests"
# The event sources of the three libraries that the SDK instruments.
PROVIDERS = ",".join(
    f"{name}:0xFFFFFFFFFFFFFFFF:4"
    for name in ("Microsoft.AspNetCore.Hosting", "System.Net.Http", "Npgsql.Sql")
)

Twins = list[tuple[int, str]]


class OpenTelemetry(Profiler):
    """The service itself turns the SDK on. Its exporter throws the spans away."""

    def __init__(self, folder: Path, url: str) -> None:
        super().__init__(folder)
        self.url = url

    def switch(self, state: str) -> None:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.open(urllib.parse.urljoin(self.url, f"/telemetry/{state}")).close()

    @contextlib.contextmanager
    def attached(self, pid: int) -> Iterator[list[int]]:
        self.switch("on")
        time.sleep(1)
        yield []
        self.switch("off")


@contextlib.contextmanager
def store_twins(folder: Path) -> Iterator[Twins]:
    """Two shops whose route reads one row with EF Core. PostgreSQL shares the load's core."""
    with contextlib.ExitStack() as stack:

        def first_line_of(*command: object) -> str:
            words = [str(word) for word in command]
            process = subprocess.Popen(
                words, cwd=folder / "service", text=True, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
            )
            assert stack.enter_context(process).stdin and process.stdin and process.stdout
            stack.callback(process.stdin.close)
            return process.stdout.readline().strip()

        schema = TESTS / "programs" / "Store" / "schema.sql"
        database = first_line_of(*on_core(1), sys.executable, TESTS / "e2e/postgresql.py", schema)
        store = ["dotnet", PROGRAMS / "store" / "Store.dll", f"--Database={database}"]
        lines = [first_line_of(*on_core(0), "env", *STEADY, *store).split() for _ in range(2)]
        twins = [(int(words[1]), f"{words[2]}/queries/customer/3") for words in lines]
        with under_load(twins[0][1]), under_load(twins[1][1]):
            time.sleep(3 * WARM_UP_SECONDS)
        yield twins


def change_in_throughput(profiler: Profiler, twins: Twins) -> Run:
    """The tool's own CPU time counts as the service's."""
    (pid, _), (twin, _) = twins
    with contextlib.ExitStack() as stack:
        loads = [stack.enter_context(under_load(url)) for _, url in twins]
        time.sleep(1)
        plain = efficiency(loads, [[pid], [twin]])
        tools = stack.enter_context(profiler.attached(pid))
        time.sleep(SETTLING_SECONDS)
        profiled = efficiency(loads, [[pid, *tools], [twin]])
    return Run(0, {"change": 100 * (profiled / plain - 1)})


def compare(title: str, folder: Path, rounds: int, twins: Twins) -> None:
    telemetry = OpenTelemetry(folder, twins[0][1])
    with under_load(twins[0][1]), telemetry.attached(twins[0][0]):
        time.sleep(WARM_UP_SECONDS / 3)  # so that its code is optimised too
    tracing = DotnetTrace(folder, "--providers", PROVIDERS)
    profilers = [Profiler(folder), Corscope(folder, "--requests"), telemetry, tracing]
    runs = alternate(profilers, rounds, lambda one: change_in_throughput(one, twins))
    print_row(title, "%", [runs[0], *runs], own("change"))


def measure_request_costs(folder: Path, rounds: int) -> None:
    print_cells("Requests, by", ["nothing", "--requests", "OpenTelemetry SDK", "dotnet-trace"])
    with warm_twins(folder / "service", "WithLogger=1") as twins:
        compare("Throughput of the service", folder, rounds, twins)
    with store_twins(folder) as twins:
        compare("Throughput of the EF Core service", folder, rounds, twins)
