"""Several commands at work on one process. test_shared_probes.py has those that use probes."""
import contextlib
import getpass
import json
import re
import select
import signal
import socket
import time
from pathlib import Path

import pytest
from compiling import single
from debugging import debuggee, debugging
from harness import (
    CORSCOPE,
    MS,
    PATIENCE,
    Profile,
    ask,
    attach_to,
    corscope,
    cpu_ns,
    files_in,
    has_timers,
    recording_of,
    running,
    started,
    status_field,
    unsanitized,
    variables,
    wait_for_line,
    wait_until,
    workload,
)
from pytest import approx

EVENTS = ["--exceptions", "--gc", "--jit", "--locks"]


def let_it_run(pid, ms):
    end = cpu_ns(pid) + ms * MS
    wait_until(lambda: cpu_ns(pid) >= end)


def child_of(cli):
    return int(Path(f"/proc/{cli.pid}/task/{cli.pid}/children").read_text().split()[0])


def agents_in(pid):
    maps = Path(f"/proc/{pid}/maps").read_text()
    return len(re.findall(r" r-xp .*libcorscope_agent", maps))


def listed(pid):
    processes = json.loads(corscope("ps", "--format", "json").stdout)
    return next(process for process in processes if process["pid"] == pid)


def checks(pid):
    return json.loads(corscope("doctor", "-p", pid, "--format", "json").stdout)


def status_of(pid, key):
    return next(check["status"] for check in checks(pid) if check["check"] == key)


def name_of(cli):
    return f"{getpass.getuser()}, pid {cli.pid}: "


def thrown(path):
    return Profile(path, "--view", "exceptions").total_of("types", "thrown", type="Known")


def assert_cpu_is_right(path, hz):
    view = Profile(path, "--view", "cpu")
    kernel = view.kernel_cpu_while_recorded()
    assert view.complete and view.total == approx(kernel, rel=0.05, abs=4e9 / hz)
    seventy, thirty = view.weight("Shared.Seventy"), view.weight("Shared.Thirty")
    samples = (seventy + thirty) * hz / 1e9
    assert seventy / (seventy + thirty) == approx(0.7, abs=0.03 + 4.5 * (0.21 / samples) ** 0.5)
    # A slower client gets its own rate, and not the samples of a faster one.
    assert view.samples < 1.1 * kernel * hz / 1e9 + 5


def assert_wall_is_right(path, hz):
    view = Profile(path, "--view", "wall")
    for thread in ("sleeper", "spinner"):
        assert view.thread_weight(thread) == approx(view.duration_ns, rel=0.1, abs=2e9 / hz)
    assert view.weight("Shared.Sleeps") == view.thread_weight("sleeper")


def test_eight_clients_each_get_their_own_and_a_ninth_is_told_of_them(tmp_path, runtime):
    rates = [("cpu", 100), ("cpu", 100), ("cpu", 37), ("cpu", 250), ("wall", 50), ("wall", 13)]
    options = [[f"--{name}={hz}"] for name, hz in rates] + [["--exceptions"], ["--gc"]]
    paths = [tmp_path / f"{number}.corscope" for number in range(8)]
    with running(single(runtime, "Shared.cs")) as target, contextlib.ExitStack() as stack:
        ask(target, "spin")
        clis = [
            stack.enter_context(recording_of(target.pid, p, *o)) for p, o in zip(paths, options)
        ]
        ask(target, "throw", 500), ask(target, "collect", 3)
        ninth = corscope("stack", "-p", target.pid)
        assert ninth.returncode == 3 and "it has 8 clients" in ninth.stderr
        assert all(f"{name_of(cli)}{CORSCOPE} record" in ninth.stderr for cli in clis)
        assert status_of(target.pid, "agent") == "no" and not listed(target.pid)["attachable"]
        let_it_run(target.pid, 2500)
        clis[0].send_signal(signal.SIGINT)
        assert clis[0].wait(PATIENCE) == 0
        assert "Shared.Sleeps" in corscope("stack", "-p", target.pid).stdout
        stack.close()
        wait_until(lambda: not has_timers(target.pid))
        assert listed(target.pid)["clients"] == [] and agents_in(target.pid) == 1
    for path, (name, hz) in zip(paths, rates):
        (assert_cpu_is_right if name == "cpu" else assert_wall_is_right)(path, hz)
    assert thrown(paths[6]) == 500
    assert Profile(paths[7]).total_of("causes", "collections", reason="induced") == 3
    views = ["cpu"] * 4 + ["wall"] * 2 + ["exceptions", "gc"]
    for path, own in zip(paths, views):
        for other in {*views} - {own}:
            assert corscope("report", path, "--view", other).returncode != 0


