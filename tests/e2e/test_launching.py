"""`record` runs any kind of command, and stays out of its way."""
import os
import pty
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from harness import (
    AGENT,
    CORSCOPE,
    MS,
    NOBODY,
    PATIENCE,
    PROGRAMS,
    ROOT,
    SOURCES,
    Profile,
    corscope,
    environment,
    public_copy,
    run,
    started,
    workload,
)
from pytest import approx
from seccomp_filters import CALLS

SPIN = "Workloads.Work.Spin"
PORTABLE = PROGRAMS / "portable"
SHORT_SPIN = ["recurse", 2, 1000]


@pytest.mark.parametrize(
    "command",
    [
        ["dotnet", PORTABLE / "Workloads.dll"],
        [PORTABLE / "Workloads"],
        ["sh", "-c", 'cd / && "$0" "$@"; true', PORTABLE / "Workloads"],
    ],
    ids=["dotnet", "apphost", "wrapper"],
)
def test_ways_to_start(record, command):
    root = {"DOTNET_ROOT": str(Path(shutil.which("dotnet")).resolve().parent)}
    profile = record([*command, *SHORT_SPIN], env=root).profile()
    assert profile.weight(SPIN) == approx(1000 * MS, rel=0.1)
    assert profile.complete


def test_the_first_screen_of_the_readme(tmp_path):
    result = corscope(
        "record", "--", "dotnet", PORTABLE / "Workloads.dll", *SHORT_SPIN, cwd=tmp_path
    )
    assert (result.returncode, result.stdout) == (0, "")
    assert SPIN in result.stderr and "\x1b" not in result.stderr
    assert stat.S_IMODE((tmp_path / "Workloads.corscope").stat().st_mode) == 0o600
    assert corscope("report", "Workloads.corscope", "-o", "app.html", cwd=tmp_path).returncode == 0
    assert SPIN in (tmp_path / "app.html").read_text()


def test_recording_straight_to_a_report_keeps_the_recording(tmp_path):
    corscope("record", "-o", tmp_path / "a.folded", "--", *workload(10, *SHORT_SPIN))
    assert SPIN in (tmp_path / "a.folded").read_text()
    assert Profile(tmp_path / "a.corscope").complete


def copy_project(source, tmp_path):
    shutil.copy(SOURCES / "Directory.Build.props", tmp_path)
    return shutil.copytree(source, tmp_path / source.name)


def test_dotnet_run(record, tmp_path):
    project = copy_project(ROOT / "examples" / "Anagrams", tmp_path)
    recording = record(["dotnet", "run", "--disable-build-servers"], cwd=project)
    assert "the largest family" in recording.stdout
    assert len(recording.profile().processes) >= 2
    profile = recording.profile("--process", "Anagrams")
    assert profile.weight("Anagrams.Words.Unique") > 0.7 * profile.total


def test_dotnet_test(record, tmp_path):
    project = copy_project(SOURCES / "Checks", tmp_path)
    recording = record(["dotnet", "test", "--disable-build-servers"], cwd=project)
    assert "Passed!" in recording.stdout
    assert recording.profile("--process", "testhost").weight("Checks.SlowTests.SumsUp") > 100 * MS


def test_each_child_is_recorded(record, runtime):
    """Scenario: two .NET children, one of which prints 50 MB."""
    recording = record(workload(runtime, "family"), status=5)
    assert recording.stdout == "x" * (50 << 20)
    processes = {row["command"].split()[1]: row["pid"] for row in recording.profile().processes}
    assert set(processes) == {"family", "flood", "recurse"}
    for name, method in [("flood", "Processes.Flood"), ("recurse", "Shapes.Recurse")]:
        profile = recording.profile("--process", processes[name])
        assert profile.weight(f"Workloads.{method}", SPIN) == profile.weight(SPIN) > 150 * MS


def test_a_child_left_behind_is_not_waited_for(path):
    # It shares our pipes and runs until we close its input.
    with started(
        [CORSCOPE, "record", "-o", path, "--", "sh", "-c", '"$0" daemon', *workload(10)]
    ) as cli:
        pid = int(cli.stdout.readline())
        assert cli.wait(PATIENCE) == 0
        assert Profile(path, "--process", pid).complete
        assert cli.communicate(timeout=PATIENCE)[0] == "finished\n"


def test_streams_and_status_pass_through(record):
    recording = record(workload(10, "echo", 42), input="hello\n", status=42)
    assert recording.stdout == "HELLO\n"
    assert recording.stderr.startswith("on standard error\n")


def test_the_command_inherits_no_descriptor_or_signal_setting_of_ours(path):
    show = ["sh", "-c", "ls /proc/$$/fd; exec grep ^Sig[BI] /proc/self/status"]
    assert corscope("record", "-o", path, "--", *show).stdout == run(show).stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["int", "term"])
@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to-corscope", "to-group"])
def test_a_signal_reaches_the_command_once(path, send, number):
    with started([CORSCOPE, "record", "-o", path, "--", *workload(10, "count-signals")]) as cli:
        assert cli.stdout.readline() == "ready\n"
        send(cli.pid, number)
        assert cli.communicate(timeout=PATIENCE)[0] == "signalled 1\n"
        assert cli.returncode == 0
    assert Profile(path).complete


