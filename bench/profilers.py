"""The profilers under comparison: how each wraps a command, and how its stacks are read."""
import json
import math
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"

Stacks = Counter[tuple[str, ...]]


def start_unix_time(recording: bytes) -> float:
    """The fourth number after the headers of the file and of its first chunk."""
    numbers: list[bytes] = re.findall(rb"[\x80-\xff]*[\x00-\x7f]", recording[24:80])
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(numbers[3])) / 1e9


class Profiler:
    """No profiler at all: the baseline."""

    name = "none"

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def wrap(self, command: list[str]) -> list[str]:
        return command

    def attach(self, pid: int) -> float:
        """Records for a second. Returns the seconds to the first sample, if they are known."""
        return 0

    def stacks(self) -> Stacks:
        """Of the last run, with frames as Namespace.Type.Method."""
        return Stacks()


class Corscope(Profiler):
    name = "corscope"
    collector = "--cpu"

    def wrap(self, command: list[str]) -> list[str]:
        output = str(self.folder / "run.corscope")
        return [str(BUILD / "corscope"), "record", self.collector, "-o", output, "--", *command]

    def attach(self, pid: int) -> float:
        output = self.folder / "run.corscope"
        record: list[str | Path] = [
            BUILD / "corscope",
            "record",
            "-p",
            str(pid),
            "-d",
            "1",
            "-o",
            output,
        ]
        commanded = time.time()
        subprocess.run(record, check=True, capture_output=True)
        # The recording's start is in the file's first record: see docs/recording-format.md.
        started = start_unix_time(output.read_bytes()) - commanded
        for ms in range(5, 1000, 5):
            report: list[str | Path] = [
                BUILD / "corscope",
                "report",
                output,
                "--to",
                f"{ms}ms",
                "--format",
                "folded",
            ]
            if subprocess.run(report, check=True, capture_output=True).stdout:
                return started + ms / 1000
        return math.inf

    def stacks(self) -> Stacks:
        folded = subprocess.run(
            [BUILD / "corscope", "report", self.folder / "run.corscope", "--format", "folded"],
            check=True,
            capture_output=True,
            text=True,
        ).stdout
        lines = (line.rsplit(" ", 1) for line in folded.splitlines())
        return Stacks({tuple(stack.split(";")): int(weight) for stack, weight in lines})


class CorscopeWall(Corscope):
    collector = "--wall"


class DotnetTrace(Profiler):
    """With its sampler alone, which is lighter than its default profile."""

    name = "dotnet-trace"

    def wrap(self, command: list[str]) -> list[str]:
        return [
            "dotnet-trace",
            "collect",
            "--profile",
            "dotnet-sampled-thread-time",
            "--show-child-io",
            "-o",
            str(self.folder / "run.nettrace"),
            "--",
            *command,
        ]

    def attach(self, pid: int) -> float:
        subprocess.run(
            [
                "dotnet-trace",
                "collect",
                "--profile",
                "dotnet-sampled-thread-time",
                "-p",
                str(pid),
                "--duration",
                "00:00:00:01",
                "-o",
                self.folder / "run.nettrace",
            ],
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
