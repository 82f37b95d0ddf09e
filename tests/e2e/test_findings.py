"""Each finding has a program that triggers it, and a healthy program triggers none."""
import re

import pytest
from harness import TOP_RATE, report, workload

EVERYTHING = [TOP_RATE, "--wall", "--alloc", "--live", "--gc", "--jit", "--locks", "--exceptions"]


def findings_of(recording, *options):
    return {finding["rule"]: finding for finding in recording.profile(*options).findings}


@pytest.mark.parametrize(
    "rule, options, method, evidence",
    [
        ("hot_path", [TOP_RATE], "Price", "of the CPU time"),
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


def test_growth_is_found_in_full_collections_alone(record):
    recording = record(workload(10, "trouble", "growing_between_collections"), "--gc")
    assert "--live shows what stays" in findings_of(recording)["growing_heap"]["text"]


def test_a_healthy_program_has_no_findings(record, runtime):
    recording = record(workload(runtime, "trouble", "healthy"), *EVERYTHING)
    assert recording.profile().samples >= 100
    assert findings_of(recording) == {}


def test_findings_follow_the_range_and_are_not_drawn_from_a_part_of_the_stacks(record):
    recording = record(workload(10, "trouble", "hot_path"), TOP_RATE)
    assert list(findings_of(recording, "--to", "50ms")) == ["too_few_samples"]
    assert "Findings" not in report(recording.path, "--include", "Troubles.Price")
