"""The profilers under comparison: how each wraps a command, and how its stacks are read."""
import json
import subprocess
from collections import Counter
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "build"

Stacks = Counter[tuple[str, ...]]


class Profiler:
    """No profiler at all: the baseline."""

    name = "none"

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def wrap(self, command: list[str]) -> list[str]:
        return command

    def stacks(self) -> Stacks:
        """Of the last run, with frames as Namespace.Type.Method."""
        return Stacks()


class Corscope(Profiler):
    name = "corscope"

    def wrap(self, command: list[str]) -> list[str]:
        output = str(self.folder / "run.corscope")
        return [str(BUILD / "corscope"), "record", "-o", output, "--", *command]

    def stacks(self) -> Stacks:
        folded = subprocess.run(
            [BUILD / "corscope", "report", self.folder / "run.corscope", "--format", "folded"],
            check=True,
            capture_output=True,
            text=True,
        ).stdout
        lines = (line.rsplit(" ", 1) for line in folded.splitlines())
        return Stacks({tuple(stack.split(";")): int(weight) for stack, weight in lines})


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
