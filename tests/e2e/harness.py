"""Runs corscope and the test programs, and reads what they report."""
import contextlib
import functools
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
SANITIZER_LOGS = os.environ.get("CORSCOPE_SANITIZER_LOGS")
CORSCOPE = BUILD / ("checked" if SANITIZER_LOGS else "") / "corscope"
AGENT = CORSCOPE.with_name("libcorscope_agent.so")
PROGRAMS = BUILD / "programs"
SOURCES = ROOT / "tests" / "programs"
DOTNET = Path(shutil.which("dotnet")).resolve().parent
COMPILER = max(DOTNET.glob("sdk/*/Roslyn/bincore/csc.dll"))
RUNTIMES = (8, 9, 10, 11)
TICK_RATE = "--cpu=250"  # the highest rate that needs no perf events
NO_INLINED_FRAMES = {"DOTNET_RichDebugInfo": "0"}
MS = 1_000_000
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}

OTHER_PROFILER = {
    "CORECLR_ENABLE_PROFILING": "1",
    "CORECLR_PROFILER": "{11111111-2222-3333-4444-555555555555}",
    "CORECLR_PROFILER_PATH": str(PROGRAMS / "files" / "libother_profiler.so"),
}
# Only there so that a hang fails instead of stalling the run.
PATIENCE = 240
SCALE = int(os.environ.get("CORSCOPE_TEST_SCALE", "1"))
unsanitized = pytest.mark.skipif(bool(SANITIZER_LOGS), reason="sanitizers cost time and memory")


def workload(runtime, *arguments):
    return [PROGRAMS / f"net{runtime}" / "Workloads", *arguments]


@functools.cache
def for_sanitizers():
    """The agent needs their library to come first. Faults stay the runtime's to handle."""
    library = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    log = f"log_path={SANITIZER_LOGS}/report"
    options = "detect_leaks=0:handle_segv=0:handle_sigfpe=0:handle_sigbus=0:use_sigaltstack=0"
    return {
        "LD_PRELOAD": library,
        "ASAN_OPTIONS": f"{log}:{options}:alloc_dealloc_mismatch=0:allocator_may_return_null=1",
        "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
    }


def preloading(library):
    """The variable that puts one of the system's libraries in a process first, if one is named."""
    if not library:
        return {}
    path = subprocess.check_output(["cc", f"-print-file-name={library}"], text=True).strip()
    assert path.startswith("/"), f"{library} is not installed"
    return {"LD_PRELOAD": path}