def test_two_clients_at_one_rate_share_their_timers_and_samples(tmp_path):
    first, second = tmp_path / "first.corscope", tmp_path / "second.corscope"
    with running(single(10, "Shared.cs")) as target, recording_of(target.pid, first):
        timers = Path(f"/proc/{target.pid}/timers")
        before = timers.read_text()
        with recording_of(target.pid, second):
            assert timers.read_text() == before != ""
            ask(target, "throw", 20_000)
    one, other = (Profile(path).weight("Shared.Throw") for path in (first, second))
    assert one == other > 0


def test_an_always_on_recording_locks_nobody_out(tmp_path, runtime):
    series = tmp_path / "series"
    with running(single(runtime, "Shared.cs")) as target:
        ask(target, "spin"), ask(target, "early", 1000)
        with recording_of(target.pid, series, "--cpu", "--wall", "--every", "0.3s"):
            assert "Shared.Sleeps" in corscope("stack", "-p", target.pid).stdout
            assert "Shared.Spin" in corscope("top", "-p", target.pid, "-n", "1").stdout
            for name in ("one", "two"):
                heap = tmp_path / f"{name}.corscope"
                assert corscope("heap", "-p", target.pid, "-o", heap).returncode == 0
                assert Profile(heap).row("types", type="EarlyCell[]")["objects"] == 1000
            assert {check["status"] for check in checks(target.pid)} <= {"ok", "limited"}
            let_it_run(target.pid, 1000)
    assert len(files_in(series)) > 3 and all(Profile(file).complete for file in files_in(series))
    assert_cpu_is_right(series, 100)
    assert_wall_is_right(series, 20)


def test_the_cpu_time_of_another_clients_snapshots_is_in_the_profile(tmp_path):
    """A snapshot's collection runs on a thread that the agent starts for it."""
    path = tmp_path / "cpu.corscope"
    with running(single(10, "Shared.cs")) as target:
        ask(target, "many", 6_000_000)
        with recording_of(target.pid, path, "--cpu=250"):
            for name in ("one", "two", "three"):
                assert corscope("heap", "-p", target.pid, "-o", tmp_path / name).returncode == 0
    view = Profile(path)
    assert view.total == approx(view.kernel_cpu_while_recorded(), rel=0.1)
    assert view.thread_weight("corscope") > 0.8 * view.total


def test_counts_stay_exact_while_others_come_and_go(tmp_path, path, runtime):
    visits = [EVENTS, ["--alloc", "--live"], ["--callbacks"], ["--cpu=1000", "--wall"], ["--gc"]]
    with running(single(runtime, "Shared.cs")) as target, recording_of(target.pid, path, *EVENTS):
        ask(target, "storm")
        for number, options in enumerate(visits):
            visit = attach_to(tmp_path / f"{number}.corscope", target.pid, "-d", "0.3", *options)
            assert visit.profile().complete
        assert corscope("heap", "-p", target.pid, "-o", tmp_path / "h.corscope").returncode == 0
        rounds = ask(target, "calm")
    assert thrown(path) == 10 * rounds > 0
    gc, jit, locks = (Profile(path, "--view", name) for name in ("gc", "jit", "locks"))
    assert gc.total_of("causes", "collections", method="Shared.Storm", reason="induced") == rounds
    assert jit.row("methods", method="Fresh")["compilations"] == rounds
    assert locks.total_of("waits", "waits", method="Shared.Waits") == rounds