def test_ctrl_c_on_a_terminal(path):
    ours, theirs = pty.openpty()
    command = [
        "setsid",
        "--ctty",
        "--wait",
        CORSCOPE,
        "record",
        "-o",
        path,
        "--",
        *workload(10, "until-input"),
    ]
    with subprocess.Popen(
        command,
        stdin=theirs,
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=environment(TERM="xterm", NO_COLOR=""),
    ) as cli:
        cli.stdout.readline()
        os.write(ours, b"\x03")
        assert cli.wait(PATIENCE) == 128 + signal.SIGINT
    os.close(theirs)
    shown = b""
    while b"saved" not in shown:
        shown += os.read(ours, 65536)
    os.close(ours)
    assert b"\x1b[1m" in shown
    assert b"incomplete" not in shown


def test_an_ordinary_user_without_perf_events():
    files = PROGRAMS / "files"
    with public_copy(
        PROGRAMS / "bundle10" / "Workloads", files / "libworkloads.so", files / "forbid_calls"
    ) as home:
        folder = str(home)
        user = NOBODY if os.geteuid() == 0 else {}
        result = run(
            ["./forbid_calls", "kill", f"{CALLS['perf_event_open']},{CALLS['ptrace']}"]
            + ["./corscope", "record", "--", "./Workloads", *SHORT_SPIN],
            cwd=home,
            env={"WORKLOADS_FILES": folder, "HOME": folder},
            **user,
        )
        assert result.returncode == 0, result.stderr
        assert Profile(home / "Workloads.corscope").weight(SPIN) == approx(1000 * MS, rel=0.1)


def test_record_under_record(tmp_path):
    inner = [
        CORSCOPE,
        "record",
        "-o",
        tmp_path / "inner.corscope",
        "--",
        *workload(10, *SHORT_SPIN),
    ]
    assert corscope("record", "-o", tmp_path / "outer.corscope", "--", *inner).returncode == 0
    assert Profile(tmp_path / "inner.corscope").weight(SPIN) == approx(1000 * MS, rel=0.1)


@pytest.mark.parametrize(
    "command, env, status, message",
    [
        (["sh", "-c", "exit 9"], {}, 9, "never loaded the .NET runtime"),
        (
            ["env", "DOTNET_EnableDiagnostics=0", *workload(10, "nothing")],
            {},
            0,
            "turned diagnostics off",
        ),
        (
            workload(8, "nothing"),
            {"DOTNET_EnableDiagnostics": "0"},
            0,
            "DOTNET_EnableDiagnostics=0. Unset",
        ),
        (
            ["env", "COMPlus_EnableDiagnostics_Profiler=0", *workload(10, "nothing")],
            {},
            0,
            "try --no-agent",
        ),
        (["no-such-program"], {}, 3, "cannot run no-such-program: No such file"),
        ([PORTABLE / "Workloads.runtimeconfig.json"], {}, 3, "Permission denied"),
        (["app.dll"], {}, 3, "`dotnet app.dll`"),
    ],
)
def test_a_run_that_records_nothing_says_why_and_destroys_nothing(
    record, path, command, env, status, message
):
    assert message in record(command, env=env, status=status).stderr
    assert list(path.parent.iterdir()) == []
    path.write_text("an earlier recording")
    record(command, env=env, status=status)
    assert [file.read_text() for file in path.parent.iterdir()] == ["an earlier recording"]


def test_an_unwritable_output_is_noticed_before_the_command_runs(tmp_path):
    result = corscope("record", "-o", tmp_path / "missing" / "a.corscope", "--", "echo", "ran")
    assert (result.returncode, result.stdout) == (3, "")
    assert "cannot write" in result.stderr


@pytest.mark.parametrize("beside", ["nothing", "another agent", "its agent"])
def test_the_program_is_enough_wherever_it_is(tmp_path, beside):
    """The runtime cannot load a library from a path with `=` or `;`."""
    folder = tmp_path / ("a=b;c" if beside == "its agent" else "bin")
    folder.mkdir()
    if beside != "nothing":
        other = PROGRAMS / "files" / "libother_profiler.so"
        shutil.copy(AGENT if beside == "its agent" else other, folder / AGENT.name)
    command = ["record", "--gc", "--", *workload(10, "small-collections", 2)]
    result = run([shutil.copy(CORSCOPE, folder), *command], cwd=tmp_path)
    assert result.returncode == 0 and "2 collections" in result.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "corscope record --"),
        (["profile"], "no verb `profile`"),
        (["record"], "needs a command"),
        (["record", "dotnet", "app.dll"], "put `--` before"),
        (["record", "--cpu", "50", "--", "true"], "--cpu=50"),
        (["record", "--cpu=0", "--", "true"], "whole number from 1"),
        (["record", "-d", "soon", "--", "true"], "takes a time"),
        (["record", "--fast", "--", "true"], "no option `--fast`"),
        (["record", "-o"], "needs a value"),
    ],
)
def test_wrong_usage(tmp_path, arguments, message):
    result = corscope(*arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
