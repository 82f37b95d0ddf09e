"""However `debug` ends or fails, the process runs on."""
import os
import re
import resource
import select
import signal
from pathlib import Path

import pytest
from compiling import single
from debugging import debuggee, debugging, place
from harness import (
    CORSCOPE,
    PATIENCE,
    PROGRAMS,
    SCALE,
    corscope,
    cue,
    running,
    started,
    wait_for_line,
    wait_until,
    workload,
)

TOTALS = ["45.00", "44.00", "43.00"]
WAYS = ["detach", "quit", "end of input", "closed output", "TERM", "HUP", "KILL", "KILL the group"]


def is_gone(pid):
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def leave(d, way):
    helper = d.helper()
    if way in ("detach", "quit"):
        d.send(way)
    elif way == "end of input":
        d.process.stdin.close()
    elif way == "closed output":
        d.process.stdout.close()
        d.send("backtrace")
    else:
        number = signal.Signals["SIG" + way.split()[0]]
        (os.killpg if "group" in way else os.kill)(d.process.pid, number)
    statuses = {"TERM": 143, "HUP": 129, "KILL": -9, "KILL the group": -9}
    assert d.process.wait(PATIENCE) == statuses.get(way, 0)
    wait_until(lambda: is_gone(helper))


@pytest.mark.parametrize("runtime", [8, 10, 11])
def test_each_way_of_leaving_at_a_breakpoint(runtime):
    with running(debuggee(f"debug{runtime}", "on-cue", "orders")) as target:
        for way in WAYS:
            with debugging("-p", target.pid) as d:
                print(file=target.stdin, flush=True)
                d("break Cart.Cost\ncatch Exception")
                assert d.stops("continue", "step") == ["cost", "multiply"]
                leave(d, way)
            assert [target.stdout.readline().strip() for _ in range(4)] == [*TOTALS, "done"], way
        assert cue(target) == TOTALS


@pytest.mark.parametrize("runtime", [8, 10, 11])
def test_leaving_while_threads_crowd_through_breakpoints_and_steps(runtime):
    with running(debuggee(f"debug{runtime}", "on-cue", "storm")) as target:
        print(file=target.stdin, flush=True)
        for way in ["TERM", "KILL", "detach", "end of input"] * 3 * SCALE:
            with debugging("-p", target.pid) as d:
                d(f"break {place('tick')}")
                assert d.stops("continue", "continue", "continue") == ["tick"] * 3
                if way.isupper():
                    d(f"delete\nbreak {place('tick')} if count < 0")
                    d.send("finish\nnext\ncontinue")
                    assert place("spin") in d.process.stdout.readline()
                leave(d, way)
        assert cue(target) == []


def restless(runtime, *kinds):
    return running(single(runtime, "Restless.cs", *kinds, optimize=False))


def goes_on(target):
    print(file=target.stdin, flush=True)
    return select.select([target.stdout], [], [], 30)[0] and target.stdout.readline() == "done\n"


def test_a_thread_that_has_an_event_to_send_does_not_freeze_the_process(runtime):
    with restless(runtime, *["load"] * 6, "collect", "log", "throw") as target:
        for _ in range(6 * SCALE):
            result = corscope("debug", "-p", target.pid, input="detach\n")
            assert result.returncode == 0 and "which runs on" in result.stderr, result.stderr
            assert goes_on(target)


def test_leaving_while_threads_start_and_collections_are_due(runtime):
    with restless(runtime, *["start"] * 3, "allocate", "allocate", "visit") as target:
        for _ in range(4 * SCALE):
            script = "break Restless.Visit\n" + "continue\n" * 5
            result = corscope("debug", "-p", target.pid, input=script)
            assert result.returncode == 0 and result.stdout.count("Breakpoint 1, ") == 5
            assert goes_on(target)


def leave_descriptors(pid, spare):
    used = {int(name) for name in os.listdir(f"/proc/{pid}/fd")}
    limit = [number for number in range(1000) if number not in used][spare]
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (limit, 1000))


def test_a_process_that_is_short_of_descriptors_is_refused(runtime):
    with restless(runtime, "visit") as target:
        assert goes_on(target)
        for spare in [1, 2, 7]:
            leave_descriptors(target.pid, spare)
            result = corscope("debug", "-p", target.pid, input="")
            assert result.returncode == 3 and f"only {spare} more file" in result.stderr
        assert "only 7 more files" in corscope("doctor", "-p", target.pid).stdout
        leave_descriptors(target.pid, 8)
        assert corscope("debug", "-p", target.pid, input="").returncode == 0 and goes_on(target)


