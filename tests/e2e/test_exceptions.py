"""--exceptions, against programs that count for themselves."""
import signal

import pytest
from harness import MS, SCALE, corscope, line_marked, report, run, workload

ROUNDS = 30


def fault(case):
    return f"Workloads.Fault<Workloads.{case}>"


def method(name):
    return f"Workloads.Throwing.{name}"


def thrower(case):
    return method(f"Throw<Workloads.{case}>")


# Thrown, of which rethrown, and who caught them.
CASES = {
    fault("Plain"): (ROUNDS, 0, {method("CatchesPlain"): ROUNDS}),
    fault("Filtered"): (ROUNDS, 0, {method("Accepts"): ROUNDS}),
    fault("Rethrown"): (
        2 * ROUNDS,
        ROUNDS,
        {method("Rethrows"): ROUNDS, method("Survives"): ROUNDS},
    ),
    fault("Wrapped"): (ROUNDS, 0, {method("Wraps"): ROUNDS}),
    fault("Wrapper"): (ROUNDS, 0, {method("Survives"): ROUNDS}),
    fault("Replaced"): (ROUNDS, 0, {}),
    fault("Replacing"): (ROUNDS, 0, {method("Survives"): ROUNDS}),
    fault("Outer"): (ROUNDS, 0, {method("Survives"): ROUNDS}),
    fault("Inner"): (ROUNDS, 0, {method("CatchesInsideFinally"): ROUNDS}),
    fault("PastFilter"): (ROUNDS, 0, {method("Survives"): ROUNDS}),
    fault("FromFilter"): (ROUNDS, 0, {}),
    fault("Reflected"): (ROUNDS, 0, {method("Survives"): ROUNDS}),
    fault("Emitted"): (ROUNDS, 0, {"[dynamic method]": ROUNDS}),
    fault("Awaited"): (
        2 * ROUNDS,
        ROUNDS,
        {"Workloads.Asynchronous.FailsLater": ROUNDS, "Workloads.Asynchronous.Awaits": ROUNDS},
    ),
    fault("Constructing"): (1, 0, {}),
    fault("Chained"): (101, 100, {method("RethrowsAtEachLevel"): 100, method("Survives"): 1}),
    "System.NullReferenceException": (ROUNDS, 0, {method("Survives"): ROUNDS}),
    "System.TypeInitializationException": (1, 0, {method("Survives"): 1}),
}


def test_counts_survive_every_unbalanced_case(record_either_way, runtime):
    recording = record_either_way(workload(runtime, "exceptions", ROUNDS), "--exceptions")
    view, expected = recording.profile(), dict(CASES)
    if runtime >= 11:
        # There it is managed code of the runtime's that catches what a static constructor throws.
        catcher = "System.Runtime.CompilerServices.InitHelpers.CallClassConstructor"
        expected[fault("Constructing")] = (1, 0, {catcher: 1})
    assert {
        row["type"]: (
            row["thrown"],
            row["rethrown"],
            {by["method"]: by["caught"] for by in view.rows("catchers", type=row["type"])},
        )
        for row in view.tables["types"]
    } == expected
    own_blocks = [row for row in view.tables["blocks"] if row["method"].startswith(method(""))]
    assert recording.printed() == {
        kind: sum(row["runs"] for row in own_blocks if row["kind"] == kind)
        for kind in ("finally", "filter", "catch")
    }
    assert view.row("catchers", type=fault("Emitted"))["time_ns"] is None
    assert view.total == view.row("totals")["thrown"] == sum(case[0] for case in CASES.values())
    assert (view.unit, view.notes, view.tables["unhandled"]) == ("count", [], [])

    # A block's throw lies under the block's method, not under the code that threw before it.
    for frames in [
        (
            method("CatchesPlain"),
            method("Cleans<Workloads.Plain>"),
            thrower("Plain"),
            fault("Plain"),
        ),
        (method("Survives"), method("Rethrows"), fault("Rethrown")),
        (method("Survives"), method("Wraps"), thrower("Wrapper"), fault("Wrapper")),
        (method("Survives"), method("ThrowsOutOfFinally"), method("Cleans<Workloads.Replacing>")),
        (method("Survives"), method("ThrowsOutOfFilter"), method("ThrowingFilter")),
        (method("Survives"), method("DereferencesNull"), "System.NullReferenceException"),
    ]:
        assert view.weight(method("Cases"), *frames) == ROUNDS, frames


