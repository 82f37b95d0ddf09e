"""--calls: by the runtime's hooks at launch, and by probes in a running process."""

import pytest
from harness import (
    MS,
    PROGRAMS,
    Profile,
    attach_to,
    corscope,
    cue,
    record_on_cue,
    recording_of,
    running,
    unsanitized,
    workload,
)

ROUNDS = 2000
EACH_ROUND = {
    "Round": 1,
    "Fibonacci": 177,
    "CountDown": 101,
    "IsEven": 5,
    "IsOdd": 5,
    "Throws": 3,
    "InFinally": 1,
    "Same<T>": 2,
    "Overloaded": 2,
    "Yields": 1,
    "Mixes": 1,
}


def counts(view):
    return {row["method"].split(".", 2)[2]: row["calls"] for row in view.tables["methods"]}


def path_of(*names):
    return tuple(f"Traced.Calls.{name}" for name in names)


def assert_exact(recording, rounds):
    view = recording.view("calls", "--weight", "count")
    expected = {name: count * rounds for name, count in EACH_ROUND.items()}
    expected.update(Tiny=3 * rounds + 200_000 + 5, Loops=1, Awaits=5)
    assert expected.items() <= counts(view).items() and view.notes == []
    stacks = dict(view.stacks)
    for names in [
        ["Catches", "CleansUp", "Throws", "Throws", "Throws"],
        ["Catches", "CleansUp", "InFinally"],
        ["Catches", "InCatch"],
        ["Catches", "AfterCatch"],
        ["CountDown"] * 101,
        ["IsEven", "IsOdd"] * 5,
    ]:
        assert stacks[path_of("Run", "Round", *names)] == rounds
    assert stacks[path_of("Run.{lambda}", "Loops", "Tiny")] == 200_000
    assert view.thread_weight("looper") == 200_002


@pytest.mark.parametrize("tiering", ["1", "0"], ids=["tiered", "optimised"])
def test_counts_and_paths_are_exact(record_either_way, runtime, tiering):
    command = workload(runtime, "calls", ROUNDS)
    settings = {"DOTNET_TieredCompilation": tiering}
    recording = record_either_way(command, "--calls", "Traced.Calls.*", env=settings)
    assert_exact(recording, ROUNDS)
    assert recording.path.stat().st_size < 20_000


@pytest.mark.parametrize("runtime", [8, 9, 10], ids="net{}".format)
def test_precompiled_code_is_traced_too(record_either_way, runtime):
    command = [PROGRAMS / f"bundle{runtime}" / "Workloads", "calls", 20]
    assert_exact(record_either_way(command, "--calls", "Traced.*"), 20)


@pytest.mark.alone
def test_times_are_true_and_leave_the_hooks_out(record_either_way):
    recording = record_either_way(workload(10, "call-times"), "--calls", "Times.*")
    view, printed = recording.view("calls"), recording.printed()
    outer, naps, often = (
        view.row("methods", method=f"Traced.Times.{name}")
        for name in ("Outer", "Naps", "CallsOften")
    )
    assert outer["self_ns"] >= 79 * MS and naps["self_ns"] >= 119 * MS
    assert outer["total_ns"] == outer["self_ns"] + naps["total_ns"] <= printed["outer_ns"]
    assert view.weight("Traced.Times.Outer") == outer["total_ns"]
    hooks_ns = 2_000_000 * view.row("totals")["hook_ps"] / 1000
    # No time goes below zero, and the machine's speed changes after the cost has been measured.
    taken_out = printed["often_ns"] - often["total_ns"]
    assert taken_out >= 0.7 * min(hooks_ns, printed["often_ns"]) > 0

    assert view.row("methods", method="Traced.Times.Descends")["calls"] == 6000
    assert any("1,905 events too deep" in note for note in view.notes)


def test_patterns_add_up_exclude_and_tell_overloads_apart(record_either_way):
    patterns = ["Calls.Is*", "!*.IsOdd", "Overloaded(System.String)", "Calls.Same"]
    options = [word for pattern in patterns for word in ("--calls", pattern)]
    view = record_either_way(workload(10, "calls", 3), *options).view("calls")
    assert counts(view) == {"IsEven": 15, "Overloaded": 3, "Same<T>": 6}


@unsanitized
def test_what_is_not_traced_is_said(record_either_way):
    patterns = ["Calls.Fibonaci", "Overloaded(long)", "System.GC.KeepAlive"]
    options = [word for pattern in patterns for word in ("--calls", pattern)]
    notes = "\n".join(record_either_way(workload(10, "calls", 1), *options).view("calls").notes)
    assert "`Calls.Fibonaci`. Did you mean Traced.Calls.Fibonacci?" in notes
    assert "Its parameters are (int) or (string)." in notes
    assert "System.GC.KeepAlive cannot be probed: it is part of the runtime" in notes


def test_inlined_calls_are_counted_in_each_session_and_only_then(path, runtime):
    with running(workload(runtime, "inlined", 1000)) as target:
        for cues in (1, 3):
            assert cue(target) == ["1498500"]
            with recording_of(target.pid, path, "--calls", "Hot.Add", "--cpu"):
                assert [cue(target) for _ in range(cues)] == [["1498500"]] * cues
            assert counts(Profile(path, "--view", "calls")) == {"Add": 1000 * cues}


def test_the_whole_framework_can_be_traced(path, runtime):
    recording = record_on_cue(path, workload(runtime, "exceptions", 3), "--calls", "*")
    view = recording.view("calls")
    assert len(view.tables["methods"]) > 200 and recording.printed()


def test_a_call_that_is_still_running_has_its_time_so_far(path):
    with running(workload(10, "forever", "call-times")) as target:
        view = attach_to(path, target.pid, "--calls", "Times.*", "-d", "0.5").view("calls")
    assert 0 < view.total <= view.duration_ns


@pytest.mark.parametrize(
    "options, advice",
    [
        (["--calls", ""], "Shop.Cart.Total"),
        (["--calls", "Add(int"], "Cart.Add(int, string)"),
        (["--calls", "!Shop.*"], "only exclusions"),
        (["--calls", "a"] * 65, "64 patterns"),
        (["--calls", "a", "--callbacks=heap-walk"], "background GC"),
    ],
)
def test_bad_patterns_are_refused(path, options, advice):
    result = corscope("record", "-o", path, *options, "-p", "1")
    assert result.returncode == 2 and advice in result.stderr
