"""The numbers agree with what the programs measure themselves."""
import json
import resource
import time

import pytest
from harness import MS, TICK_RATE, workload
from pytest import approx

SPIN = "Workloads.Work.Spin"
CLOCK_MONOTONIC_COARSE = 6


def test_each_kind_of_work_gets_its_true_share(record, runtime):
    """Chance misplaces about 1% in a run of this length, which is far enough from the limit."""
    recording = record(workload(runtime, "mix", 100))
    profile = recording.profile()
    truth = json.loads(recording.stdout)["parts"]
    seen = {part: profile.weight(f"Workloads.Mix.{part}") for part in truth}
    true_total, seen_total = sum(truth.values()), sum(seen.values())
    misplaced = sum(abs(seen[p] / seen_total - truth[p] / true_total) for p in truth) / 2
    assert misplaced < 0.03
    assert seen_total == approx(true_total, rel=0.05)
    assert profile.weight("Workloads.Mix.Run") == approx(true_total, rel=0.05)

    leaf = profile.weight("Workloads.Mix.Leaf")
    assert leaf > 0.1 * truth["CallsLeaf"]
    assert profile.weight("Workloads.Mix.CallsLeaf", "Workloads.Mix.Leaf") >= 0.99 * leaf
    assert profile.weight("Workloads.Mix.CallsKernel", "read") > 0.9 * seen["CallsKernel"]


def test_waiting_threads_cost_nothing(record, runtime):
    """Scenario: one thread spins while fifty wait."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    recording = record(workload(runtime, "waiters", 4000))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    profile = recording.profile()
    assert profile.thread_weight("spinner") > 0.95 * profile.total
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    assert profile.total / 1e9 == approx(used, rel=0.05)


def test_gc_and_native_threads_are_counted(record, runtime):
    """Scenario: server GC under heavy allocation, and busy C functions."""
    recording = record(workload(runtime, "gc-and-native", 1000), env={"DOTNET_gcServer": "1"})
    profile = recording.profile()
    assert profile.thread_weight(".NET Server GC") > 50 * MS
    native = ("Workloads.Shares.CallsNative", "shop::Engine::run(long)", "native_spin")
    assert profile.weight(*native, "native_inner") == approx(1000 * MS, rel=0.1)
    assert profile.weight("native_thread_main") == approx(1000 * MS, rel=0.15)
    assert profile.thread_weight("pure-native") == approx(1000 * MS, rel=0.15)
    assert profile.total == approx(profile.kernel_cpu(), rel=0.05)


def test_work_in_step_with_the_period_is_not_aliased(record):
    profile = record(workload(10, "lockstep", 300)).profile()
    assert profile.weight("Workloads.Shares.First") / profile.weight(SPIN) == approx(0.4, abs=0.07)


@pytest.mark.alone
def test_threads_shorter_than_a_period_are_counted(record):
    """On a shared core such a thread often runs wholly between two ticks, where no timer fires."""
    profile = record(workload(10, "short-threads", 2500, 2)).profile()
    assert profile.weight("Workloads.Shares.First") == approx(2500 * 2 * MS, rel=0.25)


def test_a_rate_beyond_the_kernel_tick_keeps_times_right(record):
    profile = record(workload(10, "recurse", 1, 1000), "--cpu=20000").profile()
    assert profile.weight(SPIN) == approx(1000 * MS, rel=0.05)
    assert any("20000 Hz was asked for" in note for note in profile.notes)


@pytest.mark.alone
def test_at_the_top_rate_each_tick_brings_one_sample(record):
    """Giving some ticks two and others none would only add noise."""
    tick_ns = time.clock_getres(CLOCK_MONOTONIC_COARSE) * 1e9
    profile = record(workload(10, "recurse", 1, 2000), TICK_RATE).profile("--include", SPIN)
    assert profile.samples == approx(profile.total / tick_ns, rel=0.06)


def test_a_low_rate_takes_few_samples(record):
    profile = record(workload(10, "recurse", 1, 4000), "--cpu=10").profile("--include", SPIN)
    assert 36 <= profile.samples <= 44
    assert profile.total == approx(4000 * MS, rel=0.11)


def test_time_that_cannot_be_sampled_is_reported(record):
    profile = record(workload(10, "blocked-thread", 1000), TICK_RATE).profile()
    assert profile.weight("native_thread_main") < 100 * MS
    assert any("is in no sample" in note for note in profile.notes)