def environment(**extra):
    sanitizers = for_sanitizers() if SANITIZER_LOGS else {}
    return {**os.environ, "WORKLOADS_FILES": str(PROGRAMS / "files"), **sanitizers, **extra}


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

        def kill():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        watchdog = threading.Timer(2 * PATIENCE * SCALE, kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            kill()


def run(command, input=None, **options):
    with started(command, **options) as process:
        out, err = process.communicate(input, timeout=PATIENCE)
    return subprocess.CompletedProcess(command, process.returncode, out, err)


def in_browser(script, *arguments):
    """The JSON lines that a script in tests/web prints. Chromium hangs under a sanitizer."""
    result = run(["node", ROOT / "tests" / "web" / script, *arguments], env={"LD_PRELOAD": ""})
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def corscope(*arguments, **options):
    return run([CORSCOPE, *arguments], **options)


def variables(folder, *options, program=CORSCOPE):
    """What `corscope env` prints."""
    result = run([program, "env", "-o", folder, *options])
    assert result.returncode == 0, result.stderr
    return dict(line.split("=", 1) for line in result.stdout.splitlines())


def report(path, *options):
    result = corscope("report", path, *options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def wait_for_line(stream, text):
    seen = []
    for line in stream:
        if text in line:
            return
        seen.append(line)
    raise AssertionError(f"no {text!r} in {seen}")


def line_marked(source, marker):
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(marker))


def set_apart(output, first_key):
    """corscope's JSON lines, and a launched program's lines, which they may have cut in two."""
    ours = re.compile(rf'{{"{first_key}":.*\n')
    return [json.loads(line) for line in ours.findall(output)], ours.sub("", output).splitlines()


class Profile:
    """A JSON report. Its members are attributes, and `stacks` is pairs of names and weight."""

    def __init__(self, path, *options):
        self.__dict__.update(json.loads(report(path, "--format", "json", *options)))
        self.arguments, self.indexed_stacks = (path, *options), self.stacks
        self.stacks = [
            (tuple(self.frames[index]["name"] for index in stack["frames"]), stack["weight"])
            for stack in self.stacks
        ]

    def stacks_with_lines(self):
        """Each as a list of names with their lines. The report needs `--lines`."""
        places = [(frame["name"], frame.get("line")) for frame in self.frames]
        return [[places[index] for index in stack["frames"]] for stack in self.indexed_stacks]

    def weight(self, *run_of_frames):
        """Of the stacks in which these frames follow one another."""
        size = len(run_of_frames)
        return sum(
            weight
            for stack, weight in self.stacks
            if any(stack[i : i + size] == run_of_frames for i in range(len(stack)))
        )

    def rows(self, table, **wanted):
        return [row for row in self.tables[table] if wanted.items() <= row.items()]

    def row(self, table, **wanted):
        (only,) = self.rows(table, **wanted)
        return only

    def total_of(self, table, column, **wanted):
        return sum(row[column] for row in self.rows(table, **wanted))

    def thread_weight(self, name):
        return sum(thread["weight"] for thread in self.threads if thread["name"] == name)

    def kernel_cpu(self):
        return sum(process["cpu_ns"] for process in self.processes)

    def kernel_cpu_while_recorded(self):
        [process] = self.processes
        return process["cpu_ns"] - process["startup_cpu_ns"]

    def uncategorised_share(self):
        """Of the time that is left as the runtime's bare library, or as its other work."""
        bare = ("[libcoreclr.so]", "[libclrjit.so]")

        def says_nothing(stack):
            work = [name for name in stack if name.startswith(("[runtime: ", "[corscope]"))]
            return work == ["[runtime: other]"] or (not work and stack[-1] in bare)

        return sum(weight for stack, weight in self.stacks if says_nothing(stack)) / self.total

    def sound_share(self):
        """Of the time in physical stacks that have no marker and start where a thread starts.

        That is in the executable or in libc, which may or may not have symbols.
        """
        if "--physical" not in self.arguments:
            return Profile(*self.arguments, "--physical").sound_share()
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

    def view(self, name, *options):
        return Profile(self.path, "--view", name, *options)

    def printed(self):
        """What the program counted for itself."""
        return json.loads(self.stdout.splitlines()[-1])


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
        wait_for_line(cli.stderr, "recording process")
        yield cli
        if cli.poll() is None:
            cli.send_signal(signal.SIGINT)
            assert cli.wait(PATIENCE) == 0


def cpu_ns(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 10**9 // os.sysconf("SC_CLK_TCK")


def wait_for_cpu_time(pid, ms):
    end = cpu_ns(pid) + ms * MS
    wait_until(lambda: cpu_ns(pid) >= end, seconds=30 + 5 * ms / 1000)


def record_cpu_time(path, pid, ms, *options):
    """Records until the process has run this long, so a busy machine gives as many samples."""
    with recording_of(pid, path, *options):
        wait_for_cpu_time(pid, ms)


def cue(process):
    """Has an `on-cue` program do its work once, and returns the lines that it prints."""
    print(file=process.stdin, flush=True)
    return [line.rstrip() for line in itertools.takewhile("done\n".__ne__, process.stdout)]


def ask(target, command, number=0):
    """Gives a command to a program that answers each line with a number."""
    print(command, number, file=target.stdin, flush=True)
    return int(target.stdout.readline())


def record_on_cue(path, command, *options, **run_options):
    """Attaches to a program, has it do its work once, and returns that as a recording."""
    with running([command[0], "on-cue", *command[1:]], **run_options) as target:
        with recording_of(target.pid, path, *options):
            lines = cue(target)
    return Recording(path, subprocess.CompletedProcess(command, 0, "\n".join(lines), ""))


def status_field(pid, name):
    return re.search(rf"^{name}:\s*(\S+)", Path(f"/proc/{pid}/status").read_text(), re.M).group(1)


def agent_thread(pid):
    names = Path(f"/proc/{pid}/task").glob("*/comm")
    (tid,) = [int(name.parent.name) for name in names if name.read_text() == "corscope\n"]
    return tid


def has_timers(pid):
    return Path(f"/proc/{pid}/timers").read_text() != ""


@contextlib.contextmanager
def public_copy(*files):
    """A folder that any user may enter and write to, with corscope and these files in it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o1777)
        for file in [CORSCOPE, *files]:
            shutil.copy(file, folder)
        yield Path(folder)


def files_in(folder):
    """Its recordings. Those of a series come in order of time."""
    return sorted(folder.glob("*.corscope"))


def in_namespaces(*kinds):
    """The start of a command that may mount things, and that nothing outside sees doing so."""
    unshare = ["unshare", "--mount", *kinds, *(["--map-root-user"] if os.geteuid() else [])]
    if run([*unshare, "true"]).returncode != 0:
        pytest.skip("namespaces are not allowed here")
    return unshare


@contextlib.contextmanager
def on_a_small_disk(folder, command, **options):
    """Yields a running program for which the folder holds 64 KB, and our path to that."""
    folder.mkdir()
    script = 'mount -t tmpfs -o size=64k none "$0" && exec "$@"'
    with running([*in_namespaces(), "sh", "-c", script, folder, *command], **options) as process:
        yield process, Path(f"/proc/{process.pid}/root{folder}")
