"""`diff --fail-over`, `--per-second` and the differential page."""
import itertools
import json

import pytest
from harness import MS, TOP_RATE, corscope, in_browser, record_to, workload

PRICE = "Workloads.Troubles.Price"


def gated(folder, name, requests, extra=0):
    """A request takes 10 ms of CPU time, of which Price takes 4, and `extra` percent of that."""
    command = workload(10, "gated", requests, extra)
    return record_to(folder / f"{name}.corscope", command, TOP_RATE).path


def test_equal_runs_pass(tmp_path):
    runs = [gated(tmp_path, i, 100) for i in range(7)]
    for before, after in itertools.combinations(runs, 2):
        result = corscope("diff", before, after, "--fail-over", "10%")
        assert result.returncode == 0 and "passed" in result.stdout, result.stdout


def test_a_regression_in_one_method_fails_and_is_named(tmp_path):
    before, after = gated(tmp_path, "before", 600), gated(tmp_path, "after", 600, extra=30)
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


def test_per_second_scales_the_earlier_recording(tmp_path):
    paths = gated(tmp_path, "short", 30), gated(tmp_path, "long", 90)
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
