"""Wall-clock profiles and `stack`: waiting threads are seen, and never disturbed."""
import json
import time
from pathlib import Path

import pytest
from harness import (
    MS,
    Profile,
    attach_to,
    corscope,
    cue,
    line_marked,
    recording_of,
    report,
    running,
    status_field,
    workload,
)
from pytest import approx

SPIN = "Workloads.Work.Spin"
TAKE_BOTH = "Workloads.Running.TakeBoth"


def test_every_thread_gets_the_whole_time(path, runtime):
    """Scenario: one thread spins while fifty wait."""
    with running(workload(runtime, "deadlock")) as target:
        profile = attach_to(path, target.pid, "--wall", "-d", "2").profile()
    assert profile.view == "wall" and profile.sound_share() > 0.999
    threads = [thread for thread in profile.threads if thread["name"] in ("waiter", "spinner")]
    assert len(threads) == 51
    for thread in threads:
        assert thread["weight"] == approx(profile.duration_ns, rel=0.15)
        assert thread["weight"] == approx(threads[0]["weight"], rel=0.02)
        assert thread["running"] == approx(
            thread["weight"] if thread["name"] == "spinner" else 0, rel=0.05
        )
    assert profile.weight("[running]") == Profile(path, "--state", "running").total
    assert Profile(path, "--state", "waiting").weight(TAKE_BOTH) == approx(
        2 * threads[0]["weight"], rel=0.02
    )
    assert "waiter  50 threads, waiting 100.0%" in report(path, "--idle")
    result = corscope("report", path, "--view", "cpu")
    assert result.returncode == 3 and "Record with --cpu" in result.stderr


@pytest.mark.alone
def test_time_is_split_between_work_and_sleep(record, runtime):
    recording = record(workload(runtime, "work-and-sleep", 100), "--wall=200", "--cpu")
    working, asleep, used = (int(ms) * MS for ms in recording.stdout.split())
    wall = recording.profile("--view", "wall")
    assert wall.weight(SPIN) == approx(working, rel=0.15)
    assert wall.weight("Workloads.Running.Naps") == approx(asleep, rel=0.1)
    assert recording.profile().weight(SPIN) == approx(used, rel=0.15)


@pytest.mark.alone
def test_native_waits_are_not_interrupted(path, runtime):
    """Scenario: poll and recv with a timeout, and no retry."""
    with running(workload(runtime, "on-cue", "native-waits", 1000)) as target:
        with recording_of(target.pid, path, "--wall=500", "--cpu"):
            waited = dict(line.split() for line in cue(target))
    profile = Profile(path, "--view", "wall")
    for call, method in [("poll", "Polls"), ("recv", "Receives")]:
        assert int(waited[call]) >= 990
        seen = profile.weight(f"Workloads.Running.{method}", f"wait_in_{call}", call)
        assert seen == approx(int(waited[call]) * MS, rel=0.1)


def test_a_thread_that_alternates_is_never_interrupted(record):
    assert record(workload(10, "waits", 1500), "--wall=1000").stdout == "0\n"


def test_idle_threads_are_never_woken(path):
    with running(workload(10, "deadlock")) as target:
        tasks = [
            comm.parent.name
            for comm in Path(f"/proc/{target.pid}/task").glob("*/comm")
            if comm.read_text() == "waiter\n"
        ]

        def switches():
            return [status_field(tid, "voluntary_ctxt_switches") for tid in tasks]

        before = switches()
        attach_to(path, target.pid, "--wall=200", "-d", "0.5")
        assert corscope("stack", "-p", target.pid).returncode == 0
        assert len(tasks) == 50 and switches() == before


def test_stack_shows_a_deadlock(runtime):
    with running(workload(runtime, "deadlock")) as target:
        dump = json.loads(corscope("stack", "--format", "json", "-p", target.pid).stdout)
        text = corscope("stack", "-p", target.pid).stdout
        tids = {int(task.name) for task in Path(f"/proc/{target.pid}/task").iterdir()}
    groups = {thread["name"]: group for group in dump["groups"] for thread in group["threads"]}
    listed = [thread["tid"] for group in dump["groups"] for thread in group["threads"]]
    assert len(set(listed)) == len(listed) and len(tids - set(listed)) == 1  # all but the agent's
    assert not any(
        frame["kind"] == "marker" for group in dump["groups"] for frame in group["frames"]
    )

    line = line_marked("Workloads/Running.cs", "// deadlocks")
    for name in ("left", "right"):
        assert groups[name]["state"] == "waiting"
        assert groups[name]["frames"][0]["kind"] == "native"
        assert (TAKE_BOTH, line) in [
            (frame["name"], frame.get("line")) for frame in groups[name]["frames"]
        ]
    assert len(groups["waiter"]["threads"]) == 50
    assert groups["spinner"]["state"] == "running"
    assert SPIN in [frame["name"] for frame in groups["spinner"]["frames"]]
    assert (
        '50 threads waiting: "waiter"' in text and f"    {TAKE_BOTH} (Running.cs:{line})\n" in text
    )


def test_stack_does_not_interrupt_a_native_wait():
    with running(workload(10, "on-cue", "native-waits", 1500)) as target:
        print(file=target.stdin, flush=True)
        time.sleep(0.3)
        assert "Workloads.Running.Polls" in corscope("stack", "-p", target.pid).stdout
        assert int(target.stdout.readline().split()[1]) >= 1490


def test_stack_gives_up_on_a_running_thread_that_blocks_signals():
    with running(workload(10, "on-cue", "blocked-thread", 2500)) as target:
        print(file=target.stdin, flush=True)
        time.sleep(0.3)
        assert 'running: "pure-native"' in corscope("stack", "-p", target.pid).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["stack"],
        ["stack", "--", "true"],
        ["stack", "-p", "x"],
        ["top"],
        ["ps", "x"],
        ["record", "-p", "1", "--", "true"],
        ["record", "--wall=5000", "--", "true"],
    ],
)
def test_wrong_usage(arguments):
    result = corscope(*arguments)
    assert (result.returncode, result.stdout) == (2, "") and result.stderr.startswith("corscope: ")
