"""`diff --fail-over`, `--per-second` and the differential page."""
import itertools
import json

import pytest
from compiling import single
from harness import MS, NO_INLINED_FRAMES, TICK_RATE, corscope, in_browser, record_to, workload

PRICE = "Gated.Price"


def gated(folder, name, requests, extra=0):
    """A request takes 100 ms of CPU time, of which Price takes 40, and `extra` percent of that."""
    command = single(10, "Gated.cs", "timed", requests, 100 + extra)
    return record_to(folder / f"{name}.corscope", command, TICK_RATE).path


def test_equal_runs_pass(tmp_path):
    runs = [gated(tmp_path, i, 10) for i in range(5)]
    for before, after in itertools.combinations(runs, 2):
        result = corscope("diff", before, after, "--fail-over", "10%")
        assert result.returncode == 0 and "passed" in result.stdout, result.stdout


def test_a_regression_in_one_method_fails_and_is_named(tmp_path):
    before, after = gated(tmp_path, "before", 40), gated(tmp_path, "after", 40, extra=30)
    # The total grows by 12%, so at 15% it is the method alone that fails.
    for limit in "10%", "15":
        result = corscope("diff", before, after, "--fail-over", limit, "--format", "json")
        assert result.returncode == 1 and f"the gate failed: {PRICE} grew" in result.stderr
    rows = json.loads(result.stdout)["tables"]["gate"]
    assert {row["frame"] for row in rows if row["verdict"] == "failed"} == {PRICE}
    assert corscope("diff", before, after, "--fail-over", "60%").returncode == 0
    assert corscope("diff", after, before, "--fail-over", "15%").returncode == 0
    assert corscope("diff", before, after).returncode == 0

    page = tmp_path / "diff.html"
    assert corscope("diff", before, after, "--fail-over", "10%", "-o", page).returncode == 1
    (shown,) = in_browser("inspect.js", page, PRICE)
    assert shown["errors"] == []
    assert shown["matched_percent"] == pytest.approx(100 * 5.2 / 11.2, abs=5)


def shaped(folder, shape, percent=100, rounds=30):
    """Exact allocations are the same in every run, so they show what the gate makes of a change."""
    command = single(10, "Gated.cs", shape, rounds, percent)
    path = folder / f"{shape}{percent}.corscope"
    return record_to(path, command, "--alloc=exact", env=NO_INLINED_FRAMES).path


@pytest.mark.parametrize("shape, method", [("renamed", "Gated.Quote"), ("inlined", "Gated.Serve")])
def test_work_that_only_moved_passes_unless_it_also_grew(tmp_path, shape, method):
    plain, moved = shaped(tmp_path, "plain"), shaped(tmp_path, shape)
    for pair in (plain, moved), (moved, plain):
        result = corscope("diff", *pair, "--fail-over", "10%", "--format", "json")
        assert (result.returncode, result.stderr) == (0, "")
        assert {row["verdict"] for row in json.loads(result.stdout)["tables"]["gate"]} == {"moved"}
    result = corscope("diff", plain, shaped(tmp_path, shape, 150), "--fail-over", "25%")
    assert result.returncode == 1 and f"failed: {method} grew" in result.stderr


def test_equal_runs_pass_in_the_views_that_go_by_the_clock(tmp_path):
    command = workload(10, "trouble", "contended_lock")
    options = "--wall", "--jit", "--locks", "--gc", "--alloc"
    runs = [record_to(tmp_path / f"{i}.corscope", command, *options).path for i in range(2)]
    for view in "wall", "jit", "locks", "gc", "alloc":
        for pair in itertools.permutations(runs):
            result = corscope("diff", *pair, "--view", view, "--fail-over", "10%")
            assert result.returncode == 0, result.stderr


def test_more_methods_to_compile_fail_however_long_they_took(tmp_path):
    runs = [
        record_to(tmp_path / f"{n}.corscope", single(10, "Emits.cs", n), "--jit").path
        for n in (10, 30)
    ]
    result = corscope("diff", *runs, "--fail-over", "10%")
    assert result.returncode == 1 and "methods that needed compiling grew" in result.stderr


def test_several_runs_tell_what_one_leaves_in_doubt(tmp_path):
    """The work goes by the thread's CPU clock, so the machine adds no noise to it."""
    before = [gated(tmp_path, f"before{i}", 10) for i in range(4)]
    after = [gated(tmp_path, f"after{i}", 14) for i in range(3)]
    result = corscope("diff", before[0], after[0], "--fail-over", "10%")
    assert result.returncode == 1 or "Several runs a side" in result.stderr
    result = corscope("diff", *before, "--versus", *after, "--fail-over", "10%")
    assert result.returncode == 1 and "as means of 4 and 3 runs" in result.stderr
    result = corscope("diff", before[0], "--versus", *before[1:], "--fail-over", "10%")
    assert result.returncode == 0, result.stderr


def test_per_second_scales_the_earlier_recording(tmp_path):
    paths = gated(tmp_path, "short", 3), gated(tmp_path, "long", 10)
    short, long = [json.loads(corscope("report", p, "--format", "json").stdout) for p in paths]
    assert corscope("diff", *paths, "--fail-over", "50%").returncode == 1
    result = corscope("diff", *paths, "--per-second", "--format", "json")
    (totals,) = json.loads(result.stdout)["tables"]["totals"]
    scaled = short["total"] * long["duration_ns"] / short["duration_ns"]
    assert totals["self_before"] == pytest.approx(scaled, abs=MS)
    assert totals["self_after"] == long["total"]


@pytest.mark.parametrize("limit", ["", "-5", "ten", "5%%", "1e3"])
def test_a_bad_limit_is_no_failed_gate(limit):
    result = corscope("diff", "a", "b", "--fail-over", limit)
    assert result.returncode == 2 and "takes a percentage" in result.stderr
