"""`record -p` and `ps`, on processes that are already running."""
import json
import os
import re
import signal
import socket
import time
from pathlib import Path

import pytest
from harness import (
    AGENT,
    CORSCOPE,
    MS,
    OTHER_PROFILER,
    PATIENCE,
    PROGRAMS,
    TICK_RATE,
    Profile,
    agent_thread,
    attach_to,
    corscope,
    cue,
    has_timers,
    line_marked,
    public_copy,
    record_cpu_time,
    recording_of,
    run,
    running,
    started,
    status_field,
    wait_for_line,
    wait_until,
    workload,
)
from pytest import approx

SPIN = "Workloads.Work.Spin"
TWO_LOOPS = "Workloads.Lines.TwoLoops"
BUSY = ["forever", "recurse", 3, 20]


def test_waiting_threads_cost_nothing(path, runtime):
    """Scenario: one thread spins while fifty wait."""
    with running(workload(runtime, "deadlock")) as target:
        record_cpu_time(path, target.pid, 2000)
    profile = Profile(path)
    assert profile.complete
    assert profile.thread_weight("spinner") > 0.95 * profile.total
    [process] = profile.processes
    assert process["pid"] == target.pid
    assert profile.total == approx(profile.kernel_cpu_while_recorded(), rel=0.05)
    assert profile.sound_share() > 0.99


def test_code_that_existed_before_has_the_same_names(path, tmp_path, runtime):
    def named(profile):
        return {
            stack[stack.index("Workloads.Names.Busy") - 1]
            for stack, _ in profile.stacks
            if "Workloads.Names.Busy" in stack[1:] and "Workloads.Names.Run" in stack
        }

    launched = tmp_path / "launched.corscope"
    corscope("record", TICK_RATE, "-o", launched, "--", *workload(runtime, "names", 50))
    with running(workload(runtime, "on-cue", "names", 50)) as target:
        cue(target)
        with recording_of(target.pid, path, TICK_RATE):
            cue(target)
    assert named(Profile(path)) == named(Profile(launched))
    assert len(named(Profile(path))) >= 10


def test_a_dynamic_method_that_existed_before_is_found(path, runtime):
    with running(workload(runtime, "old-dynamic")) as target:
        record_cpu_time(path, target.pid, 1000, TICK_RATE)
    profile = Profile(path, "--thread", "busy")
    caller = "Workloads.Running.OldDynamicMethod.{lambda}"
    assert profile.weight("OldDynamic", "Workloads.Names.Busy") > 0.9 * profile.total
    assert profile.weight(caller, "OldDynamic") > 0.8 * profile.total
    assert profile.sound_share() > 0.99


@pytest.mark.parametrize("folder", ["bundle8", "bundle9", "bundle10"])
def test_single_file_ready_to_run(path, folder):
    """Scenario: with tiering off, attach names the hot method."""
    command = [PROGRAMS / folder / "Workloads", "forever", "lines", 200]
    with running(command, env={"DOTNET_TieredCompilation": "0"}) as target:
        record_cpu_time(path, target.pid, 1000)
    hottest = Profile(path, "--lines").frames[0]
    assert (hottest["name"], hottest["line"]) == (
        TWO_LOOPS,
        line_marked("Workloads/Lines.cs", "// 80%"),
    )


@pytest.mark.parametrize(
    "work",
    [["unload", 2], ["null-references", 500], ["loader-storm", 10]],
    ids=lambda work: work[0],
)
def test_attaching_again_and_again_in_a_storm(path, runtime, work):
    command = [
        "sh",
        "-c",
        '"$@" | grep --line-buffered ready',
        "sh",
        *workload(runtime, "forever", *work),
    ]
    with running(command) as shell:
        pid = int(Path(f"/proc/{shell.pid}/task/{shell.pid}/children").read_text().split()[0])
        for _ in range(12):
            assert attach_to(path, pid, TICK_RATE, "--wall=500", "-d", "50ms").profile().complete


def test_the_agent_is_quiet_after_a_kill_and_serves_again(path, runtime):
    """Scenario: sessions in a row all work, even if the CLI is killed during one."""
    with running(workload(runtime, *BUSY)) as target:
        caught = status_field(target.pid, "SigCgt")
        for _ in range(3):
            with recording_of(target.pid, path, "--cpu", "--wall") as cli:
                assert has_timers(target.pid)
                cli.kill()
                cli.wait()
            wait_until(
                lambda: not has_timers(target.pid) and status_field(target.pid, "SigCgt") == caught
            )
            assert attach_to(path, target.pid, "-d", "0.3").profile().weight(SPIN) > 0
        assert Path(f"/proc/{target.pid}/maps").read_text().count("libcorscope_agent.so") < 7


