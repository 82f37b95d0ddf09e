"""The calls view and the stacks of `watch` put resumed code under the methods that await it."""
import pytest
from chains import UNKNOWN
from completing import BUILDS, completing, line
from harness import MS, Profile, corscope, cue, recording_of, running
from watching import watch_of

TRACED = ["--calls=Shop.*", "--calls=!*ctor", "--calls=Mark.*", "--calls=Driver.Complete"]
ORDER = ("Shop.Serve", "Shop.Order")
CALLS = {
    ORDER[:1]: 3,
    ORDER: 3,
    (*ORDER, "Shop.Wrap<T>"): 3,
    (*ORDER, "Shop.Wrap<T>", "Shop.Price"): 3,
    (*ORDER, "Shop.Wrap<T>", "Shop.Price", "Mark.Sign"): 3,
    (*ORDER, "Mark.Hidden"): 3,
    (*ORDER, "Shop.Pool"): 3,
    (*ORDER, "Shop.Pool", "Mark.Pooled"): 3,
    (*ORDER, "Shop.Produce"): 3,
    (*ORDER, "Shop.Produce", "Mark.Produced"): 3,
    (*ORDER, "Shop.Unflowed"): 3,
    (*ORDER, "Shop.Unflowed", "Mark.Suppressed"): 3,
    (*ORDER, "Mark.Continued"): 3,
    (*ORDER, "Shop.Part"): 6,
    (*ORDER, "Shop.Cancel"): 3,
    (*ORDER, "Shop.Cancel", "Mark.Cancelled"): 3,
    (*ORDER, "Mark.Ran"): 3,
    ("Mark.Forgotten",): 3,
    ("Driver.Complete",): 30,
}


def assert_logical(path):
    assert not Profile(path).notes
    assert dict(Profile(path, "--weight", "count").stacks) == CALLS
    logical, physical = Profile(path), Profile(path, "--physical")
    for profile in logical, physical:
        for row in profile.tables["methods"]:
            name = row["method"]
            assert row["calls"] == sum(n for stack, n in CALLS.items() if stack[-1] == name)
            assert row["total_ns"] == profile.weight(name)
    counts = dict(Profile(path, "--physical", "--weight", "count").stacks)
    assert counts["Driver.Complete", "Shop.Price", "Mark.Sign"] == 3
    assert counts["Driver.Complete", "Mark.Hidden"] == counts[("Mark.Ran",)] == 3
    # A method that is not traced sleeps on the driver's stack.
    slept = [p.row("methods", method="Driver.Complete")["self_ns"] for p in (physical, logical)]
    assert slept[0] - slept[1] >= 290 * MS


@pytest.mark.parametrize("build", BUILDS)
def test_calls_stand_under_their_awaiters_and_not_under_the_completer(path, build):
    with running(completing(build, "sleeps")) as target:
        printed = cue(target)
        with recording_of(target.pid, path, *TRACED):
            assert cue(target) == printed
    assert_logical(path)


@pytest.mark.parametrize("build", ["net8", "net9-debug", "net11"])
def test_so_they_do_under_the_hooks(path, build):
    result = corscope("record", "-o", path, *TRACED, "--", *completing(build, "sleeps"), input="\n")
    assert result.returncode == 0, result.stderr
    assert_logical(path)


def test_a_resumer_that_the_user_chose_is_shown(path):
    resumer = "System.Threading.ExecutionContext.RunInternal"
    with running(completing("net10")) as target:
        with recording_of(target.pid, path, *TRACED, "--calls", resumer):
            cue(target)
    counts = dict(Profile(path, "--weight", "count").stacks)
    assert counts[(*ORDER, "Shop.Cancel", resumer, "Mark.Cancelled")] == 3
    assert counts[(*ORDER, "Mark.Hidden")] == 3
    refused = corscope("report", path, "--route", "/orders")
    assert refused.returncode == 3 and "the calls view has no routes" in refused.stderr


OF_ORDER = [("Shop.Serve", line("await order")), (UNKNOWN, None)]
OF_PRICE = [("Shop.Wrap<T>", line("await price")), ("Shop.Order", line("await wrap")), *OF_ORDER]
CALLERS = {
    "Mark.Sign": [("Shop.Price", line("call sign")), *OF_PRICE],
    "Shop.Price": OF_PRICE,
    f"Completing.cs:{line('priced')}": OF_PRICE,
    "Mark.Ran": [("Helpers.RunLater", line("ran")), ("Shop.Order", line("await run")), *OF_ORDER],
    "Mark.Forgotten": [("Helpers.Forget", line("forgotten")), (UNKNOWN, None)],
}


def watched_stacks(target, name):
    with watch_of(target.pid, name, "--stack") as watched:
        cue(target)
    return [[(frame["name"], frame.get("line")) for frame in hit["stack"]] for hit in watched.hits]


@pytest.mark.parametrize("build", ["net8", "net9-debug", "net11"])
def test_the_stacks_of_watch_have_the_line_of_each_await(build):
    for name, callers in CALLERS.items():
        with running(completing(build)) as target:
            cue(target)
            assert watched_stacks(target, name) == [callers] * 3


def test_so_they_have_under_runtime_async():
    with running(completing("net11-runtime-async")) as target:
        cue(target)
        # Just after an await, the JIT gives a call the await's line. So we leave out Mark.Sign.
        for name in list(CALLERS)[1:3]:
            assert watched_stacks(target, name) == [CALLERS[name]] * 3


def test_a_later_watch_has_the_same_stacks():
    with running(completing("net9-debug")) as target:
        cue(target)
        for _ in range(2):
            assert watched_stacks(target, "Shop.Price") == [OF_PRICE] * 3
