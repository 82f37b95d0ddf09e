"""A process survives whatever its seccomp filter forbids, and all that can work still does."""
import json
from pathlib import Path

import pytest
from compiling import single
from harness import (
    CORSCOPE,
    Profile,
    ask,
    attach_to,
    corscope,
    recording_of,
    run,
    running,
    workload,
)
from seccomp_filters import forbidding

SPIN = "Workloads.Work.Spin"
SLEEP = "System.Threading.Thread.Sleep"
TARGET = ["forever", "work-and-sleep", 20]
COLLECTORS = ["--cpu", "--wall", "--locks", "-d", "1.5s"]


def children_of(pid):
    return "".join(x.read_text() for x in Path(f"/proc/{pid}/task").glob("*/children")).split()


@pytest.mark.parametrize("action", ["kill", "trap", "fail"])
def test_calls_that_have_a_stand_in(path, action):
    calls = forbidding("process_vm_readv", "perf_event_open", action=action)
    with running([*calls, *workload(10, *TARGET)]) as target:
        recording = attach_to(path, target.pid, *COLLECTORS)
        assert "Console" in corscope("stack", "-p", target.pid).stdout
        assert children_of(target.pid) == [] and target.poll() is None
    assert recording.view("cpu").weight(SPIN) > 0 and recording.view("wall").weight(SLEEP) > 0


@pytest.mark.parametrize("call", ["timer_create", "timer_settime", "timer_delete"])
def test_without_timers_waiting_threads_are_still_seen(path, call):
    with running([*forbidding(call), *workload(10, *TARGET)]) as target:
        recording = attach_to(path, target.pid, *COLLECTORS)
        assert "Console" in corscope("stack", "-p", target.pid).stdout
        assert target.poll() is None
    assert "seccomp filter" in recording.stderr and recording.view("wall").weight(SLEEP) > 0


def test_the_calls_that_are_for_memory(path, tmp_path):
    calls = forbidding("process_vm_readv", "process_vm_writev", "mincore")
    with running([*calls, *single(10, "NativeMemoryUse.cs")]) as target:
        with recording_of(target.pid, path, "--native-alloc"):
            ask(target, "leak-large", 20)
        assert "malloc, in use" in corscope("memory", "-p", target.pid).stdout
        assert corscope("heap", "-p", target.pid, "-o", tmp_path / "heap.corscope").returncode == 0
    assert Profile(path, "--view", "native-live").weight("Use.Leak") >= 20 << 20


def test_a_launch(record, runtime):
    command = [*forbidding("timer_create", "process_vm_readv"), *workload(runtime, *TARGET[1:])]
    assert "seccomp filter" in record(command, "--cpu", "--wall").stderr


def test_a_call_that_the_agent_needs(path):
    with running([*forbidding("getsockopt"), *workload(10, *TARGET)]) as target:
        result = corscope("stack", "-p", target.pid)
        assert result.returncode == 3 and "seccomp filter would kill it" in result.stderr
        assert target.poll() is None


def test_a_filter_on_one_thread(path):
    with running(single(10, "OwnFilter.cs")) as target:
        assert "one filter for all threads" in attach_to(path, target.pid, *COLLECTORS).stderr
        assert target.poll() is None


def test_doctor_survives_its_own_filter():
    result = run([*forbidding("timer_create"), CORSCOPE, "doctor", "--format", "json"])
    (check,) = [x for x in json.loads(result.stdout) if x["check"] == "timers"]
    assert check["status"] == "no" and "seccomp" in check["detail"]