def test_another_version_gets_an_agent_of_its_own(path, tmp_path):
    with running(workload(10, *BUSY)) as target, public_copy() as other:
        # The agent's build id is what nothing reads.
        build_id = re.search(r"Build ID: (\w+)", run(["readelf", "-n", AGENT]).stdout).group(1)
        program = (other / "corscope").read_bytes()
        (other / "corscope").write_bytes(program.replace(bytes.fromhex(build_id), bytes(20)))
        with recording_of(target.pid, path):
            options = ["-p", target.pid, "-d", "1", "-o", tmp_path / "other.corscope"]
            result = run([other / "corscope", "record", *options])
            assert result.returncode == 0, result.stderr
    for profile in (Profile(path), Profile(tmp_path / "other.corscope")):
        assert profile.weight(SPIN) > profile.kernel_cpu_while_recorded() / 2 > 0


def test_a_launched_process_can_be_attached_to_as_well(path):
    with running([CORSCOPE, "record", "-o", path, "--", *workload(10, "deadlock")]) as cli:
        pid = Path(f"/proc/{cli.pid}/task/{cli.pid}/children").read_text().split()[0]
        assert "TakeBoth" in corscope("stack", "-p", pid).stdout
    assert Profile(path).complete


def test_beside_an_apm_agent_on_attach(path, runtime):
    """Scenario: the main profiler slot is taken."""
    with running(workload(runtime, *BUSY), env=OTHER_PROFILER) as target:
        assert attach_to(path, target.pid, "-d", "0.5").profile().weight(SPIN) > 0
        assert "the other profiler saw" in target.communicate(timeout=PATIENCE)[0]


def test_beside_an_apm_agent_at_launch(record, runtime):
    command = [
        "sh",
        "-c",
        'echo "$CORECLR_PROFILER $CORECLR_PROFILER_PATH"; exec "$@"',
        "sh",
        *workload(runtime, "recurse", 3, 1000),
    ]
    recording = record(command, env=OTHER_PROFILER)
    settings, farewell = recording.stdout.splitlines()
    assert settings.split() == [
        OTHER_PROFILER["CORECLR_PROFILER"],
        OTHER_PROFILER["CORECLR_PROFILER_PATH"],
    ]
    assert int(farewell.split()[4]) > 3
    assert recording.profile().weight(SPIN) == approx(1000 * MS, rel=0.1)


@pytest.fixture
def unique_app(tmp_path):
    """The workloads under a name that no other process on the machine has."""
    link = tmp_path / f"Shop{os.getpid()}"
    link.symlink_to(PROGRAMS / "net10" / "Workloads")
    return link


def test_by_name(tmp_path, unique_app):
    def by_name():
        return corscope("record", "--name", unique_app.name, "-d", "0.3", cwd=tmp_path)

    assert "no .NET process is named" in by_name().stderr
    with running([unique_app, *BUSY]) as first:
        assert by_name().returncode == 0
        assert Profile(tmp_path / f"{unique_app.name}.corscope").processes[0]["pid"] == first.pid
        with running([unique_app, *BUSY]) as second:
            assert f"{first.pid}, {second.pid}. Pick one" in by_name().stderr


def test_a_process_that_is_only_just_starting(path):
    with started(workload(10, *BUSY)) as target:
        assert attach_to(path, target.pid, "-d", "0.5").profile().weight(SPIN) > 0


def listed(pid):
    return next(
        row for row in json.loads(corscope("ps", "--format", "json").stdout) if row["pid"] == pid
    )


def test_ps(runtime):
    with running(workload(runtime, "deadlock")) as target:
        row = listed(target.pid)
        assert row["attachable"] and row["runtime"].startswith(f"{runtime}.0.")
        assert row["command"].endswith("Workloads deadlock")
        line = next(
            line
            for line in corscope("ps").stdout.splitlines()
            if line.split()[0] == str(target.pid)
        )
        assert line.split()[1:4] == [row["user"], row["runtime"], "yes"]
        assert "corscope" not in Path(f"/proc/{target.pid}/maps").read_text().replace(
            str(PROGRAMS), ""
        )


def refusal(path, pid, *options):
    result = corscope("record", "-p", pid, "-d", "1", "-o", path, *options)
    assert result.returncode == 3 and not path.exists()
    return result.stderr


def test_no_such_process(path):
    assert "no such process" in refusal(path, 2**22 + 5)


def test_not_dotnet(path):
    with started(["sleep", "60"]) as target:
        assert "not a .NET process (sleep 60)" in refusal(path, target.pid)


def test_a_thread_id(path):
    with running(workload(10, "deadlock")) as target:
        tid = max(int(task.name) for task in Path(f"/proc/{target.pid}/task").iterdir())
        assert f"-p {target.pid}" in refusal(path, tid)


@pytest.mark.parametrize("suffix", ["", "_IPC", "_Profiler"])
def test_diagnostics_off(path, suffix):
    with running(
        workload(10, "deadlock"), env={f"DOTNET_EnableDiagnostics{suffix}": "0"}
    ) as target:
        message = refusal(path, target.pid, "--callbacks")
        assert f"turned off by DOTNET_EnableDiagnostics{suffix}=0" in message
        assert listed(target.pid)["obstacle"] == "diagnostics off"


