"""Runs corscope and the test programs, and reads what they report."""
import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
CORSCOPE = BUILD / "corscope"
PROGRAMS = BUILD / "programs"
SOURCES = ROOT / "tests" / "programs"
RUNTIMES = (8, 9, 10)
TOP_RATE = "--cpu=1000"
MS = 1_000_000
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}

# Only there so that a hang fails instead of stalling the run.
PATIENCE = 240


def workload(runtime, *arguments):
    return [PROGRAMS / f"net{runtime}" / "Workloads", *arguments]


def environment(**extra):
    return {**os.environ, "WORKLOADS_FILES": str(PROGRAMS / "files"), **extra}


@contextlib.contextmanager
def started(command, env=None, **options):
    """A process in a group of its own, all of which is gone afterwards."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [str(word) for word in command],
        env=environment(**env or {}),
        start_new_session=True,
        **{**pipes, "text": True, "errors": "replace", **options},
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(command, input=None, **options):
    with started(command, **options) as process:
        out, err = process.communicate(input, timeout=PATIENCE)
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def corscope(*arguments, **options):
    return run([CORSCOPE, *arguments], **options)


def report(path, *options):
    result = corscope("report", path, *options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def line_marked(source, marker):
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(marker))


class Profile:
    """A JSON report. Its members are attributes, and `stacks` is pairs of names and weight."""

    def __init__(self, path, *options):
        self.__dict__.update(json.loads(report(path, "--format", "json", *options)))
        self.stacks = [
            (tuple(self.frames[index]["name"] for index in stack["frames"]), stack["weight"])
            for stack in self.stacks
        ]

    def weight(self, *run_of_frames):
        """Of the stacks in which these frames follow one another."""
        size = len(run_of_frames)
        return sum(
            weight
            for stack, weight in self.stacks
            if any(stack[i : i + size] == run_of_frames for i in range(len(stack)))
        )

    def thread_weight(self, name):
        return sum(thread["weight"] for thread in self.threads if thread["name"] == name)

    def kernel_cpu(self):
        return sum(process["cpu_ns"] for process in self.processes)

    def sound_share(self):
        """Of the time in stacks that have no marker and start where a thread starts.

        That is in the executable or in libc, which may or may not have symbols.
        """
        modules = {frame["name"]: frame["module"] for frame in self.frames}

        def is_root(stack):
            stack = stack[stack[0] in ("[running]", "[waiting]") :]
            in_libc = modules[stack[0]] == "libc.so.6"
            return in_libc or stack[1:2] == ("__libc_start_main",)

        return (
            sum(
                weight
                for stack, weight in self.stacks
                if is_root(stack) and not {"[unknown]", "[truncated]"} & set(stack)
            )
            / self.total
        )


class Recording:
    def __init__(self, path, result):
        self.path, self.status = path, result.returncode
        self.stdout, self.stderr = result.stdout, result.stderr

    def profile(self, *options):
        return Profile(self.path, *options)


def record_to(path, command, *options, status=0, **run_options):
    result = corscope("record", "-o", path, *options, "--", *command, **run_options)
    assert result.returncode == status, result.stderr
    return Recording(path, result)


@contextlib.contextmanager
def running(command, **options):
    """A program from Running.cs, once it is ready. It must still end well afterwards."""
    with started(command, **options) as process:
        assert any(line == "ready\n" for line in process.stdout), process.stderr.read()
        yield process
        if process.poll() is None:
            process.stdin.close()
            assert process.wait(PATIENCE) == 0


def attach_to(path, pid, *options, **run_options):
    result = corscope("record", "-o", path, "-p", pid, *options, **run_options)
    assert result.returncode == 0, result.stderr
    return Recording(path, result)


@contextlib.contextmanager
def recording_of(pid, path, *options):
    """A `record -p` that is under way. Ctrl+C ends it afterwards."""
    with started([CORSCOPE, "record", "-o", path, "-p", pid, *options]) as cli:
        line = cli.stderr.readline()
        assert "recording process" in line, line
        yield cli
        if cli.poll() is None:
            cli.send_signal(signal.SIGINT)
            assert cli.wait(PATIENCE) == 0


def cue(process):
    """Has an `on-cue` program do its work once, and returns the lines that it prints."""
    print(file=process.stdin, flush=True)
    return [line.rstrip() for line in itertools.takewhile("done\n".__ne__, process.stdout)]


def status_field(pid, name):
    return re.search(rf"^{name}:\s*(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M).group(1)


def has_timers(pid):
    return Path(f"/proc/{pid}/timers").read_text() != ""


@contextlib.contextmanager
def public_copy(*files):
    """A folder that any user may enter and write to, with corscope and these files in it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o1777)
        for file in [CORSCOPE, BUILD / "libcorscope_agent.so", *files]:
            shutil.copy(file, folder)
        yield Path(folder)
