"""What perf events add: rates past the kernel's tick, kernel frames, and counted events."""
import os
import time
from pathlib import Path

import pytest
from compiling import single
from harness import MS, corscope, workload
from perf_events import WITHOUT_PERF_EVENTS, needs_perf_events
from pytest import approx

SPIN = "Workloads.Work.Spin"
CLOCK_MONOTONIC_COARSE = 6


@needs_perf_events
@pytest.mark.parametrize("rate", [1000, 10_000])
def test_the_rate_is_the_one_asked_for(record, rate):
    """A thread's total may be off by some ticks however long it runs, so the run is long."""
    spinning = record(workload(10, "recurse", 1, 3000), f"--cpu={rate}").profile("--include", SPIN)
    assert spinning.total == approx(3000 * MS, rel=0.02)
    assert spinning.samples > 0.8 * 3 * rate and not spinning.notes


@needs_perf_events
@pytest.mark.alone
def test_at_a_high_rate_kernel_time_stays_with_its_caller(record):
    recording = record(workload(10, "fine-mix", 500), "--cpu=2000")
    profile, truth = recording.profile(), recording.printed()["parts"]
    assert profile.total == approx(profile.kernel_cpu_while_recorded(), rel=0.02)
    shares = {part: profile.weight(f"Workloads.Mix.{part}") / profile.total for part in truth}
    assert shares == approx({part: truth[part] / profile.total for part in truth}, abs=0.03)


@needs_perf_events
def test_the_highest_rate_interrupts_no_wait(record):
    assert record(workload(10, "waits", 500), "--cpu=10000", "--kernel").stdout == "0\n"


def test_without_perf_events_the_report_says_why_the_rate_is_lower(record):
    command = [*WITHOUT_PERF_EVENTS, *workload(10, "recurse", 1, 1000)]
    profile = record(command, "--cpu=4000").profile()
    tick_rate = round(1 / time.clock_getres(CLOCK_MONOTONIC_COARSE))
    assert profile.weight(SPIN) == approx(1000 * MS, rel=0.05)
    notes = " ".join(profile.notes)
    assert f"{tick_rate} Hz" in notes and "needs perf events" in notes


@needs_perf_events
@pytest.mark.parametrize("ms", [1, 5, 20])
def test_short_lived_threads_get_their_time(record, ms):
    """In a run of 3 s, chance alone moves the figure by about 1%."""
    recording = record(workload(10, "short-threads", 9000 // ms, ms), "--cpu=1000")
    seen = recording.profile().weight("Workloads.Shares.First")
    assert seen == approx(recording.printed()["spent_ns"], rel=0.03)


def may_sample_the_kernel():
    return os.geteuid() == 0 or int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2


@needs_perf_events
def test_kernel_frames_lie_under_the_system_call(record):
    profile = record(workload(10, "mix", 10), "--kernel").profile()
    if not may_sample_the_kernel():
        assert any("no kernel frames" in note for note in profile.notes)
        pytest.skip("this user may not sample the kernel")
    in_kernel = {frame["name"] for frame in profile.frames if frame["module"] == "kernel"}
    reads = [(stack, w) for stack, w in profile.stacks if "Workloads.Mix.CallsKernel" in stack]
    below = sum(w for stack, w in reads if stack[-1] in in_kernel and "read" in stack)
    assert below > 0.5 * sum(w for _, w in reads) > 0


@needs_perf_events
def test_page_faults_are_counted_where_they_happen(record):
    view = record(single(10, "PageFaults.cs"), "--perf-event", "page-faults").view("perf-event")
    assert view.weight("PageFaults.Main", "PageFaults.Many") == approx(150_000, rel=0.1)
    assert view.weight("PageFaults.Main", "PageFaults.Few") == approx(50_000, rel=0.1)


def test_an_event_that_cannot_be_counted_says_why(record):
    command = [*WITHOUT_PERF_EVENTS, *workload(10, "recurse", 1, 100)]
    said = record(command, "--perf-event", "cache-misses").stderr
    assert "may not open one" in said and "sample" not in said.replace("not sampled", "")


def test_an_unknown_event_lists_the_known_ones():
    result = corscope("record", "--perf-event", "misses", "--", "true")
    assert result.returncode != 0 and "cache-misses, branch-misses or page-faults" in result.stderr
