"""The runtime's time has a category, and the categories agree with the runtime's own clocks."""
import pytest
from compiling import single
from harness import TICK_RATE, report
from pytest import approx

WORK = {
    "Collects": ("GC", 0.85),
    "Allocates": ("allocation", 0.5),
    "Compiles": ("JIT", 0.4),
    "Throws": ("exceptions", 0.6),
    "LoadsTypes": ("type loading", 0.85),
    "Spins": ("waiting", 0.9),
}


def weight_with(profile, *names):
    return sum(weight for stack, weight in profile.stacks if set(names) <= set(stack))


def test_each_kind_of_work_has_its_category(record, runtime):
    recording = record(single(runtime, "RuntimeWork.cs"), TICK_RATE)
    profile = recording.profile()
    for method, (category, least) in WORK.items():
        method = f"RuntimeWork.{method}"
        share = weight_with(profile, method, f"[runtime: {category}]") / profile.weight(method)
        assert share > least, method
    assert profile.uncategorised_share() < 0.02
    assert "\nRuntime   " in report(recording.path)


# Both clocks measure elapsed time, which is CPU time only on idle cores.
@pytest.mark.alone
def test_the_categories_agree_with_the_runtimes_clocks(record, runtime):
    recording = record(single(runtime, "RuntimeWork.cs"), "--cpu=1000")
    profile, clocks = recording.profile(), recording.printed()
    assert profile.weight("[runtime: GC]") == approx(clocks["gc_ns"], rel=0.15)
    compiling = weight_with(profile, "RuntimeWork.Compiles", "[runtime: JIT]")
    compiling -= weight_with(profile, "RuntimeWork.Compiles", "[instrumentation]")
    assert compiling == approx(clocks["jit_ns"], rel=0.15)


def test_the_threads_of_the_server_gc_count_as_gc(record):
    recording = record(single(10, "Problems.cs", "Tidy"), env={"DOTNET_gcServer": "1"})
    profile = recording.profile("--thread", ".NET Server GC")
    assert profile.weight("[runtime: GC]") > 0.98 * profile.total > 0
