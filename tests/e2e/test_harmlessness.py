"""The profiled process behaves as it does without corscope."""
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from harness import (
    CORSCOPE,
    MS,
    PATIENCE,
    SCALE,
    TICK_RATE,
    Profile,
    agent_thread,
    record_to,
    run,
    started,
    status_field,
    wait_until,
    workload,
)
from pytest import approx


@pytest.mark.parametrize("checks", ["0", "1"], ids=["default", "alternate-stack-check"])
def test_hardware_exceptions(record, runtime, checks):
    """Scenario: four threads catch real null dereferences at the top rate."""
    each = 60000 * SCALE
    recording = record(
        workload(runtime, "null-references", each),
        TICK_RATE,
        env={"DOTNET_EnableAlternateStackCheck": checks},
    )
    assert recording.stdout == f"{4 * each}\n"
    profile = recording.profile()
    assert profile.weight("Workloads.Storms.Dereference") > 0.5 * profile.total
    assert profile.sound_share() > 0.98


def test_loader_and_allocator_storm(record, runtime):
    """Scenario: malloc, dlopen, dlclose and throw in loops while threads start."""
    recording = record(workload(runtime, "loader-storm", 600 * SCALE), TICK_RATE)
    assert recording.stdout == "done\n"
    profile = recording.profile()
    for caller, own, other in [("LoadsA", "a", "b"), ("LoadsB", "b", "a")]:
        stacks = [stack for stack, _ in profile.stacks if f"Workloads.Storms.{caller}" in stack]
        assert any(f"transient_{own}" in stack for stack in stacks)
        assert not any(f"transient_{other}" in stack for stack in stacks)


def test_fork_and_exec(record, runtime):
    """Scenario: many children of a large process all finish, with normal signal settings."""
    plain = run(workload(runtime, "spawn", 1))
    assert plain.stdout.startswith("SigPnd") and plain.stdout.endswith("\n0 failed\n")
    recording = record(workload(runtime, "spawn", 500), TICK_RATE)
    assert recording.stdout == plain.stdout
    assert recording.profile().complete


@pytest.mark.parametrize("how", ["main", "worker", "native"])
def test_exit_while_other_threads_are_busy(tmp_path, runtime, how):
    """Scenario: the exit code is always 7, and the profile always opens."""

    def once(index):
        path = tmp_path / f"{index}.corscope"
        return record_to(path, workload(runtime, "exit-storm", how), TICK_RATE, status=7).profile()

    with ThreadPoolExecutor(3) as pool:
        profiles = list(pool.map(once, range(20 * SCALE)))
    assert all(profile.complete and profile.samples for profile in profiles)


@pytest.mark.parametrize("how, status", [("kill", 137), ("throw", 134), ("overflow", 134)])
def test_a_sudden_end_loses_little(record, runtime, how, status):
    """Scenario: all but the last moment is readable, with names, and marked incomplete."""
    recording = record(workload(runtime, "die", how), status=status)
    profile = recording.profile()
    assert profile.weight("Workloads.Processes.BeforeDying") > 800 * MS
    assert not profile.complete
    assert "incomplete" in recording.stderr


def test_waits_are_not_interrupted(record):
    assert record(workload(10, "waits", 1000), TICK_RATE).stdout == "0\n"


def test_an_application_keeps_the_signals_that_it_takes(record):
    recording = record(workload(10, "own-signals", int(signal.SIGURG), int(signal.SIGPROF)))
    assert recording.stdout == "True 0\n"
    sampled = recording.profile().weight("Workloads.Signals.AfterTakingSignals")
    assert sampled == approx(1000 * MS, rel=0.1)


def test_sampling_gives_way_when_no_signal_is_left(record):
    taken = [int(number) for number in (signal.SIGVTALRM, signal.SIGPROF, signal.SIGURG)]
    recording = record(workload(10, "own-signals", *taken))
    assert recording.stdout == "True 0\n"
    assert "Sampling of running threads is off" in recording.stderr


def test_a_descriptor_that_the_application_reuses_is_left_alone(record):
    assert record(workload(10, "steal-socket")).stdout == "untouched\n"


def agent_wake_ups(pid):
    return status_field(f"{pid}/task/{agent_thread(pid)}", "voluntary_ctxt_switches")


def agent_is_active(pid):
    """Its thread stays for later clients, but sleeps until one calls."""
    before = agent_wake_ups(pid)
    time.sleep(0.5)
    return agent_wake_ups(pid) != before or Path(f"/proc/{pid}/timers").read_text() != ""


def has_samples(path):
    return run([CORSCOPE, "report", path, "--format", "folded"]).stdout.count("UntilInput") > 0


def test_the_agent_goes_quiet_when_corscope_is_killed(path, runtime):
    with started([CORSCOPE, "record", "-o", path, "--", *workload(runtime, "until-input")]) as cli:
        pid = int(cli.stdout.readline())
        wait_until(lambda: has_samples(path))
        assert agent_is_active(pid)
        cli.kill()
        wait_until(lambda: not agent_is_active(pid))
        assert cli.communicate(timeout=PATIENCE)[0] == "finished\n"
    profile = Profile(path)
    assert not profile.complete and profile.weight("Workloads.Processes.UntilInput") > 0


def test_a_duration_ends_the_recording_but_not_the_command(path):
    command = [CORSCOPE, "record", "-d", "1s", "-o", path, "--", *workload(10, "until-input")]
    with started(command) as cli:
        pid = int(cli.stdout.readline())
        assert any("runs on" in line for line in cli.stderr)
        wait_until(lambda: not agent_is_active(pid))
        profile = Profile(path)
        assert profile.complete and profile.samples > 0
        assert cli.communicate(timeout=PATIENCE)[0] == "finished\n"
        assert cli.returncode == 0


def test_a_stopped_corscope_does_not_hold_the_application_up(path):
    with started([CORSCOPE, "record", "-o", path, "--", *workload(10, "until-input")]) as cli:
        pid = int(cli.stdout.readline())
        cli.send_signal(signal.SIGSTOP)
        cli.stdin.close()
        wait_until(lambda: "State:\tZ" in Path(f"/proc/{pid}/status").read_text())
        cli.send_signal(signal.SIGCONT)
        assert cli.wait(PATIENCE) == 0
    assert Profile(path).complete


def test_a_full_disk_keeps_what_was_written(path):
    limited = ["prlimit", "--fsize=4000", CORSCOPE, "record", TICK_RATE, "-o", path, "--"]
    result = run([*limited, "env", "DOTNET_EnableWriteXorExecute=0", *workload(10, "unload", 30)])
    assert (result.returncode, result.stdout) == (0, "30\n")
    assert "the recording stopped early" in result.stderr
    assert not Profile(path).complete