def test_a_process_that_runs_out_of_descriptors_meanwhile_is_let_go(runtime):
    with restless(runtime, "visit") as target:
        assert goes_on(target)
        with debugging("-p", target.pid) as d:
            assert "Breakpoint 1, " in d.said("break Restless.Visit\ncontinue")
            leave_descriptors(target.pid, 0)
            assert d.finish() == 0 and "which runs on" in d.rest
        assert goes_on(target)


def test_a_corscope_that_is_suspended_does_not_hold_up_a_process_that_logs():
    with restless(10, "log") as target:
        with debugging("-p", target.pid) as d:
            d.send("continue")
            assert d.process.stdout.readline() == "Log: a line\n"
            d.process.send_signal(signal.SIGSTOP)
            assert all(goes_on(target) for _ in range(50))
            d.process.send_signal(signal.SIGCONT)
            wait_for_line(d.process.stdout, "lines were left out")
            d.process.terminate()
            assert d.finish() == 143


def test_a_process_that_is_suspended_is_not_said_to_run():
    with restless(10, "visit") as target:
        with debugging("-p", target.pid) as d:
            target.send_signal(signal.SIGSTOP)
            d.send("detach")
            assert not select.select([d.process.stdout], [], [], 0.5)[0]
            target.send_signal(signal.SIGCONT)
            assert d.finish() == 0 and "which runs on" in d.rest
        assert goes_on(target)


@pytest.mark.parametrize("name", ["TERM", "SEGV", "KILL", "STOP"])
def test_a_helper_that_is_ended_crashes_or_hangs_leaves_the_process_running(name):
    number = signal.Signals["SIG" + name]
    with running(debuggee("debug10", "on-cue", "orders")) as target:
        with debugging("-p", target.pid) as d:
            print(file=target.stdin, flush=True)
            d("break Cart.Cost\ncontinue")
            os.kill(d.helper(), number)
            if name == "STOP":
                d.process.terminate()
            assert d.process.wait(PATIENCE) == (0 if number == signal.SIGTERM else 3)
            assert "which runs on" in d.process.stdout.read()
        assert [target.stdout.readline().strip() for _ in range(4)] == [*TOTALS, "done"]


@pytest.mark.parametrize("way", ["detach", "quit", "KILL"])
def test_a_launched_program_is_ended_by_quit_alone(way):
    with debugging("--", *debuggee("debug10", "orders")) as d:
        pid = int(re.findall(r"process (\d+)", d.start[0])[0])
        d("break Cart.Cost\ncontinue")
        leave(d, way)
        assert ("43.00" in d.process.stdout.read()) == (way != "quit")
    wait_until(lambda: is_gone(pid))
    assert not list(Path("/dev/shm").glob(f"sem.clr??{pid:08x}*"))


def test_the_exit_of_a_launched_program_passes_through():
    result = corscope("debug", "--", *debuggee("debug8", "exit"), input="continue\nbacktrace\n")
    assert result.returncode == 7 and re.fullmatch(
        r"Process \d+ exited with status 7\n", result.stdout
    )


@pytest.mark.parametrize("when", ["paused", "running"])
def test_an_attached_process_that_dies(when):
    with running(debuggee("debug10", "on-cue", "orders")) as target:
        with debugging("-p", target.pid) as d:
            if when == "running":
                print(file=target.stdin, flush=True)
                d.send("continue")
                assert target.stdout.readline() == "45.00\n"
            target.kill()
            assert d.process.wait(PATIENCE) == 3
            result, note = d.process.stdout.read().splitlines()
            assert result == f"Process {target.pid} exited" and "killed by SIGKILL" in note
        target.wait()


def test_the_signal_that_ends_a_launched_program_is_named():
    with debugging("--", *debuggee("debug10", "orders")) as d:
        os.kill(int(re.findall(r"process (\d+)", d.start[0])[0]), signal.SIGKILL)
        assert d.process.wait(PATIENCE) == 137 and "killed by SIGKILL" in d.process.stdout.read()


@pytest.mark.parametrize("way", ["launched", "attached"])
def test_a_runtime_whose_debugger_thread_starts_late(runtime, way, tmp_path):
    late = ["env", f"LD_PRELOAD={PROGRAMS / 'files' / 'liblate_helper.so'}"]
    command = [*late, *workload(runtime, "on-cue", "nothing")]
    if way == "launched":
        result = corscope("debug", "--", *command, input="quit\n")
        assert result.stdout == "late\n" and "held before Main" in result.stderr
    else:
        with started(command, env={"TMPDIR": str(tmp_path)}) as target:
            wait_until(lambda: list(tmp_path.glob("clr-debug-pipe-*")))
            result = corscope("debug", "-p", target.pid, input="")
            assert "late\n" in target.communicate(timeout=PATIENCE)[0] and target.returncode == 0
    assert result.returncode == 0, result.stderr


