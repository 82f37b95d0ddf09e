"""The profilers under comparison: how each wraps a command, and how its stacks are read."""
import contextlib
import json
import math
import os
import re
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from subprocess import DEVNULL

BUILD = Path(__file__).resolve().parents[1] / "build"
CORSCOPE = str(BUILD / "corscope")
PROGRAMS = BUILD / "programs"
ENVIRONMENT = {**os.environ, "WORKLOADS_FILES": str(PROGRAMS / "files")}
RUNTIME_EVENTS = "Microsoft-Windows-DotNETRuntime"
# perf applies its map only to anonymous memory, and with W^X the JIT's code is not anonymous.
PERF_MAP = ["env", "DOTNET_PerfMapEnabled=3", "DOTNET_EnableWriteXorExecute=0"]

Stacks = Counter[tuple[str, ...]]


def workload(*arguments: object) -> list[str]:
    return ["dotnet", str(PROGRAMS / "portable" / "Workloads.dll"), *map(str, arguments)]


def seconds_of(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run(
        [str(word) for word in command], check=True, env=ENVIRONMENT, stdout=DEVNULL, stderr=DEVNULL
    )
    return time.perf_counter() - start


def start_unix_time(recording: bytes) -> float:
    """Reads the start time: the fourth number after the file's and the first chunk's headers."""
    numbers: list[bytes] = re.findall(rb"[\x80-\xff]*[\x00-\x7f]", recording[24:80])
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(numbers[3])) / 1e9


Figures = dict[str, float]


@contextlib.contextmanager
def on_cue(command: list[str]) -> Iterator[tuple[int, Callable[[], Figures]]]:
    """Yields a ready program's pid, and a function that runs its work and returns its figures."""
    with subprocess.Popen(
        command, text=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as target:

        def cue() -> Figures:
            assert target.stdin and target.stdout
            print(file=target.stdin, flush=True)
            figures: Figures = json.loads(target.stdout.readline())
            target.stdout.readline()
            return figures

        assert target.stdout
        target.stdout.readline()
        yield target.pid, cue


class Profiler:
    """No profiler at all: the baseline."""

    usual: tuple[str, ...] = ()
    extension = ""

    def __init__(self, folder: Path, *options: str) -> None:
        self.folder = folder
        self.options = options or self.usual
        self.output = folder / f"run{self.extension}"

    def wrap(self, command: list[str]) -> list[str]:
        return command

    def attach(self, pid: int) -> float:
        """Records for a second. Returns the seconds to the first sample, if they are known."""
        return 0

    @contextlib.contextmanager
    def attached(self, pid: int) -> Iterator[list[int]]:
        """Attaches, waits a second, and records while the block runs. Yields the tool's pid."""
        command = self.attach_command(pid)
        if not command:
            yield []
            return
        with subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL) as tool:
            time.sleep(1)
            try:
                yield [tool.pid]
            finally:
                tool.terminate()
        if tool.returncode not in (0, -signal.SIGTERM):
            raise subprocess.CalledProcessError(tool.returncode, command)

    def report_command(self) -> list[object]:
        return []

    def attach_command(self, pid: int) -> list[str]:
        return []

    def stacks(self) -> Stacks:
        """The last run's stacks, with frames as Namespace.Type.Method."""
        return Stacks()


class Corscope(Profiler):
    usual = ("--cpu",)
    extension = ".corscope"
    program = CORSCOPE

    def record(self, *target: str) -> list[str]:
        return [self.program, "record", *self.options, "-o", str(self.output), *target]

    def report_command(self) -> list[object]:
        return [CORSCOPE, "report", self.output]

    def wrap(self, command: list[str]) -> list[str]:
        return self.record("--", *command)

    def attach_command(self, pid: int) -> list[str]:
        return self.record("-p", str(pid))

    def attach(self, pid: int) -> float:
        commanded = time.time()
        subprocess.run([*self.attach_command(pid), "-d", "1"], check=True, capture_output=True)
        # The recording's start is in the file's first record: see docs/recording-format.md.
        started = start_unix_time(self.output.read_bytes()) - commanded
        for ms in range(5, 1000, 5):
            report = [CORSCOPE, "report", str(self.output), "--to", f"{ms}ms", "--format", "folded"]
            if subprocess.run(report, check=True, capture_output=True).stdout:
                return started + ms / 1000
        return math.inf

    def stacks(self) -> Stacks:
        folded = subprocess.run(
            [CORSCOPE, "report", self.output, "--format", "folded"],
            check=True,
            capture_output=True,
            text=True,
        ).stdout
        lines = (line.rsplit(" ", 1) for line in folded.splitlines())
        return Stacks({tuple(stack.split(";")): int(weight) for stack, weight in lines})


class DotnetTrace(Profiler):
    """dotnet-trace with only its sampler, which is lighter than its default profile."""

    usual = ("--profile", "dotnet-sampled-thread-time")
    extension = ".nettrace"

    def collect(self, *target: str) -> list[str]:
        return ["dotnet-trace", "collect", *self.options, "-o", str(self.output), *target]

    def report_command(self) -> list[object]:
        return ["dotnet-trace", "report", self.output, "topN"]

    def wrap(self, command: list[str]) -> list[str]:
        return self.collect("--show-child-io", "--", *command)

    def attach_command(self, pid: int) -> list[str]:
        return self.collect("-p", str(pid))

    def attach(self, pid: int) -> float:
        subprocess.run(
            [*self.attach_command(pid), "--duration", "00:00:00:01"],
            check=True,
            capture_output=True,
            stdin=subprocess.DEVNULL,
        )
        return 0

    def stacks(self) -> Stacks:
        subprocess.run(
            ["dotnet-trace", "convert", "--format", "speedscope", "run.nettrace"],
            check=True,
            capture_output=True,
            cwd=self.folder,
        )
        document = json.loads((self.folder / "run.speedscope.json").read_text())
        # A frame reads Module!Namespace.Type.Method(parameters).
        names = [
            frame["name"].split("!")[-1].split("(")[0] for frame in document["shared"]["frames"]
        ]
        stacks = Stacks()
        for thread in document["profiles"]:
            stack: list[str] = []
            previous = 0.0
            for event in thread["events"]:
                stacks[tuple(stack)] += round((event["at"] - previous) * 1e6)
                previous = event["at"]
                if event["type"] == "O":
                    stack.append(names[event["frame"]])
                else:
                    stack.pop()
        return stacks


class Perf(Profiler):
    """perf at its lightest: frame pointers, no search for build ids, and no virtualised counter."""

    extension = ".perf"

    def record(self, *target: str) -> list[str]:
        lightest = ["-g", "-ecpu-clock", "--no-buildid", "--no-buildid-cache", "--no-bpf-event"]
        return ["perf", "record", *lightest, *self.options, "-o", str(self.output), *target]

    def wrap(self, command: list[str]) -> list[str]:
        return [*PERF_MAP, *self.record("--", *command)]

    def attach_command(self, pid: int) -> list[str]:
        return self.record("-p", str(pid))

    def report_command(self) -> list[object]:
        return ["perf", "report", "--stdio", "--no-inline", "-g", "none", "-i", self.output]