def test_a_client_gets_only_what_happens_while_it_is_there(tmp_path, runtime):
    first, second, third = (tmp_path / f"{name}.corscope" for name in "abc")
    options = ["--exceptions", "--alloc", "--live"]
    with running(single(runtime, "Shared.cs")) as target:
        with recording_of(target.pid, first, *options):
            ask(target, "throw", 100), ask(target, "early", 30_000)
            with recording_of(target.pid, second, *options):
                ask(target, "throw", 20), ask(target, "late", 30_000), ask(target, "collect", 2)
            ask(target, "throw", 3)
            with recording_of(target.pid, third, "--exceptions"):
                ask(target, "throw", 4000)
    assert [thrown(path) for path in (first, second, third)] == [4123, 20, 4000]
    messages = Profile(second, "--view", "exceptions").row("messages", type="Known")
    assert messages["message"] == "as expected"
    for view in ("alloc", "live"):
        for path, early in ((first, 31e6), (second, 0)):
            profile = Profile(path, "--view", view)
            assert profile.total_of("sites", "bytes", type="EarlyCell[]") == approx(early, rel=0.3)
            assert profile.total_of("sites", "bytes", type="LateCell[]") == approx(31e6, rel=0.3)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_a_client_that_stops_reading_costs_another_nothing(tmp_path, path, ending):
    flood = ["--cpu=1000", "--wall=1000", "--callbacks"]
    with running(single(10, "Shared.cs")) as target:
        ask(target, "spin")
        with recording_of(target.pid, tmp_path / "first.corscope", *flood) as first:
            first.send_signal(ending)
            # Enough to fill its socket, at which an agent with one client waits for that one.
            ask(target, "throw", 20_000)
            with recording_of(target.pid, path, "--cpu", "--wall=50", "--exceptions"):
                ask(target, "throw", 20_000)
                let_it_run(target.pid, 1500)
            first.send_signal(signal.SIGCONT)
            if ending == signal.SIGKILL:
                first.wait()
    assert_cpu_is_right(path, 100)
    assert_wall_is_right(path, 50)
    assert thrown(path) == 20_000
    if ending == signal.SIGSTOP:
        view = Profile(tmp_path / "first.corscope", "--view", "callbacks")
        assert view.complete and view.row("counts", callback="ExceptionThrown")["calls"] == 40_000


def test_a_snapshot_that_nobody_reads_does_not_hold_up_the_next(tmp_path, path):
    with running(single(10, "Shared.cs")) as target, recording_of(target.pid, path):
        ask(target, "early", 100_000)
        with call_agent(target.pid) as stopped:
            stopped.sendall(b"heap=1\0")
            assert stopped.recv(1)
            assert corscope("heap", "-p", target.pid, "-o", tmp_path / "h.corscope").returncode == 0
            # The agent would have hung up, had the second snapshot waited until it gave up.
            poller = select.poll()
            poller.register(stopped, select.POLLRDHUP)
            assert poller.poll(0) == []
    assert Profile(tmp_path / "h.corscope").row("types", type="EarlyCell[]")["objects"] == 100_000


def call_agent(pid):
    name = re.search(rf"@(corscope-{pid}-\S+)", Path("/proc/net/unix").read_text())[1]
    caller = socket.socket(socket.AF_UNIX)
    caller.settimeout(PATIENCE)
    caller.connect(f"\0{name}")
    return caller


def test_a_late_request_is_answered_while_the_only_client_is_stopped(path):
    with running(single(10, "Shared.cs")) as target:
        with recording_of(target.pid, path, "--callbacks") as cli:
            cli.send_signal(signal.SIGSTOP)
            ask(target, "throw", 20_000)
            with call_agent(target.pid) as caller:
                time.sleep(0.5)
                caller.sendall(b"list-clients\0")
                # An agent that waited for the stopped client would have given up on it first.
                assert b" record " in caller.recv(4096)
            cli.send_signal(signal.SIGCONT)
    assert Profile(path).complete


def test_a_caller_that_says_nothing_holds_nobody_up(path):
    with running(single(10, "Shared.cs")) as target, recording_of(target.pid, path, "--wall=50"):
        with call_agent(target.pid) as silent:
            assert "Shared.Sleeps" in corscope("stack", "-p", target.pid).stdout
            assert silent.recv(1) == b""
    view = Profile(path)
    assert view.thread_weight("sleeper") == approx(view.duration_ns, rel=0.1)


@unsanitized
def test_the_memory_for_events_is_given_back_while_sampling_goes_on(tmp_path, path):
    def reserved():
        return int(status_field(target.pid, "VmData"))

    with running(single(10, "Shared.cs")) as target, recording_of(target.pid, path):
        for number in range(2):
            with recording_of(target.pid, tmp_path / f"{number}.corscope", "--exceptions"):
                ask(target, "throw", 7)
                with_events = reserved()
            wait_until(lambda: reserved() < with_events - 20_000)
            assert thrown(tmp_path / f"{number}.corscope") == 7


