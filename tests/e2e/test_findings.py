"""Each finding has a program that triggers it, and a healthy program triggers none."""
import re

import pytest
from compiling import single
from harness import TICK_RATE, report, workload

EVERYTHING = [TICK_RATE, "--wall", "--alloc", "--live", "--gc", "--jit", "--locks", "--exceptions"]


def findings_of(recording, *options):
    return {finding["rule"]: finding for finding in recording.profile(*options).findings}


@pytest.mark.parametrize(
    "rule, options, method, evidence",
    [
        ("hot_path", [TICK_RATE], "Price", "of the CPU time"),
        ("heavy_gc", ["--gc", "--alloc"], "Churns", "Workloads.Troubles.Link"),
        ("heavy_gc", ["--gc"], "Churns", "--alloc shows who"),
        ("large_objects", ["--alloc"], "Buffers", r"\b(2[6-9]|30)\d MB"),
        ("large_objects", ["--gc"], "Buffers", "collections"),
        ("growing_heap", ["--live", "--gc"], "Leaks", r"byte\[]"),
        ("contended_lock", ["--locks"], "Queues", "for a lock on object"),
        ("exception_storm", ["--exceptions"], "Throws", "3,000 were thrown"),
        ("blocked_pool", ["--locks"], "Blocks", "await the task"),
        ("blocked_pool", ["--wall"], "Blocks", "await the task"),
        pytest.param("slow_start_up", ["--jit"], None, "ReadyToRun", marks=pytest.mark.alone),
        ("too_few_samples", [], None, "too few to judge"),
    ],
)
def test_a_trouble_is_found(record, rule, options, method, evidence):
    recording = record(workload(10, "trouble", rule), *options)
    findings = findings_of(recording)
    assert list(findings) == [rule]
    assert re.search(evidence, findings[rule]["text"])
    if method:
        assert findings[rule]["method"] == f"Workloads.Troubles.{method}"
        assert findings[rule]["method"] in findings[rule]["text"]
    assert report(recording.path).startswith(f"Findings\n  - {findings[rule]['text']}\n")
    assert findings[rule]["text"] in recording.stderr


def test_the_hot_path_is_not_drawn_from_waiting_threads(record):
    recording = record(single(10, "WorksAndSleeps.cs"), "--wall")
    text = findings_of(recording)["hot_path"]["text"]
    assert text.startswith("WorksAndSleeps.Step takes ")
    assert text.endswith("), called from WorksAndSleeps.Worker.")


def test_growth_is_found_in_full_collections_alone(record):
    recording = record(workload(10, "trouble", "growing_between_collections"), "--gc")
    assert "--live shows what stays" in findings_of(recording)["growing_heap"]["text"]


ROOMY = {"DOTNET_GCgen0size": "10000000"}


def test_a_leak_is_found_though_no_collection_fell_in_the_second_half(record, runtime):
    recording = record(single(runtime, "Leaks.cs", "collects-early"), "--live", env=ROOMY)
    view = recording.profile()
    assert view.row("sites", method="Leaks.Leak", type="byte[]")["growth_bytes"] is None
    assert re.search(r" - +byte\[] +Leaks.Leak\n", recording.stderr)
    unjudged = view.row("unjudged", method="Leaks.Leak", type="byte[]")
    assert unjudged["expected_bytes"] == pytest.approx(60_000_000, rel=0.25)
    assert view.row("unjudged", method="Leaks.Waste")["expected_bytes"] < 6_000_000
    assert "bytes" in view.tables["growth"][-1]["lower_bounds"]
    (finding,) = view.findings
    assert (finding["rule"], finding["method"]) == ("growing_heap", "Leaks.Leak")
    # A range ends without the agent's list of what is unjudged, as a killed process does.
    earlier = recording.profile("--to", f"{view.duration_ns * 9 // 10_000_000}ms")
    assert earlier.row("unjudged", method="Leaks.Leak", type="byte[]")["bytes"] > 10_000_000


def test_without_any_collection_what_is_alive_is_unknown(record):
    recording = record(single(10, "Leaks.cs", "never-collects"), "--live", env=ROOMY)
    view = recording.profile()
    assert view.row("totals")["bytes"] is None and view.tables["growth"][-1]["bytes"] is None
    assert (
        list(findings_of(recording)) == ["unjudged"] and "Alive       unknown" in recording.stderr
    )


def test_a_full_cache_is_known_not_to_grow(record):
    recording = record(single(10, "Leaks.cs", "fills-a-cache"), "--live", env=ROOMY)
    assert recording.profile().row("sites", method="Leaks.Leak", type="byte[]")["growth_bytes"] == 0
    assert findings_of(recording) == {}


@pytest.mark.parametrize("option", ["--live", "--gc"])
def test_a_job_that_builds_up_its_result_and_ends_is_no_leak(record, option):
    assert "growing_heap" not in findings_of(record(single(10, "Leaks.cs", "job"), option))


def test_the_compiler_is_not_told_that_it_leaks(record, compilation):
    small = {"DOTNET_gcServer": "0", "DOTNET_GCgen0size": "400000"}
    assert "growing_heap" not in findings_of(record(compilation[0], "--live", env=small))


def test_a_healthy_program_has_no_findings(record, runtime):
    recording = record(workload(runtime, "trouble", "healthy"), *EVERYTHING)
    assert recording.profile().samples >= 100
    assert findings_of(recording) == {}


def test_findings_follow_the_range_and_are_not_drawn_from_a_part_of_the_stacks(record):
    recording = record(workload(10, "trouble", "hot_path"), TICK_RATE)
    assert list(findings_of(recording, "--to", "50ms")) == ["too_few_samples"]
    assert "Findings" not in report(recording.path, "--include", "Troubles.Price")
