"""Runs `debug` on the programs of tests/programs/Debuggee."""
import contextlib
import re
import subprocess
from pathlib import Path

from harness import CORSCOPE, PATIENCE, PROGRAMS, SOURCES, line_marked, running, started

FILES = ["Debuggee/Cart.cs", "Debuggee/Concurrent.cs", "Debuggee/Program.cs", "Plugin/Plugin.cs"]


def debuggee(build, *arguments):
    return [PROGRAMS / f"debuggee-{build}" / "Debuggee", *arguments]


def place(marker):
    """FILE:LINE of the line that ends in this comment."""
    (file,) = [x for x in FILES if f"// {marker}\n" in (SOURCES / x).read_text()]
    return f"{file.split('/')[1]}:{line_marked(file, f'// {marker}')}"


class Debugger:
    """A command at a time. Its notes come mixed with its output, and start with `corscope: `."""

    def __init__(self, process):
        self.process = process
        self.start = self.answer()

    def send(self, command):
        print(command, file=self.process.stdin, flush=True)

    def answer(self):
        self.send("echo <answered>")
        lines = []
        for line in self.process.stdout:
            if line == "<answered>\n":
                break
            lines.append(line.rstrip("\n"))
        return lines

    def __call__(self, command):
        self.send(command)
        return self.answer()

    def said(self, command):
        return "\n".join(self(command))

    def results(self, command):
        return [line for line in self(command) if not line.startswith("corscope: ")]

    def value(self, expression):
        (line,) = self.results(f"print {expression}")
        return line.removeprefix(f"{expression} = ")

    def variables(self, command):
        return dict(line.split(" = ", 1) for line in self.results(command))

    def stop(self, command):
        """The comment that ends the line at which the command stops."""
        said = self.said(command)
        found = re.findall(r" at (\w+\.cs):(\d+)(?: on thread \d+)?\n\2 +.*// (.*)$", said, re.M)
        assert len(found) == 1 and place(found[0][2]) == ":".join(found[0][:2]), said
        return found[0][2]

    def stops(self, *commands):
        return [self.stop(command) for command in commands]

    def run_to(self, marker, condition=""):
        self(f"break {place(marker)} {condition and 'if ' + condition}")
        assert self.stop("continue") == marker
        self("delete")

    def helper(self):
        """The id of the process that holds the connection."""
        pid = self.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        (found,) = [x for x in children if Path(f"/proc/{x}/comm").read_text() == "clr-debugger\n"]
        return int(found)

    def finish(self):
        """Ends the input, and returns the status."""
        self.rest = self.process.communicate(timeout=PATIENCE)[0]
        return self.process.returncode


@contextlib.contextmanager
def debugging(*target, **options):
    with started([CORSCOPE, "debug", *target], stderr=subprocess.STDOUT, **options) as process:
        yield Debugger(process)


@contextlib.contextmanager
def debugging_launched(build, work):
    with debugging("--", *debuggee(build, work)) as debugger:
        yield debugger
        assert debugger.process.returncode is not None or debugger.finish() == 0, debugger.rest


@contextlib.contextmanager
def debugging_attached(build, work):
    """The program does its work once it is let go, and must finish that afterwards."""
    with running(debuggee(build, "on-cue", work)) as target:
        with debugging("-p", target.pid) as debugger:
            print(file=target.stdin, flush=True)
            yield debugger
            assert debugger.finish() == 0, debugger.rest
        assert "done\n" in target.stdout
