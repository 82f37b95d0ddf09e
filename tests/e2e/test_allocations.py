"""--alloc and --live, against programs that allocate and leak known amounts."""

import re

import pytest
from harness import (
    MS,
    OTHER_PROFILER,
    TICK_RATE,
    Profile,
    attach_to,
    corscope,
    cue,
    recording_of,
    report,
    running,
    workload,
)

# For each unit of the program's work: the method, its type, and objects and the size of each.
KINDS = [
    ("Objects", "Made.Small", 10_000, 24),
    ("Arrays", "int[]", 240, 1024),
    ("Boxes", "double", 10_000, 24),
    ("Strings", "string", 2000, 128),
    ("LargeArrays", "long[]", 1.5, 160_024),
]
SERVER = {"DOTNET_gcServer": "1"}
SMALL_NURSERY = {"DOTNET_GCgen0size": "400000"}


def site(view, method, type_name, table="sites"):
    return view.row(table, method=f"Made.Allocating.{method}", type=type_name)


def test_samples_give_each_site_its_true_weight(record_either_way, runtime):
    units = 4000
    recording = record_either_way(workload(runtime, "allocations", units), "--alloc")
    view = recording.profile()
    assert (view.view, view.unit) == ("alloc", "bytes")
    assert view.total == pytest.approx(recording.printed()["bytes"], rel=0.05)
    for method, type_name, objects, size in KINDS:
        row = site(view, method, type_name)
        assert row["bytes"] == pytest.approx(units * objects * size, rel=0.06)
        assert row["objects"] == pytest.approx(row["bytes"] / size, rel=0.01)
        assert row["large_bytes"] == (row["bytes"] if method == "LargeArrays" else 0)
    assert (
        view.weight("Made.Allocating.Objects", "Made.Small")
        == view.row("types", type="Made.Small")["bytes"]
    )
    assert view.weight("Made.Allocating.LargeArrays", "[large object heap]", "long[]") > 0
    assert view.thread_weight("arrays") == pytest.approx(
        site(view, "Arrays", "int[]")["bytes"], rel=0.01
    )
    assert view.sound_share() > 0.999 and ("biased" in "".join(view.notes)) == (runtime < 10)
    counted = recording.profile("--weight", "count")
    assert counted.total == view.row("totals")["objects"]


def test_a_repeating_pattern_is_not_aliased(record, runtime):
    """Scenario: 90 KB of one type and 10 KB of another in turn, for 10 GB."""
    recording = record(workload(runtime, "allocation-pattern", 100_000), "--alloc")
    view = recording.profile()
    assert view.total == pytest.approx(recording.printed()["bytes"], rel=0.05)
    if runtime >= 10:
        assert view.weight("int[]") / view.total == pytest.approx(0.9, abs=0.03)
        assert view.weight("long[]") / view.total == pytest.approx(0.1, abs=0.03)
    else:
        assert "fixed stride, so the estimate is biased" in view.notes[0]


def test_exact_counts_are_the_programs_own(record, runtime):
    recording = record(workload(runtime, "allocations", 20), "--alloc=exact", TICK_RATE)
    view = recording.view("alloc")
    for method, type_name, objects, size in KINDS:
        row = site(view, method, type_name)
        assert (row["objects"], row["bytes"]) == (20 * objects, 20 * objects * size)
    assert view.total == pytest.approx(recording.printed()["bytes"], abs=150_000)
    assert view.notes == [] and "times slower" in recording.stderr
    assert "libcorscope_agent.so" not in {frame["module"] for frame in view.frames}


@pytest.mark.parametrize("settings", [{}, SERVER], ids=["workstation", "server"])
def test_a_leak_among_ten_times_as_much_garbage_ranks_first(record_either_way, runtime, settings):
    recording = record_either_way(workload(runtime, "leaky", 2000), "--live", env=settings)
    view = recording.profile()
    first = view.tables["sites"][0]
    assert (view.view, first["type"], first["method"]) == (
        "live",
        "Made.Leak",
        "Made.Allocating.Leaks",
    )
    assert first["bytes"] == view.weight("Made.Allocating.Leaks", "Made.Leak")
    assert first["bytes"] == pytest.approx(2000 * 24_000, rel=0.25)
    assert 0 < first["age_ns"] < view.duration_ns and first["growth_bytes"] > 0
    assert view.weight("Made.Guest") == 0 and view.weight("Made.Garbage") < first["bytes"] / 20
    assert view.tables["growth"][-1]["bytes"] == view.total
    allocated = recording.view("alloc")
    assert allocated.weight("Made.Garbage") > 8 * allocated.weight("Made.Leak")


