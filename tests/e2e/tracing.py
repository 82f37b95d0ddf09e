"""Runs `events`, and the independent tools that its results are compared with."""
import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

from harness import (
    CORSCOPE,
    PATIENCE,
    PROGRAMS,
    corscope,
    cue,
    run,
    running,
    set_apart,
    started,
    wait_for_line,
)

SOURCES = "Test-Manifest,Test-Described"
RUNTIME = "Microsoft-Windows-DotNETRuntime"
SAMPLER = "Microsoft-DotNETCore-SampleProfiler"


class Events:
    """The output of `events --format json`, with any lines of the program's own set apart."""

    def __init__(self, result):
        self.status, self.stderr = result.returncode, result.stderr
        self.all, self.printed = set_apart(result.stdout, "time")

    def named(self, name):
        return [event for event in self.all if event["event"] == name]


def events_launched(command, *options, status=0, **run_options):
    result = corscope("events", "--format", "json", *options, "--", *command, **run_options)
    assert result.returncode == status, result.stderr
    return Events(result)


@contextlib.contextmanager
def tracing_of(pid, *options):
    """An `events -p` that is under way."""
    with started([CORSCOPE, "events", "--format", "json", "-p", pid, *options]) as cli:
        wait_for_line(cli.stderr, "tracing process")
        yield cli


def finish(cli, interrupt=True):
    if interrupt:
        cli.send_signal(signal.SIGINT)
    out, err = cli.communicate(timeout=PATIENCE)
    assert cli.returncode == 0, err
    return Events(subprocess.CompletedProcess([], 0, out, err))


def port_of(pid):
    """The diagnostic port that a launched process has been given."""
    variables = Path(f"/proc/{pid}/environ").read_text().split("\0")
    return Path(dict(each.split("=", 1) for each in variables if each)["DOTNET_DiagnosticPorts"])


def abandon_trace(target, providers):
    """Kills a tracer of an `on-cue` program, and returns as the runtime ends its session."""
    tasks = Path(f"/proc/{target.pid}/task")
    before = set(tasks.iterdir())
    with tracing_of(target.pid, "--providers", providers, "--stack") as cli:
        helper = int(Path(f"/proc/{cli.pid}/task/{cli.pid}/children").read_text())
        os.kill(helper, signal.SIGKILL)
        assert "was killed" in cli.communicate(timeout=PATIENCE)[1]
    cue(target)
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        stats = [thread / "stat" for thread in set(tasks.iterdir()) - before]
        streaming = [stat for stat in stats if "EventPipe" in stat.read_text()]
        while streaming and all(") S " in stat.read_text() for stat in streaming):
            time.sleep(0.001)


def events_on_cue(command, *options):
    with running([command[0], "on-cue", *command[1:]]) as target:
        with tracing_of(target.pid, *options) as cli:
            printed = cue(target)
            events = finish(cli)
    events.printed = printed
    return events


def events_in(path, *options):
    result = corscope("events", path, "--format", "json", *options)
    assert result.returncode == 0, result.stderr
    return Events(result)


def by_trace_event(path, *arguments):
    """What TraceEvent reads in a file, as TraceOracle prints it."""
    result = run(["dotnet", PROGRAMS / "trace-oracle" / "TraceOracle.dll", path, *arguments])
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def dotnet_trace(path, providers, command):
    """Returns what the command printed."""
    options = ["--show-child-io", "--providers", providers, "-o", path]
    result = run(["dotnet-trace", "collect", *options, "--", *command])
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