def test_a_second_debugger_is_refused_and_harms_neither():
    with running(debuggee("debug10", "on-cue", "orders")) as target:
        with debugging("-p", target.pid) as d:
            second = corscope("debug", "-p", target.pid, input="")
            assert second.returncode == 3 and "another debugger is attached" in second.stderr
            print(file=target.stdin, flush=True)
            d.run_to("first")
            assert d.finish() == 0


def test_a_single_file_app_is_refused():
    program = [PROGRAMS / "bundle8" / "Workloads", "on-cue", "nothing"]
    with running(program) as target:
        results = [corscope("debug", *x, input="") for x in (["-p", target.pid], ["--", *program])]
    assert all(x.returncode == 3 and "single-file" in x.stderr and not x.stdout for x in results)


@pytest.mark.parametrize(
    "variable", ["DOTNET_EnableDiagnostics", "DOTNET_EnableDiagnostics_Debugger"]
)
def test_debugging_that_is_turned_off(variable):
    program = debuggee("debug10", "on-cue", "orders")
    with running(program, env={variable: "0"}) as target:
        attached = corscope("debug", "-p", target.pid, input="")
    launched = corscope("debug", "--", *program, input="", env={variable: "0"})
    assert all(x.returncode == 3 and f"{variable}=0" in x.stderr for x in (attached, launched))


@pytest.mark.parametrize("runtime", [8, 10, 11])
def test_a_method_that_is_being_watched(runtime):
    with running(debuggee(f"debug{runtime}", "on-cue", "orders")) as target:
        with started([CORSCOPE, "watch", "Cart.Total", "-p", target.pid, "-n", "3"]) as watch:
            wait_for_line(watch.stderr, "watching")
            with debugging("-p", target.pid) as d:
                print(file=target.stdin, flush=True)
                d.run_to("count", "discount == 1")
                assert d.value("sum") == "<hidden by a profiler's probe>"
                assert d.stops("next", "finish") == ["framework", "call total"]
                assert d.value("note") == '"Ann€"' and d.finish() == 0
            assert re.findall(r"return = (.*)", watch.communicate(timeout=PATIENCE)[0]) == TOTALS


def test_a_process_with_a_tmpdir_of_its_own(tmp_path):
    with running(debuggee("debug10", "on-cue", "orders"), env={"TMPDIR": str(tmp_path)}) as target:
        result = corscope("debug", "-p", target.pid, input="print args[1]")
    assert result.returncode == 0 and 'args[1] = "orders"' in result.stdout


@pytest.mark.parametrize(
    "arguments, status, advice",
    [
        ([], 2, "-p PID"),
        (["-p", 2**22 + 5], 3, "no such process"),
        (["--", "true"], 3, "not .NET"),
        (["--", "no-such-program"], 3, "cannot run"),
        (["--", "dotnet", "run"], 3, "another process"),
    ],
)
def test_mistakes_are_explained(arguments, status, advice):
    result = corscope("debug", *arguments, input="continue\n")
    assert result.returncode == status and advice in result.stderr


@pytest.mark.parametrize("meanwhile", ["", "break Faults.Read", "detach"])
def test_a_breakpoint_on_an_instruction_that_faults(runtime, meanwhile):
    with running(single(runtime, "Faults.cs")) as target:
        assert cue(target) == ["4"]
        with debugging("-p", target.pid) as d:
            print(file=target.stdin, flush=True)
            methods = ["Read", "Write", "Weigh", "Divide"]
            d("\n".join(f"break Faults.{method}" for method in methods))
            for hit in range(2 if meanwhile == "detach" else 12):
                assert f", Faults.{methods[hit // 3]} (" in d.said("continue")
                if hit == 1 and meanwhile != "detach":
                    d(meanwhile)
            assert d.finish() == 0 and "which runs on" in d.rest
        assert [target.stdout.readline() for _ in range(2)] == ["4\n", "done\n"]


def test_a_fault_at_a_breakpoint_that_other_threads_are_in(runtime):
    with running(single(runtime, "Faults.cs", "crowd")) as target:
        script = ("break Faults.Read\n" + "continue\n" * 15 + "delete\n") * 3
        for ending in ["", "break Faults.Read\ncontinue\n"]:
            result = corscope("debug", "-p", target.pid, input=script + ending)
            assert result.returncode == 0 and result.stdout.count(", Faults.Read (") >= 45
            assert cue(target) == ["4"]
