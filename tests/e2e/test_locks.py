"""--locks against the waiters' stopwatches, and the deadlocks that `stack` names."""
import json
import signal

import pytest
from compiling import single
from harness import (
    CORSCOPE,
    MS,
    Profile,
    corscope,
    report,
    running,
    started,
    wait_until,
    workload,
)

KINDS = {
    "AtMonitor": "Monitor",
    "AtLock": "Lock",
    "AtSemaphore": "SemaphoreSlim",
    "AtEvent": "wait handle",
    "AtTask": "Task",
    "AtReaderLock": "ReaderWriterLockSlim",
}


def site(name):
    numbered = {"BlocksOnResult": "{lambda#1}", "Storm": "{lambda#1}.{lambda#1}"}
    return f"Workloads.Blocking.{name}.{numbered.get(name, '{lambda}')}"


@pytest.mark.alone
def test_each_kind_of_wait(record_either_way, runtime):
    recording = record_either_way(workload(runtime, "locks", 100), "--locks")
    view, waited = recording.profile(), recording.printed()
    for name in ["AtMonitor"] if runtime == 8 else KINDS:
        row = view.row("waits", method=site(name), kind=KINDS[name])
        assert row["waits"] == 2 and row["time_ns"] == pytest.approx(waited[name], rel=0.05)
        # A woken waiter may then wait a moment for the Monitor inside its task or semaphore.
        total = view.total_of("waits", "time_ns", method=site(name))
        assert total == view.weight(site(name)) == pytest.approx(waited[name], rel=0.05)

    types = {"AtMonitor": "Workloads.Account", "AtLock": "System.Threading.Lock"}
    for name in types.keys() & waited.keys():
        owners = view.rows("owners", method=site(name))
        assert [(row["owner"].split()[0], row["type"]) for row in owners] == [
            ("holder", types[name])
        ] * 2

    if runtime == 8:
        # The wait for the task is not seen. One for the Monitor inside it, on waking, may be.
        assert "Before .NET 9" in view.notes[0] and view.row("totals")["other_wait_ns"] is None
        assert {row["kind"] for row in view.tables["waits"]} == {"Monitor"}
        assert view.weight(site("AtTask")) < 0.05 * waited["AtTask"]
    else:
        # Waiting for the pulse and then for the lock, each counted once.
        assert view.weight(site("AtPulse")) == pytest.approx(waited["AtPulse"], rel=0.05)
        assert view.notes == []


@pytest.mark.parametrize("version", [9, 10, 11])
@pytest.mark.alone
def test_a_blocked_timer_callback_outranks_idle_threads(record, version):
    """Scenario: a timer callback blocks on .Result for 2 s while 20 dedicated threads idle."""
    recording = record(workload(version, "starves", 2000), "--locks")
    view = recording.profile()
    stack, weight = max(view.stacks, key=lambda pair: pair[1])
    assert site("BlocksOnResult") in stack and weight == pytest.approx(2000 * MS, rel=0.05)
    first = view.tables["waits"][0]
    assert (first["kind"], first["method"], first["waits"]) == ("Task", site("BlocksOnResult"), 1)
    assert "--idle counts it" in report(recording.path)

    everything = recording.profile("--idle")
    assert everything.thread_weight("idler") > 20 * 2000 * MS
    assert everything.total == view.total + view.row("totals")["idle_ns"]


@pytest.mark.alone
def test_an_interrupted_wait_ends(record, runtime):
    """It raises no event, so it counts up to the last time that it was seen going on."""
    recording = record(workload(runtime, "interrupted", 900), "--locks")
    row = recording.profile().row("waits", type="Workloads.Account")
    assert 500 * MS < row["time_ns"] < recording.printed()["IsInterrupted"]


def test_waits_that_time_out_count(record, runtime):
    flags = ["-define:HAS_LOCK"] if runtime > 8 else []
    command = single(runtime, "TimedLocks.cs", flags=flags, against=min(runtime, 9))
    recording = record(command, "--locks")
    view = recording.profile()
    for kind, waited in recording.printed().items():
        row = view.row("waits", method=f"TimedLocks.At{kind}", kind=kind)
        assert row["waits"] == 10 and 10 * 15 * MS < row["time_ns"] <= waited


def test_types_stay_right_while_the_locks_move(record, runtime):
    view = record(workload(runtime, "lock-storm", 700), "--locks").profile()
    found = {(row["kind"], row["type"]) for row in view.rows("waits", method=site("Storm"))}
    expected = {("Monitor", "Workloads.Account"), ("Lock", "System.Threading.Lock")}
    assert found and found <= expected and view.lost_samples == 0


def test_a_wait_that_never_ends_is_kept_through_a_kill(path):
    command = [CORSCOPE, "record", "--locks", "-o", path, "--", *workload(10, "deadlocks")]
    with started(command) as cli:
        assert cli.stdout.readline() == "ready\n"

        def stuck():
            rows = Profile(path).tables["owners"]
            return {row["owner"].split()[0] for row in rows if row["time_ns"] > 400 * MS}

        wait_until(lambda: stuck() == {"first", "second", "third"})
        cli.send_signal(signal.SIGTERM)
        cli.wait()


def stack_of(pid):
    dump = json.loads(corscope("stack", "-p", pid, "--format", "json").stdout)
    names = {t["tid"]: t["name"] for group in dump["groups"] for t in group["threads"]}

    def named(waits):
        return [(names[wait["tid"]], wait["lock"], names[wait["owner"]]) for wait in waits]

    return named(dump["lock_waits"]), [named(cycle) for cycle in dump["deadlocks"]]


def test_stack_names_a_deadlock_that_began_before_it_came(runtime):
    with running(workload(runtime, "deadlocks")) as target:
        waits, deadlocks = stack_of(target.pid)
        text = corscope("stack", "-p", target.pid).stdout
    cycle = [
        ("first", "Monitor", "second"),
        ("second", "Monitor" if runtime == 8 else "Lock", "third"),
        ("third", "Monitor", "first"),
    ]
    assert deadlocks == [cycle]
    assert sorted(waits) == sorted([*cycle, ("bystander", "Monitor", "second")])
    assert "Deadlock" in text and "A deadlock through a semaphore" in text


def test_stack_sees_no_deadlock_in_a_queue():
    with running(workload(10, "queues")) as target:
        snapshots = [stack_of(target.pid) for _ in range(25)]
    assert any(waits for waits, _ in snapshots)
    assert not any(deadlocks for _, deadlocks in snapshots)