def test_a_missing_or_stale_socket(path, tmp_path, monkeypatch):
    with running(workload(10, "deadlock"), env={"TMPDIR": "."}, cwd=tmp_path) as target:
        [file] = tmp_path.glob("dotnet-diagnostic-*")
        assert listed(target.pid)["attachable"]
        file.unlink()
        assert "no diagnostics socket" in refusal(path, target.pid)
        monkeypatch.chdir(tmp_path)
        with socket.socket(socket.AF_UNIX) as impostor:
            impostor.bind(file.name)
            assert "is stale" in refusal(path, target.pid)
            impostor.listen()
            assert listed(target.pid)["obstacle"] == "stale socket"


def test_a_stopped_process(path):
    with running(workload(10, *BUSY)) as target:
        target.send_signal(signal.SIGSTOP)
        wait_until(lambda: status_field(target.pid, "State") == "T")
        assert "kill -CONT" in refusal(path, target.pid)
        target.send_signal(signal.SIGCONT)


def test_an_agent_that_hardly_gets_a_processor_is_waited_for(path):
    cores = os.sched_getaffinity(0)
    if len(cores) < 2:
        pytest.skip("it needs two cores")
    options = ["--calls", "System.Collections.*", "--calls", "System.Text.*", "-d", "0.1"]
    with running(["taskset", "-c", min(cores), *workload(10, *BUSY)]) as target:
        attach_to(path, target.pid, *options)
        os.sched_setscheduler(agent_thread(target.pid), os.SCHED_IDLE, os.sched_param(0))
        with started([CORSCOPE, "record", "-o", path, "-p", target.pid, *options]) as cli:
            wait_for_line(cli.stderr, "slow to answer")
            for thread in os.listdir(f"/proc/{target.pid}/task"):
                if os.sched_getscheduler(int(thread)) == os.SCHED_IDLE:
                    os.sched_setaffinity(int(thread), cores)
            assert cli.wait(PATIENCE) == 0
    assert Profile(path).complete


def test_a_process_that_stops_midway(path):
    with running(workload(10, *BUSY)) as target:
        with recording_of(target.pid, path) as cli:
            target.send_signal(signal.SIGSTOP)
            cli.send_signal(signal.SIGINT)
            assert "no longer answers" in cli.communicate(timeout=PATIENCE)[1]
        target.send_signal(signal.SIGCONT)
        wait_until(lambda: not has_timers(target.pid))


@pytest.mark.parametrize("killed", [False, True], ids=["exits", "is-killed"])
def test_a_process_that_ends_midway(path, killed):
    with running(workload(10, *BUSY)) as target, recording_of(target.pid, path) as cli:
        time.sleep(0.6)
        target.kill() if killed else target.stdin.close()
        assert "exited during the recording" in cli.stderr.read()
        assert (cli.wait(PATIENCE), target.wait(PATIENCE)) == (0, -9 if killed else 0)
    assert Profile(path).complete != killed and Profile(path).weight(SPIN) > 0


@pytest.mark.parametrize("how", ["kill", "throw", "overflow"])
def test_a_sudden_end_loses_little(path, how):
    """Scenario: all but the last moment is readable, with names, and marked incomplete."""
    with running(workload(10, "on-cue", "die", how)) as target:
        with recording_of(target.pid, path) as cli:
            cue(target)
            assert "exited during the recording" in cli.stderr.read()
            assert cli.wait(PATIENCE) == 0
        assert target.wait(PATIENCE) == -(signal.SIGKILL if how == "kill" else signal.SIGABRT)
    profile = Profile(path)
    assert not profile.complete
    assert profile.weight("Workloads.Processes.BeforeDying") > 800 * MS


def footprint(pid):
    """Without the thread pool's threads, which come and go with the load."""
    names = [comm.read_text() for comm in Path(f"/proc/{pid}/task").glob("*/comm")]
    maps = Path(f"/proc/{pid}/maps").read_text()
    return (
        names.count("corscope\n"),
        names.count(".NET EventPipe\n"),
        len(os.listdir(f"/proc/{pid}/fd")),
        maps.count("libcorscope_agent"),
    )


def test_200_cycles_on_a_loaded_service(path):
    steady = {
        "DOTNET_gcServer": "0",
        "DOTNET_GCgen0size": "400000",
        "DOTNET_TieredCompilation": "0",
    }
    with started(
        ["dotnet", PROGRAMS / "service" / "Service.dll"], cwd=path.parent, env=steady
    ) as service:
        url = service.stdout.readline().strip() + "/orders/20"

        def cycles(count):
            for _ in range(count):
                attach_to(path, service.pid, "--cpu", "--wall", "-d", "20ms")
            return footprint(service.pid), int(status_field(service.pid, "VmRSS"))

        with started(["wrk", "-t1", "-c4", "-d200", "--timeout", "30", url]) as load:
            before, resident_before = cycles(30)
            after, resident_after = cycles(170)
            assert attach_to(path, service.pid, TICK_RATE, "-d", "2").profile().sound_share() > 0.99
            load.send_signal(signal.SIGINT)
            result = load.communicate(timeout=PATIENCE)[0]
    assert "Requests/sec" in result and "Non-2xx" not in result and "Socket errors" not in result
    assert after == before
    assert resident_after - resident_before < 6000