@pytest.mark.alone
def test_times_match_the_programs_own(record, runtime):
    recording = record(workload(runtime, "exception-times", 2), "--exceptions")
    view, spent = recording.profile(), recording.printed()
    for kind, name, key in [
        ("filter", "SlowCatch", "filter"),
        ("finally", "SlowFinally", "SlowFinally"),
        ("catch", "SlowCatch", "SlowCatch"),
        ("finally", "AbandonedFinally", "AbandonedFinally"),
    ]:
        row = view.row("blocks", kind=kind, method=method(name))
        # A block's time also has the compiling of what it calls. The sleep outside it is 100 ms.
        assert spent[key] <= row["time_ns"] < spent[key] + 40 * MS, row
    flight = view.row("catchers", type=fault("Timed"))["time_ns"]
    assert 0 <= flight - spent["filter"] - spent["SlowFinally"] < 40 * MS


def test_messages_are_sampled_cut_and_kept_as_text(record):
    recording = record(workload(10, "exception-messages", 5000), "--exceptions")
    view = recording.profile()
    assert view.row("messages", type=fault("Plain"))["message"] == "Zürich \x1b[31m東京 😀"
    assert view.row("messages", type=fault("Outer"))["message"] == "x" * 400
    samples = [row["message"] for row in view.rows("messages", type=fault("Inner"))]
    assert "order 0 is missing" in samples and len(samples) < 30
    text = report(recording.path)
    assert "Zürich \\x1b[31m東京 😀" in text and "\x1b" not in text


def test_filters_and_lines_apply_to_every_table(record):
    recording = record(workload(10, "exceptions", 3), "--exceptions")
    view = recording.profile("--include", "Fault<Workloads.Plain>", "--lines")
    line = line_marked("Workloads/Throwing.cs", "throw new Fault<TCase>();")
    assert view.row("sites")["method"] == f"{thrower('Plain')} (Throwing.cs:{line})"
    assert view.total == view.row("catchers")["caught"] == 3
    assert recording.profile("--thread", ".NET TP Worker").row("types")["type"] == fault("Awaited")


@pytest.mark.parametrize("where", ["main", "thread", "pool", "async-void", "native", "finaliser"])
def test_the_exception_that_ends_the_process(record, runtime, where):
    command = workload(runtime, "unhandled", where)
    recording = record(command, "--exceptions", status=128 + signal.SIGABRT)
    view = recording.profile()
    last = view.row("unhandled")
    assert (last["type"], last["message"]) == (fault("Outer"), "the last words")
    assert last["method"] == method("Fails") or where == "async-void"
    assert view.row("types", type=fault("Plain"))["caught"] == 1
    assert f"Unhandled   {fault('Outer')}" in recording.stderr


def test_a_kill_is_not_blamed_on_an_exception_that_was_caught(record, runtime):
    command = workload(runtime, "unhandled", "killed")
    view = record(command, "--exceptions", status=128 + signal.SIGKILL).profile()
    assert view.row("types", type=fault("Filtered"))["thrown"] == 1
    assert view.tables["unhandled"] == []


def test_a_storm_under_forced_collections(record, runtime):
    """A callback that waited for a collection would hang this, and an unpinned throw crash it."""
    throws = 4 * 10000 * SCALE
    command = workload(runtime, "exception-storm", 4, throws // 4)
    recording = record(command, "--exceptions", "--gc", "--locks", "--callbacks=exception", "--cpu")
    view, own = recording.view("exceptions"), recording.printed()
    assert own["finally"] == throws and own["collections"] > 10
    assert view.row("types") == {
        "type": fault("Plain"),
        "thrown": throws,
        "rethrown": 0,
        "caught": throws,
    }
    assert [row["runs"] for row in view.tables["blocks"]] == [throws] * 3
    assert view.weight(method("StormStep"), fault("Plain")) == throws and view.notes == []
    assert recording.view("gc").total == own["collections"]
    folded = report(recording.path, "--view", "callbacks", "--format", "folded").splitlines()
    assert f"exception;ExceptionUnwindFinallyLeave {throws}" in folded


def test_a_throw_allocates_no_more_than_without_corscope(record, runtime):
    command = workload(runtime, "exception-allocation")
    assert record(command, "--exceptions", "--callbacks").stdout == run(command).stdout != ""


def test_a_view_that_was_not_recorded_says_how_to_get_it(record):
    result = corscope(
        "report", record(workload(10, "nothing"), "--gc").path, "--view", "exceptions"
    )
    assert result.returncode == 3 and "Record with --exceptions, or use --view gc" in result.stderr