def test_a_launched_agent_takes_further_clients(tmp_path, path, runtime):
    sampled, late = tmp_path / "sampled.corscope", tmp_path / "late.corscope"
    launch = [CORSCOPE, "record", "-o", path, "--alloc=exact", "--jit", "--"]
    with running([*launch, *single(runtime, "Shared.cs")]) as cli:
        pid = child_of(cli)
        with recording_of(pid, sampled, "--alloc", "--jit", "--exceptions"):
            ask(cli, "early", 30_000), ask(cli, "throw", 5)
            assert [client["pid"] for client in listed(pid)["clients"]][:1] == [cli.pid]
        with recording_of(pid, late, "--exceptions") as last:
            ask(cli, "throw", 6)
            assert agents_in(pid) == 1
            cli.stdin.close()
            assert last.wait(PATIENCE) == cli.wait(PATIENCE) == 0
    assert Profile(path, "--view", "alloc").row("types", type="EarlyCell[]")["objects"] == 30_000
    seen = Profile(sampled, "--view", "alloc").row("types", type="EarlyCell[]")
    assert seen["bytes"] == approx(31e6, rel=0.3)
    assert (thrown(sampled), thrown(late)) == (5, 6) and Profile(late).complete


def test_a_launched_agent_serves_again_after_its_first_client(tmp_path, path):
    launch = [CORSCOPE, "record", "-o", tmp_path / "first.corscope", "-d", "1", "--"]
    with running([*launch, *single(10, "Shared.cs")]) as cli:
        ask(cli, "spin")
        wait_for_line(cli.stderr, "runs on")
        with recording_of(child_of(cli), path):
            let_it_run(child_of(cli), 1000)
        assert agents_in(child_of(cli)) == 1
    assert_cpu_is_right(path, 100)


def test_ps_and_doctor_show_each_kind_of_client(tmp_path, path):
    env = variables(tmp_path / "own")
    with running(debuggee("debug10", "on-cue", "orders"), env=env) as target:
        counting = started([CORSCOPE, "counters", "-p", target.pid])
        with recording_of(target.pid, path) as recorder, counting as counters:
            wait_until(lambda: len(listed(target.pid)["clients"]) == 3)
            with debugging("-p", target.pid) as debugger:
                clients = {client["pid"]: client for client in listed(target.pid)["clients"]}
                text = corscope("ps").stdout
                details = [c["detail"] for c in checks(target.pid) if c["check"] == "client"]
                assert status_of(target.pid, "debugger") == "no"
                second = corscope("debug", "-p", target.pid, input="")
                assert second.returncode == 3 and name_of(debugger.process) in second.stderr
                assert debugger.finish() == 0
        assert status_of(target.pid, "debugger") == "ok"
    assert clients[0]["command"] == f"corscope env -o {tmp_path / 'own'}"
    for cli, verb in ((recorder, "record"), (debugger.process, "debug"), (counters, "counters")):
        assert clients[cli.pid]["user"] == getpass.getuser()
        assert clients[cli.pid]["command"].startswith(f"{CORSCOPE} {verb} ")
        assert f"attached: {name_of(cli)}{CORSCOPE} {verb} " in text
        assert any(detail.startswith(name_of(cli)) for detail in details)


def test_a_password_in_a_clients_command_is_not_shown(path):
    launch = [CORSCOPE, "record", "-o", path, "--", *single(10, "Shared.cs")]
    with running([*launch, "https://ann:s3cr@t@host/x", "\x1b[2Ja@b"]) as cli:
        (client,) = listed(child_of(cli))["clients"]
        assert client["command"].endswith(" https://host/x \x1b[2Ja@b")
        assert "\x1b" not in corscope("ps").stdout + corscope("doctor", "-p", child_of(cli)).stdout


def test_the_main_slot_has_one_holder_who_is_named(tmp_path, path):
    with running(workload(10, "forever", "lines", 50)) as target:
        with recording_of(target.pid, path, "--callbacks=heap-walk") as walker:
            for options in (["--callbacks=heap-walk"], ["--calls", "Workloads.*"]):
                other = tmp_path / "other.corscope"
                result = corscope("record", "-p", target.pid, "-d", "1", "-o", other, *options)
                assert result.returncode == 3 and name_of(walker) in result.stderr
                assert not other.exists()
            assert status_of(target.pid, "probes") == "no"
            assert attach_to(other, target.pid, "-d", "0.5").profile().samples > 0
        assert status_of(target.pid, "probes") == "ok" and Profile(path).complete
