"""`counters`."""
import contextlib
import csv
import json
import re
import signal

import pytest
from harness import CORSCOPE, PATIENCE, corscope, cue, running, started, wait_for_line, workload

BOTH = ["--counters", "Test.Counters,Test.Meter"]


@contextlib.contextmanager
def counting(pid, *options):
    with started([CORSCOPE, "counters", "-p", pid, *options]) as cli:
        yield cli
        if cli.poll() is None:
            cli.send_signal(signal.SIGINT)
            cli.communicate(timeout=PATIENCE)
        assert cli.returncode == 0


def read_until(readings, enough):
    seen = []
    for reading in readings:
        seen.append(reading)
        if enough(seen):
            return seen
    raise AssertionError(f"ended after {seen}")


def of(readings, name, tags=""):
    return [one for one in readings if (one["name"], one["tags"]) == (name, tags)]


def rounds(count):
    return lambda seen: min(len(of(seen, "depth")), len(of(seen, "temperature"))) >= count


def test_every_kind_of_counter(runtime):
    with running(workload(runtime, "measures")) as target:
        with counting(target.pid, *BOTH, "--format", "json") as cli:
            lines = map(json.loads, cli.stdout)
            read_until(lines, rounds(1))
            cue(target)
            # The work may straddle two intervals, and earlier readings may be on their way.
            seen = read_until(lines, lambda seen: sum(x["count"] for x in of(seen, "sizes")) == 100)
            seen += read_until(lines, rounds(2))
    depth, temperature = of(seen, "depth")[-1], of(seen, "temperature")[-1]
    assert (depth["kind"], depth["value"], depth["unit"]) == ("gauge", 42.5, "items")
    assert (depth["pid"], depth["provider"]) == (target.pid, "Test.Counters")
    assert (temperature["kind"], temperature["value"]) == ("gauge", -1.25)
    latencies = [one for one in of(seen, "latency") if "value" in one]
    assert sum(one["value"] * one["count"] for one in latencies) == 40
    assert (latencies[0]["min"], latencies[-1]["max"]) == (10, 30)
    assert sum(one["increase"] for one in of(seen, "orders")) == 7
    for tags, total in ("", 5), ("colour=grün,size=9", 3):
        sold = of(seen, "sold", tags)
        assert sum(one["increase"] for one in sold) == sold[-1]["value"] == total
        assert 0 < max(one["rate"] for one in sold) <= total + 0.01
    assert (of(seen, "active")[-1]["kind"], of(seen, "active")[-1]["value"]) == ("up-down", -2)
    sizes = of(seen, "sizes")
    assert sum(one["sum"] for one in sizes) == 6400 and "p50" not in sizes[-1]
    assert {(one["p50"], one["p95"], one["p99"]) for one in sizes if one["count"]} == {(64, 64, 64)}


def test_the_runtimes_by_default(runtime):
    with running(workload(runtime, "deadlock")) as target:
        result = corscope("counters", "-p", target.pid, "-n", "2")
    assert result.returncode == 0 and "\x1b" not in result.stdout
    assert result.stdout.count(f"System.Runtime in process {target.pid}\n") == 2
    assert re.search(r"^  working-set +[\d.]+ MB +Working Set$", result.stdout, re.M)
    # One thread spins. The runtime's first figure is meaningless, and is left out.
    usages = re.findall(r"^  cpu-usage +(\S+)", result.stdout, re.M)
    assert all(usage == "-" or float(usage) > 0.5 for usage in usages) and usages[1] != "-"


def test_csv_of_a_launched_command_with_a_choice_of_counters():
    options = ["--counters", "Test.Meter[temp*], Test.Counters[depth],Absent", "--format", "csv"]
    command = [CORSCOPE, "counters", *options, "--", *workload(10, "measures")]
    with started(command) as cli:
        rows = csv.DictReader(line for line in cli.stdout if line != "ready\n")
        seen = read_until(rows, rounds(2))
        assert "no reading came from Absent" in cli.communicate(timeout=PATIENCE)[1]
    assert {row["name"] for row in seen} == {"depth", "temperature"} and cli.returncode == 0
    row = of(seen, "temperature")[0]
    assert (row["value"], row["p50"], row["unit"]) == ("-1.25", "", '\'=C, "cold"')


def test_two_readers_share_meters_or_are_told_how():
    options = [*BOTH, "--interval", "1.5", "--format", "json"]
    with running(workload(10, "measures")) as target:
        with counting(target.pid, *options) as first:
            read_until(map(json.loads, first.stdout), rounds(1))
            with counting(target.pid, *options) as second:
                read_until(map(json.loads, second.stdout), rounds(1))
            with counting(target.pid, "--counters", "Test.Meter") as third:
                wait_for_line(third.stderr, "give --interval 1.5 --max-series 1000")


def test_intervals_without_a_reading_count_too():
    with running(workload(10, "measures")) as target, contextlib.ExitStack() as stack:
        readers = [
            stack.enter_context(counting(target.pid, "-n", "2", "--counters", *options))
            for options in (["No.Such"], ["System.Runtime[no-such]", "--format", "json"])
        ]
        for cli in readers:
            out, err = cli.communicate(timeout=PATIENCE)
            assert out == "" and "no reading came from" in err


def test_a_limit_that_is_reached_is_told():
    with running(workload(10, "measures")) as target:
        with counting(target.pid, *BOTH, "--max-series", "1", "--format", "json") as cli:
            read_until(map(json.loads, cli.stdout), rounds(1))
            cue(target)
            assert any("Raise --max-series" in line for line in cli.stderr)


@pytest.mark.parametrize(
    "arguments, status, advice",
    [
        ([], 2, "-p PID"),
        (["--counters", "A[b", "-p", "1"], 2, "Write it like"),
        (["--counters", "A;x=y", "-p", "1"], 2, "Write it like"),
        (["--interval", "0.5", "-p", "1"], 2, "from 1s"),
        (["--format", "xml", "-p", "1"], 2, "text, csv or json"),
        (["--", "true"], 3, "never started"),
    ],
)
def test_mistakes_are_explained(arguments, status, advice):
    result = corscope("counters", *arguments)
    assert result.returncode == status and advice in result.stderr