def test_what_no_collection_has_seen_is_left_out_unless_one_is_asked_for(path, runtime):
    roomy = {"DOTNET_GCgen0size": "10000000"}
    with running(workload(runtime, "on-cue", "allocations", 100), env=roomy) as target:
        with recording_of(target.pid, path, "--live"):
            cue(target)
        assert Profile(path).row("totals")["unjudged_bytes"] > 0 and "Left out" in report(path)
        with recording_of(target.pid, path, "--live=collect"):
            cue(target)
    view = Profile(path)
    assert view.row("totals")["unjudged_bytes"] == 0 and view.total < 2_000_000
    assert "by a full collection at" in report(path)


def test_sessions_leave_no_handle_and_background_gc_on(path, runtime):
    with running(workload(runtime, "forever", "allocations", 10)) as target:
        for _ in range(10):
            view = attach_to(path, target.pid, "--live", "--gc", "-d", "0.1").view("alloc")
            assert view.total > 0 and view.lost_samples == 0
    with running(workload(runtime, "on-cue", "gc-mode")) as target:
        with recording_of(target.pid, path, "--live"):
            assert cue(target) == ["background"]


@pytest.mark.parametrize(
    "settings",
    [{}, {**SERVER, **SMALL_NURSERY}, {"DOTNET_GCName": "libclrgc.so", **SMALL_NURSERY}],
    ids=["workstation", "server", "segments"],
)
def test_every_object_is_followed_through_every_collection(record, runtime, settings):
    recording = record(workload(runtime, "leaky", 100), "--alloc=exact", "--live", env=settings)
    view = recording.profile()
    # A thread that is being stopped for a collection has a false return address for a moment.
    assert [note for note in view.notes if "[unknown]" not in note] == []
    assert view.weight("[unknown]") < view.total / 100 and "background GC off" in recording.stderr
    leak = site(view, "Leaks", "Made.Leak")
    assert (leak["objects"], leak["bytes"]) == (100_000, 2_400_000)
    assert view.weight("Made.Garbage") == view.weight("Made.Guest") == 0
    guests = site(view, "Visits", "Made.Guest", "lifetimes")
    garbage = site(view, "Wastes", "Made.Garbage", "lifetimes")
    assert guests["objects"] == guests["promoted_objects"] == 50_000
    assert garbage["objects"] == 1_000_000 and garbage["promoted_objects"] < 1000
    assert guests["lifetime_ns"] >= 250 * MS

    heap = recording.view("heap")
    assert (
        site(heap, "Leaks", "Made.Leak")["objects"]
        == heap.row("types", type="Made.Leak")["objects"]
        == 100_000
    )
    (row,) = recording.view("heap", "--why", "Made.Leak").tables["paths"]
    assert (row["method"], row["path"][0]) == (
        "Made.Allocating.Leaks",
        "static Made.Allocating.leaked",
    )


def test_an_earlier_moment_shows_what_was_alive_then(record):
    recording = record(workload(10, "allocation-visit", 50_000), "--alloc=exact", "--live")
    moment = re.search(r"found dead, such as what Main's locals held; --to (\w+)", recording.stderr)
    assert recording.profile().weight("Made.Guest") == 0
    assert recording.profile("--to", moment[1]).weight("Made.Guest") == 50_000 * 24


def test_exact_mode_ends_with_a_snapshot_when_the_time_is_up(path):
    command = ["sh", "-c", 'sleep 2 | "$0" holds', *workload(10)]
    result = corscope("record", "-o", path, "--alloc=exact", "--live", "-d", "1.5", "--", *command)
    assert result.returncode == 0
    (row,) = Profile(path, "--why", "Held.InLocal").tables["paths"]
    assert (row["method"], row["path"]) == ("Held.Heaps.Kinds", ["a local of Held.Heaps.Kinds"])


def test_types_that_are_unloaded_keep_their_names(record, runtime):
    recording = record(workload(runtime, "unloads", 10), "--alloc=exact", "--live")
    assert recording.view("alloc").row("types", type="Plugin.PluginFault")["objects"] == 10
    assert recording.view("live").notes == []


@pytest.mark.parametrize(
    "options, advice",
    [
        (["--alloc=exact", "-p", "1"], "`corscope heap`"),
        (["--alloc=all", "--", "true"], "only `exact`"),
        (["--live=exact", "--", "true"], "only `collect`"),
    ],
)
def test_wrong_usage(path, options, advice):
    result = corscope("record", "-o", path, *options)
    assert result.returncode == 2 and advice in result.stderr


def test_beside_another_profiler_only_following_every_object_is_refused(record, path):
    command = workload(10, "allocations", 5)
    assert record(command, "--alloc=exact", env=OTHER_PROFILER).profile().total > 0
    refused = record(command, "--alloc=exact", "--live", env=OTHER_PROFILER, status=3)
    assert "main profiler slot" in refused.stderr
