"""Threads that wake, work for a moment and wait again, as those of every service do."""
import math
import os
from pathlib import Path

import pytest
from compiling import single
from harness import TICK_RATE, recording_of, started, wait_until
from perf_events import WITHOUT_PERF_EVENTS, needs_perf_events
from pytest import approx

PARTS = ["First", "Second", "Third", "Fourth"]


def threads_of(recording):
    """The profile of each thread, after checking its total against the kernel's."""
    for name, used in map(str.split, recording.stdout.splitlines()):
        profile = recording.profile("--thread", name)
        assert profile.total == approx(int(used), rel=0.04), name
        yield name, profile


def assert_equal_shares(recording):
    for name, profile in threads_of(recording):
        weights = [profile.weight(f"Bursts.{part}") for part in PARTS]
        error = math.sqrt(0.25 * 0.75 / (profile.samples * sum(weights) / profile.total))
        assert [x / sum(weights) for x in weights] == approx([0.25] * 4, abs=4.5 * error), name


@needs_perf_events
def test_on_a_busy_machine(record):
    spinners = len(os.sched_getaffinity(0))
    command = single(10, "Bursts.cs", 2500, spinners, "0.2:0.1", "2:2", "5:2", "20:5")
    assert_equal_shares(record(command, TICK_RATE))


@needs_perf_events
def test_short_runs_that_no_tick_meets(record):
    recording = record(single(10, "Bursts.cs", 1500, 0, "0.2:0:early"), TICK_RATE)
    assert_equal_shares(recording)
    profile = recording.profile("--thread", "0.2:0:early")
    assert profile.weight("Bursts.Work") > 0.75 * profile.total


@pytest.mark.alone
def test_ticks_alone_on_an_idle_machine(record):
    # The waits vary by a whole tick. Otherwise the ticks would fall on much the same parts in one
    # burst after another, and the samples would not be independent, as the allowed error assumes.
    command = [*WITHOUT_PERF_EVENTS, *single(10, "Bursts.cs", 4000, 0, "7:4")]
    assert_equal_shares(record(command, TICK_RATE))


def test_ticks_alone_on_a_busy_machine_keep_the_totals_and_own_up_to_the_rest(record):
    spinners = 2 * len(os.sched_getaffinity(0))
    command = [*WITHOUT_PERF_EVENTS, *single(10, "Bursts.cs", 2000, spinners, "5:2")]
    ((_, profile),) = threads_of(record(command, TICK_RATE))
    assert any("sampled unevenly" in note for note in profile.notes)


def perf_events_of(pid):
    links = [os.path.realpath(link) for link in Path(f"/proc/{pid}/fd").iterdir()]
    return sum("perf_event" in link for link in links)


@needs_perf_events
def test_perf_events_are_few_and_go_with_the_recording(path):
    bursts = single(10, "Bursts.cs", 100_000, 0, *["2:100"] * 15)
    command = ["sh", "-c", 'ulimit -n 160 && exec "$@"', "sh", *bursts]
    with started(command) as target:
        wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) > 15)
        with recording_of(target.pid, path):
            wait_until(lambda: perf_events_of(target.pid) == 160 // 16)
        wait_until(lambda: perf_events_of(target.pid) == 0)
